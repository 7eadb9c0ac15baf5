package differential

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/aws"
	"github.com/simrun/simrun/scenarios"
)

const (
	// roundTime is how long simrun's pods take to start and to stop, so that all of them do so in one round.
	roundTime = time.Hour
	// monitorGrace is how long a kubelet may be silent on both sides.
	monitorGrace = 20 * time.Second
	// The real side's pods say in annotations what simrun keeps in a revision.
	restartsKey, brokenKey = "restarts", "broken"
	// stageLabel keeps one history's pods on its own nodes, and indexLabel is a node's N.
	stageLabel, indexLabel = "stage", "index"
)

// stage is one history's part of the real cluster, and a simrun of its own.
type stage struct {
	ctx        context.Context
	name       string
	real, fake *kubernetes.Clientset
	bench      *faketest.Bench
	kubelets   *kubelets
	// kinds holds the path of each workload's collection, and faults ends each node's silence.
	kinds  map[string]string
	faults map[int]func()
}

func fakeClient(bench *faketest.Bench) *kubernetes.Clientset {
	return kubernetes.NewForConfigOrDie(
		&rest.Config{Host: "http://" + wellknown.KubernetesHost, Transport: bench, QPS: -1},
	)
}

// newStage gives both sides so many nodes of four processors.
func newStage(ctx context.Context, client *kubernetes.Clientset, name string, size int) *stage {
	g := scenariofile.DefaultGroup("n", size)
	g.Labels = map[string]string{stageLabel: name}
	sc := &scenarios.Scenario{
		Cloud: scenarios.AWS, Groups: []scenarios.Group{g}, API: scenarios.API{Latency: new(time.Duration(0))},
		Model: map[string]string{"kube.nodeMonitorGrace": monitorGrace.String(), "kube.balanceScore": balanceScore(client)},
	}
	s := &stage{
		ctx: ctx, name: name, real: client, bench: faketest.New(sc, cloud.Of(aws.Cloud())),
		kubelets: &kubelets{ctx: ctx, client: client, namespace: name, heard: map[string]bool{}},
		kinds:    map[string]string{}, faults: map[int]func(){},
	}
	s.fake = fakeClient(s.bench)
	create := metav1.CreateOptions{}
	succeeded(
		client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, create),
	)
	var names []string
	for i := range size {
		label := fmt.Appendf(nil, `{"metadata":{"labels":{%q:"%d"}}}`, indexLabel, i)
		o := succeeded(
			s.fake.CoreV1().Nodes().Patch(ctx, s.server(i).NodeName, types.MergePatchType, label, metav1.PatchOptions{}),
		)
		o.ObjectMeta, names = fresh(o.ObjectMeta), append(names, s.realNode(i))
		o.Name, o.Labels[corev1.LabelHostname], o.Labels[corev1.LabelTopologyZone] = names[i], names[i], name
		delete(o.Labels, corev1.LabelFailureDomainBetaZone)
		succeeded(client.CoreV1().Nodes().Create(ctx, o, create))
		s.kubelets.setHeard(names[i], true)
	}
	go s.kubelets.beat(names)
	return s
}

func (s *stage) server(i int) *world.Server { return s.bench.World.Server("n-" + strconv.Itoa(i)) }
func (s *stage) realNode(i int) string      { return s.name + "-" + strconv.Itoa(i) }

// apply gives both sides a manifest, in which POD stands for what every pod spec needs here.
func (s *stage) apply(text string) {
	pod := fmt.Sprintf("terminationGracePeriodSeconds: 7200, nodeSelector: {%s: %s}", stageLabel, s.name)
	body := succeeded(yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "POD", pod))))
	var head metav1.PartialObjectMetadata
	must(yaml.Unmarshal(body, &head))
	o := scenarios.Object{Kind: head.Kind, Body: body, Metadata: scenarios.ObjectMeta{Name: head.Name, Namespace: s.name}}
	o.Metadata.Annotations = map[string]string{
		manifest.StartTimeAnnotation: roundTime.String(), manifest.StopTimeAnnotation: roundTime.String(),
	}
	if o.Kind == "Job" {
		o.Metadata.Annotations[manifest.RunForAnnotation] = (2 * roundTime).String()
	}
	s.bench.Do(func() { succeeded(s.bench.Cluster.Apply(&scenarios.Apply{Objects: []scenarios.Object{o}})) })

	version := manifest.Kinds[o.Kind].APIVersion
	collection := fmt.Sprintf("/apis/%s/namespaces/%s/%ss/", version, s.name, strings.ToLower(o.Kind))
	if o.Kind != "PodDisruptionBudget" {
		s.kinds[head.Name] = collection
	}
	body = append([]byte(`{"apiVersion":"`+version+`",`), body[1:]...)
	must(s.real.RESTClient().Patch(types.ApplyPatchType).AbsPath(collection, head.Name).
		Param("fieldManager", "test").Param("force", "true").Body(body).Do(s.ctx).Error())
}

func (s *stage) patchWorkload(name, format string, args ...any) {
	patch := fmt.Appendf(nil, format, args...)
	must(s.real.RESTClient().Patch(types.MergePatchType).AbsPath(s.kinds[name], name).Body(patch).Do(s.ctx).Error())
}

func must(err error) { succeeded(0, err) }

func (s *stage) pods(side *kubernetes.Clientset) []corev1.Pod {
	return succeeded(side.CoreV1().Pods(s.name).List(s.ctx, metav1.ListOptions{})).Items
}

// describe says all that is compared of a pod. Its name and node are left out where they are a matter of chance.
func (s *stage) describe(side *kubernetes.Clientset, p *corev1.Pod) string {
	who, restarts := p.Labels["app"], p.Annotations[restartsKey]
	for _, r := range s.bench.World.Revisions {
		if side == s.fake && r.Restarts > 0 && maps.Equal(r.Template.Labels, p.Labels) {
			restarts = strconv.Itoa(r.Restarts)
		}
	}
	switch metav1.GetControllerOf(p).Kind {
	case "StatefulSet":
		who = p.Name
	case "DaemonSet":
		// Which nodes a rollout takes first is a matter of chance too.
		who += "/daemon"
	}
	state := "starting"
	switch {
	case p.DeletionTimestamp != nil:
		state = "terminating"
	case p.Spec.NodeName == "":
		state = "pending"
	case p.Status.Phase == corev1.PodSucceeded:
		state = "succeeded"
	case isReady(p):
		state = "ready"
	}
	return fmt.Sprintf("%s %s+%s %s", who, p.Spec.Containers[0].Image, restarts, state)
}

// digest sums up one side: its pods, its budgets and its nodes.
func (s *stage) digest(side *kubernetes.Clientset, pods []corev1.Pod) string {
	counts := map[string]int{}
	for _, p := range pods {
		counts[s.describe(side, &p)]++
	}
	var lines []string
	for what, count := range counts {
		lines = append(lines, fmt.Sprintf("%s x%d", what, count))
	}
	for _, b := range succeeded(side.PolicyV1().PodDisruptionBudgets(s.name).List(s.ctx, metav1.ListOptions{})).Items {
		lines = append(
			lines,
			fmt.Sprintf("budget %s has %d, allows %d", b.Name, b.Status.CurrentHealthy, b.Status.DisruptionsAllowed),
		)
	}
	own := metav1.ListOptions{LabelSelector: stageLabel + "=" + s.name}
	for _, n := range succeeded(side.CoreV1().Nodes().List(s.ctx, own)).Items {
		for _, t := range n.Spec.Taints {
			lines = append(lines, fmt.Sprintf("node %s has %s:%s", n.Labels[indexLabel], t.Key, t.Effect))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// pick returns the name of a side's pod whose description has some words, the nth of those round and round, or "".
func (s *stage) pick(side *kubernetes.Clientset, words string, nth int) string {
	pods := slices.DeleteFunc(
		s.pods(side),
		func(p corev1.Pod) bool { return !strings.Contains(s.describe(side, &p), words) },
	)
	if len(pods) == 0 {
		return ""
	}
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return strings.Compare(s.describe(side, &a), s.describe(side, &b)) })
	return pods[nth%len(pods)].Name
}
