package goals

import (
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var noWaste = goal{
	Goal: catalog.Goal{
		Name:     "no-waste",
		Promise:  "No empty node is paid for long after the autoscaler is set to remove it.",
		Settings: []string{"within"},
		OfGroups: true,
	},
	within: time.Hour,
	start:  watchEmptyNodes,
}

// surplus follows the empty nodes of a group.
type surplus struct {
	*spell
	group *world.Group
	empty queue[*world.Server]
	// spare is set while the group may do without a node, since spareSince.
	spare      bool
	spareSince time.Duration
}

func watchEmptyNodes(w *watch) {
	if !w.Scenario.Autoscaler.Loop {
		return
	}
	of := lazily(w.newSurplus)
	w.Observe(func(c *world.Change) {
		if c.Group == nil || of(c.Group) == nil {
			return
		}
		all, s := of(c.Group), c.Server
		if c.Pod != nil {
			s = c.Pod.Node.Server
		}
		if s != nil {
			all.empty.set(s, s.State.Live && s.State.Exists && s.Node != nil && isEmpty(s.Node) && !w.OptedOut(s), w.Now())
		}
		all.stir()
	})
}

func (w *watch) newSurplus(g *world.Group) *surplus {
	all := &surplus{spell: w.newSpell(g.Name), group: g}
	if all.spell == nil {
		return nil
	}
	allowed := all.within
	all.state = func() (time.Duration, bool) {
		first, anyEmpty := all.empty.first()
		kept := all.keptFor()
		spare := anyEmpty && kept != world.Never
		if spare && !all.spare {
			all.spareSince = w.Now()
		}
		all.spare = spare
		if spare {
			all.within = allowed + kept
		}
		return max(first.since, all.spareSince), spare
	}
	all.tell = func() string {
		return fmt.Sprintf("%s had %s above its minimum", g.Name, prose.Plural(all.count(), "empty node"))
	}
	all.why = func() string {
		first, _ := all.empty.first()
		return sentences(w.whyHeld(first.item, world.Empty))
	}
	return all
}

func (all *surplus) count() int {
	return min(len(all.empty.entries), all.group.Count.Nodes-all.watch.Bounds(all.group).Min)
}

// keptFor is how long the autoscaler is set to keep one of the group's empty nodes. It may be Never.
func (all *surplus) keptFor() time.Duration {
	g, o := all.group, all.watch.Owner
	switch p := o.Policy(g); {
	case all.count() <= 0 || !o.Tends(g) || p.NoScaleDown || g.Pool != nil && g.Pool.Static || !o.MayShrink(g):
		return world.Never
	case g.Pool != nil:
		return g.Pool.ConsolidateAfter
	case p.ScaleUpAbove > 0 && utilization(g) >= p.ScaleDownBelow:
		// Its owner has asked for this much spare room.
		return world.Never
	default:
		return p.ScaleDownDelay
	}
}

func utilization(g *world.Group) float64 {
	var used, offered world.Resources
	for _, s := range g.Servers {
		if s.State.Working && !s.State.Marked {
			used, offered = used.Plus(s.Node.Used, 1), offered.Plus(s.Node.Allocatable(), 1)
		}
	}
	return used.Share(offered)
}
