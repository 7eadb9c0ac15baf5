package reports

import (
	"fmt"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/invariants"
	"github.com/simrun/simrun/sim"
)

// autoscalerOf names what ran, and how it differs from what the scenario's flags suggest.
func autoscalerOf(r sim.Result) string {
	a := r.Autoscaler
	name := strings.TrimSpace(a.Kind + " " + a.Version)
	if len(a.Defects) > 0 {
		name += " with the defect " + strings.Join(a.Defects, " and ")
	}
	if len(a.IgnoredArgs) > 0 {
		name += ", ignoring " + strings.Join(a.IgnoredArgs, " ")
	}
	return name + beside(r)
}

// beside names the programs alongside, to follow the autoscaler's name.
func beside(r sim.Result) (text string) {
	joint := ", beside "
	for _, other := range r.Alongside {
		text, joint = text+joint+strings.TrimSpace(other.Name+" "+other.Version), " and "
	}
	return text
}

// title tells a run from the others of its file.
func title(r sim.Result) string {
	return fmt.Sprintf("%s (%s, seed %d)", r.Name, autoscalerOf(r), r.Seed)
}

func describe(v sim.Violation) string {
	where := ""
	if v.Group != "" {
		where = " in " + v.Group
	}
	if v.Line > 0 {
		where += fmt.Sprintf(" (line %d)", v.Line)
	}
	return fmt.Sprintf("%s at %s%s: %s", v.Invariant, prose.Seconds(v.AtSeconds), where, v.Message)
}

func describeHarm(h sim.Harm) string {
	return fmt.Sprintf("%s from %s: %s", h.Goal, prose.Seconds(h.AtSeconds), h.Message)
}

// headline is the shortest account of why a run did not pass.
func headline(r sim.Result) string {
	if r.Status == sim.Hurt && len(r.Harm) > 0 {
		return describeHarm(r.Harm[0])
	}
	if r.Reason == "" && len(r.Violations) > 0 {
		return describe(r.Violations[0])
	}
	return r.Reason
}

// promiseOf returns what an invariant promises, or "" for a test's own.
func promiseOf(name string) string {
	for _, invariant := range invariants.List() {
		if invariant.Name == name {
			return invariant.Promise
		}
	}
	return ""
}
