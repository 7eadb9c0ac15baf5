package fake_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"

	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/providers/fake/aws"
)

// must fails the test by a panic, so that it can wrap a call.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func webPod(cpu string) *corev1.Pod {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "main", Image: "main", Resources: corev1.ResourceRequirements{Requests: requests}},
		}},
	}
}

func TestActionsAndReactorsWorkAsInTheStockFake(t *testing.T) {
	clientset := fake.Start(t, aws.Cloud(), twoWorkers).Clientset()
	refused := errors.New("refused")
	clientset.PrependReactor("delete", "nodes", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, refused
	})
	nodes := clientset.CoreV1().Nodes()
	first := must(nodes.List(t.Context(), metav1.ListOptions{})).Items[0]
	require.ErrorIs(t, nodes.Delete(t.Context(), first.Name, metav1.DeleteOptions{}), refused)
	require.Equal(t, first.UID, must(nodes.Get(t.Context(), first.Name, metav1.GetOptions{})).UID)

	var verbs []string
	for _, action := range clientset.Actions() {
		verbs = append(verbs, action.GetVerb())
	}
	require.Equal(t, []string{"list", "delete", "get"}, verbs)
}

func TestAStaleUpdateConflicts(t *testing.T) {
	nodes := fake.Start(t, aws.Cloud(), twoWorkers).Clientset().CoreV1().Nodes()
	node := &must(nodes.List(t.Context(), metav1.ListOptions{})).Items[0]
	node.Labels["a"] = "1"
	must(nodes.Update(t.Context(), node, metav1.UpdateOptions{}))
	_, err := nodes.Update(t.Context(), node, metav1.UpdateOptions{})
	require.True(t, apierrors.IsConflict(err), err)
	require.Len(t, must(nodes.List(t.Context(), metav1.ListOptions{LabelSelector: "a=1"})).Items, 1)
}

func TestCreatedPodsAreScheduledAndNotReplaced(t *testing.T) {
	c := fake.Start(t, aws.Cloud(), "groups: [{name: workers, size: 1, cpu: 4}]")
	clientset := c.Clientset()
	red, blue := clientset.CoreV1().Pods("red"), clientset.CoreV1().Pods("blue")
	created := must(red.Create(t.Context(), webPod("3"), metav1.CreateOptions{}))
	must(blue.Create(t.Context(), webPod("3"), metav1.CreateOptions{}))
	c.Advance(time.Minute)
	running := must(red.Get(t.Context(), "web", metav1.GetOptions{}))
	require.Equal(t, corev1.PodRunning, running.Status.Phase)
	require.Equal(t, created.UID, running.UID)
	require.Empty(t, must(blue.Get(t.Context(), "web", metav1.GetOptions{})).Spec.NodeName)

	require.NoError(t, red.EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: "web"}}))
	c.Advance(time.Minute)
	left := must(clientset.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{})).Items
	require.Len(t, left, 1)
	require.Equal(t, running.Spec.NodeName, left[0].Spec.NodeName)
	require.Equal(t, "blue", left[0].Namespace)
}

func TestAFinalizerKeepsAPodThatHasEnded(t *testing.T) {
	c := fake.Start(t, aws.Cloud(), twoWorkers)
	pods, held := c.Clientset().CoreV1().Pods("default"), webPod("1")
	held.Finalizers = []string{"example.com/hold"}
	must(pods.Create(t.Context(), held, metav1.CreateOptions{}))
	require.NoError(t, pods.Delete(t.Context(), "web", metav1.DeleteOptions{}))
	c.Advance(time.Hour)
	require.NotNil(t, must(pods.Get(t.Context(), "web", metav1.GetOptions{})).DeletionTimestamp)

	release := []byte(`{"metadata":{"finalizers":null}}`)
	must(pods.Patch(t.Context(), "web", types.MergePatchType, release, metav1.PatchOptions{}))
	_, err := pods.Get(t.Context(), "web", metav1.GetOptions{})
	require.True(t, apierrors.IsNotFound(err), err)
	require.Empty(t, must(pods.Create(t.Context(), webPod("1"), metav1.CreateOptions{})).Finalizers)
}

func TestABudgetAndAFaultReachTheClientset(t *testing.T) {
	c := fake.Start(t, aws.Cloud(), twoWorkers+"workloads: [{name: web, replicas: 1, minAvailable: 1}]")
	pods := c.Clientset().CoreV1().Pods("default")
	err := pods.EvictV1(t.Context(), &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: "web-0"}})
	require.True(t, apierrors.IsTooManyRequests(err), err)

	c.Apply("apiFault: {op: kube.pods.get, count: 1}")
	_, err = pods.Get(t.Context(), "web-0", metav1.GetOptions{})
	require.True(t, apierrors.IsInternalError(err), err)
}

func TestAnInformerFollowsTheCluster(t *testing.T) {
	c := fake.Start(t, aws.Cloud(), twoWorkers)
	factory := informers.NewSharedInformerFactory(c.Clientset(), 0)
	informer, added := factory.Core().V1().Nodes().Informer(), make(chan string, 3)
	must(
		informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(o any) { added <- o.(*corev1.Node).Name }}),
	)
	factory.Start(t.Context().Done())
	require.True(t, cache.WaitForCacheSync(t.Context().Done(), informer.HasSynced))

	c.Apply("resize: {size: 3}")
	c.Advance(3 * time.Minute)
	names := map[string]bool{<-added: true, <-added: true, <-added: true}
	require.Len(t, names, 3)
}

func TestOtherResourcesStayInTheTracker(t *testing.T) {
	clientset := fake.Start(t, aws.Cloud(), twoWorkers).Clientset()
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "token"}}
	require.NoError(t, clientset.Tracker().Add(secret))
	require.Len(t, must(clientset.CoreV1().Secrets("default").List(t.Context(), metav1.ListOptions{})).Items, 1)

	require.NoError(t, clientset.Tracker().Add(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "stranded"}}))
	_, err := clientset.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	require.ErrorContains(t, err, "not in the simulated cluster")
}
