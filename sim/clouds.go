package sim

import (
	"slices"

	"github.com/simrun/simrun/internal/site"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/invariants"
	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/providers/fake/aws"
	"github.com/simrun/simrun/providers/fake/clusterapi"
	"github.com/simrun/simrun/providers/fake/gce"
	"github.com/simrun/simrun/providers/fake/kube"
	"github.com/simrun/simrun/providers/fake/magnum"
	"github.com/simrun/simrun/scenarios"
)

type cloudKind struct {
	describe func() scenarios.Cloud
	build    func(*world.World, *kube.API) fake.Cloud
}

// apart adapts a cloud that has nothing to do with the Kubernetes API.
func apart(build func(*world.World) fake.Cloud) func(*world.World, *kube.API) fake.Cloud {
	return func(w *world.World, _ *kube.API) fake.Cloud { return build(w) }
}

var clouds = []cloudKind{
	{aws.Describe, apart(aws.New)},
	{clusterapi.Describe, clusterapi.New},
	{gce.Describe, apart(gce.New)},
	{magnum.Describe, apart(magnum.New)},
}

// Catalogue returns the clouds and invariants of this build. The caller adds its autoscalers'
// kinds, defects and checks.
func Catalogue() scenarios.Catalogue {
	catalogue := scenarios.Catalogue{Invariants: invariants.Catalogue(), Kinds: []string{scenarios.KindNone}}
	ops := map[string][]scenarios.Op{}
	for _, kind := range clouds {
		c := kind.describe()
		c.Ops = slices.Concat(c.Ops, kube.Ops())
		c.Switches = slices.Concat(c.Switches, world.Switches(), kube.Switches())
		catalogue.Clouds, ops[c.Name] = append(catalogue.Clouds, c), c.Ops
	}
	catalogue.Checks = append(catalogue.Checks, site.CheckSelectors)
	catalogue.CheckAssertions = func(sc *scenarios.Scenario) []scenarios.Problem {
		return invariants.CheckAssertions(sc, ops[sc.Cloud])
	}
	return catalogue
}
