package clusterapi

import (
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/scenarios"
)

// maxSurge is the default strategy's, whose maxUnavailable is 0.
const maxSurge = 1

func (g *group) newestSet() *machineSet { return g.sets[len(g.sets)-1] }

// addSet gives a deployment its next revision.
func (g *group) addSet(replicas int, created time.Duration) {
	c, deployment := g.cloud, g.object()
	set := &machineSet{group: g, name: c.generateName(g.Name)}
	g.sets, c.ownedSets[set.name] = append(g.sets, set), set
	g.revision++
	revision := strconv.Itoa(g.revision)

	labels := with(deployment.Spec.Template.Metadata.Labels, templateHashLabel, set.name[len(g.Name)+1:])
	o := &scalable{ObjectMeta: c.newMeta(set.name, created, labels), Spec: scalableSpec{
		ClusterName: deployment.Spec.ClusterName, Replicas: new(int32(replicas)),
		Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: deployment.Spec.Template,
	}}
	o.Spec.Template.Metadata.Labels = labels
	o.Annotations = with(nil, revisionAnnotation, revision)
	o.OwnerReferences = c.ownedBy(scenarios.MachineDeployment, deployment)
	o.Finalizers = c.finalizers(scenarios.MachineSet)
	c.setPolicy(o, deployment.policy())
	c.sets.Put(o)
	g.store.Edit(
		Namespace,
		g.Name,
		func(o *scalable) { o.Annotations = with(o.Annotations, revisionAnnotation, revision) },
	)
}

// reconcileDeployment is a rolling update, which with one set comes down to copying the replicas.
func (g *group) reconcileDeployment() {
	if g.idle() {
		return
	}
	newest, old := g.newestSet(), g.sets[:len(g.sets)-1]
	switch {
	case len(old) == 0:
		newest.scale(g.Target)
	case g.object().Spec.Paused:
		g.scaleHalted()
	default:
		g.growNewSet(newest)
		g.shrinkOldSets(newest, old)
	}
	g.sets = slices.DeleteFunc(g.sets, func(set *machineSet) bool {
		spent := set != newest && set.object().replicas() == 0 && len(set.members()) == 0
		if spent {
			g.cloud.sets.Remove(Namespace, set.name)
		}
		return spent
	})
	if len(g.sets) == 1 {
		newest.scale(g.Target)
		g.finishRollout()
	}
	g.publish()
}

// scaleHalted follows the replicas while spec.paused halts a rollout. The real controller shares a
// change out among the sets that have replicas. Here the largest takes it all.
func (g *group) scaleHalted() {
	largest, total := g.newestSet(), 0
	for _, set := range g.sets {
		total += set.object().replicas()
		if set.object().replicas() > largest.object().replicas() {
			largest = set
		}
	}
	if own := largest.object().replicas(); own == total {
		largest.scale(g.Target)
	} else {
		largest.scale(max(own+g.Target+maxSurge-total, 0))
	}
}

func (g *group) growNewSet(newest *machineSet) {
	room := g.Target + maxSurge
	for _, set := range g.sets {
		room -= max(set.object().replicas(), len(set.members()))
	}
	newest.scale(min(newest.object().replicas()+max(room, 0), g.Target))
}

// shrinkOldSets takes unavailable Machines first, and then only what leaves the target available.
func (g *group) shrinkOldSets(newest *machineSet, old []*machineSet) {
	spare := available(newest.members()) - g.Target
	for _, set := range old {
		spare += set.object().replicas()
	}
	if spare <= 0 {
		return
	}
	beyondTarget := available(newest.members()) - g.Target
	for _, set := range old {
		replicas, ready := set.object().replicas(), available(set.members())
		unavailable := min(max(replicas-ready, 0), spare)
		set.scale(replicas - unavailable)
		spare -= unavailable
		beyondTarget += min(ready, replicas)
	}
	for _, set := range old {
		replicas := set.object().replicas()
		taken := min(replicas, max(beyondTarget, 0))
		set.scale(replicas - taken)
		beyondTarget -= taken
	}
}

// scale also hands down the deployment's delete policy.
func (s *machineSet) scale(replicas int) {
	c, before := s.group.cloud, s.object()
	c.sets.Edit(Namespace, s.name, func(o *scalable) {
		o.scale(replicas)
		c.setPolicy(o, s.group.object().policy())
	})
	if s.object() != before {
		s.wake()
	}
}
