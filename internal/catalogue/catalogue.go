// Package catalogue describes the words that a scenario can use: clouds, their operations and
// switches, invariants and defects.
package catalogue

import (
	"github.com/simrun/simrun/scenarios"
)

// Catalogue is what this build can run. The loader checks every name in a file against it.
type Catalogue struct {
	Clouds     []Cloud
	Invariants []Invariant
	// Defects is nil to leave their names for the autoscaler to check.
	Defects []scenarios.Defect
	// Checks look deeper at a scenario that is otherwise valid, such as at its autoscaler's flags.
	Checks []func(*scenarios.Scenario) []Problem
	// CheckAssertions compiles its CEL. It needs only a cloud and groups, so that its mistakes are told
	// along with the others. It may be nil.
	CheckAssertions func(*scenarios.Scenario) []Problem
}

// Cloud describes a fake cloud together with the Kubernetes API beside it.
type Cloud struct {
	Name     string
	Ops      []Op
	Switches []Switch
	// Patchable lists the objects that a patch step can change.
	Patchable []string
	// Bounds is set if the cloud stores a group's minimum and maximum.
	Bounds bool
	// Victims is set if a group's owner can choose whom an unnamed shrink removes.
	Victims bool
	// Detaches is set if a server can be taken out of its group and run on.
	Detaches bool
	// MultiZone is set if one group can span zones.
	MultiZone bool
	// Check refuses what else cannot apply on this cloud. It may be nil.
	Check func(*scenarios.Scenario) []Problem
}

// Invariant describes a guarantee.
type Invariant struct {
	Name    string
	Promise string
	// Settings are the keys that tune it, and Required those that must be given to turn it on.
	Settings []string
	Required []string
	// Fixed is set if it cannot be tuned or turned off.
	Fixed bool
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
