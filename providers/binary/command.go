package binary

import (
	"strings"

	"github.com/simrun/simrun/internal/contract"
	"github.com/simrun/simrun/internal/site"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/scenarios"
)

// command starts any other program with its arguments untouched, and tells it the rest in its environment.
func (b *Binary) command(sc *scenarios.Scenario) (*launch, error) {
	l := &launch{plan: contract.Plan{Policy: plainPolicy}, spec: surroundings(sc.Cloud)}
	l.spec.Args = sc.Autoscaler.Args
	// Where the arguments read as cluster-autoscaler's flags, they are taken to mean the same.
	if flags, err := caflags.Parse(sc); err == nil {
		l.plan.Policy, l.plan.Warnings = flags.Policy, flags.Warnings
	}
	var groups []string
	for _, g := range sc.Groups {
		if !g.Managed {
			continue
		}
		spec := caflags.NodeSpec{Range: caflags.Range{Min: g.Min, Max: g.Max}, Name: g.Name}
		if sc.Cloud == scenarios.GCE {
			spec.Project, spec.Zone = site.GCEProject, site.Zone(sc.Cloud, g.Zones[0])
		}
		groups = append(groups, spec.String())
	}
	l.spec.Env = append(l.spec.Env,
		"SIMRUN_CLOUD="+sc.Cloud,
		"SIMRUN_CLUSTER="+site.Cluster,
		"SIMRUN_GROUPS="+strings.Join(groups, " "))
	return l, nil
}

func plainPolicy(g scenarios.Group) contract.Policy {
	return contract.Policy{Unmanaged: !g.Managed}
}
