package loop

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// layout follows, through a trial, which pod is on which node, for the rules between pods. It counts
// afresh in each scan, and shares no code with the simulated scheduler, so that each checks the other.
// A node that the trial removes keeps its place in a spread, as it does while it is drained.
type layout struct {
	// cluster is nil if no pod has such a rule.
	cluster   *cluster
	nodes     []*corev1.Node
	residents []resident
	// wary holds the residents that have an anti-affinity.
	wary []resident
	// censuses goes by all that decides whom a spread counts.
	censuses map[string]census
}

// census is how many of the pods that a spread counts are in each of its domains.
type census struct {
	key    string
	counts func(resident) bool
	pods   map[string]int
}

func (c census) add(r resident, sign int) {
	if c.counts(r) {
		c.pods[r.node.Labels[c.key]] += sign
	}
}

type resident struct {
	pod    *corev1.Pod
	node   *corev1.Node
	cohort cohort
}

func (c *cluster) layout() *layout {
	l := &layout{censuses: map[string]census{}}
	if !c.particular {
		return l
	}
	l.cluster = c
	for _, n := range c.nodes {
		l.nodes = append(l.nodes, n.Node)
		for i, pod := range n.pods {
			l.settle(resident{pod, n.Node, n.cohorts[i]})
		}
	}
	return l
}

func (l *layout) clone() *layout {
	censuses := map[string]census{}
	for id, c := range l.censuses {
		c.pods = maps.Clone(c.pods)
		censuses[id] = c
	}
	return &layout{l.cluster, slices.Clip(l.nodes), slices.Clone(l.residents), slices.Clone(l.wary), censuses}
}

// cloneFor first takes the censuses that the pods will need, so that a trial which fails does not lose them.
func (l *layout) cloneFor(pods []*corev1.Pod) *layout {
	for _, pod := range pods {
		for _, rule := range hardSpreads(pod) {
			l.censusFor(pod, rule)
		}
	}
	return l.clone()
}

func hardSpreads(pod *corev1.Pod) []corev1.TopologySpreadConstraint {
	soft := func(r corev1.TopologySpreadConstraint) bool { return r.WhenUnsatisfiable != corev1.DoNotSchedule }
	return slices.DeleteFunc(slices.Clone(pod.Spec.TopologySpreadConstraints), soft)
}

func (l *layout) put(pod *corev1.Pod, n *corev1.Node) {
	if l.cluster != nil {
		l.settle(resident{pod, n, cohortOf(pod)})
	}
}

func (l *layout) settle(r resident) {
	l.residents = append(l.residents, r)
	if len(repulsions(r.pod)) > 0 {
		l.wary = append(l.wary, r)
	}
	for _, c := range l.censuses {
		c.add(r, +1)
	}
}

func (l *layout) lift(pod *corev1.Pod) {
	l.wary = slices.DeleteFunc(l.wary, func(r resident) bool { return r.pod == pod })
	for i := range l.residents {
		if r := l.residents[i]; r.pod == pod {
			for _, c := range l.censuses {
				c.add(r, -1)
			}
			// Their order does not matter, and a pod is in one place.
			last := len(l.residents) - 1
			l.residents[i], l.residents = l.residents[last], l.residents[:last]
			return
		}
	}
}

// add returns a new node like a template, with a name of its own.
func (l *layout) add(template *corev1.Node) *corev1.Node {
	if l.cluster == nil {
		return template
	}
	n := *template
	n.Labels = labels.Merge(n.Labels, labels.Set{corev1.LabelHostname: "planned/" + strconv.Itoa(len(l.nodes))})
	l.nodes = append(l.nodes, &n)
	clear(l.censuses)
	return &n
}

func zoneOf(n *corev1.Node) string { return n.Labels[corev1.LabelTopologyZone] }

// particular reports whether more than room, labels and taints decides where a pod fits.
func particular(pod *corev1.Pod) bool {
	return len(pod.Spec.TopologySpreadConstraints)+len(attractions(pod))+len(repulsions(pod))+len(hostPorts(pod)) > 0 ||
		len(claimsOf(pod)) > 0
}

// filter is the tests that a node must pass to get one pod.
type filter []func(*corev1.Node) bool

func (f filter) admits(n *corev1.Node) bool {
	return !slices.ContainsFunc(f, func(passes func(*corev1.Node) bool) bool { return !passes(n) })
}

// undecided reports whether a node is a new one, whose label the cloud has yet to give. It gets the benefit of the doubt.
func undecided(n *corev1.Node, key string) bool { return n.UID == "" && n.Labels[key] == "" }

func (l *layout) filterFor(pod *corev1.Pod) (f filter) {
	if l.cluster == nil {
		return nil
	}
	for _, rule := range hardSpreads(pod) {
		f = append(f, l.spreadTest(pod, rule))
	}
	if closed := l.closedTo(pod); len(closed) > 0 {
		f = append(f, func(n *corev1.Node) bool {
			return !slices.ContainsFunc(closed, func(d domain) bool { return n.Labels[d.key] == d.value })
		})
	}
	return slices.Concat(f, l.attractionTests(pod), l.volumeTests(pod))
}

type domain struct{ key, value string }

// closedTo lists the domains from which anti-affinity or a host port keeps a pod.
func (l *layout) closedTo(pod *corev1.Pod) (closed []domain) {
	ports, neighbours := hostPorts(pod), l.wary
	if len(ports)+len(repulsions(pod)) > 0 {
		neighbours = l.residents
	}
	for _, r := range neighbours {
		shut := func(key string) {
			if value := r.node.Labels[key]; value != "" {
				closed = append(closed, domain{key, value})
			}
		}
		for _, pair := range [][2]*corev1.Pod{{pod, r.pod}, {r.pod, pod}} {
			for _, term := range repulsions(pair[0]) {
				if l.matches(pair[0], term, pair[1]) {
					shut(term.TopologyKey)
				}
			}
		}
		if len(ports) > 0 && slices.ContainsFunc(hostPorts(r.pod), func(p string) bool { return slices.Contains(ports, p) }) {
			shut(corev1.LabelHostname)
		}
	}
	return closed
}

func (l *layout) attractionTests(pod *corev1.Pod) (f filter) {
	terms := attractions(pod)
	attracts := func(other *corev1.Pod) bool {
		return !slices.ContainsFunc(terms, func(term corev1.PodAffinityTerm) bool { return !l.matches(pod, term, other) })
	}
	for _, term := range terms {
		key, open := term.TopologyKey, map[string]bool{}
		for _, r := range l.residents {
			if attracts(r.pod) {
				open[r.node.Labels[key]] = true
			}
		}
		first := len(open) == 0 && attracts(pod)
		f = append(f, func(n *corev1.Node) bool {
			return first || open[n.Labels[key]] || len(open) > 0 && key != corev1.LabelHostname && undecided(n, key)
		})
	}
	return f
}

func (l *layout) matches(owner *corev1.Pod, term corev1.PodAffinityTerm, other *corev1.Pod) bool {
	ownNamespace := len(term.Namespaces) == 0 && term.NamespaceSelector == nil && other.Namespace == owner.Namespace
	return (ownNamespace || slices.Contains(term.Namespaces, other.Namespace) ||
		picks(term.NamespaceSelector, l.cluster.namespaces[other.Namespace])) && picks(term.LabelSelector, other.Labels)
}

func picks(selector *metav1.LabelSelector, set labels.Set) bool {
	if selector != nil && len(selector.MatchExpressions) == 0 {
		return labels.ValidatedSetSelector(selector.MatchLabels).Matches(set)
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(set)
}

func (l *layout) censusFor(pod *corev1.Pod, rule corev1.TopologySpreadConstraint) census {
	// Kubernetes' structs always have a wire form, and the same values give the same bytes.
	rules, _ := (&corev1.PodSpec{
		NodeSelector: pod.Spec.NodeSelector, Affinity: pod.Spec.Affinity, Tolerations: pod.Spec.Tolerations,
		TopologySpreadConstraints: []corev1.TopologySpreadConstraint{rule},
	}).Marshal()
	id := pod.Namespace + "/" + string(rules)
	if c, taken := l.censuses[id]; taken {
		return c
	}
	counted, picked := map[*corev1.Node]bool{}, map[cohort]bool{}
	c := census{key: rule.TopologyKey, pods: map[string]int{}, counts: func(r resident) bool {
		is, known := picked[r.cohort]
		if !known {
			is = r.pod.Namespace == pod.Namespace && r.pod.DeletionTimestamp == nil && picks(rule.LabelSelector, r.pod.Labels)
			picked[r.cohort] = is
		}
		return is && counted[r.node]
	}}
	everyNode := rule.NodeAffinityPolicy != nil && *rule.NodeAffinityPolicy == corev1.NodeInclusionPolicyIgnore
	untaintedOnly := rule.NodeTaintsPolicy != nil && *rule.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor
	for _, n := range l.nodes {
		if n.Labels[c.key] != "" && (everyNode || selects(&pod.Spec, n)) && (!untaintedOnly || tolerates(&pod.Spec, n)) {
			counted[n], c.pods[n.Labels[c.key]] = true, 0
		}
	}
	for _, r := range l.residents {
		c.add(r, +1)
	}
	l.censuses[id] = c
	return c
}

func (l *layout) spreadTest(pod *corev1.Pod, rule corev1.TopologySpreadConstraint) func(*corev1.Node) bool {
	key, pods := rule.TopologyKey, l.censusFor(pod, rule).pods
	fewest, self := 0, 0
	if len(pods) >= int(*cmp.Or(rule.MinDomains, new(int32(1)))) {
		fewest = slices.Min(slices.Collect(maps.Values(pods)))
	}
	if picks(rule.LabelSelector, pod.Labels) {
		self = 1
	}
	return func(n *corev1.Node) bool {
		value := n.Labels[key]
		return undecided(n, key) || value != "" && pods[value]+self-min(fewest, pods[value]) <= int(rule.MaxSkew)
	}
}

func attractions(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAffinity != nil {
		return a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

func repulsions(pod *corev1.Pod) []corev1.PodAffinityTerm {
	if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil {
		return a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return nil
}

// hostPorts takes a port on one address for the port on all of them.
func hostPorts(pod *corev1.Pod) (ports []string) {
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			for _, p := range containers[i].Ports {
				if p.HostPort > 0 {
					ports = append(ports, fmt.Sprint(p.Protocol, p.HostPort))
				}
			}
		}
	}
	return ports
}
