package clusterapi

import (
	"cmp"
	"slices"

	"github.com/simrun/simrun/internal/world"
)

// reconcilePool plays the provider's own scaling group, which does not count a server that it is removing.
func (g *group) reconcilePool() {
	if g.idle() {
		return
	}
	live := slices.DeleteFunc(slices.Clone(g.members), func(m *member) bool { return m.deleting })
	surplus := len(live) - g.Target
	if surplus > 0 {
		g.rankPool(live)
		for _, m := range live[:surplus] {
			m.delete(true)
		}
	}
	for ; surplus < 0 && !g.launchRetry.timer.Active(); surplus++ {
		zone, refusal := g.admit()
		if refusal != "" {
			g.launchRetry.pause(g.cloud, g.wake)
			break
		}
		g.launchRetry.delay = 0
		m := g.newMember(nil)
		m.start(g.cloud.world.Launch, zone)
		m.putMachine()
	}
	g.replaceNext()
	g.publish()
}

func (g *group) poolOrder() string { return cmp.Or(g.Spec.Victim, g.cloud.model.Choice(poolVictim)) }

// rankPool puts the first to go first, given the oldest first.
func (g *group) rankPool(members []*member) {
	c := g.cloud
	world.Arrange(c.world.World, members, g.poolOrder(), "clusterapi/victims/"+g.Name)
	if c.model.Bool(poolHonoursMark) {
		marked := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return !m.marked() })
		copy(members, append(marked, slices.DeleteFunc(slices.Clone(members), (*member).marked)...))
	}
}

func (o *scalable) setProviderIDs(members []*member) {
	var ids []string
	for _, m := range members {
		if m.server.State.Member {
			ids = append(ids, m.server.ProviderID)
		}
	}
	if !slices.Equal(ids, o.Spec.ProviderIDList) {
		o.Spec.ProviderIDList = ids
		o.Generation++
		o.Status.ObservedGeneration = o.Generation
	}
}
