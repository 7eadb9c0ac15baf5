package invariants

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
)

type pairing struct {
	workload *world.Workload
	group    *world.Group
}

// fit says how a workload's pods relate to a group's new nodes.
type fit struct {
	// somewhere is set if its selector and tolerations admit a node in some zone of the group, and
	// everywhere if in all of them.
	somewhere, everywhere bool
	// room is what such a node has left beside its DaemonSet pods, and holds is set if a pod fits that.
	room  world.Resources
	holds bool
}

// fits remembers how each workload relates to each group, which never changes.
type fits struct {
	world *world.World
	known map[pairing]fit
}

func newFits(w *world.World) *fits { return &fits{w, map[pairing]fit{}} }

func (all *fits) of(wl *world.Workload, g *world.Group) fit {
	f, known := all.known[pairing{wl, g}]
	if known {
		return f
	}
	f = fit{everywhere: true, room: g.Allocatable()}
	for _, zone := range g.Spec.Zones {
		accepts := wl.Accepts(all.world.Template(g, zone))
		f.somewhere, f.everywhere = f.somewhere || accepts, f.everywhere && accepts
	}
	if !wl.Spec.DaemonSet {
		for _, daemon := range all.world.Workloads {
			if daemon.Spec.DaemonSet && all.of(daemon, g).somewhere && f.room.Holds(daemon.Request) > 0 {
				f.room = f.room.Plus(daemon.Request, -1)
			}
		}
		f.holds = f.room.Holds(wl.Request) > 0
	}
	all.known[pairing{wl, g}] = f
	return f
}

// spreadAdmits reports whether a new node of the group could get one of the workload's pods, in
// whichever of its zones it starts.
func (all *fits) spreadAdmits(spread world.Spread, g *world.Group) bool {
	return !slices.ContainsFunc(
		g.Spec.Zones,
		func(zone string) bool { return !spread.Admits(all.world.Template(g, zone).Zone(), 1) },
	)
}
