package goals

import (
	"container/list"
	"time"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

// spell follows a state of one workload or group that must not last.
type spell struct {
	watch   *watch
	subject string
	within  time.Duration
	// state says whether it holds, and since when. Tell describes it, as in "web had no ready pod".
	state     func() (since time.Duration, holds bool)
	tell, why func() string
	// pods, if set, counts those that are in the state.
	pods func() int

	holds, stirred bool
	since          time.Duration
	timer          *world.Timer
	due            time.Duration
	// harm is set while the goal is missed, and told is how the state was described then.
	harm *Harm
	told string
}

// newSpell returns nil if the goal leaves the workload or group out.
func (w *watch) newSpell(subject string) *spell {
	limits, covered := w.limits(subject)
	if !covered {
		return nil
	}
	s := &spell{watch: w, subject: subject, within: *limits.Within}
	w.spells = append(w.spells, s)
	return s
}

// stir has the spell looked at once this instant is over, so that only the states that last count.
func (s *spell) stir() {
	if !s.stirred {
		s.stirred, s.watch.stirred = true, append(s.watch.stirred, s)
	}
}

func (s *spell) look() {
	now := s.watch.Now()
	since, holds := s.state()
	// What happens right on the limit is in time.
	due := since + s.within + 1
	if !holds || s.harm != nil && since > s.since && due > now {
		s.end()
	}
	s.since, s.holds = since, holds
	switch {
	case !holds:
	case s.harm != nil:
		s.count()
	case due <= now:
		s.miss()
	case !s.timer.Active() || due < s.due:
		s.timer.Stop()
		s.timer, s.due = s.watch.After(due-now, s.stir), due
	}
}

func (s *spell) miss() {
	s.told = s.tell()
	message := s.told
	if length := s.watch.Now() - s.since; length >= time.Second {
		message += " for " + prose.Rounded(length)
	}
	s.harm = s.watch.report(s.subject, s.since, message, s.why())
	s.count()
}

func (s *spell) count() {
	if s.pods != nil {
		s.harm.Pods = max(s.harm.Pods, s.pods())
	}
}

func (s *spell) end() {
	if h := s.harm; h != nil {
		h.Length = s.watch.Now() - h.At
		h.Message, s.harm = s.told+" for "+prose.Rounded(h.Length), nil
	}
	s.holds = false
}

// queue holds things in the order in which they entered a state.
type queue[T comparable] struct {
	order   list.List
	entries map[T]*list.Element
}

type entry[T comparable] struct {
	item  T
	since time.Duration
}

// set says whether an item is in the state now, and reports whether that is news.
func (q *queue[T]) set(item T, in bool, now time.Duration) bool {
	e := q.entries[item]
	switch {
	case in == (e != nil):
		return false
	case !in:
		q.order.Remove(e)
		delete(q.entries, item)
		return true
	case q.entries == nil:
		q.entries = map[T]*list.Element{}
	}
	q.entries[item] = q.order.PushBack(entry[T]{item, now})
	return true
}

// first returns the entry that has been there longest.
func (q *queue[T]) first() (first entry[T], found bool) {
	if e := q.order.Front(); e != nil {
		return e.Value.(entry[T]), true
	}
	return first, false
}

// entered returns since when an item has been there, or Never.
func (q *queue[T]) entered(item T) time.Duration {
	if e := q.entries[item]; e != nil {
		return e.Value.(entry[T]).since
	}
	return world.Never
}

// lazily returns the value that a map has for a key, which it makes at the first use.
func lazily[K comparable, V any](create func(K) V) func(K) V {
	made := map[K]V{}
	return func(key K) V {
		value, known := made[key]
		if !known {
			value = create(key)
			made[key] = value
		}
		return value
	}
}
