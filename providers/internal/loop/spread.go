package loop

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// spreads follows, through a trial, how many pods of each workload that spreads are in each zone.
// A node that the trial removes keeps its zone in the count, as it does while it is drained.
type spreads struct {
	nodes []*node
	// zones holds the counts by the workload's selector, from when each is first needed.
	zones map[string]map[string]int
}

func (c *cluster) spreads() spreads { return spreads{c.nodes, map[string]map[string]int{}} }

func (s spreads) clone() spreads {
	s.zones = maps.Clone(s.zones)
	for key, zones := range s.zones {
		s.zones[key] = maps.Clone(zones)
	}
	return s
}

func zoneOf(n *corev1.Node) string { return n.Labels[corev1.LabelTopologyZone] }

// spread is one workload's counts. The zero value admits everything.
type spread struct {
	pods    map[string]int
	maxSkew int
}

func (s spreads) of(pod *corev1.Pod) spread {
	for _, rule := range pod.Spec.TopologySpreadConstraints {
		selector, err := metav1.LabelSelectorAsSelector(rule.LabelSelector)
		if err != nil || rule.TopologyKey != corev1.LabelTopologyZone || rule.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		key := pod.Namespace + "/" + selector.String()
		if s.zones[key] == nil {
			s.zones[key] = s.count(pod, selector)
		}
		return spread{s.zones[key], int(rule.MaxSkew)}
	}
	return spread{}
}

func (s spreads) count(pod *corev1.Pod, selector labels.Selector) map[string]int {
	zones := map[string]int{}
	for _, n := range s.nodes {
		if zoneOf(n.Node) == "" || !selects(&pod.Spec, n.Node) {
			continue
		}
		pods := 0
		for _, other := range n.pods {
			if other.Namespace == pod.Namespace && other.DeletionTimestamp == nil && selector.Matches(labels.Set(other.Labels)) {
				pods++
			}
		}
		zones[zoneOf(n.Node)] += pods
	}
	return zones
}

// admits gives a new node whose zone the cloud has yet to pick the benefit of the doubt.
func (s spread) admits(n *corev1.Node) bool {
	if s.pods == nil || zoneOf(n) == "" {
		return s.pods == nil || n.UID == ""
	}
	here := s.pods[zoneOf(n)]
	fewest := here
	for _, pods := range s.pods {
		fewest = min(fewest, pods)
	}
	return here+1-fewest <= s.maxSkew
}

func (s spread) add(n *corev1.Node, pods int) {
	if s.pods != nil && zoneOf(n) != "" {
		s.pods[zoneOf(n)] += pods
	}
}
