package judge

import (
	"github.com/simrun/simrun/internal/catalogue"
)

// The invariants that the engine reports on through Judge.Judged.
const (
	Assert    = "assert"
	StepFired = "step-fired"
)

type invariant struct {
	catalogue.Invariant
	// needsLoop is set if it is off under `loop: false`.
	needsLoop bool
	start     func(*check) error
}

func guarantee(name string, needsLoop bool, start func(*check), promise string, settings ...string) invariant {
	return invariant{catalogue.Invariant{Name: name, Promise: promise, Settings: settings}, needsLoop, func(c *check) error { start(c); return nil }}
}

func (inv invariant) requiring(settings ...string) invariant {
	inv.Required = settings
	return inv
}

var table = []invariant{
	guarantee("intended-count", false, intendedCount,
		"Each decrement retires one server that was chosen or is not working, and retires it once."),
	guarantee("only-chosen-victims", false, onlyChosenVictims,
		"No working server is removed on the autoscaler's request unless the autoscaler chose it."),
	guarantee("within-bounds", false, withinBounds,
		"The autoscaler never asks for a target beyond a group's bounds, nor writes to a group that is not its own."),
	guarantee("drain-before-delete", false, drainBeforeDelete,
		"A chosen node is drained, or given its full grace, before it is removed."),
	guarantee("no-stale-marks", false, noStaleMarks,
		"A node that is marked for deletion is deleted or unmarked in time.", "within", "soft"),
	guarantee("demand-met", true, demandMet,
		"No pod stays pending for long while a group with room to grow could take it.", "within"),
	guarantee("no-surplus", true, noSurplus,
		"A nearly idle group above its minimum shrinks in time.", "within", "utilization"),
	guarantee("minimum-restored", true, minimumRestored,
		"An autoscaler that is meant to keep a group at its minimum raises a lower target in time.", "within"),
	guarantee("no-overshoot", true, noOvershoot,
		"The autoscaler never raises a target far beyond what the pods need.", "factor"),
	guarantee("no-leak", true, noLeak,
		"No server that the autoscaler asked for stays outside the cluster, or outside any group.", "within"),
	guarantee("no-thrash", true, noThrash,
		"Under steady demand a group does not keep turning between growing and shrinking.", "within", "turns", "marks"),
	guarantee("no-wedge", false, noWedge,
		"The autoscaler does not keep sending a write that the cloud keeps refusing.", "within"),
	guarantee("no-crash", false, noCrash,
		"The autoscaler never crashes, and exits only while a fault fails its calls.", "exits"),
	guarantee("groups-discovered", true, groupsDiscovered,
		"The autoscaler soon learns of every group that it is meant to manage.", "within"),
	guarantee("max-node-age", true, maxNodeAge,
		"No node outlives the configured age for long.", "age", "within"),
	guarantee("call-budget", false, callBudget,
		"The autoscaler makes no more calls of an operation than its budget allows.", "op", "calls", "within").requiring("op", "calls", "within"),
	{Invariant: catalogue.Invariant{Name: Assert, Promise: "The scenario's assertions, and its calls' expectations, hold.", Fixed: true}, start: assertions},
	{Invariant: catalogue.Invariant{Name: StepFired, Promise: "Every step that is not optional changes an answer or the world.", Fixed: true}},
}

// Catalogue describes every invariant.
func Catalogue() []catalogue.Invariant {
	all := make([]catalogue.Invariant, len(table))
	for i, inv := range table {
		all[i] = inv.Invariant
	}
	return all
}
