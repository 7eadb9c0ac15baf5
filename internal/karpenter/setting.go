package karpenter

import (
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/scenarios"
)

// VariableOf returns the variable that stands for one of Karpenter's flags.
func VariableOf(arg string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// Setting returns one of Karpenter's settings by the name of its variable. A flag wins.
func Setting(a scenarios.Autoscaler, name string) string {
	for i, arg := range slices.Backward(a.Args) {
		switch _, value, given := strings.Cut(arg, "="); {
		case !strings.HasPrefix(arg, "-") || VariableOf(arg) != name:
		case given:
			return value
		case i+1 < len(a.Args) && !strings.HasPrefix(a.Args[i+1], "-"):
			return a.Args[i+1]
		default:
			return "true"
		}
	}
	return a.Env[name]
}

// Gate reports whether a feature gate that is off by default has been turned on.
func Gate(a scenarios.Autoscaler, name string) (on bool) {
	for pair := range strings.SplitSeq(Setting(a, "FEATURE_GATES"), ",") {
		if key, value, _ := strings.Cut(pair, "="); strings.TrimSpace(key) == name {
			on, _ = strconv.ParseBool(strings.TrimSpace(value))
		}
	}
	return on
}

// EntryOf returns Karpenter's entry among a scenario's programs. A binary can take the autoscaler's place, so that is
// the one if no other is.
func EntryOf(sc *scenarios.Scenario) scenarios.Autoscaler {
	if i := slices.IndexFunc(sc.Alongside, isKarpenter); i >= 0 {
		return sc.Alongside[i]
	}
	return sc.Autoscaler
}

func isKarpenter(a scenarios.Autoscaler) bool { return a.Kind == scenarios.KindKarpenter }

// TakesGroups reports whether the scenario's plain groups are to be NodePools, since it has no other autoscaler.
func TakesGroups(sc *scenarios.Scenario) bool {
	others := []string{scenarios.KindClusterAutoscaler, scenarios.KindEscalator}
	return isKarpenter(EntryOf(sc)) && (isKarpenter(sc.Autoscaler) || sc.Autoscaler.Kind == scenarios.KindNone) &&
		!slices.ContainsFunc(sc.Alongside, func(a scenarios.Autoscaler) bool { return slices.Contains(others, a.Kind) })
}
