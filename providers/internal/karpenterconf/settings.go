// Package karpenterconf configures Karpenter for a scenario, and says what it then promises.
package karpenterconf

import (
	"maps"
	"slices"
	"strconv"

	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/internal/argv"
	"github.com/simrun/simrun/scenarios"
)

// Settings are Karpenter's flags and variables for one scenario.
type Settings struct {
	Args, IgnoredArgs []string
	// Env holds the scenario's variables, over simrun's defaults.
	Env map[string]string
}

// flags names Karpenter's flags. Each has a variable, in upper case.
var flags = []string{
	"ami-refresh-interval", "batch-idle-duration", "batch-max-duration", "cpu-requests",
	"disable-cluster-state-observability", "disable-dry-run", "disable-leader-election", "eks-control-plane",
	"feature-gates", "ignore-dra-requests", "interruption-queue", "isolated-vpc", "log-level", "min-values-policy",
	"preference-policy", "reserved-enis", "subnet-refresh-interval", "vm-memory-overhead-percent",
}

// replaced holds the settings that describe the user's own cluster or take the log elsewhere.
var replaced = []string{
	"CLUSTER_CA_BUNDLE", "CLUSTER_ENDPOINT", "CLUSTER_NAME", "ENABLE_ZONAL_SHIFT", "KUBECONFIG",
	"KUBERNETES_MIN_VERSION", "LOG_ERROR_OUTPUT_PATHS", "LOG_OUTPUT_PATHS", "MEMORY_LIMIT",
}

// SettingsOf leaves out the flags of a file that was written for another autoscaler.
func SettingsOf(written scenarios.Autoscaler) Settings {
	s := Settings{Env: map[string]string{
		// Renewing a lease every two seconds would be much of a run that has no use for it.
		"DISABLE_LEADER_ELECTION":   strconv.FormatBool(written.Replicas == 0),
		"LEADER_ELECTION_NAMESPACE": "kube-system",
		// These halve its CPU time. The first turns off only metrics and events, which nobody reads here.
		"DISABLE_CLUSTER_STATE_OBSERVABILITY": "true",
		"GOGC":                                "800",
		"GOMEMLIMIT":                          "2500MiB",
		// Version 1.0 needs these two.
		"SYSTEM_NAMESPACE": "kube-system",
		"DISABLE_WEBHOOK":  "true",
	}}
	maps.Copy(s.Env, written.Env)
	maps.DeleteFunc(s.Env, func(name, _ string) bool { return slices.Contains(replaced, name) })
	s.Env["CLUSTER_NAME"] = wellknown.Cluster
	for _, arg := range written.Args {
		switch {
		case slices.Contains(replaced, karpenter.VariableOf(arg)):
		case written.Kind == scenarios.KindKarpenter || slices.Contains(flags, argv.FlagName(arg)):
			s.Args = append(s.Args, arg)
		default:
			s.IgnoredArgs = append(s.IgnoredArgs, arg)
		}
	}
	return s
}

func (s Settings) value(name string) string {
	return karpenter.Setting(scenarios.Autoscaler{Args: s.Args, Env: s.Env}, name)
}

func (s Settings) on(name string) bool {
	on, _ := strconv.ParseBool(s.value(name))
	return on
}
