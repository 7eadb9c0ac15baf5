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
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/nodegroup"
)

const (
	sizeAnnotation     = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-"
	pausedAnnotation   = "cluster.x-k8s.io/paused"
	capacityAnnotation = "capacity.cluster-autoscaler.kubernetes.io/"
)

type group struct {
	*provider
	kind, namespace, name string
	// withoutMachines is known of a pool once it is inspected.
	inspected, withoutMachines bool

	// These are from the last read.
	object   *unstructured.Unstructured
	machines []unstructured.Unstructured
	state    nodegroup.State
}

// bounds reads an object's annotations, and reports whether it is a managed group.
func (p *provider) bounds(object *unstructured.Unstructured) (bounds catalog.Range, managed bool) {
	annotations := object.GetAnnotations()
	least, minErr := strconv.Atoi(annotations[sizeAnnotation+"min-size"])
	most, maxErr := strconv.Atoi(annotations[sizeAnnotation+"max-size"])
	ofDeployment := slices.ContainsFunc(
		object.GetOwnerReferences(),
		func(o metav1.OwnerReference) bool { return o.Kind == "MachineDeployment" },
	)
	return catalog.Range{Min: least, Max: most},
		minErr == nil && maxErr == nil && least >= 0 && !ofDeployment && object.GetDeletionTimestamp() == nil &&
			p.selects(object)
}

func (g *group) Read(ctx context.Context) (nodegroup.State, error) {
	g.machines = nil
	object, err := g.resource(g.kind).Namespace(g.namespace).Get(ctx, g.name, metav1.GetOptions{})
	switch gone := apierrors.IsNotFound(err); {
	case gone && g.defects.Has(defect.NilGroup):
	case gone:
		return nodegroup.State{}, nil
	case err != nil:
		return nodegroup.State{}, err
	}
	if g.defects.Has(defect.PollsScale) {
		if _, err := g.scales.Scales(g.namespace).
			Get(ctx, g.version.WithResource(g.kind).GroupResource(), g.name, metav1.GetOptions{}); err != nil {
			return nodegroup.State{}, err
		}
	}
	bounds, managed := g.bounds(object)
	_, paused := object.GetAnnotations()[pausedAnnotation]
	if !managed || paused && !g.defects.Has(defect.IgnoresPause) {
		return nodegroup.State{}, nil
	}
	if g.kind == machinePools && !g.inspected {
		if err := g.inspectPool(ctx, object); err != nil {
			return nodegroup.State{}, err
		}
	}
	g.object, g.state = object, nodegroup.State{Target: number(object, "spec", "replicas"), Bounds: bounds}
	if g.withoutMachines {
		g.state.Members, g.state.RemovesTwice = g.poolMembers(), g.defects.Has(defect.BatchRedundantResize)
		g.state.Ready = number(object, "status", "readyReplicas")
	} else {
		if err := g.listMachines(ctx); err != nil {
			return nodegroup.State{}, err
		}
		g.state.Members, g.state.RemovesTwice = g.machineMembers(), g.defects.Has(defect.DeleteTwice)
	}
	state := g.state
	state.Members = slices.Clone(state.Members)
	return state, nil
}

// inspectPool asks a pool's infrastructure whether it makes Machines. An empty list of them could be stale.
func (g *group) inspectPool(ctx context.Context, pool *unstructured.Unstructured) error {
	ref := func(field string) string { return text(pool, "spec", "template", "spec", "infrastructureRef", field) }
	version, err := schema.ParseGroupVersion(cmp.Or(ref("apiVersion"), ref("apiGroup")+"/"+g.version.Version))
	if err != nil {
		return err
	}
	resource, _ := meta.UnsafeGuessKindToResource(version.WithKind(ref("kind")))
	infrastructure, err := g.dynamic.Resource(resource).Namespace(g.namespace).Get(ctx, ref("name"), metav1.GetOptions{})
	if err == nil {
		g.inspected, g.withoutMachines = true, text(infrastructure, "status", "infrastructureMachineKind") == ""
	}
	return err
}

func (g *group) listMachines(ctx context.Context) error {
	selector, _, _ := unstructured.NestedStringMap(g.object.Object, "spec", "selector", "matchLabels")
	if g.kind == machinePools {
		selector = map[string]string{"cluster.x-k8s.io/pool-name": g.name}
	}
	list, err := g.resource(machines).
		Namespace(g.namespace).
		List(ctx, metav1.ListOptions{LabelSelector: labels.FormatLabels(selector)})
	if err != nil {
		return err
	}
	g.machines = list.Items
	slices.SortStableFunc(g.machines, func(a, b unstructured.Unstructured) int {
		return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
	})
	return nil
}

func (g *group) machineMembers() []nodegroup.Member {
	var members []nodegroup.Member
	held := g.rollingOut() || g.deletionHoldsASlot()
	for i := range g.machines {
		machine := &g.machines[i]
		m := nodegroup.Member{Key: machine.GetName()}
		m.ID = cmp.Or(text(machine, "spec", "providerID"), "machine:"+g.namespace+"/"+m.Key)
		m.NodeName, m.Held = text(machine, "status", "nodeRef", "name"), held
		switch {
		case machine.GetDeletionTimestamp() != nil:
			m.State = loop.Deleting
		case m.NodeName != "":
		case text(machine, "status", "phase") == "Provisioning":
			// Its failure, if it shows one, may pass.
			m.State = loop.Creating
		case text(machine, "status", "failureMessage") != "",
			text(machine, "status", "deprecated", "v1beta1", "failureMessage") != "":
			m.State = loop.Failed
		default:
			m.State = loop.Creating
		}
		members = append(members, m)
	}
	return members
}

// deletionHoldsASlot reports whether a decrement would fall on a Machine that is leaving anyway. A
// MachineSet counts such a Machine among its replicas, and gives it up first.
func (g *group) deletionHoldsASlot() bool {
	staying := 0
	for i := range g.machines {
		if g.machines[i].GetDeletionTimestamp() == nil {
			staying++
		}
	}
	return g.kind != machinePools && staying < len(g.machines) && staying < g.state.Target
}

// rollingOut reports whether a decrement could fall on another MachineSet than the marked Machine's.
func (g *group) rollingOut() bool {
	current := max(number(g.object, "status", "updatedReplicas"), number(g.object, "status", "upToDateReplicas"))
	return g.kind == machineDeployments && (current < number(g.object, "status", "replicas") ||
		number(g.object, "status", "observedGeneration") < int(g.object.GetGeneration()))
}

// poolMembers takes the list to be oldest first, and the pool to remove its oldest. The list does not
// say which servers are leaving, so while it is longer than the target no other may be removed.
func (g *group) poolMembers() []nodegroup.Member {
	ids, _, _ := unstructured.NestedStringSlice(g.object.Object, "spec", "providerIDList")
	leaving := max(len(ids)-g.state.Target, 0)
	members := make([]nodegroup.Member, len(ids))
	for i, id := range ids {
		members[i].ID, members[i].Key, members[i].Held = id, id, i > 0 || leaving > 0
		members[i].Queued = leaving == 0
		if i < leaving {
			members[i].State = loop.Deleting
		}
	}
	return members
}

func (g *group) Template(context.Context) (*corev1.Node, error) {
	annotations := g.object.GetAnnotations()
	nodeLabels := nodegroup.Pairs(annotations[capacityAnnotation+"labels"])
	zones, _, _ := unstructured.NestedStringSlice(g.object.Object, "spec", "failureDomains")
	if len(zones) != 1 && text(g.object, "spec", "template", "spec", "failureDomain") == "" {
		delete(nodeLabels, corev1.LabelTopologyZone)
	}
	resources := map[string]string{"pods": cmp.Or(annotations[capacityAnnotation+"maxPods"], "110")}
	if name := annotations[capacityAnnotation+"gpu-type"]; name != "" {
		resources[name] = annotations[capacityAnnotation+"gpu-count"]
	}
	return nodegroup.Template{
		// The annotations have room for one extended resource, so there may be more.
		Resources: resources, Partial: len(resources) > 1,
		CPU: annotations[capacityAnnotation+"cpu"], Memory: annotations[capacityAnnotation+"memory"],
		Labels: nodeLabels, Taints: nodegroup.List(annotations[capacityAnnotation+"taints"]),
	}.Node()
}

func (g *group) Grow(ctx context.Context, target, delta int) error {
	return g.scaleTo(ctx, target+delta, g.object.GetResourceVersion())
}

// scaleTo fails if the group has changed since version, unless that is empty.
func (g *group) scaleTo(ctx context.Context, replicas int, version string) error {
	_, err := g.scales.Scales(g.namespace).
		Update(ctx, g.version.WithResource(g.kind).GroupResource(), &autoscalingv1.Scale{
			ObjectMeta: metav1.ObjectMeta{Namespace: g.namespace, Name: g.name, ResourceVersion: version},
			Spec:       autoscalingv1.ScaleSpec{Replicas: int32(replicas)},
		}, metav1.UpdateOptions{})
	return err
}

func (g *group) Remove(ctx context.Context, target int, victims []nodegroup.Member) ([]nodegroup.Member, error) {
	if g.defects.Has(defect.StuckAboveMax) && target-1 > g.state.Bounds.Max {
		return nil, errors.New("one fewer would be above the maximum")
	}
	remove := g.removeMachines
	if g.withoutMachines {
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
	if len(g.state.Members) > target {
		return errors.New("the pool is still removing a server, so there is no telling which would be next")
	}
	for _, victim := range victims {
		if slices.IndexFunc(g.state.Members, func(m nodegroup.Member) bool { return m.ID == victim.ID }) >= len(victims) {
			return errors.New("a pool without Machines can shrink only by its oldest servers")
		}
	}
	return g.scaleTo(ctx, target-len(victims), g.object.GetResourceVersion())
}
