package generate

import (
	"cmp"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/scenarios"
)

// drawTimeline draws a few episodes. Each gives the autoscaler something to do, and has faults
// about that time: a fault that meets no request tests nothing.
func (d *draft) drawTimeline() {
	d.drawFocus()
	swarm := d.drawSwarm()
	var at time.Duration
	for range pick(d, "episodes", 2, 1, 3, 4) {
		at = d.drawEpisode(at, swarm)
	}
	d.closeTimeline()
}

func (d *draft) drawFocus() {
	sc := d.sc
	first := (&scenarios.Scenario{Groups: sc.Groups, Objects: sc.Objects}).AllGroups()
	managed := slices.DeleteFunc(slices.Clone(first), func(g scenarios.Group) bool { return !g.Managed })
	if len(managed) == 0 {
		managed = first
	}
	d.focus = pick(d, "focus", managed...)
}

// drawEpisode adds an episode some time after the last one, and returns when.
func (d *draft) drawEpisode(last time.Duration, swarm []verb) time.Duration {
	at := last + pick(d, "pause", 5*time.Minute, time.Minute, 2*time.Minute, 12*time.Minute, 20*time.Minute)
	work := (*draft).changeDemand
	if !d.sc.Autoscaler.Loop || d.Drive == ByBoth && d.oneIn("call", 16) {
		work = (*draft).call
	}
	d.add(scenarios.Step{At: at}, work)
	for range pick(d, "faults", 2, 1, 3, 0, 4) {
		d.add(d.drawTrigger(at), pick(d, "verb", swarm...))
	}
	return at
}

// closeTimeline puts the steps in order, and the calm period after them.
func (d *draft) closeTimeline() {
	sc := d.sc
	slices.SortStableFunc(sc.Timeline, func(a, b scenarios.Step) int { return cmp.Compare(a.At, b.At) })
	var at time.Duration
	for _, step := range sc.Timeline {
		at = max(at, lastTime(step)+scenariofile.Lasting(step))
	}
	rest := calm
	if d.Kind == scenarios.KindKarpenter && d.Around == nil {
		rest = poolCalm
	}
	sc.Duration = (at + rest + 5*time.Minute - 1).Truncate(5 * time.Minute)
	if d.Owned {
		sc.Duration = max(sc.Duration, d.Around.Duration)
	}
}

// drawSwarm turns on a few of the verbs. With all of them on, each would be too rare to pile up.
func (d *draft) drawSwarm() []verb {
	var swarm []verb
	for _, v := range faults {
		if d.oneIn("enable", v.oneIn) {
			swarm = append(swarm, v.draw)
		}
	}
	if len(swarm) == 0 {
		return []verb{(*draft).apiFault}
	}
	return swarm
}

func (d *draft) drawTrigger(episode time.Duration) scenarios.Step {
	var s scenarios.Step
	if d.oneIn("race", 3) {
		s.At, s.Nth = episode-time.Second, pick(d, "nth", 1, 1, 1, 2, 3)
		if op := d.drawOp(!d.oneIn("at a read", 4)); d.oneIn("after", 2) {
			s.After = op
		} else {
			s.Before = op
		}
		return s
	}
	s.At = episode + pick(
		d,
		"offset",
		-30*time.Second,
		-time.Minute,
		-10*time.Second,
		15*time.Second,
		time.Minute,
		3*time.Minute,
		10*time.Minute,
		-time.Minute,
	)
	if d.oneIn("repeat", 16) {
		every := pick(d, "every", 5*time.Minute, 2*time.Minute)
		s.Repeat = &scenarios.Repeat{Every: every, Until: new(s.At + every*time.Duration(d.between("repeats", 1, 4)))}
	}
	return s
}

func (d *draft) add(s scenarios.Step, draw verb) {
	s.Optional = true
	draw(d, &s)
	if d.Kind == scenarios.KindKarpenter || karpenter.HasPools(d.sc) {
		d.suitPools(&s)
	}
	if f := s.APIFault; f != nil && f.Effect == scenarios.EffectConflict && d.coversARead(f.Op) {
		f.Effect = scenarios.EffectError // No real read conflicts, and a finding must not rest on one.
	}
	if s.Verb() != "" && !slices.Contains(d.cloud.Without, s.Verb()) && (!d.Owned || d.makeOrdinary(&s)) {
		d.sc.Timeline = append(d.sc.Timeline, s)
	}
}

func (d *draft) coversARead(pattern string) bool {
	return slices.ContainsFunc(d.cloud.Ops, func(op catalog.Op) bool { return !op.Write && op.Matches(pattern) })
}

// drawOp draws a write or a read: one that the autoscaler makes, or a whole class of them.
func (d *draft) drawOp(write bool) string {
	var made []string
	for _, op := range d.cloud.Ops {
		if op.Write == write && slices.Contains(d.Ops, op.Name) {
			made = append(made, op.Name)
		}
	}
	switch {
	case len(made) > 0 && d.oneIn("one operation", 2):
		return pick(d, "op", made...)
	case !d.sc.Autoscaler.Loop && write:
		return "cloud.write"
	case write && d.Kind == scenarios.KindKarpenter:
		if d.sc.Autoscaler.Replicas > 0 && d.oneIn("lease", 3) {
			return "kube.leases.write"
		}
		return pick(d, "op", "cloud.write", "kube.nodeclaims.write", "kube.nodes.write", "kube.pods/eviction.create",
			"kube.nodeclaims/status.patch")
	case write:
		return pick(d, "op", "cloud.write", "cloud.write", "kube.nodes.write", "kube.pods/eviction.create")
	}
	return pick(d, "op", "cloud.read", "cloud.read", "kube.nodes.read", "kube.pods.read")
}

// lastTime is when the step's time last comes.
func lastTime(s scenarios.Step) time.Duration {
	if s.Repeat != nil && s.Repeat.Until != nil {
		return *s.Repeat.Until
	}
	return s.At
}
