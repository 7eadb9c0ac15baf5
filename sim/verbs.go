package sim

import (
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/fake"
	"github.com/simrun/simrun/internal/wire"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// verbs says what each verb does, the same on every cloud.
var verbs map[string]func(*engine, *step)

func init() {
	verbs = map[string]func(*engine, *step){
		"apiFault":      (*engine).apiFault,
		"call":          (*engine).call,
		"createGroup":   (*engine).createGroup,
		"deleteGroup":   (*engine).deleteGroup,
		"deleteNode":    (*engine).deleteNode,
		"deleteServer":  (*engine).deleteServer,
		"detachServer":  (*engine).detachServer,
		"dropWatch":     (*engine).dropWatch,
		"holdDeletion":  (*engine).holdDeletion,
		"neverJoin":     (*engine).neverJoin,
		"patch":         (*engine).patch,
		"reclaim":       (*engine).reclaim,
		"resize":        (*engine).resize,
		"restart":       (*engine).restart,
		"rollout":       (*engine).rollout,
		"scaleWorkload": (*engine).scaleWorkload,
		"slowJoin":      (*engine).slowJoin,
		"staleReads":    (*engine).staleReads,
		"stockout":      (*engine).stockout,
		"stopNode":      (*engine).stopNode,
		"zoneOutage":    (*engine).zoneOutage,
		"zoneSplit":     (*engine).zoneSplit,
	}
}

func exists(s *world.Server) bool     { return s.State.Exists }
func running(s *world.Server) bool    { return s.State.Running }
func registered(s *world.Server) bool { return s.State.Registered }
func listed(s *world.Server) bool     { return s.State.Member }

func (e *engine) apiFault(s *step) {
	if span := (&world.Fault{}); e.aim(span, s.APIFault.Group) {
		e.begin(s, span, s.APIFault.For)
		e.gateway.AddFault(&wire.Fault{APIFault: *s.APIFault, Span: span})
	}
}

func (e *engine) createGroup(s *step) {
	if e.world.Group(s.CreateGroup.Name) == nil {
		s.fire()
		e.cloud.CreateGroup(e.world.AddGroup(*s.CreateGroup))
	}
}

func (e *engine) deleteGroup(s *step) {
	if g := e.world.Group(s.DeleteGroup.Group); g != nil {
		s.fire()
		e.cloud.DeleteGroup(g)
	}
}

func (e *engine) deleteNode(s *step) {
	e.eachNode(s, *s.DeleteNode, registered, func(server *world.Server) {
		s.fire()
		e.world.RemoveNode(server.Node)
	})
}

func (e *engine) deleteServer(s *step) {
	e.eachNode(s, *s.DeleteServer, exists, func(server *world.Server) {
		s.fire()
		e.world.Destroy(server)
	})
}

func (e *engine) detachServer(s *step) {
	eligible := func(server *world.Server) bool { return server.State.Live && server.State.Running }
	e.eachNode(s, *s.DetachServer, eligible, func(server *world.Server) {
		s.fire()
		e.cloud.(fake.Detacher).Detach(server)
	})
}

func (e *engine) dropWatch(s *step) { s.fireIf(e.kube.DropWatches(s.DropWatch.Resource) > 0) }

func (e *engine) holdDeletion(s *step) {
	hold := s.HoldDeletion
	if hold.Node != "" {
		e.eachNode(s, hold.Nodes, listed, func(server *world.Server) { e.begin(s, &world.Fault{Kind: world.Hold, Server: server}, hold.For) })
	} else if f := (&world.Fault{Kind: world.Hold}); e.aim(f, hold.Group) {
		e.begin(s, f, hold.For)
	}
}

func (e *engine) neverJoin(s *step) { e.hinderJoin(s, world.NeverJoin, *s.NeverJoin, 0) }
func (e *engine) slowJoin(s *step) {
	e.hinderJoin(s, world.SlowJoin, s.SlowJoin.NeverJoin, s.SlowJoin.Delay)
}

func (e *engine) hinderJoin(s *step, kind world.FaultKind, join scenarios.NeverJoin, delay time.Duration) {
	if f := (&world.Fault{Kind: kind, Count: join.Count, Delay: delay}); e.aim(f, join.Group) {
		e.begin(s, f, join.For)
	}
}

func (e *engine) patch(s *step) {
	p := s.Patch
	record := func(changed bool, err error) {
		if s.fireIf(changed); err != nil {
			e.fail(fmt.Errorf("the patch on line %d cannot be applied: %w", s.Line, err))
		}
	}
	switch p.Object {
	case scenarios.ObjectGroup:
		if g := e.world.Group(p.Group); g != nil {
			record(e.cloud.(fake.Patcher).Patch(g, nil, p.Merge))
		}
	case scenarios.ObjectMachine:
		e.eachNode(s, p.Nodes, listed, func(server *world.Server) { record(e.cloud.(fake.Patcher).Patch(server.Group, server, p.Merge)) })
	default:
		e.eachNode(s, p.Nodes, registered, func(server *world.Server) { record(e.kube.PatchNode(server.Node, p.Merge)) })
	}
}

func (e *engine) reclaim(s *step) {
	eligible := func(server *world.Server) bool { return server.State.Exists && !server.Reclaimed }
	e.eachNode(s, s.Reclaim.Nodes, eligible, func(server *world.Server) {
		s.fire()
		e.world.NoticeReclaim(server)
		e.world.After(s.Reclaim.Notice, func() { e.world.Destroy(server) })
	})
}

func (e *engine) resize(s *step) {
	g := e.world.Group(s.Resize.Group)
	if g == nil {
		return
	}
	or := func(edited *int, present int) int {
		if edited != nil {
			return *edited
		}
		return present
	}
	size, minimum, maximum := or(s.Resize.Size, g.Target), or(s.Resize.Min, g.Min), or(s.Resize.Max, g.Max)
	if minimum <= maximum && (size != g.Target || minimum != g.Min || maximum != g.Max) {
		s.fire()
		e.cloud.Resize(g, size, minimum, maximum)
	}
}

func (e *engine) restart(s *step) {
	s.fireIf(e.process.Process != nil)
	down := &world.Fault{}
	e.trace.follow(s.text, down)
	e.world.Begin(down)
	e.world.After(s.Restart.For, func() { e.world.End(down) })
	e.kill()
	e.startAfter(s.Restart.For)
}

func (e *engine) rollout(s *step) {
	if f := (&world.Fault{}); e.aim(f, s.Rollout.Group) && f.Groups[0].Count.Live > 0 {
		s.fire()
		e.trace.follow(s.text, f)
		e.world.Begin(f)
		e.cloud.Rollout(f.Groups[0], func() { e.world.End(f) })
	}
}

func (e *engine) scaleWorkload(s *step) {
	if wl := e.world.Workload(s.ScaleWorkload.Name); wl.Replicas != s.ScaleWorkload.Replicas {
		s.fire()
		e.world.ScaleWorkload(wl, s.ScaleWorkload.Replicas)
	}
}

func (e *engine) staleReads(s *step) {
	span := &world.Fault{}
	e.begin(s, span, s.StaleReads.For)
	e.gateway.AddStaleness(&wire.Staleness{StaleReads: *s.StaleReads, Span: span})
}

func (e *engine) stockout(s *step) {
	out := s.Stockout
	if f := (&world.Fault{Kind: world.Stockout, Zone: out.Zone, Reason: out.Reason, Allow: out.Allow}); e.aim(f, out.Group) {
		e.begin(s, f, out.For)
	}
}

func (e *engine) stopNode(s *step) {
	e.eachNode(s, s.StopNode.Nodes, running, func(server *world.Server) {
		e.begin(s, &world.Fault{Kind: world.SilentKubelet, Server: server}, s.StopNode.For)
	})
}

func (e *engine) zoneOutage(s *step) {
	e.begin(s, &world.Fault{Kind: world.ZoneOutage, Zone: s.ZoneOutage.Zone}, s.ZoneOutage.For)
}

func (e *engine) zoneSplit(s *step) {
	e.begin(s, &world.Fault{Kind: world.ZoneSplit, Zone: s.ZoneSplit.Zone}, s.ZoneSplit.For)
}
