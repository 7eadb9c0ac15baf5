package world

import (
	"cmp"
	"fmt"

	"github.com/simrun/simrun/scenarios"
)

// Step is what one step of the timeline has done so far.
type Step struct {
	*scenarios.Step
	// Text is the step in a few words.
	Text string
	// Ran counts the times that its trigger came, and Fired the answers and things that it changed.
	Ran, Fired int
	// Absent names the server or group that it looked for in vain.
	Absent string
}

// Idle says why a step that is not optional has tested nothing so far, or returns "".
func (s *Step) Idle() string {
	why := "it changed no answer and nothing in the world"
	switch awaited := cmp.Or(s.Before, s.After); {
	case s.Optional || s.Fired > 0:
		return ""
	case s.Ran == 0 && awaited == "":
		why = "its time never came"
	case s.Ran == 0:
		why = "the autoscaler never made the " + awaited + " request that it waits for"
	case s.Reclaim != nil && s.Absent == "":
		why = "no server was taken back before the run ended"
	case s.Absent != "":
		why = "there was no " + s.Absent + " at that time"
	}
	return fmt.Sprintf("the step `%s` tested nothing: %s. Mend it, or say `optional: true`", s.Text, why)
}
