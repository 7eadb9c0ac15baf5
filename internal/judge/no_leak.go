package judge

import (
	"time"

	"github.com/simrun/simrun/internal/world"
)

func noLeak(check *check) {
	astray := func(s world.State) bool { return s.Exists && !s.Deleting && (!s.Member || !s.Registered) }
	var strays serverDeadlines
	check.on(func(c *world.Change) {
		s := c.Server
		if s == nil || s.Cause.Actor != world.Autoscaler || !astray(s.State) {
			return
		}
		strays.watch(s, func() *deadline {
			within := max(time.Hour, 2*check.policy(s.Group).JoinTimeout, 2*s.Group.Spec.BootTime)
			return check.newDeadline(s.Group, setting(check.settings.Within, within), func() string {
				if !s.State.Member {
					return s.Name + ", which it launched, has been in no group"
				}
				return s.Name + ", which it asked for, has been running without a Node"
			})
		})
	})
	check.onChanged(func() {
		strays.settle(func(s *world.Server) (watched, active bool) {
			// The minimum keeps it from giving up a member, but never from ending a server outside.
			return astray(s.State) && !s.Detached, !s.State.Member || s.Group.Target > check.bounds(s.Group).Min && !shielded(s)
		})
	})
}
