package judge

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Where several programs run, each has a judge of its own. To that judge the others are part of the scenario:
// it hears nothing of their requests, and takes their deeds as it takes a step's.

// Scope says whom an invariant judges.
type Scope uint8

// The scopes.
const (
	EachAutoscaler Scope = iota
	EachProgram
	// WholeRun is judged once, on all that happens.
	WholeRun
)

// Program returns the one that is judged.
func (j *Judge) Program() *world.Program {
	if j.setup.Program == nil {
		return j.World.Programs[0]
	}
	return j.setup.Program
}

// owns reports whether the judged program answers for a client, which may be nil.
func (j *Judge) owns(c *world.Client) bool { return c != nil && c.Program.Principal == j.Program() }

// admit reports whether a change concerns this judge. It puts another program's down to the scenario.
func (j *Judge) admit(c *Change) bool {
	switch by := c.Cause.Client; {
	case j.setup.Program == nil:
		return true
	case c.Request != nil:
		return j.owns(c.Request.Client)
	case c.Fault != nil && !c.Fault.Concerns(j.setup.Program):
		return false
	case by == nil || j.owns(by):
		return true
	}
	c.Cause = world.Cause{Actor: world.Scenario}
	return !slices.Contains(ofOneProgram, c.Kind)
}

// ofOneProgram holds the kinds of change that leave the cluster as it was.
var ofOneProgram = []world.Kind{
	world.TargetAsked, world.GroupShown, world.EvictionRefused, world.Said, world.Exited, world.Crashed, world.Elected,
}

// leavesToOthers reports whether a group, which may be nil, is another autoscaler's.
func (j *Judge) leavesToOthers(g *world.Group) bool {
	return j.setup.Program != nil && g != nil && g.Tender != nil && j.Policy(g).Unmanaged
}

func (j *Judge) hasPools() bool {
	own := func(g scenarios.Group) bool {
		return j.World.Manifests.Pool(g.Name) != nil && !j.PolicyFor(g).Unmanaged
	}
	if j.setup.Program != nil {
		return slices.ContainsFunc(j.World.Scenario.AllGroups(), own)
	}
	return len(j.World.Manifests.Pools) > 0
}
