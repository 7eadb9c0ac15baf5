package checks

import (
	"fmt"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// The shapes of a test's pool, by their index.
const (
	middling = iota
	dear
	cheap
)

// poolTrial plays a history on a NodePool. Its four nodes have one price, its budget is one node, and it
// consolidates after ten minutes. The autoscaler starts to act when the cluster has been still for an hour.
func poolTrial(name, want string, pods int, act func(*past)) trial {
	arrange := func(sc *scenarios.Scenario, p *autoscaler.Policy) {
		sc.Workloads[0].Replicas, sc.Groups[0].BootTime, p.HeedsNotices = pods, time.Minute, true
		sc.Workloads = append(sc.Workloads, scenarios.Workload{Name: "job", CPU: 100, RunFor: time.Minute})
		sc.Objects = []scenarios.Object{{Kind: "NodePool", Metadata: scenarios.ObjectMeta{Name: "workers"}}}
	}
	return trial{name, want, arrange, func(p *past) {
		p.wait(time.Hour)
		act(p)
	}}
}

// makePool is what a cloud's fake does for a NodePool's group, before it has servers.
func (p *past) makePool(g *world.Group) {
	g.Shapes = nil
	for _, price := range []float64{middling: 2, dear: 3, cheap: 1} {
		size := scenarios.InstanceOverride{InstanceType: fmt.Sprint("type-", price), CPU: 4000, Memory: 1 << 34}
		p.AddShape(g, &world.Shape{InstanceOverride: size, ListPrice: price})
	}
	p.Naming.ZoneLabels = func(string) map[string]string { return nil }
	p.SetPool(g, &world.Pool{
		Labels: map[string]string{}, Shapes: g.Shapes, Zones: []string{"a"}, ConsolidateAfter: 10 * time.Minute,
		Admits: func(map[string]string) bool { return true }, Budget: budgetOf(1),
	})
}

func budgetOf(nodes int) func(string, time.Time, int) int {
	return func(string, time.Time, int) int { return nodes }
}

func (p *past) claimFor(s *world.Server) {
	state := world.NodeClaimState{
		Server:      s,
		Initialized: true,
		ExpireAfter: world.Never,
		Grace:       world.Never,
		ForcedAt:    world.Never,
	}
	p.EditNodeClaim(p.AddNodeClaim(s.Group, s.Name, s.Launched), state)
}

func (p *past) editPool(edit func(*world.Pool)) {
	edited := *p.g.Pool
	edit(&edited)
	p.step(func() { p.SetPool(p.g, &edited) })
}

func (p *past) editClaim(n int, edit func(*world.NodeClaimState)) {
	claim := p.server(n).NodeClaim
	state := claim.NodeClaimState
	edit(&state)
	p.request(func() { p.EditNodeClaim(claim, state) })
}

func (p *past) choose(n int, reason string) {
	p.mark(n)
	p.editClaim(n, func(c *world.NodeClaimState) { c.Disruption = reason })
}

func (p *past) deleteClaim(n int) {
	p.editClaim(n, func(c *world.NodeClaimState) { c.Deleting = true })
}

// finish ends the server and the claim of a node that is being deleted.
func (p *past) finish(n int) {
	s := p.server(n)
	p.request(func() {
		p.Choose(s)
		p.Terminate(s, world.Removal{}, func() { p.RemoveNodeClaim(s.NodeClaim) })
	})
	p.wait(2 * time.Minute)
}

func (p *past) launchAs(shape int) {
	id := identity(p.g)
	id.Shape = shape
	p.request(func() { p.claimFor(p.LaunchInPool(p.g, "a", id)) })
}

// silence is a step that cuts a node's kubelet off. Its Node turns unready 50 s later.
func (p *past) silence(n int) {
	p.step(func() { p.Begin(&world.Fault{Kind: world.SilentKubelet, Server: p.server(n)}) })
}

// fails has a fault fail one read of some operation.
func (p *past) fails(op string) {
	p.hit(func(r *world.Request) {
		r.Op = catalog.Op{Name: op, Cloud: strings.HasPrefix(op, "cloud.")}
		failing(r)
	})
}

// keepBusy runs a small job every few minutes, for some time, under stale reads of something that decides nothing.
func (p *past) keepBusy(length time.Duration) {
	for end := p.Now() + length; p.Now() < end; p.wait(min(30*time.Second, end-p.Now())) {
		p.stale(10*time.Minute, "kube.configmaps.list")
		p.step(func() { p.ScaleWorkload(p.Workload("job"), 1) })
	}
}
