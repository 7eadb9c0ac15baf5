package sim

import (
	"fmt"
	"slices"
)

// A story keeps its opening and what surrounds each harm and violation, so its size does not grow with the run.
const (
	storyOpening = 150
	storyLeadUp  = 150
	storyLimit   = 1500
)

type story struct {
	kept []Event
	// recent holds what has come since. skipped counts what has fallen out of it.
	recent  []Event
	skipped int
}

func (s *story) add(e Event) {
	if len(s.kept) < storyOpening {
		s.kept = append(s.kept, e)
		return
	}
	s.recent = append(s.recent, e)
	if len(s.recent) == 2*storyLeadUp {
		s.forgetAllBut(storyLeadUp)
	}
	if e.Kind == EventViolation || e.Kind == EventHarm {
		if len(s.kept) >= storyLimit {
			s.forgetAllBut(1)
		}
		s.kept, s.recent, s.skipped = s.events(), nil, 0
	}
}

func (s *story) forgetAllBut(n int) {
	s.skipped += len(s.recent) - n
	s.recent = slices.Delete(s.recent, 0, len(s.recent)-n)
}

func (s *story) events() []Event {
	events := slices.Clip(s.kept)
	if s.skipped > 0 {
		events = append(
			events,
			Event{AtSeconds: s.recent[0].AtSeconds, Kind: EventGap, Text: fmt.Sprintf("%d events left out", s.skipped)},
		)
	}
	return append(events, s.recent...)
}
