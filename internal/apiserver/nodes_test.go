package apiserver_test

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
)

var mark = corev1.Taint{Key: "atlassian.com/escalator", Value: "946684800", Effect: corev1.TaintEffectNoSchedule}

func ready(n *corev1.Node) corev1.NodeCondition {
	return n.Status.Conditions[len(n.Status.Conditions)-1]
}

func TestNodeMirrorsTheWorld(t *testing.T) {
	inBothFormats(t, scenario(2), func(t *testing.T, c *cluster) {
		n := c.node("node-1")
		require.NotEmpty(t, n.UID)
		require.Equal(t, wellknown.Epoch.Add(time.Second-time.Hour), n.CreationTimestamp.UTC())
		require.Equal(t, "test:///node-1", n.Spec.ProviderID)
		require.Equal(t, "uuid-node-1", n.Status.NodeInfo.SystemUUID)
		require.Equal(t, "workers", n.Labels[wellknown.GroupLabel])
		require.Contains(t, n.Annotations, "volumes.kubernetes.io/controller-managed-attach-detach")
		room := n.Status.Allocatable
		require.Equal(
			t,
			[]string{"4", "16Gi", "110"},
			[]string{room.Cpu().String(), room.Memory().String(), room.Pods().String()},
		)
		require.Equal(t, corev1.NodeReady, ready(n).Type)
		require.Equal(t, corev1.ConditionTrue, ready(n).Status)

		c.Begin(world.Fault{Kind: world.SilentKubelet, Server: c.World.Server("workers-1")})
		c.Wait(time.Minute)
		n = c.node("node-1")
		require.Equal(t, corev1.ConditionUnknown, ready(n).Status)
		require.Equal(t, wellknown.Epoch.Add(50*time.Second), ready(n).LastTransitionTime.UTC())
		require.Equal(t, corev1.TaintNodeUnreachable, n.Spec.Taints[0].Key)
		require.Equal(t, wellknown.Epoch.Add(50*time.Second), n.Spec.Taints[0].TimeAdded.UTC())

		c.Destroy("workers-1")
		c.Wait(10 * time.Second)
		_, err := c.nodes.Get(t.Context(), "node-1", metav1.GetOptions{})
		require.Equal(
			t,
			`nodes "node-1" not found`,
			requireStatus(t, err, http.StatusNotFound, metav1.StatusReasonNotFound).Message,
		)
		require.Equal(t, "workers-1", c.last().Summary)
	})
}

func TestNodeUpdate(t *testing.T) {
	inBothFormats(t, scenario(2), func(t *testing.T, c *cluster) {
		read := c.node("node-1")
		require.Equal(
			t,
			read.ResourceVersion,
			must(c.nodes.Update(t.Context(), read, metav1.UpdateOptions{})).ResourceVersion,
			"a write that changes nothing",
		)

		edited := read.DeepCopy()
		edited.Spec.Taints, edited.Status = []corev1.Taint{mark}, corev1.NodeStatus{}
		written := must(c.nodes.Update(t.Context(), edited, metav1.UpdateOptions{}))
		require.Equal(t, "workers-1 +taint atlassian.com/escalator", c.last().Summary)
		require.Equal(t, "kube.nodes.update", c.last().Op.Name)
		require.Equal(t, c.World.Groups, c.last().Groups)
		require.True(t, c.last().Precondition)
		require.True(t, c.World.Server("workers-1").State.Marked)
		require.Equal(t, read.Status, written.Status)
		require.NotEqual(t, read.ResourceVersion, written.ResourceVersion)
		require.Equal(t, written, c.node("node-1"))

		_, err := c.nodes.Update(t.Context(), read, metav1.UpdateOptions{})
		requireStatus(t, err, http.StatusConflict, metav1.StatusReasonConflict)
		require.True(t, c.World.Server("workers-1").State.Marked)

		read.ResourceVersion = ""
		must(c.nodes.Update(t.Context(), read, metav1.UpdateOptions{}))
		require.False(t, c.World.Server("workers-1").State.Marked)
	})
}

func TestInvalidNodeUpdates(t *testing.T) {
	for name, spoil := range map[string]func(*corev1.Node){
		"taint twice":          func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{mark, mark} },
		"taint with no effect": func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "a"}} },
		"taint value":          func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "a", Value: "1 2", Effect: mark.Effect}} },
		"label":                func(n *corev1.Node) { n.Labels["a b"] = "" },
		"provider id":          func(n *corev1.Node) { n.Spec.ProviderID = "other" },
		"deletion timestamp":   func(n *corev1.Node) { n.DeletionTimestamp = &n.CreationTimestamp },
	} {
		t.Run(name, func(t *testing.T) {
			c := start(t, scenario(1), "")
			n := c.node("node-0")
			spoil(n)
			_, err := c.nodes.Update(t.Context(), n, metav1.UpdateOptions{})
			requireStatus(t, err, http.StatusUnprocessableEntity, metav1.StatusReasonInvalid)
			require.Equal(t, n.ResourceVersion, c.node("node-0").ResourceVersion)
		})
	}
}

func TestCordonIsFollowedByItsTaint(t *testing.T) {
	for patchType, patch := range map[types.PatchType]string{
		types.MergePatchType:          `{"spec":{"unschedulable":true}}`,
		types.StrategicMergePatchType: `{"spec":{"unschedulable":true}}`,
		types.JSONPatchType:           `[{"op":"add","path":"/spec/unschedulable","value":true}]`,
	} {
		c := start(t, scenario(1), "")
		patched := must(c.nodes.Patch(t.Context(), "node-0", patchType, []byte(patch), metav1.PatchOptions{}))
		require.Equal(t, "workers-0 unschedulable=true", c.last().Summary)
		require.True(t, c.World.Server("workers-0").State.Cordoned)
		require.Empty(t, patched.Spec.Taints)
		c.Wait(time.Second)
		require.Equal(t, corev1.TaintNodeUnschedulable, c.node("node-0").Spec.Taints[0].Key)
	}
}

func TestRefusedPatches(t *testing.T) {
	c := start(t, scenario(1), "")
	for _, test := range []struct {
		patchType types.PatchType
		patch     string
		code      int
		reason    metav1.StatusReason
	}{
		{types.MergePatchType, `{"metadata":{"resourceVersion":"1"}}`, 409, metav1.StatusReasonConflict},
		{types.MergePatchType, `{"metadata":{"name":"other"}}`, 400, metav1.StatusReasonBadRequest},
		{types.MergePatchType, `{"metadata":{"uid":"other"}}`, 422, metav1.StatusReasonInvalid},
		{types.MergePatchType, `{`, 400, metav1.StatusReasonBadRequest},
		{types.MergePatchType, `{"spec":{"unschedulable":"yes"}}`, 422, metav1.StatusReasonInvalid},
		{types.JSONPatchType, `[{"op":"test","path":"/metadata/name","value":"other"}]`, 422, metav1.StatusReasonInvalid},
		{"text/plain", `{}`, 415, metav1.StatusReasonUnsupportedMediaType},
	} {
		_, err := c.nodes.Patch(t.Context(), "node-0", test.patchType, []byte(test.patch), metav1.PatchOptions{})
		requireStatus(t, err, test.code, test.reason)
	}
}

func TestNodeDeletion(t *testing.T) {
	inBothFormats(t, scenario(2), func(t *testing.T, c *cluster) {
		err := c.nodes.Delete(t.Context(), "node-0", *metav1.NewPreconditionDeleteOptions("other"))
		requireStatus(t, err, http.StatusConflict, metav1.StatusReasonConflict)
		require.NoError(t, c.nodes.Delete(t.Context(), "node-0", metav1.DeleteOptions{}))
		require.Nil(t, c.World.Node("node-0"))
		requireStatus(
			t,
			c.nodes.Delete(t.Context(), "node-0", metav1.DeleteOptions{}),
			http.StatusNotFound,
			metav1.StatusReasonNotFound,
		)

		setFinalizers := func(list string) error {
			_, err := c.nodes.Patch(
				t.Context(),
				"node-1",
				types.MergePatchType,
				[]byte(`{"metadata":{"finalizers":`+list+`}}`),
				metav1.PatchOptions{},
			)
			return err
		}
		require.NoError(t, setFinalizers(`["example.com/a"]`))
		require.NoError(t, c.nodes.Delete(t.Context(), "node-1", metav1.DeleteOptions{}))
		require.NotNil(t, c.node("node-1").DeletionTimestamp)
		require.NotNil(t, c.World.Node("node-1"))
		requireStatus(
			t,
			setFinalizers(`["example.com/a","example.com/b"]`),
			http.StatusUnprocessableEntity,
			metav1.StatusReasonInvalid,
		)
		require.NoError(t, setFinalizers("null"))
		require.Nil(t, c.World.Node("node-1"))
	})
}

func TestPatchNodeByAStep(t *testing.T) {
	c := start(t, scenario(1), "")
	n := c.World.Node("node-0")
	lose := json.RawMessage(`{"spec":{"providerID":null}}`)
	require.True(t, must(c.API.PatchNode(n, lose)))
	require.Empty(t, n.ProviderID)
	require.Empty(t, c.node("node-0").Spec.ProviderID)
	require.False(t, must(c.API.PatchNode(n, lose)))

	_, err := c.API.PatchNode(n, json.RawMessage(`{"status":{"conditions":[]}}`))
	require.ErrorContains(t, err, "stopNode")
}
