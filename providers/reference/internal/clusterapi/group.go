package clusterapi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/nodegroup"
)

const (
	sizeAnnotation     = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-"
	capacityAnnotation = "capacity.cluster-autoscaler.kubernetes.io/"
)

type group struct {
	*provider
	kind, namespace, name string

	// These are from the last read.
	object   *unstructured.Unstructured
	machines []unstructured.Unstructured
	state    nodegroup.State
}

// bounds reads an object's annotations, and reports whether it is a managed group.
func (p *provider) bounds(object *unstructured.Unstructured) (bounds caflags.Range, managed bool) {
	annotations := object.GetAnnotations()
	least, minErr := strconv.Atoi(annotations[sizeAnnotation+"min-size"])
	most, maxErr := strconv.Atoi(annotations[sizeAnnotation+"max-size"])
	ofDeployment := slices.ContainsFunc(object.GetOwnerReferences(), func(o metav1.OwnerReference) bool { return o.Kind == "MachineDeployment" })
	return caflags.Range{Min: least, Max: most},
		minErr == nil && maxErr == nil && least >= 0 && !ofDeployment && object.GetDeletionTimestamp() == nil && p.selects(object)
}

func (g *group) Read(ctx context.Context) (nodegroup.State, error) {
	g.machines = nil
	object, err := g.resource(g.kind).Namespace(g.namespace).Get(ctx, g.name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nodegroup.State{}, nil
	} else if err != nil {
		return nodegroup.State{}, err
	}
	bounds, managed := g.bounds(object)
	if !managed {
		return nodegroup.State{}, nil
	}
	selector, _, _ := unstructured.NestedStringMap(object.Object, "spec", "selector", "matchLabels")
	if g.kind == machinePools {
		selector = map[string]string{"cluster.x-k8s.io/pool-name": g.name}
	}
	list, err := g.resource(machines).Namespace(g.namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.FormatLabels(selector)})
	if err != nil {
		return nodegroup.State{}, err
	}
	slices.SortStableFunc(list.Items, func(a, b unstructured.Unstructured) int {
		return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
	})
	g.object, g.machines = object, list.Items
	g.state = nodegroup.State{Target: number(object, "spec", "replicas"), Bounds: bounds}
	if g.withoutMachines() {
		g.state.Members, g.state.RemovesTwice = g.poolMembers(), g.defects.Has(defect.BatchRedundantResize)
	} else {
		g.state.Members, g.state.RemovesTwice = g.machineMembers(), g.defects.Has(defect.DeleteTwice)
	}
	state := g.state
	state.Members = slices.Clone(state.Members)
	return state, nil
}

func (g *group) withoutMachines() bool { return g.kind == machinePools && len(g.machines) == 0 }

func (g *group) machineMembers() []nodegroup.Member {
	var members []nodegroup.Member
	held := g.rollingOut()
	for i := range g.machines {
		machine := &g.machines[i]
		m := nodegroup.Member{Key: machine.GetName()}
		m.ID = cmp.Or(text(machine, "spec", "providerID"), "machine:"+g.namespace+"/"+m.Key)
		m.NodeName, m.Held = text(machine, "status", "nodeRef", "name"), held
		switch {
		case machine.GetDeletionTimestamp() != nil:
			m.State = loop.Deleting
		case m.NodeName != "":
		case text(machine, "status", "failureMessage") != "":
			m.State = loop.Failed
		default:
			m.State = loop.Creating
		}
		members = append(members, m)
	}
	return members
}

// rollingOut reports whether a decrement could fall on another MachineSet than the marked Machine's.
func (g *group) rollingOut() bool {
	return g.kind == machineDeployments && (number(g.object, "status", "updatedReplicas") < number(g.object, "status", "replicas") ||
		number(g.object, "status", "observedGeneration") < int(g.object.GetGeneration()))
}

// poolMembers takes the list to be oldest first, and the pool to remove its oldest.
func (g *group) poolMembers() []nodegroup.Member {
	ids, _, _ := unstructured.NestedStringSlice(g.object.Object, "spec", "providerIDList")
	leaving := max(len(ids)-g.state.Target, 0)
	members := make([]nodegroup.Member, len(ids))
	for i, id := range ids {
		members[i].ID, members[i].Key, members[i].Held = id, id, i > leaving
		if i < leaving {
			members[i].State = loop.Deleting
		}
	}
	return members
}

func (g *group) Templates(context.Context) ([]*corev1.Node, error) {
	annotations := g.object.GetAnnotations()
	return nodegroup.Template{
		CPU: annotations[capacityAnnotation+"cpu"], Memory: annotations[capacityAnnotation+"memory"],
		Labels: nodegroup.Pairs(annotations[capacityAnnotation+"labels"]), Taints: nodegroup.List(annotations[capacityAnnotation+"taints"]),
	}.Nodes()
}

func (g *group) Grow(ctx context.Context, target, delta int) error {
	return g.scaleTo(ctx, target+delta, g.object.GetResourceVersion())
}

// scaleTo fails if the group has changed since version, unless that is empty.
func (g *group) scaleTo(ctx context.Context, replicas int, version string) error {
	_, err := g.scales.Scales(g.namespace).Update(ctx, apiVersion.WithResource(g.kind).GroupResource(), &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Namespace: g.namespace, Name: g.name, ResourceVersion: version},
		Spec:       autoscalingv1.ScaleSpec{Replicas: int32(replicas)},
	}, metav1.UpdateOptions{})
	return err
}

func (g *group) Remove(ctx context.Context, target int, victims []nodegroup.Member) ([]nodegroup.Member, error) {
	remove := g.removeMachines
	if g.withoutMachines() {
		remove = g.removeOldest
	}
	if err := remove(ctx, target, victims); err != nil {
		return nil, err
	}
	return victims, nil
}

func (g *group) removeOldest(ctx context.Context, target int, victims []nodegroup.Member) error {
	if g.defects.Has(defect.BatchRedundantResize) {
		for i := range victims {
			if err := g.scaleTo(ctx, target-i-1, ""); err != nil {
				return err
			}
		}
		return g.scaleTo(ctx, target-len(victims), "")
	}
	staying := slices.DeleteFunc(slices.Clone(g.state.Members), func(m nodegroup.Member) bool { return m.State == loop.Deleting })
	for _, victim := range victims {
		if slices.IndexFunc(staying, func(m nodegroup.Member) bool { return m.ID == victim.ID }) >= len(victims) {
			return errors.New("a pool without Machines can shrink only by its oldest servers")
		}
	}
	return g.scaleTo(ctx, target-len(victims), g.object.GetResourceVersion())
}
