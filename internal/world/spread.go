package world

import (
	"container/heap"
	"maps"
	"slices"

	"github.com/simrun/simrun/internal/site"
)

// Spread counts a workload's pods in each zone, by its label, that has a Node which the workload
// selects. As in Kubernetes, a zone counts even if its Nodes are all tainted or unready.
type Spread struct {
	pods    map[string]int
	maxSkew int
}

// Spread returns how a workload that spreads lies now.
func (w *World) Spread(wl *Workload) Spread {
	spread := Spread{map[string]int{}, int(wl.Spec.Spread)}
	w.eachServer(func(s *Server) {
		if n := s.Node; n != nil && n.Zone() != "" && site.Matches(wl.Selector, n.Labels) {
			pods := 0
			for _, p := range n.Pods {
				pods += one(p.Workload == wl && !p.Terminating)
			}
			spread.pods[n.Zone()] += pods
		}
	})
	return spread
}

// Zone returns the node's zone label.
func (s NodeSpec) Zone() string { return s.Labels[site.ZoneLabel] }

// Admits reports whether a node in the zone may get that many more pods.
func (s Spread) Admits(zone string, more int) bool {
	fewest := s.pods[zone]
	for _, pods := range s.pods {
		fewest = min(fewest, pods)
	}
	return zone != "" && s.pods[zone]+more-fewest <= s.maxSkew
}

// placeSpread puts each pod on the best node of the zones that may take one more.
func (w *World) placeSpread(wl *Workload, nodes candidates) {
	spread, byZone := w.Spread(wl), map[string]*candidates{}
	for _, c := range nodes {
		if byZone[c.node.Zone()] == nil {
			byZone[c.node.Zone()] = &candidates{}
		}
		heap.Push(byZone[c.node.Zone()], c)
	}
	zones := slices.Sorted(maps.Keys(byZone))
	for len(wl.queue) > 0 {
		var best *candidates
		for _, zone := range zones {
			if c := byZone[zone]; len(*c) > 0 && spread.Admits(zone, 1) && (best == nil || (*c)[0].beats((*best)[0])) {
				best = c
			}
		}
		if best == nil {
			return
		}
		spread.pods[(*best)[0].node.Zone()]++
		w.placeOne(wl, best)
	}
}
