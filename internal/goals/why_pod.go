package goals

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// whyWaiting says why a pod is not ready.
func (o *Owner) whyWaiting(p *world.Pod) []string {
	switch {
	case p.Revision.Job != nil && (p.Removed || p.Terminating && !p.Revision.Job.AwaitsEnd):
		return []string{"its Job backs off before it replaces " + p.Name}
	case p.Terminating && !p.Removed:
		return append([]string{p.Name + " cannot be replaced until it has ended"}, o.whyNodeIsDown(p.Node)...)
	case p.Removed:
		return []string{p.Name + " is not replaced while an earlier pod of its StatefulSet is not ready"}
	case p.Node == nil:
		return o.whyPending(p)
	case !p.Node.Server.State.Running || p.Node.Ready != world.True || p.Node.Removed:
		return o.whyNodeIsDown(p.Node)
	case !p.Started && len(p.Claims) > 0:
		return []string{p.Name + " waits for its volume, which is still attached to another node"}
	case p.Revision.Broken:
		return []string{p.Name + " is of a broken deploy, and never turns ready"}
	case o.Now()-p.StartedAt <= p.Revision.StartTime:
		return []string{"its pods take " + prose.Rounded(p.Revision.StartTime) + " to be ready"}
	}
	return []string{p.Name + " runs, and does not turn ready"}
}

func (o *Owner) whyNodeIsDown(n *world.Node) []string {
	s := n.Server
	causes := o.faults([]*world.Server{s}, world.ZoneOutage, world.ZoneSplit, world.SilentKubelet)
	switch {
	case !s.State.Exists:
		causes = append(causes, "Kubernetes still has the pod on "+s.Name+", which is gone")
		return append(causes, o.faults([]*world.Server{s}, world.Restart)...)
	case !s.State.Working:
		return append(causes, "the pod is still bound to "+s.Name+", which is not Ready")
	}
	return causes
}

// whyPending tells of the groups that would suit the pod or, if there is none, why each would not.
func (o *Owner) whyPending(p *world.Pod) []string {
	var obstacles, misfits []string
	for _, g := range o.Groups {
		if nodes, misfit := o.suiting(p.Revision, g); g.Deleted {
			misfits = append(misfits, g.Name+" is deleted")
		} else if len(nodes) == 0 {
			misfits = append(misfits, misfit)
		} else {
			obstacles = append(obstacles, o.obstacles(p, g, nodes)...)
		}
	}
	remark := o.witness.remark(about("Pod", p.Workload.Namespace, p.Name))
	if len(obstacles) == 0 {
		return append([]string{p.Name + " suits no group: " + someOf(misfits)}, remark...)
	}
	var causes []string
	for _, cause := range obstacles {
		if !slices.Contains(causes, cause) && len(causes) < 4 {
			causes = append(causes, cause)
		}
	}
	return slices.Concat([]string{p.Name + " has no node"}, causes, o.witness.trouble(), remark)
}

// suiting returns the sorts of node of a group that would take one of a workload's pods, or what the nearest lacks.
func (o *Owner) suiting(wl *world.Revision, g *world.Group) (nodes []*world.Node, misfit string) {
	misfit = g.Name + " can launch no node at all"
	nearest := 0
	lacks := func(nearness int, what func() string) {
		if nearness > nearest {
			nearest, misfit = nearness, what()
		}
	}
	for _, n := range o.NewNodes(g) {
		untolerated := slices.IndexFunc(n.Taints, func(t scenarios.Taint) bool {
			return !wl.Nodes.Tolerates([]scenarios.Taint{t})
		})
		switch {
		case !wl.Nodes.Selects(n.Labels):
			lacks(1, func() string {
				return "it selects nodes by " + strings.Join(
					wl.RequiredKeys(),
					" and ",
				) + ", and those of " + g.Name + " do not match"
			})
		case untolerated >= 0:
			lacks(2, func() string {
				t := n.Taints[untolerated]
				taint := strings.TrimSuffix(t.Key+"="+t.Value, "=") + ":" + t.Effect
				return "the nodes of " + g.Name + " have the taint " + taint + ", which it does not tolerate"
			})
		case o.roomOn(n, wl).Holds(wl.Request) == 0:
			lacks(3, func() string {
				return "no node of " + g.Name + " has room for the " + requestsOf(wl) + " that it asks for"
			})
		default:
			nodes = append(nodes, n)
		}
	}
	return nodes, misfit
}

// roomOn is what a new node has for a workload, beside the pods of the other DaemonSets.
func (o *Owner) roomOn(n *world.Node, wl *world.Revision) world.Resources {
	room := n.Allocatable()
	for _, other := range o.Workloads {
		if other != wl.Of && other.Daemon() && other.Accepts(n.NodeSpec) && room.Holds(other.Request) > 0 {
			room = room.Plus(other.Request, -1)
		}
	}
	return room
}

func requestsOf(wl *world.Revision) string {
	requests := wl.Requests()
	var amounts []string
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		amounts = append(amounts, new(requests[name]).String()+" "+string(name))
	}
	return strings.Join(amounts, " and ")
}

// obstacles says why a group has not given a pod one of the nodes that would suit it.
func (o *Owner) obstacles(p *world.Pod, g *world.Group, nodes []*world.Node) (causes []string) {
	if p.Workload.Daemon() {
		return []string{"its node has no room left for the " + requestsOf(p.Revision) + " that it asks for"}
	}
	if sorts := len(nodes); o.Particular(p.Revision) {
		nodes = slices.DeleteFunc(nodes, func(n *world.Node) bool { return !o.FeasibleIfAdded(p, n) })
		rule := "its spread or affinity rules keep"
		if len(p.Claims) > 0 {
			rule = "its volume keeps"
		}
		if len(nodes) == 0 {
			return []string{rule + " it off every new node of " + g.Name}
		} else if len(nodes) < sorts || slices.ContainsFunc(p.Claims, isZonal) {
			causes = append(causes, rule+" it to zone "+strings.Join(zonesOf(nodes), " or "))
		}
	}
	servers := make([]*world.Server, len(nodes))
	for i, n := range nodes {
		servers[i] = n.Server
	}
	known := len(causes)
	if !slices.ContainsFunc(servers, o.CanLaunchLike) {
		causes = append(causes, o.faults(servers, world.ZoneOutage, world.Stockout)...)
	}
	causes = append(
		causes,
		o.faults(servers, world.NeverJoin, world.NeverReady, world.SlowJoin, world.ZoneSplit, world.Restart)...)
	if closed := g.Count.Nodes - g.Count.Schedulable; closed > 0 && len(causes) == known {
		causes = append(causes, fmt.Sprintf("%s has %s cordoned, marked or not Ready", g.Name, prose.Plural(closed, "node")))
	}
	switch limit := o.limitReached(g, servers); {
	case limit != "":
		return append(causes, limit)
	case g.Target > g.Count.Nodes && len(causes) == known:
		return append(causes, g.Name+" has asked for more servers, which have not joined")
	case len(causes) == known:
		return append(causes, g.Name+" could grow for it")
	}
	return causes
}

func isZonal(c *world.Claim) bool { return c.Volume != nil && c.Volume.Spec.NodeAffinity != nil }

func zonesOf(nodes []*world.Node) (zones []string) {
	for _, n := range nodes {
		zones = append(zones, n.Server.Zone)
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}

// limitReached says which of the owner's own settings keeps a group from adding any of some servers.
func (o *Owner) limitReached(g *world.Group, servers []*world.Server) string {
	switch {
	case g.Paused:
		return g.Name + " is paused"
	case !o.Tends(g) || !o.Scenario.Autoscaler.Loop:
		return "no autoscaler grows " + g.Name
	case g.Pool != nil && g.Pool.Static:
		return "the NodePool " + g.Name + " has a fixed size"
	case g.Pool != nil:
		used := world.PoolUsage(g.Servers)
		if slices.ContainsFunc(servers, func(s *world.Server) bool { return g.Pool.LimitPassed(used, s) == "" }) {
			return ""
		}
		name := g.Pool.LimitPassed(used, servers[0])
		return fmt.Sprintf("the NodePool %s has reached its limit of %s %s", g.Name, new(g.Pool.Limits[name]), name)
	case g.Target >= o.Bounds(g).Max:
		return fmt.Sprintf("%s is at its maximum of %d", g.Name, o.Bounds(g).Max)
	case slices.Contains(g.Spec.SuspendedProcesses, "Launch"):
		return g.Name + " has its process Launch suspended"
	}
	if limit := o.LimitReached(g); limit != nil {
		return fmt.Sprintf("the cluster has reached the autoscaler's limit of %d %s", limit.Max, limit.Unit)
	}
	return ""
}
