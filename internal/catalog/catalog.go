// Package catalog describes the words that a scenario can use: clouds, their operations and
// switches, invariants and defects.
package catalog

import (
	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/scenarios"
)

// Catalog is what this build can run. The loader checks every name in a file against it.
type Catalog struct {
	Clouds     []Cloud
	Invariants []Invariant
	Goals      []Goal
	// Defects is nil to leave their names for the autoscaler to check.
	Defects []scenarios.Defect
	// Checks look deeper at a scenario that is otherwise valid, such as at its autoscaler's flags.
	Checks []func(*scenarios.Scenario) []Problem
	// CustomOps returns the operations on a resource that a scenario defines. It is nil where none can be defined.
	CustomOps func(*crd.Definition) []Op
}

// Invariant describes a guarantee.
type Invariant struct {
	Name    string
	Promise string
	// Settings are the keys that tune it, and Required those that must be given to turn it on.
	Settings []string
	Required []string
	// OfPools is set if it is off unless the scenario has a NodePool.
	OfPools bool
	// Fixed is set if it cannot be tuned or turned off.
	Fixed bool
	// Check, if set, finds the mistakes in what a scenario writes for it. It needs only a cloud's
	// operations and the groups, so that its mistakes are told along with the others.
	Check func(*scenarios.Scenario, []Op) []Problem
}

// Goal describes a harm that a cluster's owner is to be spared.
type Goal struct {
	Name    string
	Promise string
	// Settings are the limits that it takes.
	Settings []string
	// OfGroups is set if it is about groups, and not workloads.
	OfGroups bool
}

// Problem is what a Check found. The loader turns Path into a line and a column.
type Problem struct {
	// Path leads to the value at fault, as in autoscaler.args[2]. Where the file lacks that value,
	// the nearest enclosing one is reported.
	Path    string
	Message string
	// Warning is set if the scenario can run all the same.
	Warning bool
}

// Marks are the keys of the taints by which an autoscaler says that a node is to go.
type Marks struct {
	Taints []string
	// SoftTaints say only that it may go later.
	SoftTaints []string
}
