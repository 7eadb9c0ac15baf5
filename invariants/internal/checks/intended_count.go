package checks

import (
	"fmt"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var intendedCount = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    "intended-count",
		Promise: "Each decrement retires one server that was chosen or is not working, and retires it once.",
	},
	Start: always(checkIntendedCount),
}

// slots is a group's account of decrements. A decrement retires an empty slot if there is one. Else
// it retires a server that is chosen or not working, which is owed until the cloud removes it.
type slots struct {
	owed int
	// suspects are the servers that the owed decrements can have meant.
	suspects map[*world.Server]bool
	// unfounded counts the decrements that retired nothing.
	unfounded int
}

// room returns how many empty slots and servers a decrement could retire.
func (a *slots) room(v *judge.GroupView) (empty, servers int) {
	live := 0
	for server, s := range v.Servers {
		if s.Live {
			live += server.Shaped().Weight
		}
		if judge.Retirable(s) {
			servers += server.Shaped().Weight
		}
	}
	return max(v.Target-live, 0), max(servers-a.owed, 0)
}

func (a *slots) decrement(g *world.Group, from, to int) (unfounded int) {
	empty, servers := a.room(judge.Present(g, from))
	units := max(from-to-empty, 0)
	if retired := min(units, servers); retired > 0 {
		a.owed += retired
		for _, s := range g.Servers {
			if judge.Retirable(s.State) {
				a.suspects[s] = true
			}
		}
	}
	return max(units-servers, 0)
}

// serverChanged settles a debt whose server has gone, or has turned out to be wanted after all.
func (a *slots) serverChanged(c *judge.Change) {
	g := c.Group
	if c.Was.Live && !c.Server.State.Live && g.Capacity >= g.Target && (judge.Retirable(c.Was) || c.Removal.Chosen) {
		a.owed -= c.Server.Shaped().Weight
	}
	if !judge.Retirable(c.Server.State) {
		delete(a.suspects, c.Server)
	}
	a.forgive(0)
}

func (a *slots) forgive(n int) {
	most := 0
	for s := range a.suspects {
		most += s.Shaped().Weight
	}
	a.owed = max(min(a.owed-n, most), 0)
	if a.owed == 0 {
		clear(a.suspects)
	}
}

func checkIntendedCount(check *judge.Check) {
	accounts := map[*world.Group]*slots{}
	check.ShowIntended(func(g *world.Group) int {
		if a := accounts[g]; a != nil {
			return g.Target + a.unfounded
		}
		return g.Target
	})
	check.On(func(c *judge.Change) {
		g, a := c.Group, accounts[c.Group]
		switch {
		case c.Kind == world.GroupCreated:
			accounts[g] = &slots{suspects: map[*world.Server]bool{}}
		case c.VictimExcuse != "":
			// A step sent the decrement astray, so the server that it was for is still to be removed.
			a.forgive(1)
		case c.Server != nil && a.owed > 0:
			a.serverChanged(c)
		case c.Kind != world.TargetChanged:
		case c.To > c.From:
			// A raise takes back the removals that the cloud has not begun.
			a.forgive(min(c.To-c.From, max(g.Capacity-c.From, 0)))
			a.unfounded = max(a.unfounded-(c.To-c.From), 0)
		case c.ByAutoscaler():
			before := *a
			unfounded := a.decrement(g, c.From, c.To)
			a.unfounded += unfounded
			check.Write(c, func(v *judge.View) string {
				if empty, servers := before.room(v.Of(g)); v.Of(g).Target-v.TargetMeant() <= empty+servers {
					return ""
				}
				return fmt.Sprintf(
					"the target of %s fell from %d to %d, below the intended count of %d: no chosen or failed server was left for %s",
					g.Name, c.From, c.To, c.To+a.unfounded, prose.Plural(unfounded, "decrement"))
			})
		}
	})
}
