// Package registry lists the clouds and the invariants that are built in.
package registry

import (
	"slices"
	"sync"

	"github.com/simrun/simrun/internal/catalogue"
	"github.com/simrun/simrun/internal/fake"
	"github.com/simrun/simrun/internal/fake/aws"
	"github.com/simrun/simrun/internal/fake/clusterapi"
	"github.com/simrun/simrun/internal/fake/gce"
	"github.com/simrun/simrun/internal/fake/kube"
	"github.com/simrun/simrun/internal/fake/magnum"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/site"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Cloud is one fake cloud, with the Kubernetes API's operations and switches among its own.
type Cloud struct {
	catalogue.Cloud
	New func(*world.World, *kube.API) fake.Cloud
}

var clouds = sync.OnceValue(func() []Cloud {
	all := []Cloud{
		{aws.Describe(), apart(aws.New)},
		{clusterapi.Describe(), clusterapi.New},
		{gce.Describe(), apart(gce.New)},
		{magnum.Describe(), apart(magnum.New)},
	}
	for i := range all {
		c := &all[i]
		c.Ops = slices.Concat(c.Ops, kube.Ops())
		c.Switches = slices.Concat(c.Switches, world.Switches(), kube.Switches())
	}
	return all
})

// apart adapts a cloud that has nothing to do with the Kubernetes API.
func apart(build func(*world.World) fake.Cloud) func(*world.World, *kube.API) fake.Cloud {
	return func(w *world.World, _ *kube.API) fake.Cloud { return build(w) }
}

// Find returns the cloud of that name.
func Find(name string) (Cloud, bool) {
	for _, c := range clouds() {
		if c.Name == name {
			return c, true
		}
	}
	return Cloud{}, false
}

// Catalogue returns what a scenario can name. It leaves defects for the reference to check, since
// importing that would compile its SDKs.
func Catalogue() catalogue.Catalogue {
	cat := catalogue.Catalogue{
		Invariants: judge.Catalogue(),
		Checks:     []func(*scenarios.Scenario) []catalogue.Problem{site.CheckSelectors},
		CheckAssertions: func(sc *scenarios.Scenario) []catalogue.Problem {
			c, _ := Find(sc.Cloud)
			return judge.CheckAssertions(sc, c.Ops)
		},
	}
	for _, c := range clouds() {
		cat.Clouds = append(cat.Clouds, c.Cloud)
	}
	return cat
}
