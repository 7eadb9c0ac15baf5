package drill

import (
	"encoding/json"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// editSpec changes the spec of an object, if the scenario has it. Spec need only have the fields that change.
func editSpec[Spec any](sc *scenarios.Scenario, kind, namespace, name string, change func(*Spec)) (found bool) {
	i := slices.IndexFunc(sc.Objects, func(o scenarios.Object) bool {
		return o.Kind == kind && o.Metadata.Name == name && (namespace == "" || o.Metadata.Namespace == namespace)
	})
	if i < 0 {
		return false
	}
	var typed body[Spec]
	// The loader has read the same JSON into the same types, so none of this can fail.
	_ = json.Unmarshal(sc.Objects[i].Body, &typed)
	before := typed.encoded()
	change(&typed.Spec)
	patch, _ := jsonpatch.CreateMergePatch(before, typed.encoded())
	sc.Objects[i].Body, _ = jsonpatch.MergePatch(sc.Objects[i].Body, patch)
	return true
}

type body[Spec any] struct {
	Spec Spec `json:"spec"`
}

func (b body[Spec]) encoded() json.RawMessage {
	data, _ := json.Marshal(b)
	return data
}

func editPool(sc *scenarios.Scenario, name string, change func(*karpenter.PoolSpec)) (found bool) {
	return editSpec(sc, karpenter.PoolKind, "", name, change)
}

// workloadSpec is what a remedy changes of a Deployment or a StatefulSet.
type workloadSpec struct {
	Replicas int                        `json:"replicas"`
	Strategy *appsv1.DeploymentStrategy `json:"strategy,omitempty"`
	Template struct {
		Spec struct {
			Spread []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`
		} `json:"spec"`
	} `json:"template"`
}

// editWorkload changes a workload in whichever form the owner has written it.
func editWorkload(
	sc *scenarios.Scenario,
	wl *world.Workload,
	short func(*scenarios.Workload),
	pasted func(*workloadSpec),
) {
	if w := shortForm(sc, wl); w != nil {
		short(w)
	} else {
		editSpec(sc, wl.ObjectKind(), wl.Namespace, wl.Owner, pasted)
	}
}

func shortForm(sc *scenarios.Scenario, wl *world.Workload) *scenarios.Workload {
	if i := slices.IndexFunc(sc.Workloads, func(w scenarios.Workload) bool { return w.Name == wl.Name }); i >= 0 {
		return &sc.Workloads[i]
	}
	return nil
}

// groupIn returns a group as the owner has written it, or nil for a NodePool that starts with no node.
func groupIn(sc *scenarios.Scenario, g *world.Group) *scenarios.Group {
	if i := slices.IndexFunc(sc.Groups, func(written scenarios.Group) bool { return written.Name == g.Name }); i >= 0 {
		return &sc.Groups[i]
	}
	return nil
}
