// Package registry lists the clouds that are built in, and gathers the words that a scenario can use.
package registry

import (
	"slices"
	"sync"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/invariants"
	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/providers/fake/aws"
	"github.com/simrun/simrun/providers/fake/azure"
	"github.com/simrun/simrun/providers/fake/clusterapi"
	"github.com/simrun/simrun/providers/fake/gce"
	"github.com/simrun/simrun/providers/fake/magnum"
	"github.com/simrun/simrun/scenarios"
)

// builtin is the one list of clouds.
var builtin = []func() fake.Cloud{
	aws.Cloud,
	azure.Cloud,
	clusterapi.Cloud,
	gce.Cloud,
	magnum.Cloud,
}

var builtinClouds = sync.OnceValue(func() (all []cloud.Definition) {
	for _, defined := range builtin {
		all = append(all, cloud.Of(defined()))
	}
	return all
})

// clouds returns the built-in clouds and the registered ones. One of those takes the place of a built-in cloud
// of its name, so that a program goes on working when a later release gains that cloud.
func clouds() []cloud.Definition {
	added := cloud.Added()
	if len(added) == 0 {
		return builtinClouds()
	}
	kept := slices.DeleteFunc(slices.Clone(builtinClouds()), func(b cloud.Definition) bool {
		return slices.ContainsFunc(added, func(a cloud.Definition) bool { return a.Name == b.Name })
	})
	return append(kept, added...)
}

// Find returns the cloud of that name.
func Find(name string) (cloud.Definition, bool) {
	for _, c := range clouds() {
		if c.Name == name {
			return c, true
		}
	}
	return cloud.Definition{}, false
}

// Profile returns the profile of a loaded scenario's cloud. It is empty for any other name.
func Profile(name string) catalog.Cloud {
	found, _ := Find(name)
	return found.Cloud
}

// Catalog returns what a scenario can name. It leaves defects for the reference to check, since
// importing that would compile its SDKs.
func Catalog() catalog.Catalog {
	cat := catalog.Catalog{Checks: []func(*scenarios.Scenario) []catalog.Problem{checkPatches}}
	for _, invariant := range invariants.List() {
		cat.Invariants = append(cat.Invariants, judge.Of(invariant).Invariant)
	}
	for _, c := range clouds() {
		cat.Clouds = append(cat.Clouds, c.Cloud)
	}
	return cat
}

func checkPatches(sc *scenarios.Scenario) []catalog.Problem {
	on, _ := Find(sc.Cloud)
	return engine.RehearsePatches(sc, on)
}
