package judge

import (
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/world"
)

const (
	// FreshSight is the age up to which a client may act on a read.
	FreshSight = time.Minute
	// relistPause is the longest that a client library waits before it lists again.
	relistPause = time.Minute
	// resendPause is the longest that it waits before it sends the same body again.
	resendPause = 5 * time.Second
	// mostHeldUp bounds the time that faults can put between a decision and its facts.
	mostHeldUp = 10 * time.Minute
	// priceAge is how long an autoscaler may go by a price, and priceCache how long after it has read a newer one.
	priceAge, priceCache = 13 * time.Hour, 10 * time.Minute
	// remembered is how long before its deed a decision can be traced.
	remembered = 24 * time.Hour
)

// shown follows how far behind the truth the autoscaler has been kept, on each topic.
type shown struct {
	// blind holds the spells that still last, and wasBlind the earlier ones.
	blind, wasBlind []*blindSpell
	// heldUp holds the recent requests that faults made it wait for, or send again.
	heldUp []*world.Request
	// gaps holds the stretches in which it may have missed an event for good.
	gaps   []stretch
	prices map[string]*priceReads
}

type stretch struct{ from, until time.Duration }

// blindSpell is a time in which a fault keeps the autoscaler behind: by lag if its answers are stale, and
// otherwise by failing an operation, so that it learns nothing after the spell's start.
type blindSpell struct {
	stretch
	topic Topic
	fault *world.Fault
	lag   time.Duration
	op    string
}

// priceReads is when one operation last showed the prices in full, and when it did so before that.
type priceReads struct {
	latest, earlier time.Duration
	failed          bool
}

func (j *Judge) noteShown(c *Change) {
	s, now, r := &j.shown, j.World.Now(), c.Request
	switch {
	case c.Kind == world.Misled:
		spell := j.spellOf(c.Fault, j.topicOf(r.Op), "")
		spell.lag, spell.until = c.Fault.Delay, now+c.Fault.Delay+FreshSight
	case c.Kind == world.Answered:
		j.noteAnswer(r)
	case c.Kind == world.Abandoned && j.topicOf(r.Op).decisive():
		s.noteGap(r.Sent, now)
	case c.Kind == world.FaultEnded:
		for _, spell := range s.blind {
			if spell.fault == c.Fault && spell.lag == 0 {
				spell.until = min(spell.until, now+relistPause+FreshSight)
			}
		}
		if c.Fault.Kind == world.Restart {
			s.noteGap(j.faults.restarted, now)
		}
	case c.Kind == world.Exited, c.Kind == world.Crashed:
		s.noteGap(now, now+c.Pause)
	case c.Kind == world.StepFired && c.Cause.Step != nil && c.Cause.Step.DropWatch != nil:
		s.noteGap(now, now)
	}
}

func (j *Judge) noteAnswer(r *world.Request) {
	s, now := &j.shown, j.World.Now()
	if r.Fault == nil && len(s.blind) == 0 && len(j.setup.PriceOps) == 0 || j.doesWithout(r) {
		return
	}
	topic := j.topicOf(r.Op)
	if topic == Prices {
		s.notePrices(r, now)
	}
	lists := !r.Op.Write && (topic == Cloud || !strings.HasSuffix(r.Op.Name, ".get"))
	// One that may never watch lists again instead.
	if lists && r.FailedByFault && topic.decisive() && (r.Lacks == nil || r.Lacks.Verb != "watch") {
		j.spellOf(r.Fault, topic, r.Op.Name).until = world.Never
	}
	for _, spell := range s.blind {
		if !r.Failed && spell.op == r.Op.Name && (len(r.Groups) == 0 || slices.ContainsFunc(r.Groups, spell.fault.Reaches)) {
			spell.until = min(spell.until, now+FreshSight)
		}
	}
	if r.Fault != nil && topic.decisive() {
		s.noteGap(r.Sent, now+r.Delay)
	}
	if r.Hung || r.Delay > 0 || r.FailedByFault && r.Op.Write && topic.decisive() {
		for len(s.heldUp) > 0 && s.heldUp[0].Sent < now-remembered {
			s.heldUp = s.heldUp[1:]
		}
		s.heldUp = append(s.heldUp, r)
	}
}

// spellOf returns the spell that a fault has cast on a topic, which begins now unless it still lasts.
func (j *Judge) spellOf(f *world.Fault, topic Topic, op string) *blindSpell {
	s, now := &j.shown, j.World.Now()
	s.blind = slices.DeleteFunc(s.blind, func(spell *blindSpell) bool {
		if spell.until < now {
			s.wasBlind = append(s.wasBlind, spell)
		}
		return spell.until < now
	})
	for len(s.wasBlind) > 0 && s.wasBlind[0].until < now-remembered {
		s.wasBlind = s.wasBlind[1:]
	}
	for _, spell := range s.blind {
		if spell.fault == f && spell.topic == topic && spell.op == op && (op == "" || spell.until == world.Never) {
			return spell
		}
	}
	s.blind = append(s.blind, &blindSpell{stretch: stretch{from: now}, topic: topic, fault: f, op: op})
	return s.blind[len(s.blind)-1]
}

func (s *shown) noteGap(from, until time.Duration) {
	gap := stretch{from - FreshSight, until + FreshSight}
	if last := len(s.gaps) - 1; last >= 0 && s.gaps[last].until >= gap.from {
		gap, s.gaps = stretch{min(gap.from, s.gaps[last].from), max(gap.until, s.gaps[last].until)}, s.gaps[:last]
	}
	s.gaps = append(s.gaps, gap)
}

func (s *shown) notePrices(r *world.Request, now time.Duration) {
	reads := s.prices[r.Op.Name]
	if reads == nil {
		reads = &priceReads{latest: -world.Never, earlier: -world.Never}
		s.prices[r.Op.Name] = reads
	}
	// The pages of one listing come close together, and it needs them all.
	sameListing := reads.latest >= now-FreshSight
	switch {
	case r.Failed && sameListing:
		reads.latest, reads.failed = reads.earlier, true
	case r.Failed:
		reads.failed = true
	case sameListing:
		reads.latest = now + r.Delay
	default:
		reads.latest, reads.earlier = now+r.Delay, reads.latest
	}
}

// pricesAsOf returns the oldest moment whose prices it may go by. It is -Never if a fault has kept it from all.
func (s *shown) pricesAsOf(decided time.Duration) time.Duration {
	if len(s.prices) == 0 {
		return decided - priceAge
	}
	oldest := decided
	for _, reads := range s.prices {
		read := reads.latest
		if read > decided-priceCache && (reads.earlier != -world.Never || reads.failed || read > decided) {
			read = reads.earlier
		}
		if !reads.failed && read != -world.Never {
			read = max(read, decided-priceAge)
		}
		oldest = min(oldest, read)
	}
	return oldest
}

// behind returns how far stale answers may have left it behind on a topic at some time, and how far failed reads
// may. The group may be nil for any.
func (s *shown) behind(topic Topic, g *world.Group, at time.Duration) (stale, failing time.Duration) {
	for _, spell := range slices.Concat(s.wasBlind, s.blind) {
		switch {
		case spell.topic != topic || at < spell.from || at > spell.until:
		case spell.lag > 0:
			stale = max(stale, spell.lag)
		case g == nil || spell.fault.Reaches(g):
			failing = max(failing, at-spell.from)
		}
	}
	return stale, failing
}

// freshSince goes back from a decision by FreshSight, not counting the time in which faults held it up.
func (s *shown) freshSince(decided time.Duration) time.Duration {
	since, counted := decided-FreshSight, decided
	for _, r := range slices.Backward(s.heldUp) {
		resumed := r.Ended
		if r.Failed && r.Ended != world.Never {
			resumed += resendPause
		}
		if r.Ended <= decided && resumed > since && r.Sent < counted {
			since, counted = since-(min(resumed, counted)-r.Sent), r.Sent
		}
	}
	return max(since, decided-mostHeldUp)
}

// Lag returns how far behind stale answers of any kind may have left the autoscaler.
func (j *Judge) Lag() (lag time.Duration) {
	for _, spell := range j.shown.blind {
		if j.World.Now() <= spell.until {
			lag = max(lag, spell.lag)
		}
	}
	return lag
}
