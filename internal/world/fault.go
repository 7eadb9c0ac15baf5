package world

import (
	"slices"
	"time"
)

// FaultKind sorts faults by what the world does about them.
type FaultKind uint8

// The kinds of fault.
const (
	// The effects of the first four lie outside the world: in the gateway, the engine or a fake.
	APIFault FaultKind = iota
	StaleReads
	Restart
	Rollout
	Stockout
	NeverJoin
	NeverReady
	SlowJoin
	Hold
	SilentKubelet
	ZoneOutage
	ZoneSplit
	// Forbidden is never begun. It stands behind the requests that a program's roles refuse.
	Forbidden
)

// Fault is trouble that lasts. It targets Server, else Groups, else Zone, else everything.
type Fault struct {
	Kind   FaultKind
	Server *Server
	Groups []*Group
	Zone   string
	// Reason is a stockout's, and Allow the launches that it still lets through.
	Reason string
	Allow  int
	// InstanceType and CapacityType, if not empty, limit a stockout to such launches.
	InstanceType, CapacityType string
	// Count is how many more servers it keeps from joining, or 0 for all. Delay is how late they join,
	// or the lag of stale reads.
	Count int
	Delay time.Duration
	// Clients, unless it is nil, limits a fault to some copies of one program.
	Clients []*Client
	// HitsEveryWrite is set on an API fault that no write to the cloud can get past.
	HitsEveryWrite bool
	// Fired, if set, is called each time that it changes something.
	Fired func()
	// Over, if set, is called when it ends.
	Over func()

	world *World
	cause Cause
	ended bool
}

// Hits reports whether the fault is for a client's requests.
func (f *Fault) Hits(c *Client) bool { return f.Clients == nil || slices.Contains(f.Clients, c) }

// Concerns reports whether the fault can hinder a program.
func (f *Fault) Concerns(p *Program) bool {
	return f.Clients == nil || f.Clients[0].Program.Principal == p
}

// Ended reports whether the fault is over.
func (f *Fault) Ended() bool { return f.ended }

// Fire records that the fault has changed something.
func (f *Fault) Fire() {
	if f.Fired != nil {
		f.Fired()
	}
	if f.world != nil {
		f.world.Emit(Change{Kind: FaultFired, Fault: f})
	}
}

func (f *Fault) covers(g *Group, zone string, s *Server) bool {
	switch {
	case f.Server != nil:
		return f.Server == s
	case len(f.Groups) > 0:
		return slices.Contains(f.Groups, g)
	}
	return f.Zone == "" || f.Zone == zone
}

// Reaches reports whether the fault targets the group, one of its servers or one of its zones. It
// does not if the group has a type to fall back on.
func (f *Fault) Reaches(g *Group) bool {
	if f.Server != nil {
		return f.Server.Group == g
	}
	spared := func(s *Shape) bool { return !f.coversShape(s) }
	return slices.ContainsFunc(g.Spec.Zones, func(zone string) bool { return f.covers(g, zone, nil) }) &&
		!slices.ContainsFunc(g.Shapes, spared)
}

func (f *Fault) coversShape(s *Shape) bool {
	return (f.InstanceType == "" || f.InstanceType == s.InstanceType) &&
		(f.CapacityType == "" || f.CapacityType == s.CapacityType())
}

func (w *World) fault(kind FaultKind, g *Group, zone string, s *Server) *Fault {
	for _, f := range w.faults {
		if f.Kind == kind && f.covers(g, zone, s) {
			return f
		}
	}
	return nil
}

// Begin starts a fault.
func (w *World) Begin(f *Fault) {
	f.world, f.cause = w, w.cause
	w.faults = append(w.faults, f)
	w.Emit(Change{Kind: FaultBegan, Fault: f})
	if f.Kind == Hold {
		// It also holds the servers that another holds already.
		w.EachServer(func(s *Server) {
			if len(s.onRelease) > 0 && f.covers(s.Group, s.Zone, s) {
				f.Fire()
			}
		})
	}
	w.eachAfflicted(f, func(s *Server) {
		if !s.running {
			return
		}
		f.Fire()
		if f.Kind == ZoneOutage {
			w.PowerOff(s)
			s.stoppedByOutage = true
		}
		w.Kubelets.Sync(s)
	})
}

// End ends a fault, if it is not over yet.
func (w *World) End(f *Fault) {
	if f.ended {
		return
	}
	f.ended = true
	if f.Over != nil {
		f.Over()
	}
	w.faults = slices.DeleteFunc(w.faults, func(other *Fault) bool { return other == f })
	w.eachAfflicted(f, func(s *Server) {
		if s.stoppedByOutage && w.ZoneFault(s.Zone, ZoneOutage) == nil {
			s.stoppedByOutage = false
			w.PowerOn(s)
		}
		w.Kubelets.Sync(s)
	})
	if f.Kind == Hold {
		w.EachServer(w.release)
	}
	w.Emit(Change{Kind: FaultEnded, Fault: f})
}

// EachServer visits the servers of every group.
func (w *World) EachServer(visit func(*Server)) {
	for _, g := range w.Groups {
		for _, s := range g.Servers {
			visit(s)
		}
	}
}

// eachAfflicted visits the servers whose kubelet or power the fault affects.
func (w *World) eachAfflicted(f *Fault, visit func(*Server)) {
	if f.Kind != SilentKubelet && f.Kind != ZoneOutage && f.Kind != ZoneSplit {
		return
	}
	w.EachServer(func(s *Server) {
		if f.covers(s.Group, s.Zone, s) {
			visit(s)
		}
	})
}

// ZoneFault returns the ZoneOutage or ZoneSplit that afflicts a zone, or nil.
func (w *World) ZoneFault(zone string, kind FaultKind) *Fault { return w.fault(kind, nil, zone, nil) }

// Refusal is why a launch fails: scenarios.Capacity, scenarios.Quota or ZoneDown. Empty is none.
type Refusal string

// ZoneDown is the Refusal of a zone in an outage.
const ZoneDown Refusal = "zone outage"

// Admit decides whether n servers can be launched, all or none. A fake calls it once per attempt,
// and on a refusal fails as its cloud does.
func (w *World) Admit(g *Group, zone string, n int) Refusal {
	return w.AdmitShape(g, g.Shapes[0], zone, n)
}

// AdmitShape is Admit for any of the group's shapes.
func (w *World) AdmitShape(g *Group, shape *Shape, zone string, n int) Refusal {
	if f := w.refuser(g, shape, zone, n); f != nil {
		refusal := Refusal(f.Reason)
		if f.Kind == ZoneOutage {
			refusal = ZoneDown
		}
		f.Fire()
		if r := w.cause.Request; r != nil {
			r.NoRoom = true
		}
		w.As(f.cause, func() { w.Emit(Change{Kind: LaunchRefused, Group: g, Text: string(refusal)}) })
		return refusal
	}
	for _, f := range w.faults {
		if f.Kind == Stockout && f.covers(g, zone, nil) && f.coversShape(shape) {
			f.Allow -= n
		}
	}
	return ""
}

// CanLaunch reports whether Admit would let one server through, without trying.
func (w *World) CanLaunch(g *Group, zone string) bool {
	return slices.ContainsFunc(g.Shapes, func(s *Shape) bool { return w.refuser(g, s, zone, 1) == nil })
}

// JoinHindered reports whether a fault would keep a server that is launched now from joining on time.
func (w *World) JoinHindered(s *Server) bool {
	hinders := func(kind FaultKind) bool { return w.fault(kind, s.Group, s.Zone, s) != nil }
	return hinders(NeverJoin) || hinders(NeverReady) || hinders(SlowJoin) || hinders(ZoneSplit)
}

func (w *World) refuser(g *Group, shape *Shape, zone string, n int) *Fault {
	for _, f := range w.faults {
		if (f.Kind == ZoneOutage || f.Kind == Stockout && f.Allow < n) && f.covers(g, zone, nil) && f.coversShape(shape) {
			return f
		}
	}
	return nil
}

// Held reports whether a finalizer or hook would hold the deletion of s.
func (w *World) Held(s *Server) bool { return w.fault(Hold, s.Group, s.Zone, s) != nil }

// WhenReleased calls proceed once nothing holds the deletion of s, which is usually at once.
func (w *World) WhenReleased(s *Server, proceed func()) {
	cause := w.cause
	s.onRelease = append(s.onRelease, func() { w.As(cause, proceed) })
	for _, f := range w.faults {
		if f.Kind == Hold && f.covers(s.Group, s.Zone, s) {
			f.Fire()
		}
	}
	w.release(s)
}

func (w *World) release(s *Server) {
	if len(s.onRelease) == 0 || w.Held(s) {
		return
	}
	waiting := s.onRelease
	s.onRelease = nil
	for _, proceed := range waiting {
		proceed()
	}
}
