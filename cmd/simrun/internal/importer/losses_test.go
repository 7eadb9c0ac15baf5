package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/sim"
)

const budgetOfWeb = `apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
`

func TestWhatIsAppendedToADumpIsRead(t *testing.T) {
	list := "---\napiVersion: v1\nitems:\n- " +
		strings.ReplaceAll(strings.TrimSpace(pod("web-1", ownedByWeb, "nodeName: n1")[len("---\n"):]), "\n", "\n  ") +
		"\nkind: List\nmetadata:\n  resourceVersion: \"\"\n"
	dump := node("n1", "workers", "a", "") + node("n2", "workers", "a", "") + list + "---\n" + budgetOfWeb
	dump = strings.ReplaceAll(dump, "---\nkind:", "---\napiVersion: v1\nkind:")
	want, sc := imported(t, dump)
	require.Equal(t, 2, sc.Groups[0].Size)
	require.Contains(t, want, "maxUnavailable: 1")
	for _, between := range []string{"", "Warning: policy/v1beta1 is deprecated: use policy/v1\n"} {
		got, _ := imported(t, strings.ReplaceAll(dump, "---\n", between))
		assert.Equal(t, want, got)
	}
}

func TestAWarningAboveJSONIsPassedOver(t *testing.T) {
	want, _ := imported(t, testdata(t, "gke.json"))
	got, _ := imported(
		t,
		"Warning: v1 ComponentStatus is deprecated\r\nW0102 10:00:00.1 1 gcp.go:1] old\n"+testdata(t, "gke.json"),
	)
	assert.Equal(t, want, got)
}

func TestADumpThatLacksSomethingIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"AutoScalingGroups": [], "NextToken": "2"}`:                      "only one page",
		"AutoScalingGroups: []\nNextToken: abc\n":                          "only one page",
		`{"kind": "NodeList", "metadata": {"continue": "2"}, "items": []}`: "only one page",
		"items:\n- kind: Node\nkind: List\nmetadata:\n  continue: abc\n":   "only one page",
		"[\n  {\"AutoScalingGroupName\": \"a\"}\n]":                        "--query",
		`{"Names": ["a"]}`: "--query",
		`{"AutoScalingGroups": [{"AutoScalingGroupName": "a"}]}`:            "--query",
		"Error from server (Forbidden): pods\n{\"kind\": \"Node\"}":         "objects are missing",
		"kind: Node\nError from server (Forbidden): pods\n":                 "line 2: this is an error of the tool",
		"apiVersion: v1\nkind: Node\nallowedTopologies: []\napiVersion: v1": "put a line of ---",
	} {
		_, err := importTexts(Options{}, text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestAnEmptyGroupOfAnotherClusterGivesNoBounds(t *testing.T) {
	const group = `{"AutoScalingGroups": [{"AutoScalingGroupName": "eks-%[1]s", "MinSize": 0, "MaxSize": 77, "Instances": [],
		"Tags": [{"Key": "eks:cluster-name", "Value": "%[1]s"}, {"Key": "eks:nodegroup-name", "Value": "workers"},
		{"Key": "k8s.io/cluster-autoscaler/enabled"}]}]}`
	nodes := strings.Replace(
		node("n1", "workers", "a", ""),
		"  labels:",
		"  labels:\n    alpha.eksctl.io/cluster-name: prod",
		1,
	)
	file, sc := imported(t, nodes, fmt.Sprintf(group, "staging"))
	assert.NotEqual(t, 77, sc.Groups[0].Max)
	assert.Contains(t, file, "no tag ties to this cluster are left out: eks-staging")
	_, sc = imported(t, nodes, fmt.Sprintf(group, "prod"))
	assert.Equal(t, 77, sc.Groups[0].Max)
}

func TestWhatHoldsANodeComesAlong(t *testing.T) {
	const held = "annotations: {karpenter.sh/do-not-disrupt: 'true'}"
	file, _ := imported(t, node("n1", "workers", "a", "")+
		strings.Replace(node("n2", "workers", "b", ""), "  labels:", "  "+held+"\n  labels:", 1)+
		strings.Replace(pod("web-1", ownedByWeb, "nodeName: n1"), "namespace:", held+", namespace:", 1)+
		pod("db-0", ownedByDB, "nodeName: n1")+
		strings.Replace(pod("db-1", ownedByDB, "nodeName: n1"), "namespace:", held+", namespace:", 1))
	sc := fixture.Scenario(t, file)
	require.Len(t, sc.Timeline, 1)
	assert.Equal(t, "workers-1", sc.Timeline[0].Patch.Node)
	assert.JSONEq(
		t,
		`{"metadata": {"annotations": {"karpenter.sh/do-not-disrupt": "true"}}}`,
		string(sc.Timeline[0].Patch.Merge),
	)
	for _, p := range dumpOf(t, sc).pods {
		assert.Equal(t, "true", p.Annotations[karpenter.DoNotDisrupt], p.Name)
	}
	r := sim.Run(t.Context(), t, sc, sim.None(), sim.Options{})
	assert.Equal(t, 1, r.Steps[0].Fired, r.Reason)
}

func TestAnOperatorsPodsKeepTheirOwnerAndTheirNames(t *testing.T) {
	const owner = "{apiVersion: core.strimzi.io/v1beta2, kind: StrimziPodSet, name: web, controller: true}"
	file, sc := imported(t, node("n1", "workers", "a", "")+pod("web-0", owner, "nodeName: n1")+
		pod("web-1", owner, "nodeName: n1")+"---\n"+budgetOfWeb)
	assert.NotContains(t, file, "other names")
	dumped := dumpOf(t, sc)
	require.Len(t, dumped.pods, 2)
	for i, p := range dumped.pods {
		owner := metav1.GetControllerOf(&p)
		assert.Equal(
			t,
			fmt.Sprintf("web-%d core.strimzi.io/v1beta2 StrimziPodSet", i),
			p.Name+" "+owner.APIVersion+" "+owner.Kind,
		)
	}
	// The disruption controller cannot work out maxUnavailable without the owner's scale.
	assert.Zero(t, dumped.budgets[0].Status.DisruptionsAllowed)
	scaling := strings.Replace(file, "simrun/owner:", "simrun/owner-scales: 'true', simrun/owner:", 1)
	assert.EqualValues(t, 1, dumpOf(t, fixture.Scenario(t, scaling)).budgets[0].Status.DisruptionsAllowed)
}
