package world

import (
	"slices"

	"github.com/simrun/simrun/scenarios"
)

// StepText returns a step of the timeline in a few words, or "" for any other.
func (w *World) StepText(step *scenarios.Step) string {
	if i := slices.IndexFunc(w.Steps, func(s *Step) bool { return s.Step == step }); i >= 0 {
		return w.Steps[i].Text
	}
	return ""
}

// String names the step that began the fault, if one did.
func (f *Fault) String() string {
	if f.Kind == Forbidden {
		return "a rule that its roles lack"
	}
	if f.world == nil || f.cause.Step == nil {
		return "a fault"
	}
	return "`" + f.world.StepText(f.cause.Step) + "`"
}

// FaultsOn returns the faults in force that target the group, one of its zones or some of its servers.
func (w *World) FaultsOn(g *Group) []*Fault {
	return slices.DeleteFunc(slices.Clone(w.faults), func(f *Fault) bool {
		if f.Server != nil {
			return f.Server.Group != g
		}
		return !slices.ContainsFunc(g.Spec.Zones, func(zone string) bool { return f.covers(g, zone, nil) })
	})
}

// Covers reports whether the fault targets the server.
func (f *Fault) Covers(s *Server) bool {
	return f.covers(s.Group, s.Zone, s) && f.coversShape(s.Shaped())
}

// RefusesEviction reports whether a disruption budget keeps the pod, and enters that in the ledger.
func (w *World) RefusesEviction(p *Pod) bool {
	if !p.Protected() {
		return false
	}
	w.Emit(Change{Kind: EvictionRefused, Group: p.Node.Server.Group, Node: p.Node, Workload: p.Workload})
	return true
}
