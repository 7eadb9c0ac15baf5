// Package caflags reads cluster-autoscaler's command line, for the real program and for the
// reference autoscaler, which takes the same flags.
package caflags

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/scenarios"
)

// Flags is a command line, with cluster-autoscaler's defaults for what it leaves out.
type Flags struct {
	// Cloud is the scenario's cloud, which is also the provider's name unless that is External.
	Cloud string
	// Given lists every flag in order, known or not.
	Given []Flag
	// Warnings are about flags that are valid but unlikely to be meant.
	Warnings []catalog.Problem

	// Nodes and Discovery say which groups it manages. After Parse they include GroupArgs.
	Nodes     []NodeSpec
	Discovery []Discovery

	ClusterName          string
	ScanInterval         time.Duration
	NewPodScaleUpDelay   time.Duration
	MaxNodeProvisionTime time.Duration
	ScaleUpFromZero      bool
	EnforceMinSize       bool
	// ExpendableBelow is the priority under which a pod neither grows a group nor keeps a node.
	ExpendableBelow int
	// MaxNodesTotal is 0 for no limit.
	MaxNodesTotal int
	// Cores and MemoryGiB limit the whole cluster.
	Cores, MemoryGiB catalog.Range
	// MinReplicas is the size below which a ReplicaSet's pods keep their nodes.
	MinReplicas int

	ScaleDownEnabled          bool
	ScaleDownUnreadyEnabled   bool
	UtilizationThreshold      float64
	UnneededTime              time.Duration
	UnreadyTime               time.Duration
	DelayAfterAdd             time.Duration
	DelayAfterDelete          time.Duration
	DelayAfterFailure         time.Duration
	MaxGracefulTerminationSec int
	MaxPodEvictionTime        time.Duration
	DeleteDelayAfterTaint     time.Duration
	BatcherInterval           time.Duration

	// The reference heeds none of these. They change only what is promised.
	initialBackoff, maxBackoff, startupTime, recheckTimeout, deletionDelay time.Duration
	delaysAreLocal, forcesOutUnregistered, forcesOutFailed, skipsCustom    bool
	unreadyCount, parallelRemovals, parallelDrains                         int
	unreadyPercent, gpuThreshold                                           float64
	skipsLocalStorage, skipsSystemPods                                     bool
	// drainStages is how long the stages of --drain-priority-config take in all.
	drainStages time.Duration
	gpus        []autoscaler.Limit

	provider  catalog.Provider
	groupArgs []string
	groups    []scenarios.Group
	timeline  []scenarios.Step
}

// Flag is one flag as it was given.
type Flag struct {
	// Index is where it starts in the arguments.
	Index int
	// Name has no dashes.
	Name  string
	Value string
	// Bare is set if it came without a value, as a boolean may.
	Bare bool
}

// String returns the flag as one argument.
func (f Flag) String() string {
	if f.Bare {
		return "--" + f.Name
	}
	return "--" + f.Name + "=" + f.Value
}

// Parse reads a scenario's autoscaler.args, and checks them against its groups. Its error is a
// *autoscaler.Misconfigured.
func Parse(sc *scenarios.Scenario) (*Flags, error) {
	f, err := ParseArgs(sc.Cloud, sc.Autoscaler.Args)
	if err != nil {
		return nil, err
	}
	f.groups, f.timeline = sc.AllGroups(), sc.Timeline
	problems := slices.Concat(f.checkGroups(), f.checkExpander(sc.Objects), f.checkExternal(sc.Autoscaler.Files))
	if len(problems) > 0 {
		return nil, &autoscaler.Misconfigured{Problems: problems}
	}
	if len(f.Nodes) == 0 && len(f.Discovery) == 0 {
		f.nameGroups(sc.Groups)
	}
	f.warnOfUnjudged()
	return f, nil
}

// ParseArgs reads a command line without a scenario.
func ParseArgs(cloud string, args []string) (*Flags, error) {
	profile, err := registry.Catalog().FindCloud(cloud)
	if err != nil {
		return nil, err
	}
	f := &Flags{
		provider:                  profile.Provider,
		Cloud:                     cloud,
		ScanInterval:              10 * time.Second,
		MaxNodeProvisionTime:      15 * time.Minute,
		ScaleUpFromZero:           true,
		ExpendableBelow:           -10,
		Cores:                     catalog.Range{Max: math.MaxInt},
		MemoryGiB:                 catalog.Range{Max: math.MaxInt},
		ScaleDownEnabled:          true,
		ScaleDownUnreadyEnabled:   true,
		UtilizationThreshold:      0.5,
		UnneededTime:              10 * time.Minute,
		UnreadyTime:               20 * time.Minute,
		DelayAfterAdd:             10 * time.Minute,
		DelayAfterFailure:         3 * time.Minute,
		MaxGracefulTerminationSec: 600,
		MaxPodEvictionTime:        2 * time.Minute,
		DeleteDelayAfterTaint:     5 * time.Second,

		initialBackoff: 5 * time.Minute, maxBackoff: 30 * time.Minute, startupTime: 15 * time.Minute,
		recheckTimeout: 5 * time.Minute, deletionDelay: 2 * time.Minute, skipsCustom: true,
		skipsLocalStorage: true, skipsSystemPods: true,
		unreadyCount: 3, unreadyPercent: 45, parallelRemovals: 10, parallelDrains: 1, gpuThreshold: 0.5,
	}
	var problems []catalog.Problem
	f.Given, problems = split(args)
	if name, _ := f.Lookup("cloud-provider"); name == External {
		// Its server knows the cloud, and says which groups there are.
		f.provider = catalog.Provider{SelfDeclaring: true}
	}
	setters := f.setters()
	for _, flag := range f.Given {
		set, known := setters[flag.Name]
		if !known {
			continue
		}
		value := flag.Value
		if flag.Bare && !slices.Contains(booleans, flag.Name) {
			problems = append(problems, problem(flag.Index, "--%s needs a value", flag.Name))
			continue
		} else if flag.Bare {
			value = "true"
		}
		if err := set(flag.Index, value); err != nil {
			problems = append(problems, problem(flag.Index, "--%s: %v", flag.Name, err))
		}
	}
	if len(problems) > 0 {
		return nil, &autoscaler.Misconfigured{Problems: problems}
	}
	return f, nil
}

// Args returns the given flags, one to an argument, without a command word.
func (f *Flags) Args() []string {
	args := make([]string, len(f.Given))
	for i, flag := range f.Given {
		args[i] = flag.String()
	}
	return args
}

// Lookup returns the last value given for a flag, which is "true" for a bare one.
func (f *Flags) Lookup(name string) (value string, given bool) {
	for _, flag := range slices.Backward(f.Given) {
		if flag.Name == name && flag.Bare {
			return "true", true
		} else if flag.Name == name {
			return flag.Value, true
		}
	}
	return "", false
}

func (f *Flags) setters() map[string]setter {
	return map[string]setter{
		"cloud-provider":                         f.checkProvider,
		"cluster-name":                           func(_ int, v string) error { f.ClusterName = v; return nil },
		"cores-total":                            span(&f.Cores),
		"enforce-node-group-min-size":            boolean(&f.EnforceMinSize),
		"expendable-pods-priority-cutoff":        whole(&f.ExpendableBelow),
		"drain-priority-config":                  f.setDrainStages,
		"force-delete-failed-nodes":              boolean(&f.forcesOutFailed),
		"force-delete-unregistered-nodes":        boolean(&f.forcesOutUnregistered),
		"gpu-total":                              f.addGPULimit,
		"initial-node-group-backoff-duration":    duration(&f.initialBackoff),
		"max-drain-parallelism":                  count(&f.parallelDrains),
		"max-graceful-termination-sec":           count(&f.MaxGracefulTerminationSec),
		"max-node-group-backoff-duration":        duration(&f.maxBackoff),
		"max-node-provision-time":                positive(&f.MaxNodeProvisionTime),
		"max-node-startup-time":                  duration(&f.startupTime),
		"max-nodes-total":                        count(&f.MaxNodesTotal),
		"max-pod-eviction-time":                  duration(&f.MaxPodEvictionTime),
		"max-scale-down-parallelism":             count(&f.parallelRemovals),
		"max-total-unready-percentage":           percentage(&f.unreadyPercent),
		"memory-total":                           span(&f.MemoryGiB),
		"min-replica-count":                      count(&f.MinReplicas),
		"new-pod-scale-up-delay":                 duration(&f.NewPodScaleUpDelay),
		"node-delete-delay-after-taint":          duration(&f.DeleteDelayAfterTaint),
		"node-deletion-batcher-interval":         duration(&f.BatcherInterval),
		"node-deletion-delay-timeout":            duration(&f.deletionDelay),
		"node-group-auto-discovery":              f.addDiscovery,
		"nodes":                                  f.addNodes,
		"ok-total-unready-count":                 count(&f.unreadyCount),
		"regional":                               boolean(new(bool)),
		"scale-down-delay-after-add":             duration(&f.DelayAfterAdd),
		"scale-down-delay-after-delete":          duration(&f.DelayAfterDelete),
		"scale-down-delay-after-failure":         duration(&f.DelayAfterFailure),
		"scale-down-delay-type-local":            boolean(&f.delaysAreLocal),
		"scale-down-enabled":                     boolean(&f.ScaleDownEnabled),
		"scale-down-gpu-utilization-threshold":   fraction(&f.gpuThreshold),
		"scale-down-unneeded-time":               duration(&f.UnneededTime),
		"scale-down-unready-enabled":             boolean(&f.ScaleDownUnreadyEnabled),
		"scale-down-unready-time":                duration(&f.UnreadyTime),
		"scale-down-utilization-threshold":       fraction(&f.UtilizationThreshold),
		"scale-up-from-zero":                     boolean(&f.ScaleUpFromZero),
		"scan-interval":                          positive(&f.ScanInterval),
		"skip-nodes-with-custom-controller-pods": boolean(&f.skipsCustom),
		"skip-nodes-with-local-storage":          boolean(&f.skipsLocalStorage),
		"skip-nodes-with-system-pods":            boolean(&f.skipsSystemPods),
		"unremovable-node-recheck-timeout":       duration(&f.recheckTimeout),
	}
}

func (f *Flags) checkProvider(_ int, value string) error {
	if value != f.Cloud && value != External {
		return fmt.Errorf("the scenario's cloud is %s, not %q", f.Cloud, value)
	}
	return nil
}

func (f *Flags) setDrainStages(_ int, value string) error {
	f.drainStages = 0
	for stage := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' }) {
		_, text, _ := strings.Cut(stage, ":")
		seconds, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return fmt.Errorf("%q is not PRIORITY:SECONDS,...", value) //nolint:staticcheck // The dots are the grammar's.
		}
		f.drainStages += f.MaxPodEvictionTime + time.Duration(seconds)*time.Second
	}
	return nil
}

func problem(index int, format string, args ...any) catalog.Problem {
	return catalog.Problem{Path: fmt.Sprintf("autoscaler.args[%d]", index), Message: fmt.Sprintf(format, args...)}
}

func (f *Flags) warn(index int, format string, args ...any) {
	p := problem(index, format, args...)
	p.Warning = true
	f.Warnings = append(f.Warnings, p)
}
