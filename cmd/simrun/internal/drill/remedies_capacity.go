package drill

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// requirements returns those of a group's NodePool, if the owner has written one.
func (s *survey) requirements(g *world.Group) (all []karpenter.Requirement) {
	for _, p := range s.Manifests.Pools {
		if p.Name == g.Name && s.isPool(g) {
			all = p.Spec.Template.Spec.Requirements
		}
	}
	return all
}

func about(keys ...string) func(karpenter.Requirement) bool {
	return func(r karpenter.Requirement) bool { return slices.Contains(keys, r.Key) }
}

// setRequirements puts new requirements in the place of some of a NodePool's.
func setRequirements(
	sc *scenarios.Scenario,
	g *world.Group,
	old func(karpenter.Requirement) bool,
	added ...karpenter.Requirement,
) {
	editPool(sc, g.Name, func(spec *karpenter.PoolSpec) {
		all := &spec.Template.Spec.Requirements
		*all = append(slices.DeleteFunc(*all, old), added...)
	})
}

// addTwin adds an empty group that takes the same pods as a plain one.
func addTwin(sc *scenarios.Scenario, g *world.Group, suffix string, change func(*scenarios.Group)) {
	twin := *groupIn(sc, g)
	twin.Name, twin.Size, twin.Min = g.Name+"-"+suffix, 0, 0
	twin.Labels, twin.CloudTags = maps.Clone(twin.Labels), maps.Clone(twin.CloudTags)
	for _, pairs := range []map[string]string{twin.Labels, twin.CloudTags} {
		for key, value := range pairs {
			if value == g.Name && strings.Contains(strings.ToLower(key), "nodegroup") {
				pairs[key] = twin.Name
			}
		}
	}
	change(&twin)
	sc.Groups = append(sc.Groups, twin)
	for _, a := range catalog.Entries(sc) {
		for _, arg := range a.Args {
			if _, rest, isBounds := nodesFlag(arg, g); isBounds {
				a.Args = append(a.Args, fmt.Sprintf("--nodes=0:%d:%s-%s", twin.Max, rest, suffix))
			}
		}
	}
}

// nodesFlag takes apart the --nodes=MIN:MAX:NAME of a group.
func nodesFlag(arg string, g *world.Group) (least, name string, found bool) {
	parts := strings.SplitN(strings.TrimPrefix(arg, "--nodes="), ":", 3)
	if !strings.HasPrefix(arg, "--nodes=") || len(parts) < 3 ||
		parts[2] != g.Name && !strings.HasSuffix(parts[2], "/"+g.Name) {
		return "", "", false
	}
	return parts[0], parts[2], true
}

func (e evidence) onDemand() []remedy {
	onlySpot := where(e.starved(), func(g *world.Group) bool {
		return e.drill == spotDrought && hasSpot(g) &&
			!slices.ContainsFunc(e.NewNodes(g), func(n *world.Node) bool { return !n.Server.Shaped().Spot })
	})
	return forEach(onlySpot, around("Let ", " fall back to on-demand"), func(sc *scenarios.Scenario, g *world.Group) {
		if e.isPool(g) {
			setRequirements(
				sc,
				g,
				about(karpenter.CapacityTypeLabel),
				karpenter.In(karpenter.CapacityTypeLabel, karpenter.Spot, karpenter.OnDemand),
			)
			return
		}
		addTwin(sc, g, karpenter.OnDemand, func(twin *scenarios.Group) {
			twin.Spot = false
			maps.DeleteFunc(twin.Labels, func(key, _ string) bool {
				return key == e.cloud.SpotKey || strings.Contains(strings.ToLower(key), "capacity")
			})
			if t, found := e.typeNamed(twin.InstanceType); found && twin.Price > 0 {
				twin.Price = t.Price
			}
		})
	})
}

func (s *survey) typeNamed(name string) (_ scenarios.InstanceType, found bool) {
	if s.cloud.LookUpType == nil {
		return scenarios.InstanceType{}, false
	}
	return s.cloud.LookUpType(name)
}

// sibling returns the type of the same size whose price is nearest, or "".
func (s *survey) sibling(name string) (nearest string) {
	own, _ := s.typeNamed(name)
	least := math.Inf(1)
	for _, other := range s.cloud.InstanceTypes {
		t, _ := s.typeNamed(other)
		alike := t.CPU == own.CPU && t.Memory == own.Memory && t.Arch == own.Arch && t.GPUs == own.GPUs
		if gap := math.Abs(t.Price - own.Price); alike && other != name && other[0] == name[0] && gap < least {
			nearest, least = other, gap
		}
	}
	return nearest
}

const familyLabel = karpenter.AWSGroup + "/instance-family"

var listsTypes = about(corev1.LabelInstanceTypeStable, familyLabel)

func (e evidence) moreTypes() []remedy {
	narrow := where(e.starved(), func(g *world.Group) bool {
		return e.drill == stockout && (!e.isPool(g) || slices.ContainsFunc(e.requirements(g), listsTypes))
	})
	caveat := ""
	if slices.ContainsFunc(narrow, func(g *world.Group) bool {
		return !e.isPool(g) && e.sibling(groupIn(e.written, g).InstanceType) == ""
	}) {
		caveat = ", if your cloud has one of the same size"
	}
	return forEach(narrow, around("Give ", " another instance type to launch"+caveat),
		func(sc *scenarios.Scenario, g *world.Group) {
			if !editPool(sc, g.Name, func(spec *karpenter.PoolSpec) { e.admitSiblings(spec, g) }) {
				e.addSibling(sc, g)
			}
		},
	)
}

// addSibling gives a plain group a second type or, where it can have only one, a twin of another.
func (s *survey) addSibling(sc *scenarios.Scenario, g *world.Group) {
	own := groupIn(sc, g)
	if other := s.sibling(own.InstanceType); other != "" && s.cloud.Mixed && len(own.MixedInstances) == 0 {
		own.MixedInstances = []scenarios.InstanceOverride{
			{InstanceType: own.InstanceType, Weight: 1},
			{InstanceType: other, Weight: 1},
		}
		own.InstanceType = ""
		return
	}
	addTwin(sc, g, "other-type", func(twin *scenarios.Group) { twin.InstanceType, twin.MixedInstances = "", nil })
}

// admitSiblings adds to a NodePool's lists of types and families a sibling of each that it runs.
func (s *survey) admitSiblings(spec *karpenter.PoolSpec, g *world.Group) {
	for i := range spec.Template.Spec.Requirements {
		r := &spec.Template.Spec.Requirements[i]
		if r.Operator != "In" || !listsTypes(*r) {
			continue
		}
		for _, shape := range where(g.Shapes, func(shape *world.Shape) bool { return runs(g, shape) }) {
			other := s.sibling(shape.InstanceType)
			if r.Key == familyLabel {
				other, _, _ = strings.Cut(other, ".")
			}
			if other != "" && !slices.Contains(r.Values, other) {
				r.Values = append(r.Values, other)
			}
		}
	}
}

func runs(g *world.Group, shape *world.Shape) bool {
	return slices.ContainsFunc(g.Servers, func(server *world.Server) bool { return server.Shaped() == shape })
}

func (e evidence) moreZones() []remedy {
	byZone := about(corev1.LabelTopologyZone)
	confined := where(e.starved(), func(g *world.Group) bool {
		if e.isPool(g) {
			return e.drill == zoneDown && slices.ContainsFunc(e.requirements(g), byZone)
		}
		return e.drill == zoneDown && len(groupIn(e.written, g).Zones) == 1
	})
	return forEach(confined, around("Let ", " launch in another zone too"), func(sc *scenarios.Scenario, g *world.Group) {
		if e.isPool(g) {
			setRequirements(sc, g, byZone)
			return
		}
		own := groupIn(sc, g)
		others := where(
			append(e.zones(), "a", "b"),
			func(zone string) bool { return e.CloudZone(zone) != e.CloudZone(own.Zones[0]) },
		)
		if e.cloud.MultiZone {
			own.Zones = append(own.Zones, others[0])
		} else {
			addTwin(sc, g, others[0], func(twin *scenarios.Group) { twin.Zones = others[:1] })
		}
	})
}

// groupPerZone is for an autoscaler that can only ask a group for a node, and not say in which zone.
func (e evidence) groupPerZone() []remedy {
	spanning := where(e.starved(), func(g *world.Group) bool {
		return g.Pool == nil && len(g.Spec.Zones) > 1 && e.blames(" it to zone ")
	})
	return forEach(
		spanning,
		around("Add a group like ", " for each of its zones"),
		func(sc *scenarios.Scenario, g *world.Group) {
			for _, zone := range groupIn(sc, g).Zones {
				addTwin(sc, g, zone, func(twin *scenarios.Group) { twin.Zones = []string{zone} })
			}
		},
	)
}

// noRebalance is for the servers that a group ends, undrained, once a zone is back.
func (e evidence) noRebalance() []remedy {
	const process = "AZRebalance"
	spanning := where(e.homesOf("stays-up"), func(g *world.Group) bool {
		return e.drill == zoneDown && slices.Contains(e.cloud.Processes, process) && g.Pool == nil &&
			len(g.Spec.Zones) > 1 && !slices.Contains(g.Spec.SuspendedProcesses, process)
	})
	return forEach(
		spanning,
		around("Suspend the process "+process+" of ", ""),
		func(sc *scenarios.Scenario, g *world.Group) {
			own := groupIn(sc, g)
			own.SuspendedProcesses = append(own.SuspendedProcesses, process)
		},
	)
}

// headroom is how many times its present size a raised limit lets a group reach.
const headroom = 3

func (e evidence) higherLimit() []remedy {
	full := where(e.homesOf("stays-up", "pods-run"), func(g *world.Group) bool {
		if e.isPool(g) {
			return e.blames("the NodePool " + g.Name + " has reached its limit")
		}
		return slices.ContainsFunc(
			e.runs,
			func(r sim.Result) bool { return r.Groups[g.Name].HighestTarget >= groupIn(e.written, g).Max },
		)
	})
	raised := forEach(full, around("Raise the limit of ", ""), func(sc *scenarios.Scenario, g *world.Group) {
		used := world.PoolUsage(g.Live())
		if editPool(sc, g.Name, func(spec *karpenter.PoolSpec) {
			for name, limit := range spec.Limits {
				if limit.Cmp(used[name]) < 0 {
					limit = used[name].DeepCopy()
				}
				limit.Mul(headroom)
				spec.Limits[name] = limit
			}
		}) {
			return
		}
		own := groupIn(sc, g)
		own.Max = headroom * max(own.Max, 1)
		for _, a := range catalog.Entries(sc) {
			setMaximum(a, g, own.Max)
		}
	})
	return append(raised, e.higherTotals(len(raised) > 0)...)
}

// setMaximum changes a group's maximum wherever a program's own settings repeat it.
func setMaximum(a *scenarios.Autoscaler, g *world.Group, most int) {
	if a.Config != nil {
		for i, entry := range a.Config.NodeGroups {
			if entry.CloudProviderGroupName == g.Name && entry.MaxNodes > 0 {
				a.Config.NodeGroups[i].MaxNodes = most
			}
		}
	}
	for i, arg := range a.Args {
		if least, name, isBounds := nodesFlag(arg, g); isBounds {
			a.Args[i] = fmt.Sprintf("--nodes=%s:%d:%s", least, most, name)
		}
	}
}

// blames reports whether the cause of some harm has these words.
func (e evidence) blames(words string) bool {
	return slices.ContainsFunc(e.harms, func(h sim.Harm) bool { return strings.Contains(h.Why, words) })
}
