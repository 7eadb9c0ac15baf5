package checks

import (
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

var noLeak = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "no-leak",
		Promise:  "No server that the autoscaler asked for stays outside the cluster, or outside any group.",
		Settings: []string{"within"},
	},
	NeedsLoop: true,
	Start:     always(checkNoLeak),
}

func checkNoLeak(check *judge.Check) {
	astray := func(s *world.Server) bool {
		return s.State.Exists && !s.State.Deleting && (!s.State.Member || !s.State.Registered || unclaimed(s))
	}
	var strays judge.ServerDeadlines
	check.On(func(c *judge.Change) {
		s := c.Server
		if c.Kind == world.NodeClaimRemoved {
			s = c.NodeClaim.Server
		}
		if s == nil || s.Cause.Actor != world.Autoscaler && s.Group.Pool == nil && !check.DeletedNode(s) || !astray(s) {
			return
		}
		strays.Watch(s, func() *judge.Deadline {
			within := max(time.Hour, 2*check.Policy(s.Group).JoinTimeout, 2*s.Group.Spec.BootTime)
			return check.NewDeadline(s.Group, judge.Remove, setting(check.Settings.Within, within), func() string {
				switch {
				case check.DeletedNode(s):
					return s.Name + ", whose Node it deleted, has been running on"
				case unclaimed(s):
					return s.Name + " has been running with no claim"
				case s.Group.Pool != nil:
					return s.Name + " has been running without a Node"
				case !s.State.Member:
					return s.Name + ", which it launched, has been in no group"
				}
				return s.Name + ", which it asked for, has been running without a Node"
			})
		})
	})
	check.OnChanged(func() {
		strays.Settle(func(s *world.Server) (watched, active bool) {
			// The minimum keeps it from giving up a member, but never from ending a server outside.
			removable := !s.State.Member || s.Group.Target > check.Bounds(s.Group).Min && !behindWorkingServer(s)
			return astray(s) && !s.Detached, (removable || check.DeletedNode(s)) && !s.Group.Paused
		})
	})
}

func unclaimed(s *world.Server) bool {
	return s.Group.Pool != nil && (s.NodeClaim == nil || s.NodeClaim.Removed)
}
