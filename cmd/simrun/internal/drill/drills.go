// Package drill derives the ordinary disasters from a cluster, and proves remedies for the harm that they do.
package drill

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// The names of the drills.
const (
	Quiet          = reports.QuietDrill
	zoneDown       = "zone-down"
	nodeLost       = "node-lost"
	reclaimWave    = "reclaim-wave"
	spotDrought    = "spot-drought"
	newImage       = "new-image"
	nodeUpgrade    = "node-upgrade"
	peak           = "peak"
	deployAtPeak   = "deploy-at-peak"
	stockout       = "stockout"
	autoscalerDown = "autoscaler-down"
)

// kinds says how each drill is derived. One that cannot happen to the cluster gives no disaster.
var kinds = []struct {
	name   string
	derive func(*survey) []disaster
}{
	{Quiet, func(*survey) []disaster { return []disaster{{description: "Nothing goes wrong."}} }},
	{zoneDown, (*survey).zonesDown},
	{nodeLost, (*survey).nodesLost},
	{reclaimWave, (*survey).reclaimWave},
	{spotDrought, (*survey).spotDrought},
	{newImage, (*survey).newImage},
	{nodeUpgrade, (*survey).nodeUpgrade},
	{peak, (*survey).peak},
	{deployAtPeak, (*survey).deployAtPeak},
	{stockout, (*survey).stockouts},
	{autoscalerDown, (*survey).autoscalerDown},
}

// These drills choose among things that could strike any cluster. The others strike only where they are derived.
var chosen = []string{nodeLost, peak, deployAtPeak, stockout, autoscalerDown}

// Names lists every drill that a cluster could get.
func Names() (names []string) {
	for _, kind := range kinds {
		names = append(names, kind.name)
	}
	return names
}

// disaster is what a drill adds to a scenario. The times of its steps count from its start.
type disaster struct {
	where, description string
	steps              []scenarios.Step
}

// unstruck says why a run that passed has not shown its disaster, or is empty if it has. Own holds the places of
// the disaster's steps.
func unstruck(name string, own []int, r sim.Result) string {
	fired := func(step int) bool { return step < len(r.Steps) && r.Steps[step].Fired > 0 }
	switch {
	case len(own) > 0 && !slices.ContainsFunc(own, fired):
		return "what it strikes had gone by then"
	case name == newImage && r.Figures != nil && len(r.Figures.Disruptions) == 0:
		return "no node was replaced before the end"
	}
	return ""
}

const (
	// outage outlasts what stays-up allows, and the time in which an autoscaler gives up on a group.
	outage = 20 * time.Minute
	// siege outlasts the hour that the other goals allow.
	siege = 70 * time.Minute
	// mostOfAName bounds the stockouts, and the lost nodes of one group, which may have hundreds of lone pods.
	mostOfAName = 3
)

func (s *survey) zonesDown() (all []disaster) {
	for _, zone := range s.zones() {
		all = append(all, disaster{
			zone, fmt.Sprintf("Zone %s is down for %s.", zone, prose.Duration(outage)),
			[]scenarios.Step{{ZoneOutage: &scenarios.ZoneFault{Zone: zone, For: outage}}},
		})
	}
	return all
}

// nodesLost takes, in each group, the nodes that are some service's only one, or else the busiest.
func (s *survey) nodesLost() (all []disaster) {
	for _, g := range s.populated() {
		servers := byExposure(g)
		for i, server := range servers[:min(len(servers), mostOfAName)] {
			if _, only := tenants(server); len(only) > 0 {
				name := only[0].Name
				all = append(all, disaster{name, "The node that " + name + " runs on is lost.", lose(g, name)})
			} else if i == 0 {
				all = append(all, disaster{g.Name, "A node of " + g.Name + " is lost.", lose(g, scarcest(server))})
			}
		}
	}
	return all
}

// byExposure returns a group's servers, starting with the one whose loss most services would feel.
func byExposure(g *world.Group) []*world.Server {
	weights := map[*world.Server][2]int{}
	for _, server := range g.Live() {
		all, only := tenants(server)
		weights[server] = [2]int{len(only), len(all)}
	}
	return slices.SortedStableFunc(slices.Values(g.Live()), func(a, b *world.Server) int {
		return cmp.Or(weights[b][0]-weights[a][0], weights[b][1]-weights[a][1])
	})
}

// scarcest names the service on a server that has the fewest replicas, if it has any.
func scarcest(server *world.Server) string {
	all, _ := tenants(server)
	if len(all) == 0 {
		return ""
	}
	return slices.MinFunc(all, func(a, b *world.Workload) int { return a.Replicas - b.Replicas }).Name
}

// lose names the node by what it runs, so that a saved drill still finds it once the pods have moved.
func lose(g *world.Group, hosting string) []scenarios.Step {
	return []scenarios.Step{{DeleteServer: &scenarios.Nodes{Node: scenarios.Oldest, Group: g.Name, Hosting: hosting}}}
}

func (s *survey) reclaims(percent int, over time.Duration) (steps []scenarios.Step) {
	for _, g := range where(s.Groups, hasSpot) {
		share := &scenarios.Amount{Value: percent, Percent: true}
		steps = append(steps, scenarios.Step{Reclaim: &scenarios.Reclaim{
			Nodes:  scenarios.Nodes{Node: scenarios.Oldest, Group: g.Name, Count: share, Over: over},
			Notice: cmp.Or(s.cloud.ReclaimNotice, 2*time.Minute),
		}})
	}
	return steps
}

// one returns a disaster, unless it has no steps.
func one(description string, steps []scenarios.Step) []disaster {
	if len(steps) == 0 {
		return nil
	}
	return []disaster{{description: description, steps: steps}}
}

func (s *survey) reclaimWave() []disaster {
	return one("Half of the spot nodes are taken back at once. Others can be had.", s.reclaims(50, 0))
}

func (s *survey) spotDrought() []disaster {
	const over = 5 * time.Minute
	steps := s.reclaims(100, over)
	if len(steps) > 0 {
		dry := &scenarios.Stockout{Reason: scenarios.Capacity, CapacityType: karpenter.Spot, For: outage}
		steps = slices.Insert(steps, 0, scenarios.Step{Stockout: dry})
	}
	return one(fmt.Sprintf("Every spot node is taken back within %s, and there is none to be had for %s.",
		prose.Duration(over), prose.Duration(outage)), steps)
}

// followsImages reports whether a group is a NodePool that takes each new image unasked.
func (s *survey) followsImages(g *world.Group) bool {
	pools := where(s.Manifests.Pools, func(p *karpenter.NodePool) bool { return p.Name == g.Name && s.isPool(g) })
	latest := func(t karpenter.Term) bool {
		return strings.HasSuffix(t.Alias, "@latest") || strings.Contains(t.Name, "*") || t.SSMParameter != ""
	}
	return len(pools) > 0 && slices.ContainsFunc(s.Manifests.NodeClasses, func(c *karpenter.EC2NodeClass) bool {
		return c.Name == pools[0].Spec.Template.Spec.NodeClassRef.Name && slices.ContainsFunc(c.Spec.Images, latest)
	})
}

func (s *survey) newImage() []disaster {
	if !slices.ContainsFunc(s.populated(), s.followsImages) {
		return nil
	}
	return one(
		"A new node image is released, so the nodes drift.",
		[]scenarios.Step{{ReleaseImage: &scenarios.ReleaseImage{}}},
	)
}

// newTemplate makes a NodePool's nodes drift, as pinning it to another image does.
const newTemplate = `{"spec":{"template":{"metadata":{"annotations":{"simrun/upgraded":"true"}}}}}`

func (s *survey) nodeUpgrade() []disaster {
	var steps []scenarios.Step
	for _, g := range s.populated() {
		if g.Pool == nil {
			steps = append(steps, scenarios.Step{Upgrade: &scenarios.GroupRef{Group: g.Name}})
		} else if s.isPool(g) && !s.followsImages(g) {
			steps = append(steps, scenarios.Step{Patch: &scenarios.Patch{
				Nodes: scenarios.Nodes{Group: g.Name}, Object: scenarios.ObjectGroup, Merge: json.RawMessage(newTemplate),
			}})
		}
	}
	return one("The nodes of every group are drained in turn, and upgraded.", steps)
}

// autoscalerDown is the loss of the autoscaler's own node, since its absence alone would test nothing.
func (s *survey) autoscalerDown() []disaster {
	const away = 10 * time.Minute
	groups := where(s.populated(), func(g *world.Group) bool { return s.plan.Tender(g.Spec) >= 0 })
	if len(groups) == 0 {
		return nil
	}
	largest := slices.MaxFunc(groups, func(a, b *world.Group) int { return a.Count.Live - b.Count.Live })
	servers := byExposure(largest)
	steps := lose(largest, scarcest(servers[len(servers)-1]))
	restart := &scenarios.Restart{For: away}
	if tender := s.plan.Tender(largest.Spec); tender > 0 {
		restart.Program = catalog.NameOf(s.written.Programs()[tender])
	}
	return one(fmt.Sprintf("A node of %s is lost, and the autoscaler with it for %s.", largest.Name, prose.Duration(away)),
		slices.Insert(steps, 0, scenarios.Step{Restart: restart}))
}
