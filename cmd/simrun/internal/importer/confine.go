package importer

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
)

// confine restates in terms of groups whatever a workload asks of labels that the simulated nodes lack.
func (im *importer) confine(like *likePods) {
	spec := &like.template.Spec
	if like.kind == manifest.DaemonSet && len(like.onNode) > 0 {
		im.confineDaemons(like)
	}
	for _, key := range sortedKeys(spec.NodeSelector) {
		if !im.faithful(key) {
			values := []string{spec.NodeSelector[key]}
			addRequirement(spec, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values})
			delete(spec.NodeSelector, key)
		}
	}
	for _, key := range topologyKeys(like) {
		if !im.faithful(key) && key != corev1.LabelHostname {
			im.notes.add("topology keys that differ within a group are on none of its nodes", key)
		}
	}
	required := requiredOf(spec)
	for i := range required.NodeSelectorTerms {
		term := &required.NodeSelectorTerms[i]
		for j, r := range term.MatchExpressions {
			if !im.faithful(r.Key) {
				term.MatchExpressions[j] = im.byGroups(
					like,
					corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{r}},
				)
			}
		}
		if len(term.MatchFields) > 0 {
			term.MatchExpressions = append(
				term.MatchExpressions,
				im.byGroups(like, corev1.NodeSelectorTerm{MatchFields: term.MatchFields}),
			)
			term.MatchFields = nil
		}
	}
}

func topologyKeys(like *likePods) (keys []string) {
	for _, term := range (&manifest.Workload{Template: like.template}).Terms() {
		keys = append(keys, term.TopologyKey)
	}
	for _, rule := range like.template.Spec.TopologySpreadConstraints {
		keys = append(keys, rule.TopologyKey)
	}
	return keys
}

// faithful reports whether the simulated nodes have under a label just what the real ones do.
func (im *importer) faithful(key string) bool {
	// A pool's nodes get from Karpenter whatever labels the real ones did.
	groups := slices.DeleteFunc(slices.Clone(im.groups), func(g *group) bool { return im.pools[g.origin] != nil })
	switch manifest.StandardKey(key) {
	case wellknown.ZoneLabel,
		corev1.LabelTopologyRegion,
		corev1.LabelOSStable,
		corev1.LabelArchStable,
		wellknown.GroupLabel:
		return true
	case wellknown.InstanceTypeLabel:
		return !slices.ContainsFunc(groups, func(g *group) bool { return nodeshape.Shapes(g.Group)[0].InstanceType == "" })
	}
	return !im.cloud.MakesUp(key) && !slices.ContainsFunc(groups, func(g *group) bool {
		return slices.ContainsFunc(g.nodes, func(n *corev1.Node) bool { return n.Labels[key] != g.Labels[key] })
	})
}

// byGroups returns a requirement for the groups that have a node which a term selects.
func (im *importer) byGroups(like *likePods, term corev1.NodeSelectorTerm) corev1.NodeSelectorRequirement {
	selector := nodeaffinity.NewLazyErrorNodeSelector(
		&corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
	)
	misses := func(n *corev1.Node) bool {
		// A malformed term matches nothing, as for the scheduler.
		matches, _ := selector.Match(n)
		return !matches
	}
	return im.groupsWhere(func(g *group) bool {
		nodes := g.nodes
		if len(nodes) == 0 {
			nodes = []*corev1.Node{{ObjectMeta: metav1.ObjectMeta{Labels: im.cloud.NodeLabels(g.Group, g.Zones[0])}}}
		}
		matching := slices.DeleteFunc(slices.Clone(nodes), misses)
		if len(matching) > 0 && len(matching) < len(nodes) {
			im.notes.add("pods that keep to some nodes of a group may run on all of them", like.String())
		}
		return len(matching) > 0
	})
}

func (im *importer) groupsWhere(allowed func(*group) bool) corev1.NodeSelectorRequirement {
	r := corev1.NodeSelectorRequirement{Key: wellknown.GroupLabel, Operator: corev1.NodeSelectorOpIn}
	for _, g := range im.groups {
		if allowed(g) {
			r.Values = append(r.Values, g.Name)
		}
	}
	if len(r.Values) == 0 {
		r.Operator = corev1.NodeSelectorOpDoesNotExist
	}
	im.byGroupLabel = true
	return r
}

// confineDaemons goes by where the pods run, unless the DaemonSet was given. Each pod's own affinity
// names only its node.
func (im *importer) confineDaemons(like *likePods) {
	spec := &like.template.Spec
	if given := im.controllers[like.String()+" "+string(like.kind)]; given != nil {
		spec.Affinity = given.Template.Spec.Affinity
		return
	}
	spec.Affinity = nil
	filter, pods := (&manifest.Workload{Template: like.template}).NodeFilter(), im.podsByGroup(like)
	everywhere := true
	for _, g := range im.groups {
		if len(g.nodes) > 0 && filter.Selects(g.nodes[0].Labels) && filter.Tolerates(g.Taints) {
			everywhere = everywhere && pods[g.Name] > 0
		}
		if pods[g.Name] > 0 && pods[g.Name] < len(g.nodes) {
			im.notes.add("DaemonSets that are on some nodes of a group run on all of them", like.String())
		}
	}
	if !everywhere {
		addRequirement(spec, im.groupsWhere(func(g *group) bool { return pods[g.Name] > 0 }))
	}
}

// requiredOf returns a pod's required node affinity, or an empty one that is no part of it.
func requiredOf(spec *corev1.PodSpec) *corev1.NodeSelector {
	a := cmp.Or(cmp.Or(spec.Affinity, &corev1.Affinity{}).NodeAffinity, &corev1.NodeAffinity{})
	return cmp.Or(a.RequiredDuringSchedulingIgnoredDuringExecution, &corev1.NodeSelector{})
}

// addRequirement adds a requirement to every term of a pod's node affinity.
func addRequirement(spec *corev1.PodSpec, r corev1.NodeSelectorRequirement) {
	required := requiredOf(spec)
	if len(required.NodeSelectorTerms) == 0 {
		required.NodeSelectorTerms = []corev1.NodeSelectorTerm{{}}
	}
	for i := range required.NodeSelectorTerms {
		required.NodeSelectorTerms[i].MatchExpressions = append(required.NodeSelectorTerms[i].MatchExpressions, r)
	}
	spec.Affinity = cmp.Or(spec.Affinity, &corev1.Affinity{})
	spec.Affinity.NodeAffinity = cmp.Or(spec.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = required
}
