package knownbugs

import (
	"cmp"
	"slices"
	"strings"

	"github.com/simrun/simrun/scenarios"
)

// Provokes reports whether a run had what it takes to set off an incident: each kind of its faults or, if it has
// none, one of its flags. A function or a logged error alone proves little, as every scale-down shares them.
func Provokes(incident *scenarios.Scenario, fired []scenarios.Step, args []string) bool {
	needed, struck := faultKinds(incident.Timeline), faultKinds(fired)
	if len(needed) > 0 {
		return !slices.ContainsFunc(needed, func(kind string) bool { return !slices.Contains(struck, kind) })
	}
	flags := incident.Autoscaler.Args
	return len(flags) == 0 || anyPair(args, flags, func(a, b string) bool { return flagName(a) == flagName(b) })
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
