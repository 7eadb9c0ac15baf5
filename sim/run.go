// Package sim runs a scenario against an autoscaler on a virtual clock.
package sim

import (
	"context"
	"testing"
	"time"

	"github.com/simrun/simrun/scenarios"
)

// Options adjust one run.
type Options struct {
	// Strict ignores the scenario's known entries.
	Strict bool
	// Catch names the entry of the scenario's catches that this run checks. The caller has switched
	// that defect on.
	Catch string
	// Trace, if set, is given every event as it happens, on the goroutine that turns the engine.
	Trace func(Event)
	// Patience is how long virtual time may stand still, in wall time, before the run is declared
	// stuck. The default is 30 seconds.
	Patience time.Duration
}

// Run runs a scenario to its end, or until ctx ends. In-process autoscalers need t, for the synctest
// bubble, and take turns since they share the process's globals. After a result with Stacks, the
// stuck goroutines remain, so the process should end.
func Run(ctx context.Context, t *testing.T, sc *scenarios.Scenario, autoscaler Autoscaler, opts Options) Result {
	panic("written next")
}

// Catalogue returns the clouds and invariants of this build. The caller adds its autoscalers'
// kinds, defects and checks.
func Catalogue() scenarios.Catalogue { panic("written next") }
