package importer

import (
	"maps"
	"slices"
	"strconv"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// rehearse places the first pods, and tells of those that do not start on the groups where they really run. A
// scenario records no nodes, so they may be packed less well.
func (im *importer) rehearse(sc *scenarios.Scenario) {
	// Only the cloud can work out such groups' first nodes.
	if len(im.pools) > 0 || slices.ContainsFunc(sc.Groups, weighted) {
		im.notes.add("pods are packed anew, so some may start on another group, or wait")
		return
	}
	w := world.New(sc, im.cloud.Naming)
	// Loading the scenario reports its mistakes.
	if slices.ContainsFunc(w.Manifests.Problems, func(p catalog.Problem) bool { return !p.Warning }) {
		return
	}
	cl := cluster.New(w)
	for _, spec := range sc.Groups {
		g := cl.AddGroup(spec)
		for i, zone := range firstZones(spec) {
			cl.AddFirstServer(g, zone, world.Identity{NodeName: spec.Name + "-" + strconv.Itoa(i), Shape: i % len(g.Shapes)})
		}
	}
	cl.Start()
	placed := map[string]map[string]int{}
	for _, wl := range cl.Workloads {
		placed[wl.Name] = map[string]int{}
	}
	for _, g := range cl.Groups {
		for _, s := range g.Servers {
			for _, p := range s.Node.Pods {
				placed[p.Workload.Name][g.Name]++
			}
		}
	}
	for _, wl := range w.Manifests.Workloads {
		if len(wl.StartOn) > 0 && !maps.Equal(wl.StartOn, placed[wl.Name]) {
			im.notes.add("pods do not all fit or wait as they do now, once they are packed anew", wl.Namespace+"/"+wl.Owner)
		}
	}
}
