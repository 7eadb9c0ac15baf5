package clusterapi

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// rollout is a group's progress in replacing its servers.
type rollout struct {
	// revision is that of a deployment's newest set.
	revision int
	// owed counts the decrements since a deployment's rollout began that no removal has met.
	owed int
	done []func()
}

// Rollout gives a deployment a new set. Any other group has its members deleted in turn, as by an
// operator or by a provider's instance refresh.
func (c *backend) Rollout(wg *world.Group, done func()) {
	g := c.groups[wg.Name]
	g.done = append(g.done, done)
	for _, m := range g.members {
		m.outdated = true
	}
	if g.kind == scenarios.MachineDeployment {
		if len(g.sets) == 1 {
			g.owed = max(g.Count.Live-g.Target, 0)
		}
		g.store.Edit(Namespace, g.Name, func(o *scalable) { o.Generation++ })
		g.addSet(0, c.world.Now())
	}
	g.wake()
}

// shrinks tells whether a set's next removal meets a lowered target, or only makes way for a new revision.
func (g *group) shrinks() bool {
	if len(g.sets) > 1 && g.owed == 0 {
		return false
	}
	g.owed = max(g.owed-1, 0)
	return true
}

// replaceNext deletes the oldest outdated member, once the last has an available replacement.
func (g *group) replaceNext() {
	unsettled := func(m *member) bool { return m.deleting || !m.outdated && !m.available() }
	if len(g.done) == 0 || len(g.members) < g.Target || slices.ContainsFunc(g.members, unsettled) {
		return
	}
	if i := slices.IndexFunc(g.members, func(m *member) bool { return m.outdated }); i >= 0 {
		g.members[i].delete(false)
	} else {
		g.finishRollout()
	}
}

func (g *group) finishRollout() {
	waiting := g.done
	g.done = nil
	for _, done := range waiting {
		done()
	}
}
