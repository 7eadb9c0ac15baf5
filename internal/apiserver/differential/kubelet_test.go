package differential

import (
	"context"
	"fmt"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// kubelets stand in for those of one history's nodes. They start a bound pod at once, and do all else when told to.
type kubelets struct {
	ctx       context.Context
	client    *kubernetes.Clientset
	namespace string

	mu    sync.Mutex
	heard map[string]bool
}

const heartbeat = 2 * time.Second

func (k *kubelets) hears(node string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.heard[node]
}

func (k *kubelets) setHeard(node string, heard bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.heard[node] = heard
}

// beat renews the leases until the history ends. One that fails is made up for by the next.
func (k *kubelets) beat(nodes []string) {
	leases := k.client.CoordinationV1().Leases(corev1.NamespaceNodeLease)
	for k.ctx.Err() == nil {
		for _, name := range nodes {
			if !k.hears(name) {
				continue
			}
			now := metav1.NowMicro()
			patch := []byte(`{"spec":{"renewTime":` + encode(now) + `}}`)
			if _, err := leases.Patch(k.ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
				lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: name}}
				lease.Spec.RenewTime = &now
				_, _ = leases.Create(k.ctx, lease, metav1.CreateOptions{})
			}
		}
		time.Sleep(heartbeat)
	}
}

// resume is a silent kubelet's return.
func (k *kubelets) resume(node string, pods []corev1.Pod) {
	k.setHeard(node, true)
	patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":"Ready","status":"True","lastHeartbeatTime":%s}]}}`,
		encode(metav1.Now()))
	succeeded(k.client.CoreV1().Nodes().PatchStatus(k.ctx, node, patch))
	for _, p := range pods {
		if p.Spec.NodeName == node && p.Status.Phase == corev1.PodRunning {
			k.finishOrReady(&p)
		}
	}
}

// start reports whether any pod was bound and not yet running.
func (k *kubelets) start(pods []corev1.Pod) (some bool) {
	for _, p := range pods {
		if k.hears(p.Spec.NodeName) && p.Status.Phase == corev1.PodPending && p.DeletionTimestamp == nil {
			k.report(&p, corev1.PodRunning, corev1.ConditionFalse)
			some = true
		}
	}
	return some
}

// round ends the terminating pods, has the others turn ready, and has a Job's that were ready succeed.
func (k *kubelets) round(pods []corev1.Pod) {
	for _, terminating := range []bool{false, true} {
		for _, p := range pods {
			if k.hears(p.Spec.NodeName) && p.Status.Phase == corev1.PodRunning && terminating == (p.DeletionTimestamp != nil) {
				k.finishOrReady(&p)
			}
		}
	}
}

func (k *kubelets) finishOrReady(p *corev1.Pod) {
	switch {
	case p.DeletionTimestamp != nil:
		k.report(p, corev1.PodFailed, corev1.ConditionFalse)
		options := metav1.NewPreconditionDeleteOptions(string(p.UID))
		options.GracePeriodSeconds = new(int64)
		_ = k.client.CoreV1().Pods(k.namespace).Delete(k.ctx, p.Name, *options) // Its controller may have been quicker.
	case isReady(p) && p.Spec.RestartPolicy == corev1.RestartPolicyNever:
		k.report(p, corev1.PodSucceeded, corev1.ConditionFalse)
	case !isReady(p) && p.Annotations[brokenKey] != "true":
		k.report(p, corev1.PodRunning, corev1.ConditionTrue)
	}
}

// report fails only for a pod that has gone meanwhile, which the comparison then shows.
func (k *kubelets) report(p *corev1.Pod, phase corev1.PodPhase, ready corev1.ConditionStatus) {
	const status = `{"metadata":{"uid":%q},"status":{"phase":%q,"conditions":[{"type":"Ready","status":%q,"lastTransitionTime":%s}]}}`
	patch := fmt.Appendf(nil, status, p.UID, phase, ready, encode(metav1.Now()))
	_, _ = k.client.CoreV1().Pods(k.namespace).Patch(
		k.ctx, p.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
}

func isReady(p *corev1.Pod) bool {
	for _, c := range p.Status.Conditions {
		if c.Type == corev1.PodReady {
			return c.Status == corev1.ConditionTrue
		}
	}
	return false
}
