package sim

import (
	"cmp"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
)

// How long nothing must have happened before a brief run ends. An autoscaler's own timers can still
// make it act: by default for ten minutes in a sound cluster, and for thirty after a failure.
const (
	quietWhenSound    = 11 * time.Minute
	quietWhenTroubled = 31 * time.Minute
)

// endWhenIdle ends the run on the first whole minute at which it has nothing more to show. The same
// scenario with that duration gives the same result.
func (p *run) endWhenIdle() {
	sc := p.World.Scenario
	// An assertion speaks of the duration that it has.
	if len(sc.Assert) > 0 {
		return
	}
	var lastStep time.Duration
	for _, step := range sc.Timeline {
		lastStep = max(lastStep, step.At)
		if step.ReleaseImage != nil {
			lastStep = max(lastStep, step.At+wellknown.ImageCheck)
		}
		if step.Curve != nil {
			lastStep = max(lastStep, step.At+scenariofile.Lasting(step))
		}
		if step.Repeat != nil {
			lastStep = max(lastStep, *cmp.Or(step.Repeat.Until, &sc.Duration))
		}
	}
	var look func()
	look = func() {
		if p.idle() {
			p.End()
		} else {
			p.World.After(time.Minute, look)
		}
	}
	p.World.After((lastStep + 2*time.Minute).Truncate(time.Minute), look)
}

func (p *run) idle() bool {
	quiet, violations := p.Now()-p.trace.stirredAt, p.trace.violations
	running, stopped := p.judges.deadlines()
	switch {
	// The end of a fault can hurt too, as when a group moves back into a zone.
	case !p.World.Scenario.Goals.Off && (p.trace.inForce > 0 && quiet < quietWhenTroubled || p.trace.owner.Troubled()):
		return false
	// A violation that goes on would keep the run busy to its end.
	case len(violations) > 0 && p.trace.inForce == 0 && p.Now().Seconds()-violations[0].AtSeconds > quietWhenTroubled.Seconds():
		return true
	case running > 0:
		return false
	case stopped > 0 || slices.ContainsFunc(p.World.Groups, troubled):
		return p.trace.inForce == 0 && quiet >= quietWhenTroubled
	}
	return quiet >= quietWhenSound
}

func troubled(g *world.Group) bool {
	count := g.Count
	return count.Ready != count.Servers || count.Ready != count.Nodes || count.Outside > 0 ||
		g.Target != count.Live && len(g.Spec.MixedInstances) == 0
}
