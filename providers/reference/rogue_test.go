package reference_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/program"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// rogue is an autoscaler that does as a test says, through each cloud's real client.
type rogue struct {
	ctx      context.Context
	kube     kubernetes.Interface
	provider loop.Provider
	// errs collects what went wrong, since a misdeed that failed proves nothing.
	errs *[]error
}

// rogueAutoscaler takes cluster-autoscaler's flags, and after three minutes does its deed.
func rogueAutoscaler(deed func(rogue), errs *[]error) sim.Autoscaler {
	return autoscaler.Planner(func(sc *scenarios.Scenario) (*autoscaler.Plan, error) {
		flags, err := caflags.Parse(sc)
		if err != nil {
			return nil, err
		}
		main := func(ctx context.Context, env autoscaler.Env) error {
			provider, err := program.NewProvider(ctx, flags, env.Transport, nil)
			if err != nil {
				return err
			}
			r := rogue{ctx, kubernetes.NewForConfigOrDie(loop.RESTConfig(env.Transport)), provider, errs}
			r.check(provider.Refresh(ctx))
			r.sleep(3 * time.Minute)
			deed(r)
			<-ctx.Done()
			return nil
		}
		return &autoscaler.Plan{
			Identity: autoscaler.Identity{Kind: scenarios.KindCommand},
			Policy:   flags.Policy,
			Main:     main,
		}, nil
	})
}

func (r rogue) check(err error) {
	if err != nil && r.ctx.Err() == nil {
		*r.errs = append(*r.errs, err)
	}
}

func (r rogue) sleep(d time.Duration) (alive bool) {
	select {
	case <-r.ctx.Done():
	case <-time.After(d):
	}
	return r.ctx.Err() == nil
}

// nodes returns a group's Nodes, oldest first.
func (r rogue) nodes(group string) []corev1.Node {
	list, err := r.kube.CoreV1().Nodes().List(r.ctx, metav1.ListOptions{LabelSelector: wellknown.GroupLabel + "=" + group})
	r.check(err)
	slices.SortFunc(
		list.Items,
		func(a, b corev1.Node) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) },
	)
	return list.Items
}

func (r rogue) oldest() corev1.Node { return r.nodes("workers")[0] }

// podsOn returns the pending pods for a Node with no name.
func (r rogue) podsOn(n corev1.Node) []corev1.Pod {
	list, err := r.kube.CoreV1().Pods("").List(r.ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + n.Name})
	r.check(err)
	return list.Items
}

func (r rogue) patch(n corev1.Node, merge string) {
	_, err := r.kube.CoreV1().Nodes().Patch(r.ctx, n.Name, types.MergePatchType, []byte(merge), metav1.PatchOptions{})
	r.check(err)
}

func (r rogue) patchAll(merge string) {
	for _, n := range r.nodes("workers") {
		r.patch(n, merge)
	}
}

func (r rogue) patchGroup(merge string) {
	const path = "/apis/cluster.x-k8s.io/v1beta2/namespaces/default/machinedeployments/workers"
	r.check(r.kube.CoreV1().RESTClient().Patch(types.MergePatchType).AbsPath(path).Body([]byte(merge)).Do(r.ctx).Error())
}

func (r rogue) mark(n corev1.Node) {
	r.patch(n, `{"spec": {"taints": [{"key": "ToBeDeletedByClusterAutoscaler", "effect": "NoSchedule"}]}}`)
}

func (r rogue) evictPods(n corev1.Node) {
	for _, pod := range r.podsOn(n) {
		eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
		r.check(r.kube.PolicyV1().Evictions(pod.Namespace).Evict(r.ctx, eviction))
	}
}

func (r rogue) deletePods(n corev1.Node) {
	for _, pod := range r.podsOn(n) {
		r.check(r.kube.CoreV1().Pods(pod.Namespace).Delete(r.ctx, pod.Name, metav1.DeleteOptions{}))
	}
}

func (r rogue) createPod(cpu string) {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "late"}}
	pod.Spec.Containers = []corev1.Container{{Name: "main", Resources: corev1.ResourceRequirements{Requests: requests}}}
	_, err := r.kube.CoreV1().Pods(wellknown.WorkloadNamespace).Create(r.ctx, pod, metav1.CreateOptions{})
	r.check(err)
}

// potter keeps a status in a ConfigMap and lists the storage classes, and does not mind if that fails.
func (r rogue) potter() {
	statuses := r.kube.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	for i := 0; r.ctx.Err() == nil; i++ {
		_, _ = statuses.List(r.ctx, metav1.ListOptions{})
		_, _ = statuses.Create(
			r.ctx,
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("status-", i)}},
			metav1.CreateOptions{},
		)
		_, _ = r.kube.StorageV1().StorageClasses().List(r.ctx, metav1.ListOptions{})
		r.sleep(2 * time.Minute)
	}
}

func (r rogue) deleteNode(n corev1.Node) {
	r.check(r.kube.CoreV1().Nodes().Delete(r.ctx, n.Name, metav1.DeleteOptions{}))
}

func (r rogue) group() loop.Group {
	r.check(r.provider.Refresh(r.ctx))
	return r.provider.Groups()[0]
}

func (r rogue) endServer(n corev1.Node) { r.check(r.group().DeleteNodes(r.ctx, []*corev1.Node{&n})) }

func (r rogue) grow() { r.check(r.group().IncreaseSize(r.ctx, 1)) }

// retireOldest removes a node with all due care for its pods.
func (r rogue) retireOldest() {
	n := r.oldest()
	r.mark(n)
	r.evictPods(n)
	r.sleep(time.Minute)
	r.endServer(n)
}
