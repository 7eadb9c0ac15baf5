package manifest

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// StandardKey returns the label that simulated nodes have in place of an older or a storage
// driver's one that says the same.
func StandardKey(key string) string {
	switch {
	case key == corev1.LabelFailureDomainBetaZone, strings.HasPrefix(key, "topology.") && strings.HasSuffix(key, "/zone"):
		return wellknown.ZoneLabel
	case key == corev1.LabelFailureDomainBetaRegion:
		return corev1.LabelTopologyRegion
	case key == corev1.LabelInstanceType:
		return wellknown.InstanceTypeLabel
	case key == "beta.kubernetes.io/os", key == "beta.kubernetes.io/arch":
		return strings.TrimPrefix(key, "beta.")
	}
	return key
}

// nodeKey is StandardKey, unless some group states the label itself.
func (c *Cluster) nodeKey(key string) string {
	if slices.ContainsFunc(c.groups, func(g scenarios.Group) bool { return g.Labels[key] != "" }) {
		return key
	}
	return StandardKey(key)
}

// zoneLabel returns the label of the scenario's zone that a real name stands for. A zone that the
// scenario calls a stands for eu-west-1a.
func (c *Cluster) zoneLabel(name string) string {
	label := c.naming.Zone(name)
	for _, g := range c.groups {
		zones := slices.Clone(g.Zones)
		if karpenter.Named(c.scenario, karpenter.PoolKind, g.Name) {
			zones = append(zones, "a", "b", "c")
		}
		for _, zone := range zones {
			if c.naming.Zone(zone) == c.naming.Zone(name) {
				return c.naming.Zone(zone)
			}
			if len(zone) == 1 && strings.HasSuffix(name, zone) {
				label = c.naming.Zone(zone)
			}
		}
	}
	return label
}

// fitRequirement restates a requirement in the labels of the simulated nodes.
func (c *Cluster) fitRequirement(r *corev1.NodeSelectorRequirement) {
	r.Key = c.nodeKey(r.Key)
	switch r.Key {
	case wellknown.ZoneLabel:
		for i, zone := range r.Values {
			r.Values[i] = c.zoneLabel(zone)
		}
	case corev1.LabelTopologyRegion:
		// There is one region, so this holds of every node.
		*r = corev1.NodeSelectorRequirement{Key: corev1.LabelOSStable, Operator: corev1.NodeSelectorOpExists}
	}
}

func (c *Cluster) fitNodeSelector(path string, selector *corev1.NodeSelector) {
	if selector == nil {
		return
	}
	if _, err := nodeaffinity.NewNodeSelector(selector); err != nil {
		c.refuse(path, "this is not a valid node selector: %v", err)
	}
	for _, term := range selector.NodeSelectorTerms {
		for i := range term.MatchExpressions {
			c.fitRequirement(&term.MatchExpressions[i])
		}
	}
}

func (c *Cluster) admitNodeRules(w *Workload) {
	spec, selector := &w.Template.Spec, map[string]string{}
	for _, key := range sortedKeys(spec.NodeSelector) {
		r := corev1.NodeSelectorRequirement{Key: key, Values: []string{spec.NodeSelector[key]}}
		c.fitRequirement(&r)
		if len(r.Values) > 0 {
			selector[r.Key] = r.Values[0]
		}
	}
	spec.NodeSelector = selector
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		a, path := spec.Affinity.NodeAffinity, w.SpecPath+".affinity.nodeAffinity"
		c.fitNodeSelector(path, a.RequiredDuringSchedulingIgnoredDuringExecution)
		for _, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			c.fitNodeSelector(path, &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term.Preference}})
		}
	}
	for _, key := range w.RequiredKeys() {
		silent := func(g scenarios.Group) bool {
			return c.naming.NodeLabels(nodeshape.AsShape(g, nodeshape.Shapes(g)[0]), "")[key] == ""
		}
		madeUp := key != corev1.LabelHostname && c.naming.MakesUp(key) && len(c.Pools) == 0
		if madeUp && slices.ContainsFunc(c.groups, silent) {
			c.refuse(w.SpecPath, "the pods of %s select by %s, which the cloud makes up; state it on every group", w.Name, key)
		}
	}
}

// RequiredKeys lists the labels of a node that decide whether the workload's pods may go there.
func (w *Workload) RequiredKeys() []string {
	keys := sortedKeys(w.Template.Spec.NodeSelector)
	if a := w.Template.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		if required := a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
			for _, term := range required.NodeSelectorTerms {
				for _, r := range term.MatchExpressions {
					keys = append(keys, r.Key)
				}
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// NodeFilter applies a workload's selector, node affinity and tolerations. One goroutine may use it.
type NodeFilter struct {
	workload *Workload
	// selector holds keys and values. A slice is much quicker to go through than a map.
	selector [][2]string
	// affinity is nil if the selector is all.
	affinity *nodeaffinity.RequiredNodeAffinity
	node     corev1.Node
}

// NodeFilter returns the workload's filter.
func (w *Workload) NodeFilter() *NodeFilter {
	f := &NodeFilter{workload: w}
	for key, value := range w.Template.Spec.NodeSelector {
		f.selector = append(f.selector, [2]string{key, value})
	}
	if a := w.Template.Spec.Affinity; a != nil && a.NodeAffinity != nil {
		f.affinity = new(nodeaffinity.NewRequiredNodeAffinity(nil, a))
	}
	return f
}

// Selects reports whether the pods may go to a node with these labels.
func (f *NodeFilter) Selects(labels map[string]string) bool {
	for _, wanted := range f.selector {
		if value, has := labels[wanted[0]]; !has || value != wanted[1] {
			return false
		}
	}
	if f.affinity == nil {
		return true
	}
	f.node.Name, f.node.Labels = labels[corev1.LabelHostname], labels
	// Admission has refused a malformed term.
	matches, _ := f.affinity.Match(&f.node)
	return matches
}

// Tolerates reports whether none of the taints keeps the pods away.
func (f *NodeFilter) Tolerates(taints []scenarios.Taint) bool {
	return !slices.ContainsFunc(taints, func(t scenarios.Taint) bool {
		return t.Effect != string(corev1.TaintEffectPreferNoSchedule) && f.workload.Toleration(t) == nil
	})
}
