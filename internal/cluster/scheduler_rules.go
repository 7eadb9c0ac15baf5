package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
)

// rules is a revision's pod spec in the form in which the scheduler applies it.
type rules struct {
	// stuck is set if the last look found no node, and only the nodes offered since can have changed that.
	stuck bool
	// waiting is set while the scheduler lists it as having pending pods.
	waiting  bool
	presumed presumed
	cpu      manifest.PodCPU
	// preferred is nil if it prefers no node to another.
	preferred *nodeaffinity.PreferredSchedulingTerms
	ports     []hostPort

	// A node's domains must have no pod of avoid, and some of each join. joinsItself lets the first pod go anywhere.
	avoid, join []*tally
	joinsItself bool
	spread      []spreadRule
	// likes and evens only rank the nodes.
	likes []liking
	evens []spreadRule
	// evenByDefault is set if evens are the scheduler's own.
	evenByDefault bool
	// countedIn holds the tallies that count its own pods, and owned those that are there for its rules.
	countedIn, owned []*tally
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

// presumed is what pods are taken to use when nodes are scored. A container that requests nothing counts for a little.
type presumed struct{ cpu, memory int64 }

var presumedRequests = corev1.ResourceList{
	corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("200Mi"),
}

// rulesOf returns no rules for a revision that has been retired.
func (cl *Cluster) rulesOf(wl *world.Revision) *rules {
	if r := cl.rules[wl]; r != nil {
		return r
	}
	return &rules{}
}

// ownRules returns the rules that do not depend on other pods.
func ownRules(wl *manifest.Workload) rules {
	r, spec := rules{cpu: wl.CPU()}, &wl.Template.Spec
	requests := resourcehelper.PodRequests(
		&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{NonMissingContainerRequests: presumedRequests},
	)
	r.presumed = presumed{requests.Cpu().MilliValue(), requests.Memory().Value()}
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil {
		// Admission has refused a malformed term.
		r.preferred, _ = nodeaffinity.NewPreferredSchedulingTerms(
			a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution,
		)
	}
	for _, container := range wl.LastingContainers() {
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

// relate ties a new revision to the rules of the others, and them to its own.
func (cl *Cluster) relate(wl *world.Revision) {
	r := new(ownRules(&wl.Workload))
	cl.rules[wl], cl.scheduler.lowest = r, min(cl.scheduler.lowest, wl.Priority())
	for _, t := range cl.tallies {
		cl.enter(wl, t)
	}
	var joined []func(*world.Revision) bool
	// A pod counts for a required affinity only if it matches all of its terms.
	matchesAll := func(other *world.Revision) bool {
		return !slices.ContainsFunc(joined, func(matches func(*world.Revision) bool) bool { return !matches(other) })
	}
	for _, term := range wl.Terms() {
		if !term.Anti && term.Weight == 0 {
			joined = append(joined, cl.matcher(wl, term))
		}
	}
	r.joinsItself = matchesAll(wl)
	for _, term := range wl.Terms() {
		t := &tally{key: term.TopologyKey, selects: cl.matcher(wl, term)}
		// Each term also works the other way, on the pods that it is about.
		mirror := &tally{key: t.key, selects: func(other *world.Revision) bool { return other == wl }, sways: t.selects}
		switch {
		case term.Weight > 0:
			mirror.weight = term.Weight * (1 - 2*one(term.Anti))
			r.likes = append(r.likes, liking{t, mirror.weight})
		case term.Anti:
			r.avoid = append(r.avoid, t)
		default:
			t.selects, t.waiter, mirror.weight = matchesAll, wl, 1
			r.join = append(r.join, t)
		}
		cl.newTally(wl, t)
		cl.newTally(wl, mirror)
	}
	for _, rule := range wl.Template.Spec.TopologySpreadConstraints {
		cl.relateSpread(wl, rule)
	}
	cl.spreadByDefault(wl)
}

// spreadByDefault gives a ReplicaSet's or a StatefulSet's pods the scheduler's own soft rules, if they have none.
// Those count the pods of one controller.
func (cl *Cluster) spreadByDefault(wl *world.Revision) {
	r := cl.rulesOf(wl)
	siblings := slices.DeleteFunc(slices.Clone(wl.Of.Revisions), func(other *world.Revision) bool {
		return other.Controller != wl.Controller
	})
	for _, other := range siblings {
		for _, rule := range cl.rulesOf(other).evens {
			if cl.rulesOf(other).evenByDefault {
				r.countedIn = append(r.countedIn, rule.tally)
			}
		}
	}
	if len(wl.Template.Spec.TopologySpreadConstraints) > 0 ||
		wl.Kind != manifest.ReplicaSet && wl.Kind != manifest.StatefulSet {
		return
	}
	r.evenByDefault = true
	r.evens = []spreadRule{
		{tally: &tally{key: corev1.LabelHostname}, maxSkew: 3}, {tally: &tally{key: corev1.LabelTopologyZone}, maxSkew: 5},
	}
	for _, rule := range r.evens {
		rule.pods, r.owned = map[string]int{}, append(r.owned, rule.tally)
		rule.spreadsOver = func(node world.NodeSpec) bool { return wl.Nodes.Selects(node.Labels) }
		for _, other := range siblings {
			cl.rulesOf(other).countedIn = append(cl.rulesOf(other).countedIn, rule.tally)
		}
		for _, p := range wl.Of.ActivePods() {
			if p.Node != nil && !p.Node.Removed && p.Revision.Controller == wl.Controller {
				rule.addPod(p, cl.stateOf(p.Node).tallied, +1)
			}
		}
	}
}

func (cl *Cluster) matcher(wl *world.Revision, term manifest.Term) func(*world.Revision) bool {
	pods, namespaces := parsed(term.LabelSelector), parsed(term.NamespaceSelector)
	named := term.Namespaces
	if len(named) == 0 && term.NamespaceSelector == nil {
		named = []string{wl.Namespace}
	}
	return func(other *world.Revision) bool {
		return pods.Matches(labels.Set(other.Template.Labels)) &&
			(slices.Contains(named, other.Namespace) || namespaces.Matches(labels.Set(cl.Manifests.Namespaces[other.Namespace])))
	}
}

// parsed takes a selector that admission has checked. Nil matches nothing.
func parsed(selector *metav1.LabelSelector) labels.Selector {
	s, _ := metav1.LabelSelectorAsSelector(selector)
	return s
}

func (cl *Cluster) relateSpread(wl *world.Revision, rule corev1.TopologySpreadConstraint) {
	var keys []string
	for _, other := range wl.Template.Spec.TopologySpreadConstraints {
		if other.WhenUnsatisfiable == rule.WhenUnsatisfiable {
			keys = append(keys, other.TopologyKey)
		}
	}
	heedsAffinity := rule.NodeAffinityPolicy == nil || *rule.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor
	heedsTaints := rule.NodeTaintsPolicy != nil && *rule.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor
	pods := parsed(rule.LabelSelector)
	t := &tally{
		key: rule.TopologyKey,
		// Unlike everywhere else, an empty selector counts no pod.
		selects: func(other *world.Revision) bool {
			return other.Namespace == wl.Namespace && !pods.Empty() && pods.Matches(labels.Set(other.Template.Labels))
		},
		spreadsOver: func(node world.NodeSpec) bool {
			return !slices.ContainsFunc(keys, func(key string) bool { return !labels.Set(node.Labels).Has(key) }) &&
				(!heedsAffinity || wl.Nodes.Selects(node.Labels)) && (!heedsTaints || wl.Nodes.Tolerates(node.Taints))
		},
	}
	if rule.WhenUnsatisfiable == corev1.ScheduleAnyway {
		cl.rulesOf(wl).evens = append(cl.rulesOf(wl).evens, spreadRule{tally: cl.newTally(wl, t), maxSkew: int(rule.MaxSkew)})
		return
	}
	t.waiter, t.nodes, t.domainsWith = wl, map[string]int{}, map[int]int{}
	cl.newTally(wl, t)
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

// wideKeys lists the labels by which pods on other nodes bear on where the pod may or would rather go.
func (r *rules) wideKeys() (keys []string) {
	all := r.hard()
	for _, rule := range r.evens {
		all = append(all, rule.tally)
	}
	for _, like := range r.likes {
		all = append(all, like.tally)
	}
	for _, t := range all {
		if !t.local() && !slices.Contains(keys, t.key) {
			keys = append(keys, t.key)
		}
	}
	return keys
}

// WideKeys lists the labels by which pods on other nodes can keep the workload's pods off a node.
func (cl *Cluster) WideKeys(wl *world.Revision) (keys []string) {
	for _, t := range cl.rulesOf(wl).hard() {
		if !t.local() && !slices.Contains(keys, t.key) {
			keys = append(keys, t.key)
		}
	}
	return keys
}

// Joins reports whether the workload's pods must be near some others.
func (cl *Cluster) Joins(wl *world.Revision) bool { return len(cl.rulesOf(wl).join) > 0 }

// Particular reports whether more than room, labels and taints decides where the workload's pods fit.
func (cl *Cluster) Particular(wl *world.Revision) bool {
	r := cl.rulesOf(wl)
	return len(r.ports)+len(r.avoid)+len(r.join)+len(r.spread) > 0 || claimCount(wl) > 0 || wl.Daemon()
}

// PodsPerNode is how many of the workload's pods a new node of the group is sure to take, room
// aside, if it takes one and has no other pods. It is 0 if only room limits that.
func (cl *Cluster) PodsPerNode(wl *world.Revision, g *world.Group) (most int) {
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
