package aws

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
)

// refresh is an instance refresh. It terminates one instance, lets the group replace it, and goes on
// when the group is at full strength and its newest instance has warmed up.
type refresh struct {
	outdated []*world.Server
	done     func()
	next     *world.Timer
}

func (a *autoScalingGroup) refresh(outdated []*world.Server, done func()) {
	a.refreshes = append(a.refreshes, &refresh{outdated: outdated, done: done})
	a.continueRefresh()
}

func (a *autoScalingGroup) outdated(s *world.Server) bool {
	return len(a.refreshes) > 0 && slices.Contains(a.refreshes[0].outdated, s)
}

func (a *autoScalingGroup) continueRefresh() {
	if len(a.refreshes) == 0 || a.refreshes[0].next.Active() {
		return
	}
	w, r := a.cloud.world, a.refreshes[0]
	w.As(world.Cause{}, func() { r.next = w.After(0, func() { a.stepRefresh(r) }) })
}

func (a *autoScalingGroup) stepRefresh(r *refresh) {
	w, live := a.cloud.world, a.Live()
	if a.Capacity < a.Target || a.surplus() {
		return
	}
	if len(live) > 0 {
		if warm := live[len(live)-1].Launched + a.Spec.BootTime; warm > w.Now() {
			r.next = w.After(warm-w.Now(), func() { a.stepRefresh(r) })
			return
		}
	}
	r.outdated = slices.DeleteFunc(r.outdated, func(s *world.Server) bool { return !s.State.Live })
	if len(r.outdated) == 0 {
		a.refreshes = a.refreshes[1:]
		r.done()
		if a.lackingZone() != "" {
			a.wake()
		}
		a.continueRefresh()
		return
	}
	a.terminate(a.cloud.instances[r.outdated[0].ID], world.Removal{})
	a.wake()
}
