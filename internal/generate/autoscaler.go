package generate

import (
	"slices"
	"strings"

	"github.com/simrun/simrun/scenarios"
)

func (d *draft) drawAutoscaler() {
	a := &d.sc.Autoscaler
	switch a.Kind = d.Kind; d.Kind {
	case scenarios.KindReference, scenarios.KindClusterAutoscaler:
		a.Args = d.drawFlags()
		if d.Kind == scenarios.KindClusterAutoscaler && d.cloud.Name == scenarios.AWS && d.oneIn("retries", 8) {
			a.Env = map[string]string{"AWS_MAX_ATTEMPTS": pick(d, "attempts", "1", "5")}
		}
	case scenarios.KindEscalator:
		a.Config = d.drawEscalatorConfig()
	case scenarios.KindKarpenter:
		a.Env = d.drawKarpenterSettings()
		if d.oneIn("standby", 6) {
			a.Replicas = 2
		}
	}
}

func (d *draft) drawFlags() (args []string) {
	maybe := func(n int, flag string, values ...string) {
		if d.oneIn(flag, n) {
			args = append(args, flag+"="+pick(d, flag, values...))
		}
	}
	// A run costs in proportion to its scans, so most scan less often than by default.
	if !d.oneIn("default scan interval", 8) {
		maybe(1, "--scan-interval", "1m", "30s")
	}
	if example := d.cloud.Provider.Discovery.Example; example != nil {
		maybe(3, "--node-group-auto-discovery", example(groupPrefix))
	}
	for _, option := range d.cloud.Provider.Options {
		flag, value, _ := strings.Cut(option, "=")
		maybe(2, flag, value)
	}
	if flag := d.startupTaintFlag(); flag != "" {
		args = append(args, flag)
	}
	maybe(2, "--scale-down-unneeded-time", "2m", "1m", "5m")
	maybe(2, "--scale-down-delay-after-add", "2m", "5m")
	maybe(4, "--max-node-provision-time", "10m", "8m")
	maybe(8, "--scale-down-unready-time", "5m")
	maybe(8, "--scale-down-utilization-threshold", "0.7", "0.3")
	maybe(8, "--node-deletion-batcher-interval", "10s")
	maybe(8, "--balance-similar-node-groups", "true")
	maybe(8, "--enforce-node-group-min-size", "true")
	maybe(16, "--scale-down-enabled", "false")
	maybe(16, "--max-nodes-total", "12", "6")
	maybe(16, "--cores-total", "0:48", "16:320", "8:24")
	maybe(16, "--min-replica-count", "3")
	return args
}

// startupTaintFlag is empty if no group has such a taint. Every version knows this older name of --startup-taint.
func (d *draft) startupTaintFlag() string {
	if slices.ContainsFunc(d.sc.Groups, func(g scenarios.Group) bool { return len(g.StartupTaints) > 0 }) {
		return "--ignore-taint=" + startupTaint
	}
	return ""
}

// groupOptions are those by which one group overrides a flag of cluster-autoscaler.
var groupOptions = []string{
	"scaledownutilizationthreshold=0.8", "scaledownunneededtime=3m", "scaledownunreadytime=5m",
	"scaledowngpuutilizationthreshold=0.8", "ignoredaemonsetsutilization=true",
}

// rareFlags are cluster-autoscaler's flags that only variants get, since the reference lacks some and a
// release may lack any. Flags on one line go together.
var rareFlags = []string{
	// Growth.
	"--parallel-scale-up=true --balance-similar-node-groups=true",
	"--balance-similar-node-groups=true --balancing-label=kubernetes.io/os",
	"--expander=most-pods",
	"--expander=least-nodes",
	"--expander=random",
	"--enforce-node-group-min-size=true",
	"--new-pod-scale-up-delay=1m",
	"--salvo-scale-up=true",
	"--fastpath-binpacking-enabled=true",
	"--scaleup-simulation-for-skipped-node-groups-enabled=true",
	"--frequent-loops-enabled=false",
	"--async-node-groups=true",
	"--bypassed-scheduler-names=default-scheduler",
	"--allowed-scheduler-names=default-scheduler",
	"--expendable-pods-priority-cutoff=-1",
	// Limits.
	"--max-nodes-total=8",
	"--cores-total=12:40",
	"--memory-total=32:160",
	// Shrinking.
	"--scale-down-delay-type-local=true --scale-down-delay-after-delete=1m",
	"--max-scale-down-parallelism=2 --max-drain-parallelism=1",
	"--max-drain-parallelism=3",
	"--node-deletion-batcher-interval=30s",
	"--dynamic-node-delete-delay-after-taint-enabled=true",
	"--cordon-node-before-terminating=false",
	"--daemonset-eviction-for-empty-nodes=true",
	"--ignore-daemonsets-utilization=true",
	"--skip-nodes-with-local-storage=false",
	"--drain-priority-config=1000:60,0:600",
	"--node-deletion-candidate-ttl=10m",
	"--max-bulk-soft-taint-count=1",
	"--max-pod-eviction-time=30s",
	"--scale-down-unready-enabled=false",
	"--node-removal-latency-tracking-enabled=true --max-node-skip-eval-time-tracker-enabled=true",
	// Failures.
	"--force-delete-unregistered-nodes=true --force-delete-failed-nodes=true",
	"--ok-total-unready-count=0 --max-total-unready-percentage=20",
	"--initial-node-group-backoff-duration=1m --max-node-group-backoff-duration=5m",
	"--max-node-startup-time=5m",
	"--node-info-cache-expire-time=5m",
	// The rest.
	"--enable-csi-node-aware-scheduling=true",
	"--emit-per-nodegroup-metrics=true --record-duplicated-events=true",
}

func (d *draft) drawEscalatorConfig() *scenarios.EscalatorConfig {
	config := &scenarios.EscalatorConfig{}
	for _, g := range d.sc.Groups {
		if !g.Managed {
			continue
		}
		e := scenarios.EscalatorGroup{Name: g.Name, ScaleOnStarve: d.oneIn("scale_on_starve", 2)}
		if g.Min < g.Max && d.oneIn("own bounds", 4) {
			e.MinNodes, e.MaxNodes = g.Min, g.Max
		}
		if d.oneIn("fleet", 4) {
			e.AWS = scenarios.EscalatorAWS{LaunchTemplateID: "lt-0123456789abcdef0", LaunchTemplateVersion: "1"}
		}
		if d.oneIn("cool-down", 4) {
			e.ScaleUpCoolDownPeriod = pick(d, "scale_up_cool_down_period", "10m", "8m")
		}
		if d.oneIn("removal rates", 4) {
			e.SlowRemovalRate, e.FastRemovalRate = new(2), new(5)
		}
		if d.oneIn("health check", 8) {
			e.UnhealthyNodeGracePeriod, e.HealthCheckNewestNodesPercent, e.MaxUnhealthyNodesPercent = "10m", 50, 50
		}
		if d.oneIn("max_node_age", 16) {
			e.MaxNodeAge = "2h"
		}
		config.NodeGroups = append(config.NodeGroups, e)
	}
	return config
}

// boundsAreInFlags reports whether cluster-autoscaler is to get --nodes. It then ignores the cloud's bounds, as
// it documents, so changing only those would be the operator's mistake.
func (d *draft) boundsAreInFlags() bool {
	a, provider := d.sc.Autoscaler, d.cloud.Provider
	discovers := func(arg string) bool { return strings.HasPrefix(arg, "--node-group-auto-discovery") }
	return a.Kind == scenarios.KindClusterAutoscaler && !provider.SelfDeclaring && !slices.ContainsFunc(a.Args, discovers)
}

func (d *draft) usesFleets() bool {
	config := d.sc.Autoscaler.Config
	return config != nil &&
		slices.ContainsFunc(config.NodeGroups, func(e scenarios.EscalatorGroup) bool { return e.AWS.LaunchTemplateID != "" })
}
