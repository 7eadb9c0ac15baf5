package fake

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	kubefake "k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
)

// simulated holds the resources that a Clientset finds in the cluster, and not in its own tracker.
var simulated = []string{
	"v1/configmaps", "v1/events", "v1/nodes", "v1/pods",
	"apps/v1/daemonsets", "apps/v1/replicasets", "batch/v1/jobs",
	"coordination.k8s.io/v1/leases", "policy/v1/poddisruptionbudgets",
}

// Clientset returns a new one of client-go's fake clientsets, backed by this cluster. Actions and
// PrependReactor work as they always do. What no reactor of yours handles becomes a request to the
// simulated API server, with its conflicts, finalizers, selectors, faults and scheduler.
//
// That holds for nodes, pods, ConfigMaps, events and leases, and for reading ReplicaSets, DaemonSets,
// Jobs and disruption budgets. Every other resource stays in the clientset's Tracker, as in the stock fake.
//
// Do not use it inside a testing/synctest bubble: the stock fake holds a mutex across its reactors,
// which a bubble does not count as blocked.
func (c *Cluster) Clientset() *kubefake.Clientset {
	clientset := kubefake.NewSimpleClientset()
	b := &bridge{cluster: c, tracker: clientset.Tracker()}
	clientset.PrependReactor("*", "*", b.react)
	clientset.PrependWatchReactor("*", b.watch)
	return clientset
}

// bridge turns a fake clientset's actions into requests.
type bridge struct {
	cluster *Cluster
	tracker clienttesting.ObjectTracker
}

func isSimulated(resource schema.GroupVersionResource) bool {
	return slices.Contains(simulated, resource.GroupVersion().String()+"/"+resource.Resource)
}

// request starts the request for an action, with its resource and namespace.
func (b *bridge) request(method string, action clienttesting.Action) (*rest.Request, error) {
	resource := action.GetResource()
	config := b.cluster.RESTConfig()
	config.GroupVersion, config.APIPath = new(resource.GroupVersion()), "/apis"
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	if resource.Group == corev1.GroupName {
		config.APIPath = "/api"
	}
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, err
	}
	// A retry would sleep on the real clock, and the stock fake makes none.
	r := client.Verb(method).MaxRetries(0).Resource(resource.Resource)
	r = r.NamespaceIfScoped(action.GetNamespace(), action.GetNamespace() != "")
	if action.GetSubresource() != "" {
		r = r.SubResource(action.GetSubresource())
	}
	return r, nil
}

var methods = map[string]string{
	"get": http.MethodGet, "list": http.MethodGet, "create": http.MethodPost,
	"update": http.MethodPut, "patch": http.MethodPatch, "delete": http.MethodDelete,
	"delete-collection": http.MethodDelete,
}

func (b *bridge) react(action clienttesting.Action) (handled bool, answer runtime.Object, err error) {
	if !isSimulated(action.GetResource()) {
		return false, nil, nil
	}
	if err := b.checkTracker(action); err != nil {
		return true, nil, err
	}
	r, err := b.request(methods[action.GetVerb()], action)
	if err != nil {
		return true, nil, err
	}
	result := fill(r, action).Do(context.Background())
	if err := result.Error(); err != nil {
		return true, nil, err
	}
	answer, err = result.Get()
	return true, answer, err
}

// fill adds an action's name, options and body to its request.
func fill(r *rest.Request, action clienttesting.Action) *rest.Request {
	switch a := action.(type) {
	case clienttesting.GetActionImpl:
		return r.Name(a.Name).VersionedParams(&a.GetOptions, scheme.ParameterCodec)
	case clienttesting.ListActionImpl:
		return r.VersionedParams(&a.ListOptions, scheme.ParameterCodec)
	case clienttesting.CreateActionImpl:
		if a.Subresource != "" {
			r = r.Name(cmp.Or(a.Name, nameOf(a.Object)))
		}
		return r.VersionedParams(&a.CreateOptions, scheme.ParameterCodec).Body(a.Object)
	case clienttesting.UpdateActionImpl:
		return r.Name(nameOf(a.Object)).VersionedParams(&a.UpdateOptions, scheme.ParameterCodec).Body(a.Object)
	case clienttesting.PatchActionImpl:
		r = r.SetHeader("Content-Type", string(a.PatchType))
		return r.Name(a.Name).VersionedParams(&a.PatchOptions, scheme.ParameterCodec).Body(a.Patch)
	case clienttesting.DeleteActionImpl:
		return r.Name(a.Name).Body(&a.DeleteOptions)
	}
	return r
}

func nameOf(o runtime.Object) string {
	if named, ok := o.(metav1.Object); ok {
		return named.GetName()
	}
	return ""
}

// checkTracker keeps a read from passing over objects that a test gave straight to the Tracker.
func (b *bridge) checkTracker(action clienttesting.Action) error {
	resource, stranded := action.GetResource(), false
	switch a := action.(type) {
	case clienttesting.GetActionImpl:
		_, err := b.tracker.Get(resource, a.Namespace, a.Name)
		stranded = err == nil
	case clienttesting.ListActionImpl:
		list, err := b.tracker.List(resource, a.Kind, a.Namespace)
		stranded = err == nil && meta.LenList(list) > 0
	}
	if stranded {
		return fmt.Errorf("the %s that were added to the Tracker are not in the simulated cluster: "+
			"create them through the clientset, or describe them in fake.Start", resource.Resource)
	}
	return nil
}

func (b *bridge) watch(action clienttesting.Action) (handled bool, watcher watch.Interface, err error) {
	if !isSimulated(action.GetResource()) {
		return false, nil, nil
	}
	r, err := b.request(http.MethodGet, action)
	if err != nil {
		return true, nil, err
	}
	options := action.(clienttesting.WatchActionImpl).ListOptions
	options.Watch = true
	watcher, err = r.VersionedParams(&options, scheme.ParameterCodec).Watch(context.Background())
	return true, watcher, err
}
