package apiserver_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/scenarios"
)

func TestAllThatClusterAutoscalerWatchesIsAdvertisedAndServed(t *testing.T) {
	c := start(t, scenario(1, web(1)), "")
	_, lists, err := c.client.ServerGroupsAndResources()
	require.NoError(t, err)
	var served []string
	for _, list := range lists {
		for _, r := range list.APIResources {
			if slices.Contains(r.Verbs, "list") {
				resource := must(schema.ParseGroupVersion(list.GroupVersion)).WithResource(r.Name)
				client := dynamic.NewForConfigOrDie(c.config).Resource(resource)
				require.Equal(t, r.Kind+"List", must(client.List(t.Context(), metav1.ListOptions{})).GetKind())
				require.Contains(t, apiserver.Ops(), c.last().Op)
				require.Contains(t, brief(c.drain(must(client.Watch(t.Context(), streamedList)))), "BOOKMARK")
				served = append(served, list.GroupVersion+"/"+r.Name)
			}
		}
	}
	require.Subset(t, served, strings.Fields(`
		v1/nodes v1/pods v1/namespaces v1/services v1/replicationcontrollers v1/persistentvolumes v1/persistentvolumeclaims v1/configmaps
		apps/v1/daemonsets apps/v1/replicasets apps/v1/statefulsets batch/v1/jobs policy/v1/poddisruptionbudgets
		storage.k8s.io/v1/storageclasses storage.k8s.io/v1/csinodes storage.k8s.io/v1/csidrivers
		storage.k8s.io/v1/csistoragecapacities storage.k8s.io/v1/volumeattachments
		resource.k8s.io/v1/resourceclaims resource.k8s.io/v1/resourceslices resource.k8s.io/v1/deviceclasses`))
	require.Equal(t, apiserver.Release, must(c.client.ServerVersion()).GitVersion)

	_, err = c.client.ServerResourcesForGroupVersion("autoscaling.x-k8s.io/v1")
	requireStatus(t, err, http.StatusNotFound, metav1.StatusReasonNotFound)
}

func TestADroppedVersionOfBudgetsIsNotFound(t *testing.T) {
	c := start(t, scenario(1, web(1)), "")
	status, _, _, err := c.raw(http.MethodGet, "/apis/policy/v1beta1/poddisruptionbudgets?limit=500", "", "")
	require.NoError(t, err)
	require.Equal(t, http.StatusNotFound, status)
}

func TestWhatIsNotModelledEndsTheRun(t *testing.T) {
	for _, r := range []struct{ method, path, contentType, body string }{
		{http.MethodGet, "/healthz", "", ""},
		{http.MethodGet, "/api/v1/secrets", "", ""},
		{http.MethodGet, "/apis/example.com/v1/widgets", "", ""},
		{http.MethodPost, "/api/v1/nodes", runtime.ContentTypeJSON, "{}"},
		{http.MethodPut, "/api/v1/nodes/node-0/status", runtime.ContentTypeJSON, "{}"},
		{http.MethodDelete, "/api/v1/nodes", "", ""},
		{http.MethodDelete, "/api/v1/nodes/node-0?dryRun=All", "", ""},
		{http.MethodDelete, "/api/v1/nodes/node-0", runtime.ContentTypeJSON, `{"dryRun":["All"]}`},
		{http.MethodPatch, "/api/v1/nodes/node-0", string(types.ApplyYAMLPatchType), "{}"},
	} {
		c := start(t, scenario(1, web(1)), "")
		_, _, _, err := c.raw(r.method, r.path, r.contentType, r.body)
		require.ErrorContains(t, err, r.path)
		require.Error(t, c.Gateway.Err())
	}
}

func TestStatusConfigMap(t *testing.T) {
	inBothFormats(t, scenario(1), func(t *testing.T, c *cluster) {
		maps := c.client.CoreV1().ConfigMaps("kube-system")
		status := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "cluster-autoscaler-status"}}
		_, err := maps.Update(t.Context(), status, metav1.UpdateOptions{})
		requireStatus(t, err, http.StatusNotFound, metav1.StatusReasonNotFound)
		created := must(maps.Create(t.Context(), status, metav1.CreateOptions{}))
		require.NotEmpty(t, created.UID)
		_, err = maps.Create(t.Context(), status, metav1.CreateOptions{})
		requireStatus(t, err, http.StatusConflict, metav1.StatusReasonAlreadyExists)
		created.Data = map[string]string{"status": "healthy"}
		must(maps.Update(t.Context(), created, metav1.UpdateOptions{}))
		require.Equal(t, created.Data, must(maps.Get(t.Context(), status.Name, metav1.GetOptions{})).Data)
		require.NoError(t, maps.Delete(t.Context(), status.Name, metav1.DeleteOptions{}))
		for _, r := range c.requests {
			require.True(t, r.Incidental, r.Op.Name)
		}
	})
}

func TestOnlyOneCandidateTakesALease(t *testing.T) {
	inBothFormats(t, scenario(1), func(t *testing.T, c *cluster) {
		leases := c.client.CoordinationV1().Leases("kube-system")
		lease := must(
			leases.Create(
				t.Context(),
				&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "leader"}},
				metav1.CreateOptions{},
			),
		)
		take := func(holder string) error {
			lease.Spec.HolderIdentity = &holder
			_, err := leases.Update(t.Context(), lease, metav1.UpdateOptions{})
			return err
		}
		require.NoError(t, take("a"))
		requireStatus(t, take("b"), http.StatusConflict, metav1.StatusReasonConflict)
		lease.ResourceVersion = ""
		requireStatus(t, take("b"), http.StatusUnprocessableEntity, metav1.StatusReasonInvalid)
		require.NoError(t, leases.Delete(t.Context(), "leader", metav1.DeleteOptions{}))
		requireStatus(t, take("b"), http.StatusConflict, metav1.StatusReasonConflict)
		lease.UID = ""
		require.NoError(t, take("b"))
	})
}

func TestEventsArePatchedAndExpire(t *testing.T) {
	inBothFormats(t, scenario(1), func(t *testing.T, c *cluster) {
		events := c.client.CoreV1().Events("default")
		event := must(
			events.CreateWithEventNamespaceWithContext(
				t.Context(),
				&corev1.Event{ObjectMeta: metav1.ObjectMeta{GenerateName: "node-0.", Namespace: "default"}},
			),
		)
		c.Wait(30 * time.Minute)
		require.EqualValues(
			t,
			2,
			must(events.PatchWithEventNamespaceWithContext(t.Context(), event, []byte(`{"count":2}`))).Count,
		)
		c.Wait(59 * time.Minute)
		require.Len(t, must(events.List(t.Context(), metav1.ListOptions{})).Items, 1)
		c.Wait(time.Minute)
		require.Empty(t, must(events.List(t.Context(), metav1.ListOptions{})).Items)
	})
}

func TestFaultsHaveRealBodies(t *testing.T) {
	for _, test := range []struct {
		fault  scenarios.APIFault
		code   int
		reason metav1.StatusReason
	}{
		{scenarios.APIFault{Effect: scenarios.EffectError}, 500, metav1.StatusReasonInternalError},
		{scenarios.APIFault{Effect: scenarios.EffectConflict}, 409, metav1.StatusReasonConflict},
		{scenarios.APIFault{Effect: scenarios.EffectError, Status: 403}, 403, metav1.StatusReasonForbidden},
		{scenarios.APIFault{Effect: scenarios.EffectError, Status: 503}, 503, metav1.StatusReasonServiceUnavailable},
		{scenarios.APIFault{Effect: scenarios.EffectError, Code: "ServerTimeout"}, 500, metav1.StatusReasonServerTimeout},
	} {
		inBothFormats(t, scenario(1), func(t *testing.T, c *cluster) {
			test.fault.Op = "kube.nodes.write"
			c.Fail(test.fault)
			requireStatus(t, c.nodes.Delete(t.Context(), "node-0", metav1.DeleteOptions{}), test.code, test.reason)
			require.Len(t, c.requests, 1)
			require.NotNil(t, c.World.Node("node-0"))
		})
	}

	c := start(t, scenario(1), "")
	c.Fail(scenarios.APIFault{Op: "kube.*", Effect: scenarios.EffectThrottle})
	status, header, _, err := c.raw(http.MethodGet, "/api/v1/nodes", "", "")
	require.NoError(t, err)
	require.Equal(t, http.StatusTooManyRequests, status)
	require.Equal(t, "1", header.Get("Retry-After"))
}

func TestTheSameSeedGivesTheSameBytes(t *testing.T) {
	answer := func() (all []byte) {
		c := start(t, scenario(20, web(100)), runtime.ContentTypeProtobuf)
		c.scale(50)
		for _, resource := range []string{"nodes", "pods"} {
			all = append(all, must(c.client.CoreV1().RESTClient().Get().Resource(resource).DoRaw(t.Context()))...)
		}
		return all
	}
	first := answer()
	require.Equal(t, "k8s\x00", string(first[:4]))
	require.Equal(t, first, answer())
}
