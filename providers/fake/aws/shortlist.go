package aws

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/scenarios"
)

// Karpenter's CPU time grows with the number of instance types, and it would never launch most of them. So the
// region lists only those that could be a pool's choice: a type is left out if enough cheaper ones suit the same
// pods, and have at least as much room for them.

// listedTypes returns the types that the region lists, by name. A fleet can launch the others too.
func (c *backend) listedTypes() []*machineType {
	if len(c.world.Manifests.Pools) == 0 || c.world.Model.Bool(listsEveryType) {
		return c.types()
	}
	return c.shortlist(c.types())
}

// menu is what one version of a pool may launch.
type menu struct {
	pool         *karpenter.NodePool
	class        *karpenter.EC2NodeClass
	requirements []karpenter.Requirement
}

// candidate is an instance type as one menu sees it.
type candidate struct {
	*machineType
	labels map[string]string
	// sort is the same for two that the pods and the overlays cannot tell apart.
	sort string
	// room holds what it offers of each resource, as far as the pods could use it.
	room []int64
}

func (c *backend) shortlist(all []*machineType) []*machineType {
	named, kept := namedTypes(c.world.Scenario), map[*machineType]bool{}
	// A named type may be out of stock or change its price, so it stands in for no other.
	labelled := make([]candidate, 0, len(all))
	for _, t := range all {
		kept[t] = t.own || named[t.Name]
		if !kept[t] {
			labelled = append(labelled, candidate{machineType: t, labels: t.labels()})
		}
	}
	wants := demandOf(c.world.Scenario, c.world.Manifests)
	for _, m := range c.menus() {
		candidates := c.candidates(m, labelled, wants)
		for _, spot := range []bool{false, true} {
			// One more than the cheapest, for when Karpenter has barred that or it is scarce.
			depth := 2
			if spot && karpenter.Gate(karpenter.EntryOf(c.world.Scenario), "SpotToSpotConsolidation") {
				depth = 16 // It wants 15 cheaper types to choose from.
			}
			if m.allows(spot) {
				for _, t := range m.choices(candidates, spot, depth) {
					kept[t.machineType] = true
				}
			}
		}
	}
	listed := slices.DeleteFunc(slices.Clone(all), func(t *machineType) bool { return !kept[t] })
	if len(listed) == 0 {
		return all[:1] // Karpenter does not start in a region that has none.
	}
	return listed
}

func namedTypes(sc *scenarios.Scenario) map[string]bool {
	named := map[string]bool{}
	for _, g := range sc.AllGroups() {
		for _, like := range firstNodes(g) {
			named[like.InstanceType] = true
		}
	}
	for _, step := range sc.Timeline {
		if step.Stockout != nil {
			named[step.Stockout.InstanceType] = true
		} else if step.SetPrice != nil {
			named[step.SetPrice.InstanceType] = true
		}
	}
	return named
}

// menus returns one for each pool, and one for each class and set of requirements that patches can give it.
func (c *backend) menus() (menus []menu) {
	manifests := c.world.Manifests
	for _, p := range manifests.Pools {
		versions := []karpenter.ClaimSpec{p.Spec.Template.Spec}
		for _, step := range c.world.Scenario.Timeline {
			var patch karpenter.NodePool
			if step.Patch != nil && step.Patch.Group == p.Name && json.Unmarshal(step.Patch.Merge, &patch) == nil {
				versions = append(versions, patch.Spec.Template.Spec)
			}
		}
		for _, x := range versions {
			for _, y := range versions {
				if class := manifests.NodeClass(x.NodeClassRef.Name); class != nil && y.Requirements != nil {
					menus = append(menus, menu{p, class, y.Requirements})
				}
			}
		}
	}
	return menus
}

func (m menu) allows(spot bool) bool {
	labels := map[string]string{karpenter.CapacityTypeLabel: capacityTypeOf(spot)}
	return !slices.ContainsFunc(m.requirements, func(r karpenter.Requirement) bool {
		return r.Key == karpenter.CapacityTypeLabel && !r.Matches(labels)
	})
}

func ofType(requirements []karpenter.Requirement) []karpenter.Requirement {
	return slices.DeleteFunc(slices.Clone(requirements), func(r karpenter.Requirement) bool { return !r.OfType() })
}

func (c *backend) candidates(m menu, labelled []candidate, wants demand) (admitted []candidate) {
	requirements := ofType(m.requirements)
	for _, t := range labelled {
		if karpenter.Meets(t.labels, requirements) && c.imageFor(m.class, t.machineType) != "" {
			s := shapeOf(t.machineType, m.class, c.reservedInterfaces())
			s.Labels = t.labels
			_, added := c.overlaid(m.pool, s, 0)
			addResources(s, added)
			t.sort, t.room = wants.sortOf(t.labels), wants.usable(s)
			admitted = append(admitted, t)
		}
	}
	return admitted
}

// choices returns the candidates that have fewer than depth cheaper ones to stand in for them.
func (m menu) choices(candidates []candidate, spot bool, depth int) (kept []candidate) {
	slices.SortFunc(candidates, func(x, y candidate) int {
		return cmp.Or(cmp.Compare(x.price(spot), y.price(spot)), strings.Compare(x.Name, y.Name))
	})
	var better []candidate
	for _, t := range candidates {
		better = better[:0]
		for _, cheaper := range kept {
			if m.standsIn(cheaper, t) {
				better = append(better, cheaper)
			}
		}
		if len(better) < depth || m.lacksValues(better, t) || m.lacksSize(better, t) {
			kept = append(kept, t)
		}
	}
	return kept
}

func (m menu) standsIn(x, y candidate) bool {
	// Karpenter passes over these while an ordinary type will do.
	exotic := func(t candidate) bool { return t.metal() || t.GPU.Name != "" || t.Accelerator.Name != "" }
	for i := range x.room {
		if x.room[i] < y.room[i] {
			return false
		}
	}
	// A limit may leave room for only the smaller.
	limits := m.pool.Spec.Limits
	return x.sort == y.sort && (!exotic(x) || exotic(y)) && (x.VCPUs <= y.VCPUs || limits.Cpu().IsZero()) &&
		(x.MiB <= y.MiB || limits.Memory().IsZero())
}

// lacksSize reports whether t is within the pool's limits, and no better one counts the same against them. While it
// plans, Karpenter counts each new claim as the largest type that it could become.
func (m menu) lacksSize(better []candidate, t candidate) bool {
	counted := func(t candidate) (size [3]int64, within bool) {
		all := [...]int64{int64(t.VCPUs), int64(t.MiB) << 20, int64(t.GPU.Count)}
		for i, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, "nvidia.com/gpu"} {
			if limit, limited := m.pool.Spec.Limits[name]; limited && all[i] > limit.Value() {
				return size, false
			} else if limited {
				size[i] = all[i]
			}
		}
		return size, true
	}
	size, within := counted(t)
	return within && !slices.ContainsFunc(better, func(b candidate) bool {
		other, _ := counted(b)
		return other == size
	})
}

// lacksValues reports whether some minValues could need t beside the better ones.
func (m menu) lacksValues(better []candidate, t candidate) bool {
	return slices.ContainsFunc(m.requirements, func(r karpenter.Requirement) bool {
		if r.MinValues == 0 || !r.OfType() {
			return false
		}
		values := map[string]bool{}
		for _, b := range better {
			values[b.labels[r.Key]] = true
		}
		return len(values) < int(r.MinValues) && !values[t.labels[r.Key]]
	})
}
