package differential

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/aws"
	"github.com/simrun/simrun/scenarios"
)

var priorities = []int32{-5, 0, 10, 100}

// balanceScore is the switch that suits the real server's version.
func balanceScore(client *kubernetes.Clientset) string {
	if minor, _ := strconv.Atoi(succeeded(client.Discovery().ServerVersion()).Minor); minor < 36 {
		return "result"
	}
	return "change"
}

// The real scheduler gets each cluster as simrun has filled it, and then one more pod of each workload, and last one
// that must preempt. It must choose as simrun might have.
func TestScoresAndPreemptionAgainstARealScheduler(t *testing.T) {
	s := startScheduler(t, startServer(t), false)
	for _, value := range priorities {
		succeeded(s.client.SchedulingV1().PriorityClasses().Create(t.Context(), priorityClass(value), metav1.CreateOptions{}))
	}
	outcomes := map[string]int{}
	for serial := range *clusters {
		p := drawCrowd(*placementSeed, serial)
		p.sc.Model = map[string]string{"kube.balanceScore": balanceScore(s.client)}
		bench := faketest.New(p.sc, cloud.Of(aws.Cloud()))
		cl := bench.Cluster
		residents := cl.Workloads[:len(cl.Workloads)-1]
		// One at a time, so that no two pods are of one age.
		for range 10 + p.IntN(20) {
			if wl := oneOf(p, residents...); len(cl.BestNodes(wl.StandIn())) > 0 {
				bench.Do(func() { cl.ScaleWorkload(wl, wl.Replicas+1) })
				bench.Wait(time.Minute)
			}
		}
		s.copyWithOwners(fakeClient(bench))
		for _, wl := range cl.Workloads {
			best := cl.BestNodes(wl.StandIn())
			if len(best) > 0 {
				outcomes[map[bool]string{true: "one best node", false: "several best nodes"}[len(best) == 1]]++
				s.compareChoice(wl, best)
			} else if plans := cl.CheapestPreemptions(wl.StandIn()); wl.Priority() == slices.Max(priorities) && len(plans) > 0 {
				outcomes["preemption"]++
				s.comparePreemption(wl, plans)
			}
		}
	}
	t.Logf("pods that were compared: %v", outcomes)
	assert.Greater(t, outcomes["one best node"], *clusters*2, "the cases must tell nodes apart")
	assert.Greater(t, outcomes["preemption"], *clusters/3)
}

func priorityClass(value int32) *schedulingv1.PriorityClass {
	return &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("p", value)}, Value: value}
}

// drawCrowd generates workloads with soft rules, priorities and budgets. The last is large, and outranks the others.
func drawCrowd(seed uint64, serial int) *placements {
	p := &placements{Rand: rand.New(rand.NewPCG(seed, uint64(serial))), serial: serial}
	p.sc = &scenarios.Scenario{Cloud: scenarios.AWS, Seed: int64(serial)}
	for i := range 3 + p.IntN(2) {
		g := scenariofile.DefaultGroup(fmt.Sprint("g", i), 1+p.IntN(2))
		g.Zones, g.Labels = []string{oneOf(p, zones...)}, map[string]string{"size": oneOf(p, "1", "2")}
		g.CPU, g.Memory = oneOf[scenarios.MilliCPU](p, 4000, 4000, 5000), oneOf[scenarios.Bytes](p, 8<<30, 16<<30)
		if !p.oneIn(4) {
			g.Labels["rack"] = oneOf(p, "r1", "r2")
		}
		if p.oneIn(5) {
			g.Taints = []scenarios.Taint{{Key: "soon", Effect: world.PreferNoSchedule}}
		}
		p.sc.Groups = append(p.sc.Groups, g)
	}
	for _, value := range priorities {
		p.add(priorityClass(value))
	}
	const workloads = 7
	for i := range workloads {
		d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: p.name("app", i)}}
		d.Spec.Replicas, d.Spec.Template.Labels = new(int32), map[string]string{"name": d.Name, "app": oneOf(p, apps...)}
		spec := &d.Spec.Template.Spec
		cpu, priority := oneOf[scenarios.MilliCPU](p, 0, 250, 700, 1000, 1500), oneOf(p, priorities[:3]...)
		if i == workloads-1 {
			cpu, priority = oneOf[scenarios.MilliCPU](p, 3000, 3600, 4000), slices.Max(priorities)
		}
		spec.PriorityClassName = priorityClass(priority).Name
		spec.Containers = []corev1.Container{{Name: "main", Image: "main"}}
		spec.Containers[0].Resources.Requests = manifest.ResourceList(cpu, oneOf[scenarios.Bytes](p, 0, 1<<28, 2<<30), nil)
		p.drawPreferences(spec)
		p.add(d)
		if p.oneIn(2) {
			own := &metav1.LabelSelector{MatchLabels: map[string]string{"name": d.Name}}
			spec := policyv1.PodDisruptionBudgetSpec{Selector: own, MaxUnavailable: new(intstr.FromInt(p.IntN(2)))}
			p.add(&policyv1.PodDisruptionBudget{ObjectMeta: d.ObjectMeta, Spec: spec})
		}
	}
	return p
}

func (p *placements) drawPreferences(spec *corev1.PodSpec) {
	some := func() *metav1.LabelSelector {
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": oneOf(p, apps...)}}
	}
	terms := func() []corev1.WeightedPodAffinityTerm {
		term := corev1.PodAffinityTerm{TopologyKey: oneOf(p, topologies...), LabelSelector: some()}
		return []corev1.WeightedPodAffinityTerm{{Weight: oneOf[int32](p, 1, 30, 100), PodAffinityTerm: term}}
	}
	spec.Affinity = &corev1.Affinity{}
	if p.oneIn(8) {
		spec.Affinity.PodAffinity = &corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: terms()}
	}
	if p.oneIn(8) {
		spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: terms()}
	}
	if p.oneIn(5) {
		size := corev1.NodeSelectorRequirement{Key: "size", Operator: corev1.NodeSelectorOpIn, Values: []string{"1"}}
		spec.Affinity.NodeAffinity = &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{
				{Weight: 10, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{size}}},
			},
		}
	}
	for _, key := range slices.Compact(slices.Clone(topologies)) {
		if p.oneIn(5) {
			spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
				TopologyKey: key, MaxSkew: oneOf[int32](p, 1, 3), LabelSelector: some(),
				WhenUnsatisfiable: oneOf(p, corev1.ScheduleAnyway, corev1.ScheduleAnyway, corev1.DoNotSchedule),
			})
		}
	}
}

// copyWithOwners also copies what the default spread and preemption read: ReplicaSets, budgets and the pods' ages.
func (s *scheduler) copyWithOwners(fake *kubernetes.Clientset) {
	ctx, all, create, update := s.t.Context(), metav1.ListOptions{}, metav1.CreateOptions{}, metav1.UpdateOptions{}
	for _, o := range succeeded(fake.AppsV1().ReplicaSets("").List(ctx, all)).Items {
		o.ObjectMeta = fresh(o.ObjectMeta)
		succeeded(s.client.AppsV1().ReplicaSets(o.Namespace).Create(ctx, &o, create))
	}
	for _, o := range succeeded(fake.PolicyV1().PodDisruptionBudgets("").List(ctx, all)).Items {
		o.ObjectMeta = fresh(o.ObjectMeta)
		created := succeeded(s.client.PolicyV1().PodDisruptionBudgets(o.Namespace).Create(ctx, &o, create))
		created.Status = o.Status
		succeeded(s.client.PolicyV1().PodDisruptionBudgets(o.Namespace).UpdateStatus(ctx, created, update))
	}
	s.copyFrom(fake)
	for _, o := range succeeded(fake.CoreV1().Pods("").List(ctx, all)).Items {
		o.ObjectMeta = fresh(o.ObjectMeta)
		succeeded(s.client.CoreV1().Pods(o.Namespace).UpdateStatus(ctx, &o, update))
	}
}

// place gives the real scheduler one more of a workload's pods, and returns it once it has a node or is nominated.
func (s *scheduler) place(wl *world.Workload) (pod *corev1.Pod) {
	ctx, pods := s.t.Context(), s.client.CoreV1().Pods(wl.Namespace)
	pod = &corev1.Pod{ObjectMeta: *wl.Template.ObjectMeta.DeepCopy(), Spec: wl.Template.Spec}
	pod.Name, pod.OwnerReferences = wl.Name+"-probe", []metav1.OwnerReference{
		{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: wl.Controller, UID: "any", Controller: new(true)},
	}
	succeeded(pods.Create(ctx, pod, metav1.CreateOptions{}))
	require.Eventually(s.t, func() bool {
		pod = succeeded(pods.Get(ctx, pod.Name, metav1.GetOptions{}))
		return pod.Spec.NodeName != "" || pod.Status.NominatedNodeName != "" && len(pod.Status.Conditions) > 0
	}, time.Minute, 20*time.Millisecond, "%s is neither placed nor nominated", pod.Name)
	return pod
}

func (s *scheduler) compareChoice(wl *world.Workload, best []*world.Node) {
	var ours []string
	for _, n := range best {
		ours = append(ours, n.Name)
	}
	pod := s.place(wl)
	assert.Contains(s.t, ours, pod.Spec.NodeName, "%s: %s", wl.Name, encode(wl.Template))
	require.NoError(
		s.t,
		s.client.CoreV1().Pods(pod.Namespace).Delete(s.t.Context(), pod.Name, *metav1.NewDeleteOptions(0)),
	)
}

func (s *scheduler) comparePreemption(wl *world.Workload, plans []*cluster.Preemption) {
	describe := func(node string, victims []string) string {
		return node + ": " + strings.Join(slices.Sorted(slices.Values(victims)), " ")
	}
	var ours []string
	for _, plan := range plans {
		var victims []string
		for _, victim := range plan.Victims {
			victims = append(victims, victim.Name)
		}
		ours = append(ours, describe(plan.Node.Name, victims))
	}
	node := s.place(wl).Status.NominatedNodeName
	assert.EventuallyWithT(s.t, func(t *assert.CollectT) {
		var victims []string
		for _, p := range succeeded(s.client.CoreV1().Pods("").List(s.t.Context(), metav1.ListOptions{})).Items {
			if p.DeletionTimestamp != nil {
				victims = append(victims, p.Name)
			}
		}
		assert.Contains(t, ours, describe(node, victims))
	}, reaction, 50*time.Millisecond, wl.Name)
}
