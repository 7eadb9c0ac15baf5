// Package clusterapi is the reference autoscaler's provider for Cluster API's MachineDeployments,
// MachineSets and MachinePools.
package clusterapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/scale"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/nodegroup"
)

const (
	machineDeployments = "machinedeployments"
	machineSets        = "machinesets"
	machinePools       = "machinepools"
	machines           = "machines"
)

const apiGroup = "cluster.x-k8s.io"

type provider struct {
	nodegroup.Provider
	flags   *caflags.Flags
	defects defect.Set
	dynamic dynamic.Interface
	scales  scale.ScalesGetter
	api     rest.Interface
	// version is the server's preferred one, once that is known.
	version schema.GroupVersion
	found   []*group
}

// New returns the provider. It makes no request.
func New(flags *caflags.Flags, config *rest.Config, defects defect.Set) (loop.Provider, error) {
	p := &provider{flags: flags, defects: defects}
	p.Discover = p.discover
	var dynamicErr, apiErr, scaleErr error
	p.dynamic, dynamicErr = dynamic.NewForConfig(config)
	p.api, apiErr = rest.UnversionedRESTClientFor(dynamic.ConfigFor(config))
	p.scales, scaleErr = scale.NewForConfig(config, resolver{&p.version}, dynamic.LegacyAPIPathResolverFunc, resolver{})
	return p, errors.Join(dynamicErr, apiErr, scaleErr)
}

// resolver spares the scale client its discovery, which it would run in parallel.
type resolver struct{ version *schema.GroupVersion }

func (r resolver) ResourceFor(resource schema.GroupVersionResource) (schema.GroupVersionResource, error) {
	return r.version.WithResource(resource.Resource), nil
}

func (resolver) ScaleForResource(schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	return autoscalingv1.SchemeGroupVersion.WithKind("Scale"), nil
}

func (p *provider) resource(name string) dynamic.NamespaceableResourceInterface {
	return p.dynamic.Resource(p.version.WithResource(name))
}

func (p *provider) findVersion(ctx context.Context) error {
	body, err := p.api.Get().AbsPath("/apis", apiGroup).DoRaw(ctx)
	if err != nil {
		return err
	}
	var served metav1.APIGroup
	if err := json.Unmarshal(body, &served); err != nil {
		return fmt.Errorf("the versions of %s: %w", apiGroup, err)
	}
	p.version = schema.GroupVersion{Group: apiGroup, Version: served.PreferredVersion.Version}
	return nil
}

func (p *provider) discover(ctx context.Context) error {
	if p.version.Empty() {
		if err := p.findVersion(ctx); err != nil {
			return err
		}
	}
	var errs []error
	for _, resource := range []string{machineDeployments, machineSets, machinePools} {
		list, err := p.resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			if !apierrors.IsNotFound(err) {
				errs = append(errs, err)
			}
			continue
		}
		for i := range list.Items {
			object := &list.Items[i]
			g := &group{provider: p, kind: resource, namespace: object.GetNamespace(), name: object.GetName()}
			_, managed := p.bounds(object)
			if managed && p.Add(nodegroup.Spec{ID: resource + "/" + g.namespace + "/" + g.name, Name: g.name}, g) {
				p.found = append(p.found, g)
			}
		}
	}
	return errors.Join(errs...)
}

// selects reports whether the discovery flags, if there are any, cover an object.
func (p *provider) selects(object *unstructured.Unstructured) bool {
	return len(p.flags.Discovery) == 0 || slices.ContainsFunc(p.flags.Discovery, func(d caflags.Discovery) bool {
		return d.Finds(catalog.Discoverable{Namespace: object.GetNamespace(), Tags: object.GetLabels()})
	})
}

// Tidy implements loop.Tidier.
func (p *provider) Tidy(ctx context.Context) error {
	var errs []error
	for _, g := range p.found {
		errs = append(errs, g.sweep(ctx))
	}
	return errors.Join(errs...)
}

func text(object *unstructured.Unstructured, fields ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, fields...)
	return value
}

func number(object *unstructured.Unstructured, fields ...string) int {
	value, _, _ := unstructured.NestedInt64(object.Object, fields...)
	return int(value)
}
