// Package goals says whether the cluster's owner was hurt, and why. A goal reads the world and allows no excuse:
// whether the autoscaler is to blame is for the invariants to say.
package goals

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// goal is one goal, and the way to start it for a run.
type goal struct {
	catalog.Goal
	within time.Duration
	start  func(*watch)
}

var all = []goal{staysUp, podsRun, nodesRenew, noChurn, noWaste}

// List describes the goals, in the order of a result.
func List() (described []catalog.Goal) {
	for _, g := range all {
		described = append(described, g.Goal)
	}
	return described
}

// Harm is one stretch of time in which a goal was missed, for a workload or else a group.
type Harm struct {
	Goal, Workload, Group string
	At, Length            time.Duration
	Message               string
	// Pods is the most that suffered at once, where the goal counts them.
	Pods int
	// Why is the cause as it stood when the goal was missed.
	Why string
}

// State is how a goal ended. It is open if harm had begun, and not yet lasted too long.
type State struct{ Name, State, Detail string }

// Settings is what the owner has set the autoscaler to do.
type Settings interface {
	Policy(*world.Group) *autoscaler.Policy
	Bounds(*world.Group) autoscaler.Bounds
	Tends(*world.Group) bool
	LimitReached(*world.Group) *autoscaler.Limit
	MayShrink(*world.Group) bool
	OptedOut(*world.Server) bool
}

// Owner follows the goals of one run. Create it before the first group is added.
type Owner struct {
	*cluster.Cluster
	Settings
	witness *witness
	watches []*watch
	// missed hears of each harm as its goal is missed.
	missed func(Harm)
	harms  []*Harm
	// stirred holds the spells to look at once this instant is over.
	stirred []*spell
}

// New starts to observe the world.
func New(cl *cluster.Cluster, settings Settings, missed func(Harm)) *Owner {
	o := &Owner{Cluster: cl, Settings: settings, missed: missed}
	written := &cl.Scenario.Goals
	if !written.Off {
		o.witness = newWitness(cl.World)
	}
	for _, g := range all {
		w := &watch{Owner: o, goal: g, written: written.Named()[g.Name], listed: map[string]int{}}
		o.watches = append(o.watches, w)
		w.off = written.Off || w.written.Off
		if !w.off {
			g.start(w)
		}
	}
	return o
}

// Settle judges the state of the world. Call it after the events of each instant.
func (o *Owner) Settle() {
	for _, s := range o.stirred {
		s.stirred = false
		s.look()
	}
	o.stirred = o.stirred[:0]
}

// Troubled reports whether some harm goes on, however short it is so far.
func (o *Owner) Troubled() bool {
	return slices.ContainsFunc(o.watches, func(w *watch) bool {
		return slices.ContainsFunc(w.spells, func(s *spell) bool { return s.holds })
	})
}

// Finish ends the harm that still lasts, and returns all of it in the order in which it began.
func (o *Owner) Finish(complete bool) (harms []Harm, states []State) {
	for _, w := range o.watches {
		if complete && w.atEnd != nil {
			w.atEnd()
		}
		states = append(states, w.finish())
	}
	for _, h := range o.harms {
		harms = append(harms, *h)
	}
	slices.SortStableFunc(harms, func(a, b Harm) int { return cmp.Compare(a.At, b.At) })
	return harms, states
}

// watch is one goal in one run.
type watch struct {
	*Owner
	goal    goal
	written *scenarios.Goal
	off     bool
	atEnd   func()
	spells  []*spell
	// listed counts the harms of each workload or group, and unlisted those that a result leaves out.
	listed   map[string]int
	unlisted int
}

// mostListed is how many harms of one goal to one workload or group a result lists.
const mostListed = 10

// limits returns those of a workload or a group, with no field left out, and whether the goal covers it.
func (w *watch) limits(name string) (scenarios.GoalLimits, bool) {
	own, shared := w.written.Per[name], w.written.GoalLimits
	return scenarios.GoalLimits{
		Within:   cmp.Or(own.Within, shared.Within, &w.goal.within),
		MinReady: cmp.Or(own.MinReady, shared.MinReady, &scenarios.Amount{Value: 1}),
		Times:    cmp.Or(own.Times, shared.Times, new(3)),
	}, !slices.Contains(w.written.Except, name)
}

func (w *watch) report(subject string, at time.Duration, message, why string) *Harm {
	h := &Harm{Goal: w.goal.Name, Workload: subject, At: at, Length: w.Now() - at, Message: message, Why: why}
	if w.goal.OfGroups {
		h.Workload, h.Group = "", subject
	}
	w.listed[subject]++
	if w.listed[subject] > mostListed {
		w.unlisted++
		return h
	}
	w.harms = append(w.harms, h)
	w.missed(*h)
	return h
}

func (w *watch) finish() State {
	state := State{Name: w.goal.Name, State: "held"}
	for _, s := range w.spells {
		// Some pod is always just starting.
		if s.holds && s.harm == nil && state.Detail == "" && w.Now()-s.since > s.within/20 {
			state.State = "open"
			state.Detail = fmt.Sprintf("%s for %s of the %s allowed",
				s.tell(), prose.Rounded(w.Now()-s.since), prose.Rounded(s.within))
		}
		s.end()
	}
	switch {
	case w.off:
		state.State = "off"
	case w.unlisted > 0:
		state.State, state.Detail = "missed", fmt.Sprintf("%d more harms are not listed", w.unlisted)
	case len(w.listed) > 0:
		state.State, state.Detail = "missed", ""
	}
	return state
}

// expendable reports whether a workload only fills room that others may take.
func (o *Owner) expendable(wl *world.Workload) bool {
	// cluster-autoscaler's default, which a flag can move.
	const cutoff = -10
	return wl.Priority() < cutoff || wl.Priority() < 0 && slices.ContainsFunc(o.Groups, func(g *world.Group) bool {
		is := o.Policy(g).Expendable
		return g.Pool == nil && is != nil && is(&wl.Workload)
	})
}
