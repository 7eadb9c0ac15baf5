package binary

import (
	"strings"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/autoscaler/marks"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/internal/access"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/scenarios"
)

// command starts any other program with its arguments untouched, and tells it the rest in its environment.
func (b *Binary) command(sc *scenarios.Scenario) (*launch, error) {
	l := &launch{spec: inPod(sc)}
	l.spec.Args = sc.Autoscaler.Args
	// Where the arguments read as cluster-autoscaler's flags, they are taken to mean the same.
	if flags, err := caflags.Parse(sc); err == nil {
		l.plan.Warnings = flags.Warnings
		l.plan.Policy = func(g scenarios.Group) autoscaler.Policy {
			policy := flags.Policy(g)
			policy.Marks = marks.Any
			return policy
		}
	}
	setup, err := access.Configure(sc)
	if err != nil {
		return nil, err
	}
	l.spec.Env = append(l.spec.Env, setup.Env...)
	var groups []string
	for _, spec := range caflags.NodeSpecs(sc.Cloud, sc.Groups) {
		groups = append(groups, spec.String())
	}
	l.spec.Env = append(l.spec.Env,
		"SIMRUN_CLOUD="+sc.Cloud,
		"SIMRUN_CLUSTER="+wellknown.Cluster,
		"SIMRUN_GROUPS="+strings.Join(groups, " "))
	return l, nil
}
