package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/providers/fake/aws"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim/explore"
)

// dumped is what a cluster's API server tells at time 0.
type dumped struct {
	texts   []string
	nodes   []corev1.Node
	pods    []corev1.Pod
	budgets []policyv1.PodDisruptionBudget
}

func dumpOf(t *testing.T, sc *scenarios.Scenario) (d dumped) {
	text := fixture.Text(t, &scenarios.Scenario{
		Cloud: sc.Cloud, Seed: sc.Seed, Groups: sc.Groups, Workloads: sc.Workloads, Objects: sc.Objects,
	})
	cluster := fake.Start(
		t,
		aws.Cloud(),
		regexp.MustCompile(`(?m)^(duration|autoscaler):.*\n( .*\n)*`).ReplaceAllString(text, ""),
	)
	for _, path := range strings.Fields(`api/v1/nodes api/v1/pods apis/policy/v1/poddisruptionbudgets
		apis/apps/v1/statefulsets apis/apps/v1/daemonsets api/v1/persistentvolumeclaims api/v1/persistentvolumes
		apis/storage.k8s.io/v1/storageclasses apis/storage.k8s.io/v1/csinodes api/v1/namespaces`) {
		response, err := cluster.HTTPClient().Get(cluster.RESTConfig().Host + "/" + path)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, cmp.Or(err, response.Body.Close()))
		d.texts = append(d.texts, string(body))
	}
	d.nodes, d.pods = itemsOf[corev1.Node](t, d.texts[0]), itemsOf[corev1.Pod](t, d.texts[1])
	d.budgets = itemsOf[policyv1.PodDisruptionBudget](t, d.texts[2])
	return d
}

func itemsOf[T any](t *testing.T, text string) []T {
	var list struct{ Items []T }
	require.NoError(t, json.Unmarshal([]byte(text), &list))
	return list.Items
}

// aspects describes a cluster, with a sorted line for each object under each heading.
func (d dumped) aspects() map[string][]string {
	all := map[string][]string{}
	add := func(aspect, of string, values ...any) {
		text, _ := json.Marshal(values)
		all[aspect] = append(all[aspect], of+" "+string(text))
	}
	groupOf := map[string]string{}
	for _, n := range d.nodes {
		group, labels := n.Labels[wellknown.GroupLabel], maps.Clone(n.Labels)
		groupOf[n.Name] = group
		for _, key := range []string{corev1.LabelHostname, wellknown.ZoneLabel, wellknown.InstanceTypeLabel} {
			maps.DeleteFunc(labels, func(other, _ string) bool { return manifest.StandardKey(other) == key })
		}
		add("zones", group, n.Labels[wellknown.ZoneLabel])
		add("sizes", group, n.Status.Allocatable, n.Labels[wellknown.InstanceTypeLabel])
		add("nodes", group, labels, n.Spec.Taints)
	}
	for _, p := range d.pods {
		owner := cmp.Or(metav1.GetControllerOf(&p), &metav1.OwnerReference{Name: p.Name})
		name, spec, w := p.Namespace+"/"+p.Labels["app"], p.Spec, manifest.WorkloadOf(&p)
		local := slices.ContainsFunc(
			spec.Volumes,
			func(v corev1.Volume) bool { return v.EmptyDir != nil || v.HostPath != nil },
		)
		add("places", name, groupOf[spec.NodeName])
		add(
			"pods",
			name,
			owner.Kind,
			w.Requests(),
			w.Priority(),
			w.Grace(),
			p.Annotations,
			local && owner.Kind != "DaemonSet",
		)
		if owner.Kind != "DaemonSet" {
			add("rules", name, spec.NodeSelector, spec.Affinity, spec.TopologySpreadConstraints,
				slices.Compact(spec.Tolerations))
		}
	}
	for _, b := range d.budgets {
		if b.Status.ExpectedPods > 0 {
			add("budgets", b.Namespace+"/"+b.Name, b.Spec, b.Status.ExpectedPods, b.Status.DesiredHealthy)
		}
	}
	for _, lines := range all {
		slices.Sort(lines)
	}
	return all
}

// excuses holds, for each aspect that an import may change, what a note then says.
var excuses = map[string]string{
	"zones":  "not dealt out to their zones",
	"places": "do not all fit",
	"sizes":  "nodes of several",
}

func TestAClusterSurvivesBeingDumpedAndImported(t *testing.T) {
	generator, pods := explore.Scenarios(explore.Options{Cloud: scenarios.AWS}), 0
	for seed := range 60 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			sc := generator.Example(seed)
			before := dumpOf(t, sc)
			if len(before.nodes) == 0 {
				return
			}
			pods += len(before.pods)
			i, err := importTexts(Options{GroupLabels: []string{wellknown.GroupLabel}}, before.texts...)
			require.NoError(t, err)
			file, err := i.YAML()
			require.NoError(t, err)
			want, got := before.aspects(), dumpOf(t, fixture.Scenario(t, string(file))).aspects()
			for _, aspect := range []string{"zones", "sizes", "nodes", "places", "pods", "rules", "budgets"} {
				if excuse := excuses[aspect]; excuse == "" || !strings.Contains(string(file), excuse) {
					assert.Equal(t, want[aspect], got[aspect], "%s of\n%s\nimported as\n%s", aspect, fixture.Text(t, sc), file)
				}
			}
		})
	}
	assert.Greater(t, pods, 200)
}
