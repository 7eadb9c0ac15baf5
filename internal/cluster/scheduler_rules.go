package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
)

// rules is a workload's pod spec in the form in which the scheduler applies it.
type rules struct {
	// stuck is set if the last look found no node, and only the nodes offered since can have changed that.
	stuck bool
	// preferred is nil if it prefers no node to another.
	preferred *nodeaffinity.PreferredSchedulingTerms
	ports     []hostPort

	// A node's domains must have no pod of avoid, and some of each join. joinsItself lets the first pod go anywhere.
	avoid, join []*tally
	joinsItself bool
	spread      []spreadRule
	// likes and evens only rank the nodes.
	likes []liking
	evens []*tally
	// countedIn holds the tallies that count its own pods.
	countedIn []*tally
}

type spreadRule struct {
	*tally
	maxSkew, minDomains int
	// self is 1 if the pod itself counts.
	self int
}

type liking struct {
	*tally
	weight int
}

type hostPort struct {
	// ip is empty for every address.
	ip       string
	protocol corev1.Protocol
	port     int32
}

func (cl *Cluster) rulesOf(wl *world.Workload) *rules { return cl.rules[wl] }

// ownRules returns the rules that do not depend on other pods.
func ownRules(wl *manifest.Workload) rules {
	r, spec := rules{}, &wl.Template.Spec
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil {
		// Admission has refused a malformed term.
		r.preferred, _ = nodeaffinity.NewPreferredSchedulingTerms(
			a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution,
		)
	}
	sidecars := slices.DeleteFunc(slices.Clone(spec.InitContainers), func(c corev1.Container) bool {
		return c.RestartPolicy == nil || *c.RestartPolicy != corev1.ContainerRestartPolicyAlways
	})
	for _, container := range slices.Concat(sidecars, spec.Containers) {
		for _, p := range container.Ports {
			if p.HostIP == "0.0.0.0" {
				p.HostIP = ""
			}
			if p.HostPort > 0 {
				r.ports = append(r.ports, hostPort{p.HostIP, p.Protocol, p.HostPort})
			}
		}
	}
	return r
}

// relate ties a new workload to the rules of the others, and them to its own.
func (cl *Cluster) relate(wl *world.Workload) {
	for _, t := range cl.tallies {
		cl.enter(wl, t)
	}
	var joined []func(*world.Workload) bool
	// A pod counts for a required affinity only if it matches all of its terms.
	matchesAll := func(other *world.Workload) bool {
		return !slices.ContainsFunc(joined, func(matches func(*world.Workload) bool) bool { return !matches(other) })
	}
	for _, term := range wl.Terms() {
		if !term.Anti && term.Weight == 0 {
			joined = append(joined, cl.matcher(wl, term))
		}
	}
	r := cl.rulesOf(wl)
	r.joinsItself = matchesAll(wl)
	for _, term := range wl.Terms() {
		t := &tally{key: term.TopologyKey, selects: cl.matcher(wl, term)}
		switch {
		case term.Weight > 0:
			r.likes = append(r.likes, liking{cl.newTally(t), term.Weight * (1 - 2*one(term.Anti))})
		case term.Anti:
			cl.newTally(t)
			r.avoid = append(r.avoid, t)
			cl.newTally(&tally{key: t.key, selects: func(other *world.Workload) bool { return other == wl }, repels: t.selects})
		default:
			t.selects, t.waiter = matchesAll, wl
			r.join = append(r.join, cl.newTally(t))
		}
	}
	for _, rule := range wl.Template.Spec.TopologySpreadConstraints {
		cl.relateSpread(wl, rule)
	}
}

func (cl *Cluster) matcher(wl *world.Workload, term manifest.Term) func(*world.Workload) bool {
	pods, namespaces := parsed(term.LabelSelector), parsed(term.NamespaceSelector)
	named := term.Namespaces
	if len(named) == 0 && term.NamespaceSelector == nil {
		named = []string{wl.Namespace}
	}
	return func(other *world.Workload) bool {
		return pods.Matches(labels.Set(other.Template.Labels)) &&
			(slices.Contains(named, other.Namespace) || namespaces.Matches(labels.Set(cl.Manifests.Namespaces[other.Namespace])))
	}
}

// parsed takes a selector that admission has checked. Nil matches nothing.
func parsed(selector *metav1.LabelSelector) labels.Selector {
	s, _ := metav1.LabelSelectorAsSelector(selector)
	return s
}

func (cl *Cluster) relateSpread(wl *world.Workload, rule corev1.TopologySpreadConstraint) {
	var keys []string
	for _, other := range wl.Template.Spec.TopologySpreadConstraints {
		if other.WhenUnsatisfiable == rule.WhenUnsatisfiable {
			keys = append(keys, other.TopologyKey)
		}
	}
	heedsAffinity := *cmp.Or(rule.NodeAffinityPolicy, new(corev1.NodeInclusionPolicyHonor)) == corev1.NodeInclusionPolicyHonor
	heedsTaints := rule.NodeTaintsPolicy != nil && *rule.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor
	pods := parsed(rule.LabelSelector)
	t := &tally{
		key: rule.TopologyKey,
		// Unlike everywhere else, an empty selector counts no pod.
		selects: func(other *world.Workload) bool {
			return other.Namespace == wl.Namespace && !pods.Empty() && pods.Matches(labels.Set(other.Template.Labels))
		},
		spreadsOver: func(node world.NodeSpec) bool {
			return !slices.ContainsFunc(keys, func(key string) bool { return !labels.Set(node.Labels).Has(key) }) &&
				(!heedsAffinity || wl.Nodes.Selects(node.Labels)) && (!heedsTaints || wl.Nodes.Tolerates(node.Taints))
		},
	}
	cl.newTally(t)
	if rule.WhenUnsatisfiable == corev1.ScheduleAnyway {
		cl.rulesOf(wl).evens = append(cl.rulesOf(wl).evens, t)
		return
	}
	t.waiter = wl
	cl.rulesOf(wl).spread = append(cl.rulesOf(wl).spread, spreadRule{
		tally: t, maxSkew: int(rule.MaxSkew), minDomains: int(*cmp.Or(rule.MinDomains, new(int32(1)))),
		self: one(pods.Matches(labels.Set(wl.Template.Labels))),
	})
}

// hard returns the tallies that can rule a node out.
func (r *rules) hard() []*tally {
	all := slices.Concat(r.avoid, r.join)
	for _, rule := range r.spread {
		all = append(all, rule.tally)
	}
	return all
}

// WideKeys lists the labels by which pods on other nodes can keep the workload's pods off a node.
func (cl *Cluster) WideKeys(wl *world.Workload) (keys []string) {
	for _, t := range cl.rulesOf(wl).hard() {
		if !t.local() && !slices.Contains(keys, t.key) {
			keys = append(keys, t.key)
		}
	}
	return keys
}

// Joins reports whether the workload's pods must be near some others.
func (cl *Cluster) Joins(wl *world.Workload) bool { return len(cl.rulesOf(wl).join) > 0 }

// Particular reports whether more than room, labels and taints decides where the workload's pods fit.
func (cl *Cluster) Particular(wl *world.Workload) bool {
	r := cl.rulesOf(wl)
	return len(r.ports)+len(r.avoid)+len(r.join)+len(r.spread) > 0 || claimCount(wl) > 0
}

// PodsPerNode is how many of the workload's pods a new node of the group is sure to take, room
// aside, if it takes one and has no other pods. It is 0 if only room limits that.
func (cl *Cluster) PodsPerNode(wl *world.Workload, g *world.Group) (most int) {
	r := cl.rulesOf(wl)
	if len(r.ports)+len(r.avoid) > 0 {
		return 1
	}
	limit := func(pods int) { most = min(cmp.Or(most, pods), pods) }
	for _, rule := range r.spread {
		if rule.local() || len(r.spread) > 1 || rule.minDomains > 1 {
			limit(rule.maxSkew)
		}
	}
	if claims := claimCount(wl); claims > 0 {
		// Volumes may tie each pod to another zone.
		limit(max(g.Spec.AttachLimit/claims*one(len(g.Spec.Zones) == 1), 1))
	}
	return most
}
