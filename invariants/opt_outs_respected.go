package invariants

import (
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

var optOutsRespected = judge.Definition{
	Invariant: catalog.Invariant{
		Name:    "opt-outs-respected",
		Promise: "The autoscaler ends no pod and removes no node that it has been told to leave.",
	},
	Start: always(checkOptOutsRespected),
}

// optOuts follows what owners have told the autoscaler to leave.
type optOuts struct {
	*judge.Check
	// since holds when each node opted out.
	since map[*world.Server]time.Duration
	// notItsChoice holds the servers that someone else marked, or that the cloud picked.
	notItsChoice map[*world.Server]bool
}

func checkOptOutsRespected(check *judge.Check) {
	o := &optOuts{check, map[*world.Server]time.Duration{}, map[*world.Server]bool{}}
	check.On(func(c *judge.Change) {
		s := c.Server
		switch {
		case c.Disrupts:
			o.judgePod(c.Pod)
		case c.Kind == world.NodeClaimDeleted && c.NodeClaim.Voluntary():
			o.judgeChoice(c.NodeClaim)
		case s == nil, s.Group.Pool != nil:
		case c.WrongVictim, c.ByStep() && s.State.Marked && !c.Was.Marked:
			o.notItsChoice[s] = true
		case removesWorkingNode(c) && !s.Called && !o.notItsChoice[s]:
			o.judgeRemoval(s)
		}
		if c.Kind == world.NodeChanged || c.Kind == world.NodeRegistered {
			o.follow(c)
		}
	})
}

func (o *optOuts) follow(c *judge.Change) {
	s := c.Server
	switch _, was := o.since[s]; {
	case o.OptedOut(s) && !was:
		o.since[s] = o.World.Now()
	case !o.OptedOut(s) && was:
		delete(o.since, s)
		if c.ByAutoscaler() {
			o.Violate(s.Group, "", "it took off the annotation by which %s opted out of removal", s.Name)
		}
	}
}

func (o *optOuts) judgeRemoval(s *world.Server) {
	o.Judged = true
	since, optedOut := o.since[s]
	excuse := ""
	// A mark shows that it had seen the Node.
	if lag := o.Lag(); lag > 0 && !s.State.Marked && s.LastNode != nil && o.World.Now()-s.LastNode.Created <= lag {
		excuse = "stale reads hid its Node, so it looked like a server that had failed to join"
	}
	switch decided, _ := o.Removing(s); {
	case o.Policy(s.Group).KeepsNodes:
		o.Violate(s.Group, excuse, "it removed %s, though it is told not to scale down", s.Name)
	case optedOut:
		if since >= decided-o.Blindness() {
			excuse = "the node opted out too late for it to notice before it chose that node"
		}
		o.Violate(s.Group, excuse, "it removed %s, which had opted out of removal", s.Name)
	}
}

func (o *optOuts) judgePod(p *world.Pod) {
	o.Judged = true
	s := p.Node.Server
	optedOut := o.Policy(s.Group).PodOptedOut
	if optedOut == nil || !optedOut(&p.Workload.Workload) || o.notItsChoice[s] || s.Called || forcedOut(o.World, p) {
		return
	}
	// A mark closes the node, so that one more look shows every pod that came before it.
	excuse := ""
	if marked, removing := o.Removing(s); removing && p.Bound > marked-o.Lag() {
		excuse = "the pod came to the node too late for it to notice before it chose that node"
	}
	o.Violate(s.Group, excuse, "it ended the pod %s on %s, which had opted out of eviction", p.Name, s.Name)
}

// judgeChoice is for a pool, where an opt-out holds only against what the autoscaler does of its own free will.
func (o *optOuts) judgeChoice(claim *world.NodeClaim) {
	s := claim.Server
	o.judgeRemoval(s)
	optedOut := o.Policy(s.Group).PodOptedOut
	// A termination grace period lets drift go ahead whatever the pods say.
	if optedOut == nil || claim.Why == world.Drifted && claim.Grace != world.Never {
		return
	}
	marked, _ := o.Removing(s)
	for _, p := range undrained(s.Node) {
		if optedOut(&p.Workload.Workload) {
			excuse := ""
			if p.Bound > marked-o.Lag() {
				excuse = "the pod came to the node too late for it to notice before it chose that node"
			}
			o.Violate(
				s.Group,
				excuse,
				"it deleted the claim of %s as %s, though the pod %s on it had opted out",
				s.Name,
				claim.Why,
				p.Name,
			)
			return
		}
	}
}
