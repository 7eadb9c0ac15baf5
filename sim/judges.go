package sim

import (
	"cmp"
	"slices"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/engine"
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

// judges holds a run's one judge or, if several processes run, one for the whole and one for each program.
type judges struct {
	whole *judge.Judge
	// all ends with whole.
	all []*judge.Judge
	// names holds those of the invariants, in the order of a result.
	names []string
}

func newJudges(e *engine.Engine, plan *autoscaler.Plan, shared judge.Setup) (*judges, error) {
	js := &judges{}
	for _, d := range shared.Invariants {
		js.names = append(js.names, d.Name)
	}
	whole := shared
	whole.Policy = plan.Together
	var setups []judge.Setup
	for i, p := range e.World.Programs {
		if len(e.World.Clients) == 1 || p.Principal != p {
			continue
		}
		own := shared
		own.Program, own.Policy = p, plan.Programs()[i].Treats
		own.Invariants = slices.DeleteFunc(slices.Clone(own.Invariants), func(d judge.Definition) bool {
			return d.Scope == judge.WholeRun || d.Scope == judge.EachAutoscaler && !p.Scales
		})
		setups = append(setups, own)
	}
	if len(setups) > 0 {
		whole.Invariants = slices.DeleteFunc(slices.Clone(whole.Invariants), func(d judge.Definition) bool {
			return d.Scope != judge.WholeRun
		})
	}
	for _, setup := range append(setups, whole) {
		j, err := judge.New(e.Cluster, setup)
		if err != nil {
			return nil, err
		}
		js.all, js.whole = append(js.all, j), j
	}
	return js, nil
}

func (js *judges) settle() {
	for _, j := range js.all {
		j.Settle()
	}
}

func (js *judges) deadlines() (running, stopped int) {
	for _, j := range js.all {
		r, s := j.Deadlines()
		running, stopped = running+r, stopped+s
	}
	return running, stopped
}

// intended asks the judge of the program that tends the group.
func (js *judges) intended(g *world.Group) int {
	at := slices.IndexFunc(js.all, func(j *judge.Judge) bool { return j.Program() == g.Tender })
	return js.all[max(at, 0)].Intended(g)
}

// byWeight orders the ways in which an invariant can end. Among programs, the last of them stands for all.
var byWeight = []string{"", Off, Idle, Held, Partial, Open, Violated}

func (js *judges) finish(complete bool) []judge.State {
	states := make([]judge.State, len(js.names))
	for _, j := range js.all {
		for _, s := range j.Finish(complete) {
			if j != js.whole && s.Detail != "" {
				s.Detail = j.Program().Name + ": " + s.Detail
			}
			at := &states[slices.Index(js.names, s.Name)]
			*at = slices.MaxFunc([]judge.State{*at, s}, func(a, b judge.State) int {
				return cmp.Compare(slices.Index(byWeight, a.State), slices.Index(byWeight, b.State))
			})
		}
	}
	return states
}
