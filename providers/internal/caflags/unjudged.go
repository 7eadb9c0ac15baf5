package caflags

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/scenarios"
)

// unjudged are the flags that change a promise in a way that a policy cannot express. Each says what a
// value does, or "" if it is harmless.
var unjudged = map[string]func(f *Flags, value string) string{
	"balance-similar-node-groups":           (*Flags).unbalanced,
	"capacity-buffer-controller-enabled":    whenTrue(needsCRD),
	"capacity-buffer-pod-injection-enabled": whenTrue(needsCRD),
	"capacity-quotas-enabled":               whenTrue(needsCRD),
	"enable-provisioning-requests":          whenTrue(needsCRD),
	"enable-proactive-scaleup": whenTrue(
		"grows for pods that do not exist yet, which no-overshoot does not allow for",
	),
	"force-ds": whenTrue("can rule out a group that demand-met expects to grow"),
	"grpc-expander-url": func(*Flags, string) string {
		return "names a service that the simulation does not have"
	},
	"scheduler-config-file": func(*Flags, string) string {
		return "changes where it thinks that pods fit, while the simulated scheduler keeps its defaults"
	},
	"max-nodes-per-scaleup": whenBelow(10, "can slow growth past the deadline of demand-met"),
	"kube-client-qps":       whenBelow(1, "can slow it past any deadline"),
	"gpu-total": func(f *Flags, value string) string {
		kind, _, _ := strings.Cut(value, ":")
		if f.provider.GPULabel == "" {
			return "is not judged, since this cloud names no label for the type of a GPU"
		}
		if slices.ContainsFunc(f.groups, func(g scenarios.Group) bool { return g.Labels[f.provider.GPULabel] == kind }) {
			return ""
		}
		return "limits nothing, since no group has the label " + f.provider.GPULabel + "=" + kind
	},
	"startup-taint":        ignoresTaint(func(key, value string) bool { return key == value }),
	"ignore-taint":         ignoresTaint(func(key, value string) bool { return key == value }),
	"status-taint":         ignoresTaint(func(key, value string) bool { return key == value }),
	"startup-taint-prefix": ignoresTaint(strings.HasPrefix),
}

const needsCRD = "needs custom resources that the simulated API server does not have"

func whenTrue(effect string) func(*Flags, string) string {
	return func(_ *Flags, value string) string {
		if on, _ := strconv.ParseBool(cmp.Or(value, "true")); on {
			return effect
		}
		return ""
	}
}

func whenBelow(least float64, effect string) func(*Flags, string) string {
	return func(_ *Flags, value string) string {
		if number, err := strconv.ParseFloat(value, 64); err == nil && number > 0 && number < least {
			return effect
		}
		return ""
	}
}

func ignoresTaint(matches func(key, value string) bool) func(*Flags, string) string {
	return func(f *Flags, value string) string {
		for _, g := range f.groups {
			if slices.ContainsFunc(g.Taints, func(t scenarios.Taint) bool { return matches(t.Key, value) }) {
				return "tells it that a taint of " + g.Name + " will pass, but that taint stays for good"
			}
		}
		return ""
	}
}

func (f *Flags) warnOfUnjudged() {
	for _, flag := range f.Given {
		if effectOf := unjudged[flag.Name]; effectOf != nil {
			if effect := effectOf(f, flag.Value); effect != "" {
				f.warn(flag.Index, "--%s %s", flag.Name, effect)
			}
		}
	}
}
