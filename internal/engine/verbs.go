package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// verbs says what each verb does, the same on every cloud.
var verbs map[string]func(*Engine, *step)

func init() {
	verbs = map[string]func(*Engine, *step){
		"apiFault":           (*Engine).apiFault,
		"apply":              (*Engine).apply,
		"call":               (*Engine).call,
		"createGroup":        (*Engine).createGroup,
		"curve":              (*Engine).curve,
		"deleteGroup":        (*Engine).deleteGroup,
		"deleteNode":         (*Engine).deleteNode,
		"deleteServer":       (*Engine).deleteServer,
		"deploy":             (*Engine).deploy,
		"detachServer":       (*Engine).detachServer,
		"drain":              (*Engine).drain,
		"dropWatch":          (*Engine).dropWatch,
		"holdDeletion":       (*Engine).holdDeletion,
		"load":               (*Engine).load,
		"neverJoin":          (*Engine).neverJoin,
		"neverReady":         (*Engine).neverReady,
		"patch":              (*Engine).patch,
		"reclaim":            (*Engine).reclaim,
		"recommendRebalance": (*Engine).recommendRebalance,
		"releaseImage":       (*Engine).releaseImage,
		"resize":             (*Engine).resize,
		"restart":            (*Engine).restart,
		"rollout":            (*Engine).rollout,
		"scaleWorkload":      (*Engine).scaleWorkload,
		"scheduleRetirement": (*Engine).scheduleRetirement,
		"setPrice":           (*Engine).setPrice,
		"slowJoin":           (*Engine).slowJoin,
		"staleReads":         (*Engine).staleReads,
		"stockout":           (*Engine).stockout,
		"stopNode":           (*Engine).stopNode,
		"upgrade":            (*Engine).upgrade,
		"zoneOutage":         (*Engine).zoneOutage,
		"zoneSplit":          (*Engine).zoneSplit,
	}
}

func exists(s *world.Server) bool     { return s.State.Exists }
func running(s *world.Server) bool    { return s.State.Running }
func registered(s *world.Server) bool { return s.State.Registered }
func listed(s *world.Server) bool     { return s.State.Member }

func (e *Engine) apiFault(s *step) {
	f := s.APIFault
	everyWrite := catalog.Op{Cloud: true, Write: true}.Matches(f.Op) && f.Effect != scenarios.EffectFalseRead &&
		f.Count == 0 && f.Share == 0 && f.Rate == 0
	span := &world.Fault{Kind: world.APIFault, HitsEveryWrite: everyWrite, Clients: e.World.Targeted(f.Program)}
	if e.aim(span, f.Group) {
		e.begin(s, span, s.APIFault.For)
		e.Gateway.AddFault(&gateway.Fault{APIFault: *s.APIFault, Span: span})
	}
}

func (e *Engine) createGroup(s *step) {
	if e.World.Group(s.CreateGroup.Name) == nil {
		s.fire()
		e.Cloud.CreateGroup(e.World.AddGroup(*s.CreateGroup))
	}
}

func (e *Engine) deleteGroup(s *step) {
	if g := e.World.Group(s.DeleteGroup.Group); g != nil {
		s.fire()
		e.Cloud.DeleteGroup(g)
	}
}

func (e *Engine) deleteNode(s *step) {
	e.eachNode(s, *s.DeleteNode, registered, func(server *world.Server) {
		s.fire()
		e.Cluster.DeleteNode(server.Node)
	})
}

func (e *Engine) deleteServer(s *step) {
	e.eachNode(s, *s.DeleteServer, exists, func(server *world.Server) {
		s.fire()
		e.World.Destroy(server)
	})
}

func (e *Engine) detachServer(s *step) {
	eligible := func(server *world.Server) bool { return server.State.Live && server.State.Running }
	e.eachNode(s, *s.DetachServer, eligible, func(server *world.Server) {
		s.fire()
		e.Cloud.(cloud.Detacher).Detach(server)
	})
}

func (e *Engine) drain(s *step) {
	e.eachNode(s, s.Drain.Nodes, registered, func(server *world.Server) {
		n, length := server.Node, s.Drain.For
		s.fire()
		e.Cluster.Drain(n, length, nil)
		if length > 0 {
			e.World.After(length, func() { e.Cluster.Cordon(n, false) })
		}
	})
}

func (e *Engine) dropWatch(s *step) {
	s.fireIf(e.API.DropWatches(s.DropWatch.Resource, e.World.Targeted(s.DropWatch.Program)) > 0)
}

func (e *Engine) holdDeletion(s *step) {
	hold := s.HoldDeletion
	if hold.Node != "" {
		e.eachNode(
			s,
			hold.Nodes,
			listed,
			func(server *world.Server) { e.begin(s, &world.Fault{Kind: world.Hold, Server: server}, hold.For) },
		)
	} else if f := (&world.Fault{Kind: world.Hold}); e.aim(f, hold.Group) {
		e.begin(s, f, hold.For)
	}
}

func (e *Engine) neverJoin(s *step)  { e.hinderJoin(s, world.NeverJoin, *s.NeverJoin, 0) }
func (e *Engine) neverReady(s *step) { e.hinderJoin(s, world.NeverReady, *s.NeverReady, 0) }

func (e *Engine) slowJoin(s *step) {
	e.hinderJoin(s, world.SlowJoin, s.SlowJoin.NeverJoin, s.SlowJoin.Delay)
}

func (e *Engine) hinderJoin(s *step, kind world.FaultKind, join scenarios.NeverJoin, delay time.Duration) {
	if f := (&world.Fault{Kind: kind, Count: join.Count, Delay: delay}); e.aim(f, join.Group) {
		e.begin(s, f, join.For)
	}
}

func (e *Engine) patch(s *step) {
	p := s.Patch
	apply := func(g *world.Group, server *world.Server) {
		changed, err := e.applyPatch(p, g, server)
		s.fireIf(changed)
		if err != nil {
			e.fail(fmt.Errorf("the patch on line %d cannot be applied: %w", s.Line, err))
		}
	}
	switch p.Object {
	case scenarios.ObjectGroup:
		if g := e.World.Group(p.Group); g != nil {
			apply(g, nil)
		}
	case scenarios.ObjectMachine:
		e.eachNode(s, p.Nodes, listed, func(server *world.Server) { apply(server.Group, server) })
	default:
		e.eachNode(s, p.Nodes, registered, func(server *world.Server) { apply(server.Group, server) })
	}
}

func (e *Engine) applyPatch(p *scenarios.Patch, g *world.Group, server *world.Server) (changed bool, err error) {
	switch p.Object {
	case scenarios.ObjectGroup:
		if g.Pool != nil {
			return e.Cloud.(cloud.Pooler).PatchPool(g, p.Merge)
		}
		return e.Cloud.(cloud.Patcher).Patch(g, nil, p.Merge)
	case scenarios.ObjectMachine:
		return e.Cloud.(cloud.Patcher).Patch(g, server, p.Merge)
	}
	return e.API.PatchNode(server.Node, p.Merge)
}

func (e *Engine) reclaim(s *step) {
	// A group with no spot server stands for one that has only those.
	isSpot := func(server *world.Server) bool { return server.Shaped().Spot }
	g := e.World.Group(s.Reclaim.Group)
	picksSpot := g != nil && e.World.Server(s.Reclaim.Node) == nil && slices.ContainsFunc(g.Live(), isSpot)
	eligible := func(server *world.Server) bool {
		return server.State.Exists && !server.Reclaimed && (!picksSpot || isSpot(server))
	}
	e.eachNode(s, s.Reclaim.Nodes, eligible, func(server *world.Server) {
		e.World.NoticeReclaim(server)
		e.World.After(s.Reclaim.Notice, func() {
			s.fire()
			if server.Group.StopsOnReclaim {
				e.World.PowerOff(server)
			} else {
				e.World.Destroy(server)
			}
		})
	})
}

func (e *Engine) resize(s *step) {
	g := e.World.Group(s.Resize.Group)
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
		e.Cloud.Resize(g, size, minimum, maximum)
	}
}

func (e *Engine) rollout(s *step) {
	if f := (&world.Fault{Kind: world.Rollout}); e.aim(f, s.Rollout.Group) && f.Groups[0].Count.Live > 0 {
		s.fire()
		e.witness.Fault(s.record.Text, f)
		e.World.Begin(f)
		e.Cloud.Rollout(f.Groups[0], func() { e.World.End(f) })
	}
}

func (e *Engine) setPrice(s *step) { s.fireIf(e.Cloud.(cloud.Pooler).SetPrice(*s.SetPrice)) }

func (e *Engine) staleReads(s *step) {
	span := &world.Fault{Kind: world.StaleReads, Delay: s.StaleReads.Lag, Clients: e.World.Targeted(s.StaleReads.Program)}
	e.begin(s, span, s.StaleReads.For)
	e.Gateway.AddStaleness(&gateway.Staleness{StaleReads: *s.StaleReads, Span: span})
}

func (e *Engine) stockout(s *step) {
	out := s.Stockout
	f := &world.Fault{Kind: world.Stockout, Zone: out.Zone, Reason: out.Reason, Allow: out.Allow}
	f.InstanceType, f.CapacityType = out.InstanceType, out.CapacityType
	if e.aim(f, out.Group) {
		e.begin(s, f, out.For)
	}
}

func (e *Engine) stopNode(s *step) {
	e.eachNode(s, s.StopNode.Nodes, running, func(server *world.Server) {
		e.begin(s, &world.Fault{Kind: world.SilentKubelet, Server: server}, s.StopNode.For)
	})
}

// upgrade takes a group's nodes out of service in turn, each for as long as a server takes to boot.
func (e *Engine) upgrade(s *step) {
	var next func([]*world.Server)
	next = func(left []*world.Server) {
		left = slices.DeleteFunc(left, func(server *world.Server) bool { return !server.State.Working })
		if len(left) == 0 {
			return
		}
		n := left[0].Node
		s.fire()
		e.Cluster.Drain(n, 0, func() {
			e.World.After(n.Server.Group.Spec.BootTime, func() {
				e.Cluster.Cordon(n, false)
				next(left[1:])
			})
		})
	}
	if g := e.World.Group(s.Upgrade.Group); g != nil {
		next(g.Live())
	}
}

func (e *Engine) zoneOutage(s *step) {
	e.begin(s, &world.Fault{Kind: world.ZoneOutage, Zone: s.ZoneOutage.Zone}, s.ZoneOutage.For)
}

func (e *Engine) zoneSplit(s *step) {
	e.begin(s, &world.Fault{Kind: world.ZoneSplit, Zone: s.ZoneSplit.Zone}, s.ZoneSplit.For)
}
