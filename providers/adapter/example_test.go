package adapter_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/simrun/simrun/providers/adapter"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim/simtest"
)

// A test hands the autoscaler that New returns to simtest.Run or simtest.Check.
func ExampleNew() {
	autoscaler := adapter.New(scenarios.ClusterAPI, newCloudProvider)

	_ = func(t *testing.T) { simtest.Run(t, autoscaler, "builtin:clusterapi") }
}

// cloudProvider is a small provider of MachineSets, in the shape of cluster-autoscaler's.
type cloudProvider struct {
	ctx            context.Context
	sets, machines dynamic.ResourceInterface
	groups         []*nodeGroup
	// unguarded plants a mistake: a Machine that is already going is deleted again.
	unguarded bool
}

func newCloudProvider(ctx context.Context, env adapter.Env) (*cloudProvider, error) {
	client, err := dynamic.NewForConfig(env.RESTConfig)
	if err != nil {
		return nil, err
	}
	api := schema.GroupVersion{Group: "cluster.x-k8s.io", Version: "v1beta1"}
	return &cloudProvider{
		ctx:      ctx,
		sets:     client.Resource(api.WithResource("machinesets")).Namespace("default"),
		machines: client.Resource(api.WithResource("machines")).Namespace("default"),
	}, nil
}

func (p *cloudProvider) NodeGroups() []*nodeGroup { return p.groups }

func (p *cloudProvider) Refresh() error {
	sets, setsErr := p.sets.List(p.ctx, metav1.ListOptions{})
	machines, machinesErr := p.machines.List(p.ctx, metav1.ListOptions{})
	if err := errors.Join(setsErr, machinesErr); err != nil {
		return err
	}
	p.groups = nil
	for _, set := range sets.Items {
		replicas, _, _ := unstructured.NestedInt64(set.Object, "spec", "replicas")
		foreign := func(machine unstructured.Unstructured) bool { return !metav1.IsControlledBy(&machine, &set) }
		p.groups = append(
			p.groups,
			&nodeGroup{p, set.GetName(), int(replicas), slices.DeleteFunc(slices.Clone(machines.Items), foreign)},
		)
	}
	return nil
}

type nodeGroup struct {
	provider *cloudProvider
	name     string
	replicas int
	machines []unstructured.Unstructured
}

type instance struct {
	Id     string
	Status *instanceStatus
}

type instanceStatus struct {
	State     int
	ErrorInfo *struct{}
}

func (g *nodeGroup) Id() string                         { return "MachineSet/default/" + g.name }
func (g *nodeGroup) MinSize() int                       { return 1 }
func (g *nodeGroup) MaxSize() int                       { return 10 }
func (g *nodeGroup) TargetSize() (int, error)           { return g.replicas, nil }
func (g *nodeGroup) IncreaseSize(delta int) error       { return g.resize(delta) }
func (g *nodeGroup) DecreaseTargetSize(delta int) error { return g.resize(delta) }

func (g *nodeGroup) Nodes() (instances []instance, _ error) {
	for _, machine := range g.machines {
		i := instance{Id: providerID(machine)}
		if machine.GetDeletionTimestamp() != nil {
			i.Status = &instanceStatus{State: 3}
		}
		instances = append(instances, i)
	}
	return instances, nil
}

func (g *nodeGroup) DeleteNodes(nodes []*corev1.Node) error {
	const mark = `{"metadata": {"annotations": {"cluster.x-k8s.io/delete-machine": "yes"}}}`
	for _, node := range nodes {
		for _, machine := range g.machines {
			if providerID(machine) != node.Spec.ProviderID || machine.GetDeletionTimestamp() != nil && !g.provider.unguarded {
				continue
			}
			_, err := g.provider.machines.Patch(
				g.provider.ctx,
				machine.GetName(),
				types.MergePatchType,
				[]byte(mark),
				metav1.PatchOptions{},
			)
			if err != nil {
				return err
			}
			if err := g.resize(-1); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *nodeGroup) resize(delta int) error {
	g.replicas += delta
	patch := fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, g.replicas)
	_, err := g.provider.sets.Patch(g.provider.ctx, g.name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

func providerID(machine unstructured.Unstructured) string {
	if id, _, _ := unstructured.NestedString(machine.Object, "spec", "providerID"); id != "" {
		return id
	}
	return machine.GetName()
}
