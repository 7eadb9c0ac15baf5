// Package registry holds the clouds and the invariants that this program has, and so the words that a scenario
// can use. They stand above it, and enter themselves when they are imported.
package registry

import (
	"fmt"
	"slices"
	"sync"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine"
	"github.com/simrun/simrun/internal/goals"
	"github.com/simrun/simrun/scenarios"
)

var entered struct {
	sync.Mutex
	clouds     []cloud.Definition
	from       []cloud.Defined
	invariants []catalog.Invariant
}

// AddBuiltin enters the clouds that simrun comes with.
func AddBuiltin(clouds ...cloud.Defined) {
	entered.Lock()
	defer entered.Unlock()
	for _, defined := range clouds {
		entered.clouds = append(entered.clouds, cloud.Of(defined))
	}
}

// AddCloud enters another module's cloud. To add the same one again changes nothing. It takes the place of a
// built-in cloud of its name, so that a program goes on working when a later release gains that cloud.
func AddCloud(defined cloud.Defined) error {
	entered.Lock()
	defer entered.Unlock()
	d := cloud.Of(defined)
	switch {
	case slices.Contains(entered.from, defined):
		return nil
	case !d.Custom:
		return fmt.Errorf("%s is built in, and needs no registering", d.Name)
	case slices.ContainsFunc(entered.clouds, func(other cloud.Definition) bool { return other.Custom && other.Name == d.Name }):
		return fmt.Errorf("another cloud is already called %s; call Define once, and keep what it returns", d.Name)
	}
	entered.clouds, entered.from = append(entered.clouds, d), append(entered.from, defined)
	return nil
}

// AddInvariant enters a built-in invariant.
func AddInvariant(invariant catalog.Invariant) {
	entered.Lock()
	defer entered.Unlock()
	entered.invariants = append(entered.invariants, invariant)
}

// clouds returns the built-in clouds that no other has replaced, and then the others.
func clouds() []cloud.Definition {
	entered.Lock()
	defer entered.Unlock()
	var builtin, custom []cloud.Definition
	for _, d := range entered.clouds {
		if d.Custom {
			custom = append(custom, d)
		} else {
			builtin = append(builtin, d)
		}
	}
	return append(slices.DeleteFunc(builtin, func(b cloud.Definition) bool {
		return slices.ContainsFunc(custom, func(c cloud.Definition) bool { return c.Name == b.Name })
	}), custom...)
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
	cat := catalog.Catalog{
		Checks: []func(*scenarios.Scenario) []catalog.Problem{checkPatches}, CustomOps: apiserver.CustomOps,
		Goals: goals.List(),
	}
	for _, c := range clouds() {
		cat.Clouds = append(cat.Clouds, c.Cloud)
	}
	entered.Lock()
	defer entered.Unlock()
	cat.Invariants = slices.Clone(entered.invariants)
	return cat
}

func checkPatches(sc *scenarios.Scenario) []catalog.Problem {
	on, _ := Find(sc.Cloud)
	return engine.RehearsePatches(sc, on)
}
