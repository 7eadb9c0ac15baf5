package catalog

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/simrun/simrun/scenarios"
)

// Names that mean the same in every scenario: its autoscaler, and the replica of that which leads at the time.
const (
	TheAutoscaler = "autoscaler"
	TheLeader     = "leader"
)

// NameOf returns what a scenario calls a program.
func NameOf(a scenarios.Autoscaler) string { return cmp.Or(a.Name, a.Kind) }

// Entries is Scenario.Programs for one who changes their settings.
func Entries(sc *scenarios.Scenario) []*scenarios.Autoscaler {
	all := []*scenarios.Autoscaler{&sc.Autoscaler}
	for i := range sc.Alongside {
		all = append(all, &sc.Alongside[i])
	}
	return all
}

// ReplicaName returns that of one of a program's several copies, which count from 0.
func ReplicaName(program string, replica int) string { return program + "-" + strconv.Itoa(replica) }

// Target is what a step's program key names.
type Target struct {
	Name string
	// Program is an index of Scenario.Programs. Replica is one of its copies, or Every or Leading.
	Program, Replica int
}

// The replicas that a Target can mean without a number.
const (
	Every   = -1
	Leading = -2
)

// Targets lists every name by which a step can pick a program or a replica.
func Targets(sc *scenarios.Scenario) []Target {
	targets := []Target{{TheAutoscaler, 0, Every}}
	if sc.Autoscaler.Replicas > 0 {
		targets = append(targets, Target{TheLeader, 0, Leading})
	}
	for i, a := range sc.Programs() {
		targets = append(targets, Target{NameOf(a), i, Every})
		for replica := 0; a.Replicas > 1 && replica < min(a.Replicas, MaxReplicas); replica++ {
			targets = append(targets, Target{ReplicaName(NameOf(a), replica), i, replica})
		}
	}
	return targets
}

// Each copy of a program is a process, which may take gigabytes.
const (
	MaxReplicas  = 5
	MaxAlongside = 8
)

// Scales reports whether a program alongside is an autoscaler.
func Scales(kind string) bool {
	return slices.Contains(
		[]string{scenarios.KindClusterAutoscaler, scenarios.KindEscalator, scenarios.KindKarpenter},
		kind,
	)
}
