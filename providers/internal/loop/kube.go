package loop

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	policyclient "k8s.io/client-go/kubernetes/typed/policy/v1"
	storageclient "k8s.io/client-go/kubernetes/typed/storage/v1"
	"k8s.io/client-go/rest"

	"github.com/simrun/simrun/internal/wellknown"
)

// RESTConfig reaches the simulated API server through transport, with no limit on the rate.
func RESTConfig(transport http.RoundTripper) *rest.Config {
	return &rest.Config{
		Host: "http://" + wellknown.KubernetesHost, Transport: transport, QPS: -1, Timeout: RequestTimeout,
	}
}

// kube lists what it needs. Its watches only say when to list again.
type kube struct {
	core    *coreclient.CoreV1Client
	apps    *appsclient.AppsV1Client
	policy  *policyclient.PolicyV1Client
	storage *storageclient.StorageV1Client
	streams rest.Interface

	// pods holds those of the last listing, by their wire form.
	pods map[string]*listedPod

	news bell
	// ended holds a bell for each resource that is being watched.
	ended map[string]*bell
}

func newKube(transport http.RoundTripper) (*kube, error) {
	config := RESTConfig(transport)
	config.ContentType = runtime.ContentTypeProtobuf
	core, coreErr := coreclient.NewForConfig(config)
	apps, appsErr := appsclient.NewForConfig(config)
	policy, policyErr := policyclient.NewForConfig(config)
	storage, storageErr := storageclient.NewForConfig(config)
	config.Timeout = 0
	patient, patientErr := coreclient.NewForConfig(config)
	if err := errors.Join(coreErr, appsErr, policyErr, storageErr, patientErr); err != nil {
		return nil, err
	}
	return &kube{
		core: core, apps: apps, policy: policy, storage: storage, streams: patient.RESTClient(), ended: map[string]*bell{},
	}, nil
}

// cluster is one reading of Kubernetes.
type cluster struct {
	readAt time.Time
	// nodes and pending are oldest first.
	nodes   []*node
	pending []*corev1.Pod

	byName, byProviderID      map[string]*node
	nodesVersion, podsVersion string

	// particular is set if some pod is. The next two are read only if some pod needs them.
	particular bool
	storage    storage
	namespaces map[string]map[string]string
}

type node struct {
	*corev1.Node
	// pods are those that take up room on it.
	pods []*corev1.Pod
	// cohorts holds that of each of those.
	cohorts []cohort
	// staying sums the requests of those that are not terminating, and movable of those that are movable too.
	staying, movable resources
	// member is nil outside the managed groups.
	member *member
}

func (k *kube) read(ctx context.Context) (*cluster, error) {
	c := &cluster{readAt: time.Now(), byName: map[string]*node{}, byProviderID: map[string]*node{}}
	nodes, err := k.core.Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	pods, version, err := k.listPods(ctx)
	if err != nil {
		return nil, err
	}
	c.nodesVersion, c.podsVersion = nodes.ResourceVersion, version
	for i := range nodes.Items {
		n := &node{Node: &nodes.Items[i]}
		c.nodes = append(c.nodes, n)
		c.byName[n.Name], c.byProviderID[n.Spec.ProviderID] = n, n
	}
	for _, listed := range pods {
		pod := listed.Pod
		if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
			continue
		}
		if n := c.byName[pod.Spec.NodeName]; n != nil {
			n.add(listed)
		} else if unschedulable(pod) && movable(pod) {
			c.pending = append(c.pending, pod)
		}
	}
	slices.SortFunc(c.nodes, func(a, b *node) int { return byAge(&a.ObjectMeta, &b.ObjectMeta) })
	slices.SortFunc(c.pending, func(a, b *corev1.Pod) int { return byAge(&a.ObjectMeta, &b.ObjectMeta) })
	c.particular = slices.ContainsFunc(pods, func(pod *listedPod) bool { return particular(pod.Pod) })
	if c.particular {
		err = k.readWhatPodsName(ctx, c, pods)
	}
	return c, err
}

func (n *node) add(pod *listedPod) {
	n.pods, n.cohorts = append(n.pods, pod.Pod), append(n.cohorts, pod.cohort)
	if pod.DeletionTimestamp == nil {
		n.staying = n.staying.plus(pod.request)
	}
	if movable(pod.Pod) {
		n.movable = n.movable.plus(pod.request)
	}
}

func (k *kube) readWhatPodsName(ctx context.Context, c *cluster, pods []*listedPod) (err error) {
	claims, namespaces := false, false
	for i := range pods {
		claims = claims || len(claimsOf(pods[i].Pod)) > 0
		for _, term := range slices.Concat(attractions(pods[i].Pod), repulsions(pods[i].Pod)) {
			namespaces = namespaces || term.NamespaceSelector != nil
		}
	}
	if claims {
		c.storage, err = k.readStorage(ctx)
	}
	if err != nil || !namespaces {
		return err
	}
	all, err := k.core.Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	c.namespaces = map[string]map[string]string{}
	for _, namespace := range all.Items {
		c.namespaces[namespace.Name] = namespace.Labels
	}
	return nil
}

func (c *cluster) quiet() bool {
	return len(c.pending) == 0 && !slices.ContainsFunc(c.nodes, func(n *node) bool { return n.mark() != nil })
}

func byAge(a, b *metav1.ObjectMeta) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
}

// nodeOf returns an instance's Node, or nil. A name can outlive its server, so it counts only where
// the provider id cannot be that of an earlier server.
func (c *cluster) nodeOf(instance Instance) *node {
	if n := c.byProviderID[instance.ID]; n != nil {
		return n
	}
	if n := c.byName[instance.NodeName]; n != nil && (n.Spec.ProviderID == "" || n.ready()) {
		return n
	}
	return nil
}

func (n *node) readiness() corev1.NodeCondition {
	for _, condition := range n.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{Status: corev1.ConditionFalse, LastTransitionTime: n.CreationTimestamp}
}

func (n *node) ready() bool { return n.readiness().Status == corev1.ConditionTrue }

func unschedulable(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
	})
}

// movable reports whether a pod needs another node when its own goes.
func movable(pod *corev1.Pod) bool { return pod.DeletionTimestamp == nil && !daemon(pod) }

func daemon(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "DaemonSet"
}

// watch has every change since c ring the bell.
func (k *kube) watch(ctx context.Context, c *cluster) error {
	return errors.Join(k.follow(ctx, "nodes", c.nodesVersion), k.follow(ctx, "pods", c.podsVersion))
}

func (k *kube) follow(ctx context.Context, resource, version string) error {
	if ended := k.ended[resource]; ended != nil && !ended.take() {
		return nil
	}
	delete(k.ended, resource)
	ctx, cancel := context.WithCancel(ctx)
	patience := time.AfterFunc(RequestTimeout, cancel)
	stream, err := k.streams.Get().Resource(resource).Param("watch", "true").Param("resourceVersion", version).Stream(ctx)
	patience.Stop()
	if err != nil {
		cancel()
		return err
	}
	ended := &bell{}
	k.ended[resource] = ended
	go func() {
		defer cancel()
		defer stream.Close()
		// However it ends, the next scan lists afresh and watches again.
		_, _ = io.Copy(&k.news, stream)
		ended.ring()
		k.news.ring()
	}()
	return nil
}

// bell passes a signal between goroutines so that their order within one instant does not matter:
// a ring is heard only once the clock has moved on.
type bell struct {
	mu          sync.Mutex
	first, last time.Time
}

func (b *bell) Write(news []byte) (int, error) {
	b.ring()
	return len(news), nil
}

func (b *bell) ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.last = time.Now()
	if b.first.IsZero() {
		b.first = b.last
	}
}

func (b *bell) take() (rung bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if b.first.IsZero() || !b.first.Before(now) {
		return false
	}
	b.first = time.Time{}
	if !b.last.Before(now) {
		b.first = b.last
	}
	return true
}
