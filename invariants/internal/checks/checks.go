// Package checks holds the invariants that judge what an autoscaler does, one in each file.
package checks

import (
	"fmt"

	"github.com/simrun/simrun/internal/judge"
)

// All is in the order of a result.
var All = []judge.Definition{
	intendedCount,
	onlyChosenVictims,
	withinBounds,
	drainBeforeDelete,
	budgetsRespected,
	optOutsRespected,
	noNeedlessDisruption,
	handsOff,
	noStaleMarks,
	demandMet,
	noSurplus,
	minimumRestored,
	noOvershoot,
	noLeak,
	noThrash,
	noWedge,
	noCrash,
	oneLeader,
	groupsDiscovered,
	maxNodeAge,
	disruptionBudget,
	replaceBeforeDelete,
	cheaperAfter,
	consolidateAfter,
	interruptionHandled,
	deletionFinishes,
	driftReplaced,
	callBudget,
}

// always adapts a check that can always be started.
func always(start func(*judge.Check)) func(*judge.Check) error {
	return func(check *judge.Check) error {
		start(check)
		return nil
	}
}

// setting returns a scenario's setting, or the default.
func setting[T any](value *T, fallback T) T {
	if value != nil {
		return *value
	}
	return fallback
}

// complain returns a rule's complaint if something is wrong, and otherwise "".
func complain(wrong bool, format string, args ...any) string {
	if !wrong {
		return ""
	}
	return fmt.Sprintf(format, args...)
}
