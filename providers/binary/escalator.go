package binary

import (
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

func (b *Binary) escalator(*scenarios.Scenario) (*launch, error) {
	return nil, &sim.Skip{Reason: "this build has no launch profile for Escalator"}
}
