package goals

import (
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

var podsRun = goal{
	Goal: catalog.Goal{
		Name:     "pods-run",
		Promise:  "No pod waits long to be ready, or for a node that can never come, and no Job fails for good.",
		Settings: []string{"within"},
	},
	within: time.Hour,
	start:  watchPods,
}

// waitingPods follows the pods of a workload that are not ready. One that is replaced hands its wait on.
type waitingPods struct {
	*spell
	lineages queue[int]
	latest   map[int]*world.Pod
	// loss says what last took one of a Job's pods.
	loss func() string
}

func watchPods(w *watch) {
	of := lazily(w.newWaitingPods)
	w.Observe(func(c *world.Change) {
		if c.Workload == nil || c.Kind == world.EvictionRefused {
			return
		}
		if waiting := of(c.Workload); waiting != nil {
			waiting.observe(c)
		}
	})
	w.atEnd = func() {
		for _, wl := range w.Workloads {
			i := slices.IndexFunc(wl.Revisions, func(r *world.Revision) bool { return len(r.Queue) > 0 && w.stranded(r) })
			if waiting := of(wl); waiting != nil && waiting.holds && waiting.harm == nil && i >= 0 {
				wl := wl.Revisions[i]
				waiting.tell = func() string {
					return fmt.Sprintf("%s had %s that no node could ever take, waiting", wl.Name, prose.Plural(wl.Pending, "pod"))
				}
				waiting.why = func() string { return sentences(w.whyWaiting(wl.Queue[0])) }
				waiting.miss()
			}
		}
	}
}

func (w *watch) newWaitingPods(wl *world.Workload) *waitingPods {
	if w.expendable(wl) {
		return nil
	}
	all := &waitingPods{spell: w.newSpell(wl.Name), latest: map[int]*world.Pod{}}
	if all.spell == nil {
		return nil
	}
	all.state = func() (time.Duration, bool) {
		// A StatefulSet that shrinks gives up the places of the pods that it was still to replace.
		for first, waits := all.lineages.first(); waits; first, waits = all.lineages.first() {
			if p := all.latest[first.item]; !p.Terminating && !p.Removed || wl.Active < wl.Wanted() {
				return first.since, true
			}
			all.set(all.latest[first.item], false)
		}
		return 0, false
	}
	all.pods = func() int { return len(all.latest) }
	all.tell = func() string {
		return fmt.Sprintf("%s had %s waiting to be ready", wl.Name, prose.Plural(len(all.latest), "pod"))
	}
	all.why = func() string {
		first, _ := all.lineages.first()
		return sentences(w.whyWaiting(all.latest[first.item]))
	}
	return all
}

func (all *waitingPods) observe(c *world.Change) {
	all.stir()
	switch p, w := c.Pod, all.watch; {
	case c.Kind == world.JobFailed:
		var causes []string
		if all.loss != nil {
			causes = append(causes, all.loss())
		}
		w.report(
			c.Workload.Name,
			w.Now(),
			"the Job "+c.Revision.Controller+" failed for good",
			sentences(append(causes, c.Text)),
		)
		all.loss = nil
	case p == nil:
	case p.Terminating || p.Removed || p.Finished:
		if p.Revision.Job != nil && p.Node != nil && !p.Finished && !p.Unwanted && p.Terminating != p.Removed {
			all.loss = w.whatEnded(p, c.Cause)
		}
		// Its successor may have taken its place already.
		if all.latest[p.Lineage] == p && (p.Finished || p.Unwanted || p.Workload.Daemon()) {
			all.set(p, false)
		}
	default:
		leavesWithNode := p.Target != nil && p.Target.Server.State.Deleting
		all.set(p, (!p.Running || !p.Ready) && !leavesWithNode)
	}
}

func (all *waitingPods) set(p *world.Pod, waits bool) {
	all.lineages.set(p.Lineage, waits, all.watch.Now())
	if waits {
		all.latest[p.Lineage] = p
	} else {
		delete(all.latest, p.Lineage)
	}
}

// stranded reports whether no node that there is or could be would suit a revision's pods.
func (o *Owner) stranded(wl *world.Revision) bool {
	return !slices.ContainsFunc(o.Groups, func(g *world.Group) bool {
		suits := func(s *world.Server) bool {
			return s.Node != nil && wl.Nodes.Selects(s.Node.Labels) && wl.Nodes.Tolerates(o.SpecOf(s).Taints) &&
				s.Shaped().Allocatable.Holds(wl.Request) > 0
		}
		nodes, _ := o.suiting(wl, g)
		return !g.Deleted && len(nodes) > 0 || slices.ContainsFunc(g.Servers, suits)
	})
}
