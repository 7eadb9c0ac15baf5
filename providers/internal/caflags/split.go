package caflags

import (
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
)

// split sorts arguments into flags. A flag that is not known to be a boolean takes the next word as
// its value, unless that is a flag itself.
func split(args []string) (flags []Flag, problems []catalog.Problem) {
	for i := 0; i < len(args); i++ {
		if !isFlag(args[i]) {
			if i > 0 || strings.ContainsAny(args[i], "= ") {
				problems = append(problems, stray(i, args[i], flags))
			}
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if word, _, spaced := strings.Cut(name, " "); spaced {
			problems = append(problems, problem(i, "%q is one argument: write --%s=VALUE", args[i], word))
			continue
		}
		flag := Flag{Index: i, Name: name, Value: value}
		switch {
		case hasValue:
		case slices.Contains(booleans, name) || i+1 == len(args) || isFlag(args[i+1]):
			flag.Bare = true
		default:
			i++
			flag.Value = args[i]
		}
		flags = append(flags, flag)
	}
	return flags, problems
}

// isFlag is false for a negative number, which can only be a value.
func isFlag(arg string) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(arg, "-"), "-")
	return name != arg && name != "" && (name[0] >= 'a' && name[0] <= 'z' || name[0] >= 'A' && name[0] <= 'Z')
}

// stray refuses a word that cluster-autoscaler would pass over in silence.
func stray(index int, word string, before []Flag) catalog.Problem {
	if len(before) > 0 && before[len(before)-1].Bare {
		name := before[len(before)-1].Name
		return problem(index, "%q is not read as the value of --%s: write --%s=%s", word, name, name, word)
	}
	return problem(index, "%q is not a flag: write --NAME=VALUE, and quote a flag that has a comma in it", word)
}

// booleans are the flags that take no separate value, up to cluster-autoscaler 1.36.
var booleans = strings.Fields(`
	alsologtostderr async-node-groups aws-use-static-instance-list balance-similar-node-groups
	bulk-mig-instances-listing-enabled capacity-buffer-controller-enabled
	capacity-buffer-pod-dry-run-enabled capacity-buffer-pod-injection-enabled
	capacity-quotas-enabled check-capacity-batch-processing clusterapi-cloud-config-authoritative
	cordon-node-before-terminating daemonset-eviction-for-empty-nodes
	daemonset-eviction-for-occupied-nodes debugging-snapshot-enabled
	dynamic-node-delete-delay-after-taint-enabled emit-per-nodegroup-metrics
	enable-csi-node-aware-scheduling enable-dynamic-resource-allocation enable-proactive-scaleup
	enable-provisioning-requests enforce-node-group-min-size fastpath-binpacking-enabled
	force-delete-failed-nodes force-delete-unregistered-nodes force-ds frequent-loops-enabled
	gce-expander-ephemeral-storage-support ignore-daemonsets-utilization
	ignore-mirror-pods-utilization leader-elect logtostderr max-node-skip-eval-time-tracker-enabled
	node-autoprovisioning-enabled node-removal-latency-tracking-enabled parallel-drain
	parallel-scale-up profiling record-duplicated-events regional salvo-scale-up
	scale-down-delay-type-local scale-down-enabled scale-down-unready-enabled
	scale-from-unschedulable scale-up-from-zero scaleup-simulation-for-skipped-node-groups-enabled
	skip-nodes-with-custom-controller-pods skip-nodes-with-local-storage
	skip-nodes-with-system-pods write-status-configmap
`)
