package sim

import (
	"strings"

	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/scenarios"
)

// withholder keeps the values of flags and variables that may be secret out of a result and its trace.
type withholder struct {
	// shown holds what may be written of each argument that the scenario gives.
	shown map[string]string
	// scrubber is nil if there is nothing to withhold.
	scrubber *strings.Replacer
}

func newWithholder(sc *scenarios.Scenario) withholder {
	shared := kept.Share(sc)
	w := withholder{map[string]string{}, shared.Scrubber()}
	for p, program := range sc.Programs() {
		for i, shown := range shared.Programs()[p].Args {
			if shown != program.Args[i] {
				w.shown[program.Args[i]] = shown
			}
		}
	}
	return w
}

func (w withholder) scrub(texts ...*string) {
	for _, text := range texts {
		*text = w.scrubber.Replace(*text)
	}
}

// event leaves alone the lines about the world, which the autoscaler has no hand in.
func (w withholder) event(e Event) Event {
	if e.Kind != EventPod && e.Kind != EventStep {
		w.scrub(&e.Text)
	}
	return e
}

func (w withholder) trace(to func(Event)) func(Event) {
	if to == nil || w.scrubber == nil {
		return to
	}
	return func(e Event) { to(w.event(e)) }
}

// result needs the lists of arguments to be its own copies.
func (w withholder) result(r *Result) {
	if w.scrubber == nil {
		return
	}
	w.scrub(&r.Reason, &r.Stacks)
	var lists [][]string
	for _, id := range r.programs() {
		lists = append(lists, id.Args, id.IgnoredArgs)
	}
	for _, args := range lists {
		for i := range args {
			if shown, secret := w.shown[args[i]]; secret {
				args[i] = shown
			}
			w.scrub(&args[i])
		}
	}
	for i, e := range r.Story {
		r.Story[i] = w.event(e)
	}
	for i := range r.Harm {
		w.scrub(&r.Harm[i].Message, &r.Harm[i].Why)
	}
	for _, states := range [][]InvariantState{r.Goals, r.Invariants} {
		for i := range states {
			w.scrub(&states[i].Detail)
		}
	}
	for _, violations := range [][]Violation{r.Violations, r.Excused} {
		for i := range violations {
			v := &violations[i]
			w.scrub(&v.Message, &v.Excuse, &v.Stack, &v.Untraced)
			for j := range v.Logged {
				w.scrub(&v.Logged[j].Text)
			}
		}
	}
}
