package clusterapi

import (
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

var specPath = field.NewPath("spec")

// scalableRules says what a client's write does to a deployment, a set or a pool.
func (c *backend) scalableRules() apiserver.Rules[*scalable] {
	return apiserver.Rules[*scalable]{
		Subject: func(o *scalable) (string, *world.Group) {
			if set := c.ownedSets[o.Name]; set != nil {
				return o.Name, set.group.Group
			}
			return o.Name, c.world.Group(o.Name)
		},
		Shows: func(o *scalable) *world.Group { return c.world.Group(o.Name) },
		Asked: func(_, proposed *scalable) {
			if g := c.world.Group(proposed.Name); g != nil && proposed.Spec.Replicas != nil {
				c.world.Ask(g, proposed.replicas())
			}
		},
		Admit:      c.admitScalable,
		Unmodelled: c.unmodelledScalableWrite,
		Written: func(_, o *scalable) {
			if set := c.ownedSets[o.Name]; set != nil {
				set.wake()
			} else {
				c.groups[o.Name].written(o)
			}
		},
		Scale: func(o *scalable) apiserver.Scale {
			scale := apiserver.Scale{Present: o.Status.Replicas, Selector: o.Status.Selector}
			if o.Spec.Replicas != nil {
				scale.Wanted = *o.Spec.Replicas
			}
			return scale
		},
		SetReplicas: func(o *scalable, replicas int32) { o.Spec.Replicas = &replicas },
	}
}

func (c *backend) admitScalable(old, proposed *scalable) (problems field.ErrorList) {
	proposed.Status = old.Status
	if g := c.groups[old.Name]; g == nil || g.kind != scenarios.MachineDeployment {
		proposed.Spec.Paused = false // The other kinds have no such field.
	}
	if proposed.Spec.Replicas == nil {
		proposed.Spec.Replicas = old.Spec.Replicas
	}
	if !equality.Semantic.DeepEqual(old.Spec, proposed.Spec) {
		proposed.Generation++
	}
	if proposed.replicas() < 0 {
		problems = append(
			problems,
			field.Invalid(specPath.Child("replicas"), proposed.replicas(), "should be a non-negative integer"),
		)
	}
	known := slices.Sorted(maps.Values(policies))
	if proposed.policy() != "" &&
		!slices.Contains(known, proposed.policy()) {
		problems = append(problems, field.NotSupported(specPath.Child("deletePolicy"), proposed.policy(), known))
	}
	return append(problems, sameCluster(old.Spec.ClusterName, proposed.Spec.ClusterName)...)
}

func sameCluster(old, proposed string) field.ErrorList {
	if old != proposed {
		return field.ErrorList{field.Forbidden(specPath.Child("clusterName"), "field is immutable")}
	}
	return nil
}

func (c *backend) unmodelledScalableWrite(old, proposed *scalable) error {
	if c.ownedSets[old.Name] != nil && old.replicas() != proposed.replicas() {
		return errors.New("scaling a MachineSet behind its MachineDeployment's back is not modelled")
	}
	if proposed.replicas() > catalog.MaxNodes {
		return cloud.ErrTooLarge
	}
	rest := proposed.Spec
	rest.Replicas, rest.DeletePolicy, rest.Deletion = old.Spec.Replicas, old.Spec.DeletePolicy, old.Spec.Deletion
	rest.Paused = old.Spec.Paused
	rest.Strategy.RollingUpdate.DeletePolicy = old.Spec.Strategy.RollingUpdate.DeletePolicy
	if !equality.Semantic.DeepEqual(old.Spec, rest) {
		return errors.New(
			"of a group's spec, only replicas, paused and the delete policy can be written; to replace servers, use a rollout step",
		)
	}
	return nil
}

// machineRules says what a client's write does to a Machine.
func (c *backend) machineRules() apiserver.Rules[*machine] {
	return apiserver.Rules[*machine]{
		Subject: func(o *machine) (string, *world.Group) {
			switch m := c.members[o.Name]; {
			case m == nil:
				return o.Name, nil
			case m.server == nil:
				return o.Name, m.group.Group
			default:
				return m.server.Name, m.group.Group
			}
		},
		Admit:      admitMachine,
		Unmodelled: unmodelledMachineWrite,
		Written: func(old, o *machine) {
			m := c.members[o.Name]
			if annotated(o, markAnnotation) != annotated(old, markAnnotation) {
				m.markedBy = c.world.Cause()
				m.syncMark()
			}
			if o.DeletionTimestamp != nil {
				m.deleteByName()
			}
			m.wake()
		},
		// Its finalizer was taken off. Garbage collection still ends the server, but nothing drains it.
		Removed: func(o *machine) {
			m := c.members[o.Name]
			m.deleteByName()
			m.wake()
			m.leave()
		},
	}
}

func (m *member) deleteByName() {
	if w := m.group.cloud.world; !m.deleting && m.server != nil && w.Cause().Actor == world.Autoscaler {
		w.Choose(m.server)
	}
	m.delete(false)
}

func admitMachine(old, proposed *machine) field.ErrorList {
	proposed.Status = old.Status
	if old.Spec != proposed.Spec {
		proposed.Generation++
	}
	return sameCluster(old.Spec.ClusterName, proposed.Spec.ClusterName)
}

func unmodelledMachineWrite(old, proposed *machine) error {
	moved := func(key string) bool { return old.Labels[key] != proposed.Labels[key] }
	if slices.ContainsFunc([]string{clusterLabel, deploymentLabel, setLabel, poolLabel, templateHashLabel}, moved) ||
		!equality.Semantic.DeepEqual(old.OwnerReferences, proposed.OwnerReferences) {
		return errors.New("taking a Machine from its owner is not modelled")
	}
	return nil
}
