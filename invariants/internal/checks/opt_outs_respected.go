package checks

import (
	"fmt"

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

func checkOptOutsRespected(check *judge.Check) {
	// notItsChoice holds the servers that someone else marked, or that the cloud picked.
	optedOut, notItsChoice := map[*world.Server]bool{}, map[*world.Server]bool{}
	check.On(func(c *judge.Change) {
		s := c.Server
		switch claim := c.NodeClaim; {
		case c.Disrupts:
			if s := c.Pod.Node.Server; !notItsChoice[s] && !s.Called && !forcedOut(check.World, c.Pod) {
				judgeOptOutOfPods(check, c, s, "it ended the pod %[2]s on %[1]s, which had opted out of eviction", c.Pod)
			}
		// In a pool, an opt-out holds only against what the autoscaler does of its own free will.
		case c.Kind == world.NodeClaimDeleted && claim.Voluntary() && claim.Server.LastNode != nil:
			judgeOptOutOfNode(check, c, claim.Server)
			// A termination grace period lets drift go ahead whatever the pods say.
			if claim.Why != world.Drifted || claim.Grace == world.Never {
				text := "it deleted the claim of %s as " + claim.Why + ", though the pod %s on it had opted out"
				judgeOptOutOfPods(check, c, claim.Server, text, undrained(claim.Server.Node)...)
			}
		case s == nil, s.Group.Pool != nil:
		case c.WrongVictim, c.ByStep() && s.State.Marked && !c.Was.Marked:
			notItsChoice[s] = true
		case removesWorkingNode(c) && !s.Called && !notItsChoice[s]:
			judgeOptOutOfNode(check, c, s)
		}
		if c.Kind == world.NodeChanged || c.Kind == world.NodeRegistered {
			if optedOut[s] && !check.OptedOut(s) && c.ByAutoscaler() {
				check.Violate(s.Group, "it took off the annotation by which %s opted out of removal", s.Name)
			}
			optedOut[s] = check.OptedOut(s)
		}
	})
}

func judgeOptOutOfNode(check *judge.Check, c *judge.Change, s *world.Server) {
	p := check.Policy(s.Group)
	decided, marked := check.Removing(s)
	check.Decision(c, decided, func(v *judge.View) string {
		switch {
		case c.Kind == world.DeletionBegan && !marked && !v.State(s).Registered:
			return "" // It is a server that has failed to join.
		case p.KeepsNodes:
			return "it removed " + s.Name + ", though it is told not to scale down"
		}
		return complain(
			p.OptedOut != nil && p.OptedOut(v.Spec(s).Annotations),
			"it removed %s, which had opted out of removal",
			s.Name,
		)
	})
}

// judgeOptOutOfPods takes the text of a complaint about a server and a pod.
func judgeOptOutOfPods(check *judge.Check, c *judge.Change, s *world.Server, text string, pods ...*world.Pod) {
	optsOut := check.Policy(s.Group).PodOptedOut
	decided, _ := check.Removing(s)
	check.Decision(c, decided, func(v *judge.View) string {
		for _, p := range pods {
			if optsOut != nil && optsOut(&p.Revision.Workload) && !v.Unseen(p) {
				return fmt.Sprintf(text, s.Name, p.Name)
			}
		}
		return ""
	})
}
