package invariants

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
	astray := func(s world.State) bool { return s.Exists && !s.Deleting && (!s.Member || !s.Registered) }
	var strays judge.ServerDeadlines
	check.On(func(c *judge.Change) {
		s := c.Server
		if s == nil || s.Cause.Actor != world.Autoscaler && !check.DeletedNode(s) || !astray(s.State) {
			return
		}
		strays.Watch(s, func() *judge.Deadline {
			within := max(time.Hour, 2*check.Policy(s.Group).JoinTimeout, 2*s.Group.Spec.BootTime)
			return check.NewDeadline(s.Group, judge.Remove, setting(check.Settings.Within, within), func() string {
				switch {
				case check.DeletedNode(s):
					return s.Name + ", whose Node it deleted, has been running on"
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
			return astray(s.State) && !s.Detached, (removable || check.DeletedNode(s)) && !s.Group.Paused
		})
	})
}
