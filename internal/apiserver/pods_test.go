package apiserver_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func TestPodsShowWhatASchedulerNeeds(t *testing.T) {
	workload := web(5)
	workload.Group, workload.Tolerations = "workers", []scenarios.Toleration{{Key: "gpu", Operator: "Exists"}}
	inBothFormats(t, scenario(1, workload), func(t *testing.T, c *cluster) {
		running, pending := c.pod("web-0"), c.pod("web-4")
		require.Equal(t, "node-0", running.Spec.NodeName)
		require.Equal(t, corev1.PodRunning, running.Status.Phase)
		require.NotEqual(t, running.UID, pending.UID)

		require.Equal(t, corev1.PodPending, pending.Status.Phase)
		require.Equal(t, map[string]string{wellknown.GroupLabel: "workers"}, pending.Spec.NodeSelector)
		require.Equal(t, corev1.Toleration{Key: "gpu", Operator: corev1.TolerationOpExists}, pending.Spec.Tolerations[0])
		require.Equal(t, "1", pending.Spec.Containers[0].Resources.Requests.Cpu().String())
		scheduled := pending.Status.Conditions[0]
		require.Equal(
			t,
			[]string{"PodScheduled", "False", "Unschedulable"},
			[]string{string(scheduled.Type), string(scheduled.Status), scheduled.Reason},
		)
	})
}

func TestEveryPodHasAnOwnerThatExists(t *testing.T) {
	c := start(
		t,
		scenario(
			1,
			web(1),
			scenarios.Workload{Name: "agent", DaemonSet: true},
			scenarios.Workload{Name: "batch", Replicas: 1, RunFor: time.Hour},
		),
		"",
	)
	apps, none := c.client.AppsV1(), metav1.GetOptions{}
	c.scale(3)
	set := must(apps.ReplicaSets("default").Get(t.Context(), "web", none))
	require.EqualValues(t, 3, *set.Spec.Replicas)
	for kind, owner := range map[string]metav1.Object{
		"ReplicaSet": set,
		"DaemonSet":  must(apps.DaemonSets("default").Get(t.Context(), "agent", none)),
		"Job":        must(c.client.BatchV1().Jobs("default").Get(t.Context(), "batch", none)),
	} {
		controller := metav1.GetControllerOf(c.pod(owner.GetName() + "-0"))
		require.Equal(t, kind, controller.Kind)
		require.Equal(t, owner.GetUID(), controller.UID)
	}
}

func (c *cluster) evict(name string) error {
	return c.pods.EvictV1beta1(
		c.t.Context(),
		&policyv1beta1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: wellknown.WorkloadNamespace}},
	)
}

func TestEvictionHonoursTheBudget(t *testing.T) {
	guarded := web(4)
	guarded.MinAvailable = &scenarios.Amount{Value: 75, Percent: true}
	inBothFormats(t, scenario(1, guarded), func(t *testing.T, c *cluster) {
		allowed := func() int32 {
			return must(
				c.client.PolicyV1().PodDisruptionBudgets("default").Get(t.Context(), "web", metav1.GetOptions{}),
			).Status.DisruptionsAllowed
		}
		require.EqualValues(t, 1, allowed())
		require.NoError(t, c.evict("web-0"))
		require.Equal(t, "kube.pods/eviction.create", c.last().Op.Name)
		require.Equal(t, "web-0 on workers-0", c.last().Summary)
		require.Equal(t, "201", c.last().Outcome)
		require.Equal(t, c.World.Groups, c.last().Groups)
		require.Zero(t, allowed())
		require.Equal(t, wellknown.Epoch.Add(30*time.Second), c.pod("web-0").DeletionTimestamp.UTC())

		before := len(c.requests)
		status := requireStatus(t, c.evict("web-1"), http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
		require.Equal(t, policyv1.DisruptionBudgetCause, status.Details.Causes[0].Type)
		require.Len(t, c.requests, before+1, "with no Retry-After the client does not try again")

		require.NoError(t, c.evict("web-0"), "terminating")
		require.NoError(t, c.evict("web-4"), "pending")
		c.Wait(10 * time.Second)
		requireStatus(t, c.evict("web-0"), http.StatusNotFound, metav1.StatusReasonNotFound)
		require.NoError(t, c.pods.EvictV1(t.Context(), &policyv1.Eviction{
			ObjectMeta: metav1.ObjectMeta{Name: "web-1", Namespace: "default"}, DeleteOptions: metav1.NewDeleteOptions(7),
		}))
		require.EqualValues(t, 7, *c.pod("web-1").DeletionGracePeriodSeconds)
	})
}

func TestAnUnreadyPodIsEvictedWhileTheBudgetIsMet(t *testing.T) {
	guarded := web(2)
	guarded.MinAvailable = &scenarios.Amount{Value: 1}
	c := start(t, scenario(2, guarded), "")
	c.Begin(world.Fault{Kind: world.SilentKubelet, Server: c.World.Server("workers-0")})
	c.Wait(time.Minute)
	requireStatus(t, c.evict("web-1"), http.StatusTooManyRequests, metav1.StatusReasonTooManyRequests)
	require.NoError(t, c.evict("web-0"))
	c.Wait(time.Minute)
	require.NotNil(t, c.pod("web-0").DeletionTimestamp, "a dead kubelet leaves it terminating")
}

func TestPodDeletion(t *testing.T) {
	inBothFormats(t, scenario(1, web(2)), func(t *testing.T, c *cluster) {
		must(
			c.pods.Patch(
				t.Context(),
				"web-0",
				types.MergePatchType,
				[]byte(`{"metadata":{"annotations":{"a":"b"}}}`),
				metav1.PatchOptions{},
			),
		)
		require.NoError(t, c.pods.Delete(t.Context(), "web-0", metav1.DeleteOptions{}))
		require.NotNil(t, c.pod("web-0").DeletionTimestamp)
		require.Equal(t, "b", c.pod("web-0").Annotations["a"])
		var last corev1.Pod
		require.NoError(
			t,
			c.client.CoreV1().
				RESTClient().
				Delete().
				AbsPath("/api/v1/namespaces/default/pods/web-1").
				Body(metav1.NewDeleteOptions(0)).
				Do(t.Context()).
				Into(&last),
		)
		require.Equal(t, new(int64(0)), last.DeletionGracePeriodSeconds)
		require.Equal(t, []string{"web-0", "web-2", "web-3"}, names(must(c.pods.List(t.Context(), metav1.ListOptions{}))))
		require.Zero(t, c.World.Workload("web").Evicted)
	})
}
