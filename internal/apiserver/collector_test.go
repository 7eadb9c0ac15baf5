package apiserver_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/load/crd"
)

// owned makes a gadget called parent, which owns one called child. That has a finalizer, and owns node-0.
func owned(t *testing.T) (*cluster, dynamic.ResourceInterface) {
	c := start(t, scenario(1), runtime.ContentTypeJSON)
	c.API.ServeCustom(
		&crd.Definition{Group: "example.com", Version: "v1", Plural: "gadgets", Kind: "Gadget"},
		apiserver.Rules[*apiserver.Custom]{},
	)
	resource := schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "gadgets"}
	gadgets := dynamic.NewForConfigOrDie(c.config).Resource(resource)
	create := func(name string, owners []metav1.OwnerReference, finalizers ...string) []metav1.OwnerReference {
		o := &unstructured.Unstructured{}
		o.SetGroupVersionKind(resource.GroupVersion().WithKind("Gadget"))
		o.SetName(name)
		o.SetOwnerReferences(owners)
		o.SetFinalizers(finalizers)
		o, err := gadgets.Create(t.Context(), o, metav1.CreateOptions{})
		require.NoError(t, err)
		return []metav1.OwnerReference{*metav1.NewControllerRef(o, o.GroupVersionKind())}
	}
	child := create("child", create("parent", nil), "example.com/hold")
	c.API.AdoptNode(c.World.Node("node-0"), child[0], "example.com/hold")
	return c, gadgets
}

func TestTheCollectorFollowsEachPolicy(t *testing.T) {
	for policy, want := range map[metav1.DeletionPropagation]struct{ parentWaits, childGoes bool }{
		metav1.DeletePropagationBackground: {false, true},
		metav1.DeletePropagationForeground: {true, true},
		metav1.DeletePropagationOrphan:     {false, false},
	} {
		c, gadgets := owned(t)
		get := func(name string) *unstructured.Unstructured {
			c.Wait(time.Second)
			o, _ := gadgets.Get(t.Context(), name, metav1.GetOptions{}) // It is nil if it has gone.
			return o
		}
		require.NoError(t, gadgets.Delete(t.Context(), "parent", metav1.DeleteOptions{PropagationPolicy: &policy}))
		assert.Equal(t, want.parentWaits, get("parent") != nil, policy)
		assert.Equal(t, want.childGoes, get("child").GetDeletionTimestamp() != nil, policy)
		assert.Equal(t, want.childGoes, len(get("child").GetOwnerReferences()) > 0, policy)
		assert.False(t, c.World.Node("node-0").Deleting, policy)

		release := []byte(`{"metadata":{"finalizers":null}}`)
		_, err := gadgets.Patch(t.Context(), "child", types.MergePatchType, release, metav1.PatchOptions{})
		require.NoError(t, err)
		assert.Nil(t, get("parent"), policy)
		assert.Equal(t, want.childGoes, c.World.Node("node-0").Deleting, "%s: its finalizer holds the Node", policy)
	}
}
