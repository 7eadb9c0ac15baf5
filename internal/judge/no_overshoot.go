package judge

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

// demandWindow is how long a peak of demand justifies a raise.
const demandWindow = 15 * time.Minute

// peak follows a workload's number of pods, terminating ones too.
type peak struct {
	now int
	// past holds the higher counts that it has had, highest and earliest first.
	past []pastCount
}

type pastCount struct {
	count int
	until time.Duration
}

func (p *peak) add(n int, at time.Duration) {
	if n < 0 {
		p.past = append(p.past, pastCount{p.now, at})
	}
	p.now += n
	for len(p.past) > 0 && p.past[len(p.past)-1].count <= p.now {
		p.past = p.past[:len(p.past)-1]
	}
}

func (p *peak) since(from time.Duration) int {
	if i := slices.IndexFunc(p.past, func(c pastCount) bool { return c.until >= from }); i >= 0 {
		return p.past[i].count
	}
	return p.now
}

func noOvershoot(check *check) {
	w := check.world
	peaks := map[*world.Workload]*peak{}
	for _, wl := range w.Workloads {
		peaks[wl] = &peak{}
	}
	// relative is set if the latest request gave a difference, and not a size.
	relative := false
	check.on(func(c *world.Change) {
		switch {
		case c.Kind == world.TargetAsked:
			relative = c.Relative
		case c.Kind == world.PodCreated:
			peaks[c.Workload].add(+1, w.Now())
		case c.Kind == world.PodRemoved:
			peaks[c.Workload].add(-1, w.Now())
		case c.Kind == world.TargetChanged && c.To > c.From && byAutoscaler(c) && (c.Cause.Request == nil || !c.Cause.Request.InCall):
			judgeRaise(check, c, relative, peaks)
		}
	})
}

func judgeRaise(check *check, c *world.Change, relative bool, peaks map[*world.Workload]*peak) {
	check.judged = true
	g, now := c.Group, check.world.Now()
	factor := 2.0
	if above := check.policy(g).ScaleUpAbove; above > 0 {
		factor = max(factor, 1/above)
	}
	factor = setting(check.settings.Factor, factor)
	limit := func(v view, need int) int {
		unusable := 0
		v.each(func(s *world.Server, state world.State) {
			stranded := s.LastNode == nil && now-s.Launched > max(check.policy(g).JoinTimeout, g.Spec.BootTime) && shielded(s)
			if state.Live && (stranded || s.LastNode != nil && (!state.Working || state.Cordoned || state.Chosen || turnsAway(check.world, s))) {
				unusable++
			}
		})
		return max(check.boundsWith(g, v.bounds).Min, int(math.Ceil(factor*float64(need)))) + 1 + unusable
	}
	need, pods := nodesNeeded(check, g, peaks, now-demandWindow)
	allowed := limit(present(g, c.From), need)
	if c.To <= allowed {
		return
	}
	excuse := check.excuseIf(c, func(v view) bool {
		seenNeed, _ := nodesNeeded(check, g, peaks, now-demandWindow-check.setup.Lag())
		meant := c.To
		if relative {
			meant = v.target + c.To - c.From
		}
		return meant <= max(v.target, limit(v, seenNeed))
	})
	check.violate(g, excuse, "it raised the target of %s from %d to %d, though its %s fit on %s; at most %d is reasonable",
		g.Name, c.From, c.To, prose.Plural(pods, "pod"), prose.Plural(need, "node"), allowed)
}

// turnsAway reports whether a taint has closed a node to pods that a new one would take.
func turnsAway(w *world.World, s *world.Server) bool {
	if s.Node == nil || slices.Equal(s.Node.Taints, s.Group.Spec.Taints) {
		return false
	}
	fresh := w.Template(s.Group, s.Zone)
	return slices.ContainsFunc(w.Workloads, func(wl *world.Workload) bool { return wl.Accepts(fresh) && !wl.Accepts(s.Node.NodeSpec) })
}

// nodesNeeded packs the pods that the group could take, at their peak, largest first.
func nodesNeeded(check *check, g *world.Group, peaks map[*world.Workload]*peak, from time.Duration) (need, pods int) {
	workloads := slices.DeleteFunc(slices.Clone(check.world.Workloads), func(wl *world.Workload) bool {
		f := check.fit(wl, g)
		return !f.somewhere || !f.holds
	})
	slices.SortStableFunc(workloads, func(a, b *world.Workload) int {
		return cmp.Compare(b.Request.Share(g.Allocatable()), a.Request.Share(g.Allocatable()))
	})
	var nodes []world.Resources
	for _, wl := range workloads {
		left := peaks[wl].since(from)
		pods += left
		for i := 0; left > 0; i++ {
			if i == len(nodes) {
				nodes = append(nodes, check.fit(wl, g).room)
			}
			placed := min(left, nodes[i].Holds(wl.Request))
			nodes[i], left = nodes[i].Plus(wl.Request, -placed), left-placed
		}
	}
	return len(nodes), pods
}
