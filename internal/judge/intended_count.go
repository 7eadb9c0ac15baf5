package judge

import (
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

// slots is a group's account of decrements. A decrement retires an empty slot if there is one. Else
// it retires a server that is chosen or not working, which is owed until the cloud removes it.
type slots struct {
	owed int
	// suspects are the servers that the owed decrements can have meant.
	suspects map[*world.Server]bool
	// unfounded counts the decrements that retired nothing.
	unfounded int
}

func retirable(s world.State) bool { return s.Live && (s.Chosen || !s.Working) }

// room returns how many empty slots and servers a decrement could retire.
func (a *slots) room(v view) (empty, servers int) {
	live := 0
	v.each(func(_ *world.Server, s world.State) {
		if s.Live {
			live++
		}
		if retirable(s) {
			servers++
		}
	})
	return max(v.target-live, 0), max(servers-a.owed, 0)
}

func (a *slots) decrement(g *world.Group, from, to int) (unfounded int) {
	empty, servers := a.room(present(g, from))
	units := max(from-to-empty, 0)
	if retired := min(units, servers); retired > 0 {
		a.owed += retired
		for _, s := range g.Servers {
			if retirable(s.State) {
				a.suspects[s] = true
			}
		}
	}
	return max(units-servers, 0)
}

// serverChanged settles a debt whose server has gone, or has turned out to be wanted after all.
func (a *slots) serverChanged(c *world.Change) {
	g := c.Group
	if c.Was.Live && !c.Server.State.Live && g.Count.Live >= g.Target && (retirable(c.Was) || c.Removal.Chosen) {
		a.owed--
	}
	if !retirable(c.Server.State) {
		delete(a.suspects, c.Server)
	}
	a.forgive(0)
}

func (a *slots) forgive(n int) {
	if a.owed = max(min(a.owed-n, len(a.suspects)), 0); a.owed == 0 {
		clear(a.suspects)
	}
}

// Intended returns a group's target plus the decrements so far judged to have retired nothing.
func (j *Judge) Intended(g *world.Group) int {
	if a := j.accounts[g]; a != nil {
		return g.Target + a.unfounded
	}
	return g.Target
}

func intendedCount(check *check) {
	accounts := map[*world.Group]*slots{}
	check.accounts = accounts
	check.on(func(c *world.Change) {
		g, a := c.Group, accounts[c.Group]
		switch {
		case c.Kind == world.GroupCreated:
			accounts[g] = &slots{suspects: map[*world.Server]bool{}}
		case check.victimExcuse != "":
			// A step sent the decrement astray, so the server that it was for is still to be removed.
			a.forgive(1)
		case c.Server != nil && a.owed > 0:
			a.serverChanged(c)
		case c.Kind != world.TargetChanged:
		case c.To > c.From:
			// A raise takes back the removals that the cloud has not begun.
			a.forgive(min(c.To-c.From, max(g.Count.Live-c.From, 0)))
			a.unfounded = max(a.unfounded-(c.To-c.From), 0)
		case byAutoscaler(c):
			check.judged = true
			before := *a
			unfounded := a.decrement(g, c.From, c.To)
			if unfounded == 0 {
				return
			}
			a.unfounded += unfounded
			excuse := check.excuseIf(c, func(v view) bool {
				empty, servers := before.room(v)
				return v.target-check.meant(c, v) <= empty+servers
			})
			check.violate(g, excuse, "the target of %s fell from %d to %d, below the intended count of %d: no chosen or failed server was left for %s",
				g.Name, c.From, c.To, c.To+a.unfounded, prose.Plural(unfounded, "decrement"))
		}
	})
}
