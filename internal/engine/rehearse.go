package engine

import (
	"fmt"
	"slices"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// RehearsePatches tries each patch step on a cluster of one node, and returns those that the API server
// or the cloud would refuse.
func RehearsePatches(sc *scenarios.Scenario, on cloud.Definition) (problems []catalog.Problem) {
	type trial struct{ group, object, merge string }
	refusals := map[trial]error{}
	for i, step := range sc.Timeline {
		p := step.Patch
		if p == nil {
			continue
		}
		t := trial{p.Group, p.Object, string(p.Merge)}
		if _, tried := refusals[t]; !tried {
			refusals[t] = rehearsePatch(sc, on, p)
		}
		if err := refusals[t]; err != nil {
			problems = append(problems, catalog.Problem{
				Path: fmt.Sprintf("timeline[%d].patch.merge", i), Message: "this patch cannot be applied: " + err.Error(),
				// Such a step never fires, which its file allows.
				Warning: step.Optional,
			})
		}
	}
	return problems
}

func rehearsePatch(sc *scenarios.Scenario, on cloud.Definition, p *scenarios.Patch) error {
	groups := sc.AllGroups()
	spec := groups[slices.IndexFunc(groups, func(g scenarios.Group) bool { return g.Name == p.Group })]
	spec.Size, spec.Min, spec.Max = 1, 0, max(spec.Max, 1)
	small := &scenarios.Scenario{
		Cloud: sc.Cloud, Seed: sc.Seed, Model: sc.Model, Groups: []scenarios.Group{spec},
	}
	if p.Object == scenarios.ObjectGroup && karpenter.Named(sc, karpenter.PoolKind, spec.Name) {
		small.InstanceTypes, small.Objects = sc.InstanceTypes, slices.DeleteFunc(slices.Clone(sc.Objects), unrelatedTo(spec))
		small.Groups[0].Size, small.Groups[0].FirstNodes = 0, nil
	}
	e := NewManual(world.New(small, on.Naming), on.New).Engine
	if e.Err() != nil {
		return nil // What is wrong with the group is told elsewhere.
	}
	g := e.World.Groups[0]
	var server *world.Server
	if len(g.Servers) > 0 {
		server = g.Servers[0]
	}
	_, err := e.applyPatch(p, g, server)
	return err
}

func unrelatedTo(pool scenarios.Group) func(scenarios.Object) bool {
	return func(o scenarios.Object) bool {
		return o.Kind != karpenter.ClassKind && (o.Kind != karpenter.PoolKind || o.Metadata.Name != pool.Name)
	}
}
