package checks

import (
	"slices"

	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/world"
)

type pairing struct {
	workload *world.Revision
	group    *world.Group
}

// fit says how a workload's pods relate to a group's new nodes.
type fit struct {
	// somewhere is set if its node rules and tolerations admit a node of some zone and type of the group,
	// and everywhere if of all of them.
	somewhere, everywhere bool
	// room is what such a node has left beside its DaemonSet pods, and holds is set if a pod fits that.
	room  world.Resources
	holds bool
}

// fits remembers how each revision relates to each group, until the room on a new node changes.
type fits struct {
	world     *cluster.Cluster
	known     map[pairing]fit
	rooms     map[*world.Group]world.Resources
	roomEdits int
}

func newFits(w *cluster.Cluster) *fits {
	return &fits{w, map[pairing]fit{}, map[*world.Group]world.Resources{}, w.RoomEdits}
}

func (all *fits) of(wl *world.Revision, g *world.Group) fit {
	if all.roomEdits != all.world.RoomEdits {
		*all = *newFits(all.world)
	}
	f, known := all.known[pairing{wl, g}]
	if known {
		return f
	}
	f = fit{everywhere: true, room: g.Allocatable()}
	for _, n := range all.world.NewNodes(g) {
		accepts := wl.Accepts(n.NodeSpec)
		f.somewhere, f.everywhere = f.somewhere || accepts, f.everywhere && accepts
	}
	if !wl.Daemon() {
		f.room = all.roomIn(g)
		f.holds = f.room.Holds(wl.Request) > 0
	}
	all.known[pairing{wl, g}] = f
	return f
}

// roomIn is what a new node of the group has left beside its DaemonSet pods.
func (all *fits) roomIn(g *world.Group) world.Resources {
	room, known := all.rooms[g]
	if known {
		return room
	}
	room = g.Allocatable()
	for _, daemon := range all.world.Workloads {
		if daemon.Daemon() && all.of(daemon.Revision, g).somewhere && room.Holds(daemon.Request) > 0 {
			room = room.Plus(daemon.Request, -1)
		}
	}
	all.rooms[g] = room
	return room
}

// suits reports whether every new node of the group takes a pod. It remembers no pair that fails at the
// first node, as most do in a cluster of many groups.
func (all *fits) suits(wl *world.Revision, g *world.Group) bool {
	if nodes := all.world.NewNodes(g); len(nodes) > 0 && !wl.Accepts(nodes[0].NodeSpec) {
		return false
	}
	f := all.of(wl, g)
	return f.everywhere && f.holds
}

// everyNewNode reports whether the rules between pods let one onto a new node of the group, wherever that starts.
func (all *fits) everyNewNode(p *world.Pod, g *world.Group) bool {
	refuses := func(n *world.Node) bool { return !all.world.FeasibleIfAdded(p, n) }
	return !all.world.Particular(p.Revision) || !slices.ContainsFunc(all.world.NewNodes(g), refuses)
}
