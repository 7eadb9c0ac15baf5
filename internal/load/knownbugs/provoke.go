package knownbugs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/simrun/simrun/scenarios"
)

// Run is what a run brought upon its autoscaler.
type Run struct {
	Fired []scenarios.Step
	Args  []string
	Model map[string]string
}

// Provokes reports whether a run had what it takes to set off an incident: its switches, and each kind of its faults
// or, if it has none, one of its flags. A function alone proves little, as every scale-down shares some.
func (run Run) Provokes(incident *scenarios.Scenario) bool {
	for name := range incident.Model {
		if run.Model[name] == "" {
			return false
		}
	}
	needed, struck := faultKinds(incident.Timeline), faultKinds(run.Fired)
	if len(needed) > 0 {
		return !slices.ContainsFunc(needed, func(kind string) bool { return !slices.Contains(struck, kind) })
	}
	flags := incident.Autoscaler.Args
	return len(flags) == 0 || anyPair(run.Args, flags, func(a, b string) bool { return flagName(a) == flagName(b) })
}

func flagName(arg string) string {
	name, _, _ := strings.Cut(arg, "=")
	return name
}

// faultKinds leaves out changes of demand, and has one word for the faults that look alike to an autoscaler.
func faultKinds(steps []scenarios.Step) (kinds []string) {
	for _, s := range steps {
		switch verb := s.Verb(); verb {
		case "apply", "curve", "deploy", "load", "scaleWorkload":
		case "deleteServer", "reclaim", "scheduleRetirement":
			kinds = append(kinds, "lost server")
		case "zoneOutage":
			kinds = append(kinds, verb, "lost server", "stockout")
		case "neverJoin", "slowJoin":
			kinds = append(kinds, "no Node")
		case "apiFault":
			kinds = append(kinds, cmp.Or(s.APIFault.Effect, scenarios.EffectError))
		default:
			kinds = append(kinds, verb)
		}
	}
	return kinds
}
