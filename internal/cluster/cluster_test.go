package cluster_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

type bench struct {
	*cluster.Cluster
	g   *world.Group
	web *world.Workload
}

func newCluster(size int, workloads ...scenarios.Workload) bench {
	return clusterOf([]scenarios.Group{groupIn("workers", "a", size)}, workloads...)
}

func web(replicas int, cpu scenarios.MilliCPU) scenarios.Workload {
	return scenarios.Workload{Name: "web", Replicas: replicas, CPU: cpu}
}

func (c bench) identity() world.Identity {
	return world.Identity{NodeName: "n" + strconv.Itoa(c.g.NextIndex)}
}
func (c bench) wait(d time.Duration)       { c.Advance(c.Now() + d) }
func (c bench) server(n int) *world.Server { return c.Server("workers-" + strconv.Itoa(n)) }

func (c bench) podsPerNode() (counts []int) {
	for _, s := range c.g.Servers {
		counts = append(counts, len(s.Node.Pods))
	}
	return counts
}

func (c bench) taint(n int, effect string) {
	spec := c.server(n).Node.NodeSpec
	spec.Taints = []scenarios.Taint{{Key: "k", Effect: effect}}
	c.EditNode(c.server(n).Node, spec)
}

func TestEventsRunByTimeThenInOrder(t *testing.T) {
	c := newCluster(0)
	var ran []int
	for i, at := range []time.Duration{2, 1, 2, 1} {
		c.After(at, func() { ran = append(ran, i) })
	}
	c.After(1, func() { ran = append(ran, -1) }).Stop()
	c.Advance(2)
	require.Equal(t, []int{1, 3, 0, 2}, ran)
}

func TestOneConcernDoesNotReshuffleAnother(t *testing.T) {
	a, b := newCluster(0), newCluster(0)
	a.Rand("other").Int()
	require.Equal(t, a.Rand("picks").Int(), b.Rand("picks").Int())
	require.NotEqual(t, a.Rand("x").Int(), a.Rand("y").Int())
}

func TestPodsGoToTheLeastAllocatedNode(t *testing.T) {
	c := newCluster(3, web(4, 1000))
	require.Equal(t, []int{2, 1, 1}, c.podsPerNode())
	c.taint(1, world.PreferNoSchedule)
	c.taint(2, world.NoSchedule)
	c.ScaleWorkload(c.web, 7)
	c.wait(0)
	require.Equal(t, []int{4, 2, 1}, c.podsPerNode(), "a soft taint is a last resort")
	c.ScaleWorkload(c.web, 12)
	c.wait(0)
	require.Equal(t, 3, c.web.Pending)
	require.True(t, c.web.Queue[0].Unschedulable)

	c.ScaleWorkload(c.web, 4)
	c.wait(time.Minute)
	require.Equal(t, []int{2, 1, 1}, c.podsPerNode(), "the newest go")
}

func TestANewServerIsReadyAtItsBootTime(t *testing.T) {
	c := newCluster(0, web(1, 1000), scenarios.Workload{Name: "agent", CPU: 100, DaemonSet: true})
	s := c.Launch(c.g, "a", c.identity())
	c.wait(2*time.Minute - 1)
	require.Equal(t, world.False, s.Node.Ready)
	require.Equal(t, []int{1}, c.podsPerNode(), "only the DaemonSet")
	c.wait(1)
	require.Equal(t, 1, c.g.Count.Ready)
	require.Equal(t, 1, c.web.Running)
}

func TestADestroyedServerLosesItsNodeThenItsPods(t *testing.T) {
	c := newCluster(2, web(2, 1000))
	s := c.server(0)
	c.Destroy(s)
	require.Equal(t, []int{1, 2}, []int{c.web.Running, c.web.Ready}, "the control plane does not know yet")
	c.wait(49 * time.Second)
	require.Equal(t, world.True, s.Node.Ready)
	c.wait(time.Second)
	require.Equal(t, world.Unknown, s.Node.Ready)
	c.wait(5 * time.Second)
	require.Nil(t, s.Node)
	c.wait(time.Minute)
	require.Equal(t, 2, c.web.Running)
	require.Equal(t, 2, c.g.Count.Live, "its group still lists it")
}

func TestASilentKubeletLeavesItsPodsTerminating(t *testing.T) {
	c := newCluster(2, web(2, 1000))
	silence := &world.Fault{Kind: world.SilentKubelet, Server: c.server(0)}
	c.Begin(silence)
	pod := c.server(0).Node.Pods[0]
	c.wait(349 * time.Second)
	require.False(t, pod.Terminating)
	c.wait(time.Hour)
	require.True(t, pod.Terminating && !pod.Removed)
	require.Equal(t, []int{1, 2}, c.podsPerNode())
	c.End(silence)
	require.Equal(t, []int{0, 2}, c.podsPerNode())
	require.Empty(t, c.server(0).Node.Taints)
}

func TestAMostlyUnreadyZoneLosesOnlyItsFirstNodesPods(t *testing.T) {
	c := newCluster(4, web(4, 1000))
	for n := range 3 {
		c.Begin(&world.Fault{Kind: world.SilentKubelet, Server: c.server(n)})
	}
	c.wait(time.Hour)
	require.Equal(t, []int{1, 1, 1, 2}, c.podsPerNode())

	c.Begin(&world.Fault{Kind: world.SilentKubelet, Server: c.server(3)})
	c.wait(time.Minute)
	require.Len(t, c.server(0).Node.Taints, 1, "with no node Ready, the NoExecute taint is taken back")
}

func TestAZoneOutageStopsServersAndRefusesLaunches(t *testing.T) {
	c := newCluster(2, web(2, 1000))
	outage := &world.Fault{Kind: world.ZoneOutage, Zone: "a"}
	c.Begin(outage)
	require.Equal(t, world.ZoneDown, c.Admit(c.g, "a", 1))
	require.Empty(t, c.Admit(c.g, "b", 1))
	c.wait(time.Hour)
	require.Equal(t, []int{0, 0}, []int{c.g.Count.Ready, c.web.Running})
	c.End(outage)
	require.Equal(t, []int{2, 2}, []int{c.g.Count.Ready, c.web.Running})
}

func TestAStockoutLetsSomeThrough(t *testing.T) {
	c := newCluster(0)
	c.Begin(&world.Fault{Kind: world.Stockout, Groups: c.Groups, Reason: scenarios.Quota, Allow: 2})
	require.EqualValues(t, scenarios.Quota, c.Admit(c.g, "a", 3))
	require.Empty(t, c.Admit(c.g, "a", 2))
	require.EqualValues(t, scenarios.Quota, c.Admit(c.g, "a", 1))
}

func TestABudgetLimitsEvictions(t *testing.T) {
	spec := web(3, 3000)
	spec.MinAvailable = &scenarios.Amount{Value: 2}
	c := newCluster(3, spec)
	require.True(t, c.Evict(c.server(0).Node.Pods[0], 30*time.Second))
	require.False(t, c.Evict(c.server(1).Node.Pods[0], 30*time.Second))
	c.wait(time.Minute)
	require.True(t, c.Evict(c.server(1).Node.Pods[0], 30*time.Second))
	require.Equal(t, 2, c.web.Evicted)
}

func TestAKilledJobStartsAgainAndAFinishedOneDoesNot(t *testing.T) {
	spec := web(2, 3000)
	spec.RunFor = 10 * time.Minute
	c := newCluster(3, spec)
	c.wait(9 * time.Minute)
	c.Destroy(c.server(0))
	c.wait(10 * time.Minute)
	require.Equal(t, []int{1, 1}, []int{c.web.Replicas, c.web.Running})
	c.wait(10 * time.Minute)
	require.Equal(t, []int{0, 0}, []int{c.web.Replicas, c.web.Active})
}

func TestAHoldDelaysATermination(t *testing.T) {
	c := newCluster(1)
	hold := &world.Fault{Kind: world.Hold, Groups: c.Groups}
	c.Begin(hold)
	c.Terminate(c.server(0), world.Removal{}, nil)
	c.wait(time.Hour)
	require.True(t, c.server(0).State.Running)
	c.End(hold)
	c.wait(2 * time.Minute)
	require.Empty(t, c.g.Servers)
}

// The counts are kept step by step, and the scheduler looks only at what changed.
func TestCountsAndSchedulingAgreeWithAFullLook(t *testing.T) {
	history := rapid.SliceOfN(rapid.IntRange(0, 1<<16), 30, 60)
	for seed := range 200 {
		c := newCluster(3, web(5, 1500), scenarios.Workload{Name: "job", Replicas: 9, CPU: 700, RunFor: 3 * time.Minute})
		for _, n := range history.Example(seed) {
			c.perturb(n%7, n/7)
			c.wait(time.Duration(n%5) * 20 * time.Second)
			ready, running := 0, 0
			for _, s := range c.g.Servers {
				if s.Node == nil {
					continue
				}
				if s.State.Running && s.Node.Ready == world.True && !s.State.Deleting {
					ready++
				}
				require.GreaterOrEqual(t, s.Node.Free().CPU, scenarios.MilliCPU(0))
				for _, wl := range c.Workloads {
					require.False(
						t,
						wl.Pending > 0 && wl.Accepts(s.Node.NodeSpec) && s.Node.Free().Holds(wl.Request) > 0,
						"seed %d: a pod waits beside room",
						seed,
					)
				}
			}
			for i := range c.g.NextIndex {
				if s := c.server(i); s.LastNode != nil && s.State.Running {
					running += len(
						slices.DeleteFunc(
							slices.Clone(s.LastNode.Pods),
							func(p *world.Pod) bool { return p.Workload != c.web || p.Terminating || !p.Started },
						),
					)
				}
			}
			require.Equal(
				t,
				[]int{ready, running, c.web.Replicas, len(c.web.Queue)},
				[]int{c.g.Count.Ready, c.web.Running, c.web.Active, c.web.Pending},
				"seed %d",
				seed,
			)
		}
	}
}

func (c bench) perturb(kind, n int) {
	s := c.server(n % c.g.NextIndex)
	switch kind {
	case 0, 1:
		c.Launch(c.g, "a", c.identity())
	case 2:
		c.ScaleWorkload(c.Workloads[n%2], n%13)
	case 3:
		c.Terminate(s, world.Removal{}, nil)
	case 4:
		c.Destroy(s)
	case 5:
		f := &world.Fault{Kind: []world.FaultKind{world.SilentKubelet, world.ZoneOutage, world.ZoneSplit}[n%3], Zone: "a"}
		c.Begin(f)
		c.After(time.Duration(n%500)*time.Second, func() { c.End(f) })
	case 6:
		if s.Node != nil {
			c.taint(s.Index, []string{world.NoSchedule, world.NoExecute, world.PreferNoSchedule}[n%3])
		}
	}
}
