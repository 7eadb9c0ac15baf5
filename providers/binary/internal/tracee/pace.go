package tracee

import "time"

// Pace makes a long computation take virtual time, so that the program's own timeouts can end it. Work is counted
// in readings of the clock, which Go's scheduler makes all the time, and which are the same in every run.
// With the zero Pace, computing takes no time.
type Pace struct {
	// Free is how many readings cost nothing after each time that the program has had nothing to do.
	Free int64
	// Beyond those, it stands still for Pause after Every so many.
	Every int64
	Pause time.Duration
}
