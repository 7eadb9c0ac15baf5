package catalog

// The limits that the loader and the engine share.
const (
	// MaxNodes is the most servers that a scenario can start with, and that a fake keeps in one group.
	MaxNodes = 20_000
	// MaxWeight is how many units of a group's size one server can fill.
	MaxWeight = 999
	// MaxRequestedResources is how many kinds of extended resource a scenario's workloads can ask for.
	MaxRequestedResources = 6
)
