package aws

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// checkPools holds a scenario's NodePools against the catalogue and their classes.
func checkPools(sc *scenarios.Scenario) (problems []catalog.Problem) {
	if !karpenter.HasPools(sc) {
		return nil
	}
	refuse := func(path, format string, args ...any) {
		problems = append(problems, catalog.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
	}
	w := cluster.New(world.New(sc, naming))
	c := newBackend(w.World, apiserver.New(w))
	types := c.offered()
	known := func(path, name string) bool {
		if findType(types, name) == nil {
			hint := didYouMean(name, builtInNames())
			refuse(path, "there is no instance type %s; add it to instanceTypes%s", prose.Quote(name), hint)
		}
		return findType(types, name) != nil
	}
	for i, step := range sc.Timeline {
		switch path := fmt.Sprintf("timeline[%d]", i); {
		case step.Stockout != nil && step.Stockout.InstanceType != "" && !stated(sc, step.Stockout.InstanceType):
			known(path+".stockout.instanceType", step.Stockout.InstanceType)
		case step.SetPrice == nil || !known(path+".setPrice.instanceType", step.SetPrice.InstanceType):
		case findType(types, step.SetPrice.InstanceType).price(step.SetPrice.CapacityType == karpenter.Spot) == 0:
			refuse(path+".setPrice.capacityType", "%s has no spotPrice to change", step.SetPrice.InstanceType)
		}
	}
	for _, spec := range sc.AllGroups() {
		written := w.Manifests.Pool(spec.Name)
		if written == nil {
			continue
		}
		first := firstNodes(spec)
		spec.Size, spec.FirstNodes = 0, nil
		g := w.AddGroup(spec)
		c.createPool(g, written)
		if len(w.NewNodes(g)) == 0 {
			problems = append(problems, c.whyNoLaunch(g, written))
		}
		path := fmt.Sprintf("groups[%d].instanceType", slices.IndexFunc(sc.Groups, func(other scenarios.Group) bool {
			return other.Name == g.Name
		}))
		for _, like := range first {
			switch {
			case like.InstanceType == "":
				refuse(path, "the first nodes of the NodePool %s need an instanceType", g.Name)
			case known(path, like.InstanceType) && findShape(g.Pool.Shapes, like.InstanceType, like.Spot) == nil:
				refuse(path, "the class of %s has no image for %s, or there are no spot servers of it", g.Name, like.InstanceType)
			}
		}
	}
	return problems
}

// whyNoLaunch names the first of a pool's requirements that, with those before it, leaves nothing to launch.
func (c *backend) whyNoLaunch(g *world.Group, p *karpenter.NodePool) catalog.Problem {
	sc, spec := c.world.Scenario, p.Spec.Template.Spec
	problem := catalog.Problem{Path: poolPath(sc, g.Name) + ".spec.template.spec.requirements", Warning: true}
	var left []map[string]string
	for _, t := range c.types() {
		for _, zone := range g.Pool.Zones {
			for _, spot := range []bool{false, true} {
				if t.price(spot) > 0 && c.imageFor(c.world.Manifests.NodeClass(spec.NodeClassRef.Name), t) != "" {
					left = append(left, c.world.MachineLabels(g, &world.Shape{Labels: t.labels()}, zone))
					left[len(left)-1][karpenter.CapacityTypeLabel] = capacityTypeOf(spot)
				}
			}
		}
	}
	for _, r := range spec.Requirements {
		alone := karpenter.ClaimSpec{Requirements: []karpenter.Requirement{r}}
		left = slices.DeleteFunc(left, func(labels map[string]string) bool { return !alone.Admits(labels) })
		if len(left) > 0 {
			continue
		}
		problem.Message = fmt.Sprintf("%s can launch nothing: no instance type that its class has an image and a subnet for "+
			"meets %s %s %v and the requirements before it", g.Name, r.Key, r.Operator, r.Values)
		if r.Key == karpenter.CapacityTypeLabel && slices.Contains(r.Values, "reserved") {
			problem.Message = "capacity reservations are not modelled, so " + g.Name + " can launch nothing; allow on-demand"
		}
		break
	}
	problem.Message = cmp.Or(problem.Message, g.Name+" can launch nothing: its class has no subnet or no image")
	return problem
}

func didYouMean(word string, words []string) string {
	if near := prose.Nearest(word, words); near != "" {
		return fmt.Sprintf(", or did you mean %q?", near)
	}
	return ""
}

// stated reports whether a group without a NodePool launches the type.
func stated(sc *scenarios.Scenario, instanceType string) bool {
	return slices.ContainsFunc(sc.AllGroups(), func(g scenarios.Group) bool {
		return g.InstanceType == instanceType && !karpenter.Named(sc, karpenter.PoolKind, g.Name)
	})
}

func poolPath(sc *scenarios.Scenario, name string) string {
	return fmt.Sprintf("objects[%d]", slices.IndexFunc(sc.Objects, func(o scenarios.Object) bool {
		return o.Kind == karpenter.PoolKind && o.Metadata.Name == name
	}))
}
