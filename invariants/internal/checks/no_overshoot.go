package checks

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var noOvershoot = judge.Definition{
	Invariant: catalog.Invariant{
		Name:     "no-overshoot",
		Promise:  "The autoscaler never raises a target far beyond what the pods need.",
		Settings: []string{"factor"},
	},
	NeedsLoop: true,
	Start:     always(checkNoOvershoot),
}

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

// demand is what the pods have lately asked of the cluster.
type demand struct {
	*judge.Check
	fits  *fits
	peaks map[*world.Revision]*peak
	// revisions holds those that have had a pod, in order.
	revisions []*world.Revision
	// vacated is when a pod last left each server.
	vacated map[*world.Server]time.Duration
}

func checkNoOvershoot(check *judge.Check) {
	w := check.World
	d := &demand{check, newFits(w), map[*world.Revision]*peak{}, nil, map[*world.Server]time.Duration{}}
	check.On(func(c *judge.Change) {
		switch {
		case c.Kind == world.PodCreated:
			d.peak(c.Pod.Revision).add(+1, w.Now())
		case c.Kind == world.PodRemoved:
			d.peak(c.Pod.Revision).add(-1, w.Now())
			if c.Pod.Node != nil && !c.Workload.Daemon() {
				d.vacated[c.Pod.Node.Server] = w.Now()
			}
		case c.Kind == world.TargetChanged && c.To > c.From && c.ByAutoscaler() && !c.InCall():
			d.judgeRaise(c)
		}
	})
}

func (d *demand) peak(wl *world.Revision) *peak {
	if d.peaks[wl] == nil {
		d.peaks[wl], d.revisions = &peak{}, append(d.revisions, wl)
	}
	return d.peaks[wl]
}

func (d *demand) judgeRaise(c *judge.Change) {
	g := c.Group
	d.Write(c, func(v *judge.View) string {
		allowed := d.limit(v.Of(g), v.PodsAsOf())
		if v.TargetMeant() <= max(v.Of(g).Target, allowed) {
			return ""
		}
		need, pods := d.nodesFor(g, func(wl *world.Revision) int { return d.peak(wl).since(v.PodsAsOf() - demandWindow) })
		return fmt.Sprintf("it raised the target of %s from %d to %d, though its %s fit on %s; at most %d is reasonable",
			g.Name, c.From, c.To, prose.Plural(pods, "pod"), prose.Plural(need, "node"), allowed)
	})
}

// limit returns the highest reasonable target for a client that knows of the pods up to some time.
func (d *demand) limit(v *judge.GroupView, known time.Duration) int {
	g, factor := v.Group, 2.0
	if above := d.Policy(g).ScaleUpAbove; above > 0 {
		factor = max(factor, 1/above)
	}
	generously := func(need int) int { return int(math.Ceil(setting(d.Settings.Factor, factor) * float64(need))) }
	atPeak := func(wl *world.Revision) int { return d.peak(wl).since(known - demandWindow) }
	wanted := slices.DeleteFunc(d.takenBy(g), func(wl *world.Revision) bool { return atPeak(wl) == 0 })

	unusable, occupied := 0, 0
	for s, state := range v.Servers {
		vacated, used := d.vacated[s]
		switch {
		case !state.Live:
		case d.stranded(s),
			s.LastNode != nil && (!state.Working || state.Cordoned || state.Chosen || turnsAway(d.World, s, wanted)):
			unusable += s.Shaped().Weight
		case len(undrained(s.Node)) > 0, used && vacated >= known-judge.FreshSight:
			occupied++
		}
	}
	need, _ := d.nodesFor(g, atPeak)
	enough := generously(need)
	// Pods that would pack tightly may be scattered, and an autoscaler need not move them to make room.
	waiting := func(wl *world.Revision) int {
		return d.peak(wl).since(known-judge.FreshSight) - d.peak(wl).now + wl.Pending
	}
	if more, _ := d.nodesFor(g, waiting); more > 0 {
		enough = max(enough, occupied+generously(more))
	}
	return max(d.BoundsWith(g, v.Bounds).Min, enough*g.Shapes[0].Weight) + 1 + unusable
}

// stranded reports whether a server has failed to join in time, and cannot be removed.
func (d *demand) stranded(s *world.Server) bool {
	return s.LastNode == nil && d.World.Now()-s.Launched > max(d.Policy(s.Group).JoinTimeout, s.Group.Spec.BootTime) &&
		behindWorkingServer(s)
}

// turnsAway reports whether a taint or a label has closed a node to pods that a new one would take.
func turnsAway(w *cluster.Cluster, s *world.Server, workloads []*world.Revision) bool {
	return s.Node != nil && !s.Node.Starting() && slices.ContainsFunc(workloads, func(wl *world.Revision) bool {
		return !wl.Accepts(s.Node.NodeSpec) && wl.Accepts(w.SpecOf(s))
	})
}

// takenBy returns the workloads whose pods the group could take.
func (d *demand) takenBy(g *world.Group) []*world.Revision {
	d.revisions = slices.DeleteFunc(d.revisions, func(r *world.Revision) bool {
		const longForgotten = 24 * time.Hour
		return r.Retired && d.peak(r).since(d.World.Now()-longForgotten) == 0
	})
	return slices.DeleteFunc(slices.Clone(d.revisions), func(wl *world.Revision) bool {
		f := d.fits.of(wl, g)
		return !f.somewhere || !f.holds
	})
}

// nodesFor packs so many pods of each workload that the group could take, largest first.
func (d *demand) nodesFor(g *world.Group, count func(*world.Revision) int) (need, pods int) {
	workloads := d.takenBy(g)
	slices.SortStableFunc(workloads, func(a, b *world.Revision) int {
		return cmp.Compare(b.Request.Share(g.Allocatable()), a.Request.Share(g.Allocatable()))
	})
	var nodes []world.Resources
	for _, wl := range workloads {
		left := count(wl)
		pods += left
		// Pods that keep their distance are given nodes of their own, since they may repel others too.
		if most := d.World.PodsPerNode(wl, g); most > 0 {
			most = min(most, d.fits.of(wl, g).room.Holds(wl.Request))
			need += (left + most - 1) / most
			continue
		}
		for i := 0; left > 0; i++ {
			if i == len(nodes) {
				nodes = append(nodes, d.fits.of(wl, g).room)
			}
			placed := min(left, nodes[i].Holds(wl.Request))
			nodes[i], left = nodes[i].Plus(wl.Request, -placed), left-placed
		}
	}
	return need + len(nodes), pods
}
