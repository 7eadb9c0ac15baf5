package checks

import (
	"cmp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/autoscaler/marks"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// past plays a history straight into the world, with no cloud and no autoscaler.
type past struct {
	*cluster.Cluster
	t     *testing.T
	judge *judge.Judge
	// g is the first group: 4 nodes of 4 CPUs, from 1 to 10.
	g            *world.Group
	found        []judge.Violation
	precondition bool
}

// trial is a minimal history, and how one invariant must end on it.
type trial struct {
	name string
	// want is a state, or "excused".
	want    string
	arrange func(*scenarios.Scenario, *autoscaler.Policy)
	act     func(*past)
}

func judgeAll(t *testing.T, invariant string, histories ...trial) {
	for _, h := range histories {
		t.Run(h.name, func(t *testing.T) {
			p := newPast(t, h.arrange)
			h.act(p)
			p.wait(0)
			states := p.judge.Finish(true)
			state := states[slices.IndexFunc(states, func(s judge.State) bool { return s.Name == invariant })].State
			excused := slices.ContainsFunc(
				p.found,
				func(v judge.Violation) bool { return v.Invariant == invariant && v.Excuse != "" },
			)
			if excused && state != "violated" {
				state = "excused"
			}
			require.Equal(t, h.want, state, "%+v", p.found)
		})
	}
}

func newPast(t *testing.T, arrange func(*scenarios.Scenario, *autoscaler.Policy)) *past {
	group := scenariofile.DefaultGroup("workers", 4)
	group.Min = 1
	sc := &scenarios.Scenario{
		Cloud:      scenarios.AWS,
		Duration:   48 * time.Hour,
		Groups:     []scenarios.Group{group},
		Autoscaler: scenarios.Autoscaler{Loop: true},
		Workloads:  []scenarios.Workload{{Name: "web", CPU: 3000, Memory: 1 << 28}},
		Invariants: map[string]scenarios.InvariantSettings{},
	}
	var policy autoscaler.Policy
	if arrange != nil {
		arrange(sc, &policy)
	}
	p := &past{Cluster: cluster.New(world.New(sc, nodeshape.Naming{})), t: t}
	p.MarksOn = func(scenarios.Group) catalog.Marks { return marks.ClusterAutoscaler }
	var err error
	p.judge, err = judge.New(p.Cluster, judge.Setup{
		Invariants: All,
		Policy:     func(scenarios.Group) autoscaler.Policy { return policy }, CloudBounds: true,
		PriceOps: []string{"cloud.prices"}, Report: func(v judge.Violation) { p.found = append(p.found, v) },
	})
	require.NoError(t, err)
	for _, spec := range sc.Groups {
		g := p.AddGroup(spec)
		if spec.Kind == scenarios.MachinePoolWithoutMachines {
			g.RemovalOrder = cmp.Or(spec.Victim, scenarios.Oldest)
		}
		if p.Manifests.Pool(g.Name) != nil {
			p.makePool(g)
		}
		for range spec.Size {
			if s := p.AddFirstServer(g, "a", identity(g)); g.Pool != nil {
				p.claimFor(s)
			}
		}
	}
	p.g = p.Groups[0]
	p.Start()
	p.wait(0)
	return p
}

func identity(g *world.Group) world.Identity {
	return world.Identity{NodeName: g.Name + strconv.Itoa(g.NextIndex), Labels: map[string]string{}}
}

func replicas(n int) func(*scenarios.Scenario, *autoscaler.Policy) {
	return func(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Workloads[0].Replicas = n }
}

func (p *past) wait(d time.Duration) {
	end := p.Now() + d
	p.After(0, func() {})
	for p.Next() <= end {
		p.Advance(p.Next())
		p.judge.Settle()
	}
	p.Advance(end)
}

func (p *past) server(n int) *world.Server { return p.Server("workers-" + strconv.Itoa(n)) }

// request does something as the result of one write of the autoscaler's.
func (p *past) request(do func()) *world.Request {
	r := &world.Request{
		Op: catalog.Op{Name: "cloud.resize", Write: true, Cloud: true}, Groups: []*world.Group{p.g},
		Sent: p.Now(), Ended: p.Now(), Precondition: p.precondition, InCall: p.Calling,
	}
	p.As(world.Cause{Actor: world.Autoscaler, Request: r}, func() {
		p.Emit(world.Change{Kind: world.Requested, Request: r})
		do()
	})
	p.wait(0)
	return r
}

func (p *past) step(do func()) {
	p.As(world.Cause{Actor: world.Scenario}, func() {
		p.Emit(world.Change{Kind: world.StepFired})
		do()
	})
	p.wait(0)
}

// read shows the autoscaler the group.
func (p *past) read() {
	p.wait(time.Second)
	p.Show(p.Clients[0], p.g, world.Sight{Ever: true, Of: p.Now()})
	p.wait(time.Second)
}

func (p *past) resize(target int) {
	p.request(func() {
		p.Ask(p.g, target)
		p.SetTarget(p.g, target)
	})
}

func (p *past) launch() *world.Server { return p.Launch(p.g, "a", identity(p.g)) }

func (p *past) edit(n int, change func(*world.NodeSpec)) {
	node := p.server(n).Node
	spec := node.NodeSpec
	change(&spec)
	p.EditNode(node, spec)
}

func (p *past) taint(n int, key, effect string) {
	p.request(func() {
		p.edit(n, func(s *world.NodeSpec) { s.Taints = []scenarios.Taint{{Key: key, Effect: effect}} })
	})
}

func (p *past) mark(n int) { p.taint(n, "ToBeDeletedByClusterAutoscaler", world.NoSchedule) }

// cordon is an operator's.
func (p *past) cordon(n int) {
	p.step(func() { p.edit(n, func(s *world.NodeSpec) { s.Unschedulable = true }) })
}

// stripFirst is an operator taking the first node's taints off.
func (p *past) stripFirst() {
	p.step(func() { p.edit(0, func(s *world.NodeSpec) { s.Taints = nil }) })
}

func (p *past) unmark(n int) {
	p.request(func() { p.edit(n, func(s *world.NodeSpec) { s.Taints = nil }) })
}

// cloudRemoves is the cloud meeting a lowered target.
func (p *past) cloudRemoves(n int) {
	p.Terminate(p.server(n), world.Removal{Shrink: true}, nil)
	p.wait(0)
}

// remove is a request that names a server and lowers the target.
func (p *past) remove(n int) {
	p.request(func() {
		p.Choose(p.server(n))
		p.SetTarget(p.g, p.g.Target-1)
		p.Terminate(p.server(n), world.Removal{Shrink: true}, nil)
	})
}

func (p *past) scale(n int) { p.step(func() { p.ScaleWorkload(p.Workloads[0], n) }) }

// disturb keeps a fault on a group while it waits.
func (p *past) disturb(g *world.Group, length time.Duration) {
	f := &world.Fault{Kind: world.Rollout, Groups: []*world.Group{g}}
	p.Begin(f)
	p.wait(length)
	p.End(f)
}

// hit has a fault hit one of the autoscaler's reads, as edit says.
func (p *past) hit(edit func(*world.Request)) *world.Request {
	r := &world.Request{Op: catalog.Op{Name: "cloud.list", Cloud: true}, Fault: &world.Fault{}, Sent: p.Now()}
	edit(r)
	r.Ended = r.Sent + r.Delay
	p.Emit(world.Change{Kind: world.Answered, Request: r})
	return r
}

// stale shows the autoscaler the past, in the answers to some operations: by default those of all topics.
func (p *past) stale(lag time.Duration, ops ...string) {
	if ops == nil {
		ops = []string{"cloud.list", "kube.nodes.list", "kube.pods.list"}
	}
	f := &world.Fault{Kind: world.StaleReads, Delay: lag}
	for _, name := range ops {
		r := &world.Request{Op: catalog.Op{Name: name, Cloud: name == "cloud.list"}, Sent: p.Now(), Ended: p.Now()}
		p.Emit(world.Change{Kind: world.Misled, Request: r, Fault: f})
	}
}

func failing(r *world.Request) { r.Failed, r.FailedByFault = true, true }

func late(delay time.Duration) func(*world.Request) {
	return func(r *world.Request) { r.Delay = delay }
}

func twoHours(p *past) { p.wait(2 * time.Hour) }

func cordonsItself(p *past, n int) {
	p.request(func() { p.edit(n, func(s *world.NodeSpec) { s.Unschedulable = true }) })
}

func operatorRaises(p *past) {
	p.step(func() { p.SetTarget(p.g, 5) })
	p.launch()
}

func quickBoot(sc *scenarios.Scenario, _ *autoscaler.Policy) { sc.Groups[0].BootTime = time.Second }

func stealMark(p *past) {
	p.precondition = true
	p.mark(0)
	p.read()
	p.stripFirst()
}
