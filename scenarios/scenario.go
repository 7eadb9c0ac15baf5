// Package scenarios holds the types of the scenario file format, and the built-in corpus. A
// Scenario that simtest.Parse or explore.Scenarios returns has every default filled in.
package scenarios

import (
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
)

// The clouds that a scenario can name.
const (
	AWS        = "aws"
	ClusterAPI = "clusterapi"
	GCE        = "gce"
	Azure      = "azure"
	Magnum     = "magnum"
)

// The kinds of autoscaler that a scenario can name.
const (
	KindReference         = "reference"
	KindEscalator         = "escalator"
	KindClusterAutoscaler = "cluster-autoscaler"
	KindKarpenter         = "karpenter"
	KindCommand           = "command"
	KindNone              = "none"
)

// KindDescheduler runs only alongside an autoscaler.
const KindDescheduler = "descheduler"

// KindAdapter is a provider that runs from its own go test. Only a known entry can name it.
const KindAdapter = "adapter"

// The kinds of group on Cluster API.
const (
	MachineDeployment          = "MachineDeployment"
	MachineSet                 = "MachineSet"
	MachinePool                = "MachinePool"
	MachinePoolWithoutMachines = "MachinePoolWithoutMachines"
)

// The ways to pick a server without naming it.
const (
	Oldest = "oldest"
	Newest = "newest"
	Random = "random"
)

// Scenario is one YAML document: a cluster, an autoscaler, a timeline and what must hold.
type Scenario struct {
	// Version selects nothing. A file may give 1 or 2, and it is 0 once loaded.
	Version     int                          `yaml:"version"`
	Name        string                       `yaml:"name"`
	Description string                       `yaml:"description"`
	Source      string                       `yaml:"source"`
	Tags        []string                     `yaml:"tags"`
	Cloud       string                       `yaml:"cloud" is:"required"`
	Seed        int64                        `yaml:"seed" default:"1"`
	Duration    time.Duration                `yaml:"duration" is:"required,positive"`
	Groups      []Group                      `yaml:"groups"`
	Workloads   []Workload                   `yaml:"workloads"`
	Objects     []Object                     `yaml:"objects"`
	Autoscaler  Autoscaler                   `yaml:"autoscaler"`
	Alongside   []Autoscaler                 `yaml:"alongside"`
	API         API                          `yaml:"api"`
	Model       map[string]string            `yaml:"model"`
	Timeline    []Step                       `yaml:"timeline"`
	Goals       Goals                        `yaml:"goals"`
	Invariants  map[string]InvariantSettings `yaml:"invariants"`
	Assert      []Assertion                  `yaml:"assert"`
	Catches     map[string][]string          `yaml:"catches"`
	Known       []Known                      `yaml:"known"`

	// InstanceTypes adds to those that a NodePool can launch, or replaces one of the same name.
	InstanceTypes []InstanceType `yaml:"instanceTypes"`
	// Subnets limits the addresses of some zones. Any other has plenty.
	Subnets []Subnet `yaml:"subnets"`

	// Start is when time 0 is, in UTC: "Wednesday 10:00", or a timestamp. Empty is a Monday at midnight.
	Start string `yaml:"start"`

	// Public names the flags, variables, annotations and ConfigMaps whose values simrun may write in reports and
	// findings, beside those that it knows to be read.
	Public []string `yaml:"public"`

	// File is the path that the scenario was loaded from, and Line where its document starts.
	File string `yaml:"-"`
	Line int    `yaml:"-"`
}

// Subnet is where the servers and pods of one zone get their addresses.
type Subnet struct {
	Zone string `yaml:"zone" is:"required"`
	// FreeAddresses is how many the first servers and pods have left.
	FreeAddresses int `yaml:"freeAddresses" is:"required"`
}

// MilliCPU is an amount of CPU in thousandths of a core.
type MilliCPU int64

// Bytes is an amount of memory.
type Bytes int64

// Group is a set of like servers that the cloud keeps at a target size.
type Group struct {
	Name string `yaml:"name" is:"required"`
	Size int    `yaml:"size" is:"required"`
	Min  int    `yaml:"min"`
	Max  int    `yaml:"max"`
	// Zones is never empty once loaded. A file may write one zone as `zone`.
	Zones      []string          `yaml:"zones" default:"a"`
	CPU        MilliCPU          `yaml:"cpu" default:"4" is:"positive"`
	Memory     Bytes             `yaml:"memory" default:"16Gi" is:"positive"`
	Labels     map[string]string `yaml:"labels"`
	Taints     []Taint           `yaml:"taints"`
	BootTime   time.Duration     `yaml:"bootTime" default:"2m"`
	DeleteTime time.Duration     `yaml:"deleteTime" default:"30s"`
	Age        time.Duration     `yaml:"age" default:"1h"`
	// Victim is empty for the cloud's own default.
	Victim  string `yaml:"victim" oneof:"oldest newest random"`
	Managed bool   `yaml:"managed" default:"true"`
	// Kind is empty on every cloud but Cluster API.
	Kind string `yaml:"kind" oneof:"MachineDeployment MachineSet MachinePool MachinePoolWithoutMachines"`

	// Resources holds a node's extended resources, and under "pods" its limit of pods.
	Resources    map[string]int    `yaml:"resources"`
	InstanceType string            `yaml:"instanceType"`
	Spot         bool              `yaml:"spot"`
	CloudTags    map[string]string `yaml:"cloudTags"`
	// Price is that of one server for an hour.
	Price float64 `yaml:"price"`

	StartupTaints []StartupTaint `yaml:"startupTaints"`
	// ResourcesAfter is how long after Ready a new node offers its extended resources.
	ResourcesAfter time.Duration `yaml:"resourcesAfter"`
	// Template is nil if the autoscaler is told the truth of an empty group.
	Template *Template `yaml:"template"`
	// AttachLimit is how many volumes of one driver a node takes, or 0 for any number.
	AttachLimit int `yaml:"attachLimit" is:"positive"`
	// TerminationHandler is set if a node is drained when the cloud gives notice of a reclaim.
	TerminationHandler bool `yaml:"terminationHandler"`

	// MixedInstances holds the types that the group launches, the preferred one first.
	MixedInstances     []InstanceOverride `yaml:"mixedInstances"`
	SuspendedProcesses []string           `yaml:"suspendedProcesses"`

	// FirstNodes says what a NodePool starts with, where its nodes are not all alike.
	FirstNodes []FirstNodes `yaml:"firstNodes"`
}

// StartupTaint is on a new node until For after it turns Ready.
type StartupTaint struct {
	Taint `yaml:",inline"`
	For   time.Duration `yaml:"for" is:"required"`
}

// Template is what the autoscaler is told that the nodes of an empty group would have. CPU and
// Memory are 0 to leave them to the machine's type.
type Template struct {
	Labels    map[string]string `yaml:"labels"`
	Taints    []Taint           `yaml:"taints"`
	Resources map[string]int    `yaml:"resources"`
	CPU       MilliCPU          `yaml:"cpu" is:"positive"`
	Memory    Bytes             `yaml:"memory" is:"positive"`
}

// InstanceOverride is one of a group's instance types. A server of it fills Weight units of the
// group's size. CPU, Memory and Price are 0 for Weight times the group's.
type InstanceOverride struct {
	InstanceType string   `yaml:"instanceType" is:"required"`
	Weight       int      `yaml:"weight" default:"1" is:"positive"`
	CPU          MilliCPU `yaml:"cpu" is:"positive"`
	Memory       Bytes    `yaml:"memory" is:"positive"`
	Price        float64  `yaml:"price"`
}

// Taint has Kubernetes' shape.
type Taint struct {
	Key    string `yaml:"key" is:"required"`
	Value  string `yaml:"value"`
	Effect string `yaml:"effect" is:"required" oneof:"NoSchedule PreferNoSchedule NoExecute"`
}

// Toleration has Kubernetes' shape.
type Toleration struct {
	Key               string `yaml:"key"`
	Operator          string `yaml:"operator" oneof:"Equal Exists"`
	Value             string `yaml:"value"`
	Effect            string `yaml:"effect" oneof:"NoSchedule PreferNoSchedule NoExecute"`
	TolerationSeconds *int64 `yaml:"tolerationSeconds"`
}

// Tolerates applies Kubernetes' matching rule.
func (t Toleration) Tolerates(taint Taint) bool {
	toleration := corev1.Toleration{
		Key: t.Key, Operator: corev1.TolerationOperator(t.Operator), Value: t.Value, Effect: corev1.TaintEffect(t.Effect),
	}
	against := corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)}
	return toleration.ToleratesTaint(logr.Discard(), &against, false)
}

// Workload is a set of like pods and the controller that owns them.
type Workload struct {
	Name         string        `yaml:"name" is:"required"`
	Replicas     int           `yaml:"replicas"`
	CPU          MilliCPU      `yaml:"cpu" default:"1"`
	Memory       Bytes         `yaml:"memory" default:"256Mi"`
	Group        string        `yaml:"group"`
	Zone         string        `yaml:"zone"`
	Tolerations  []Toleration  `yaml:"tolerations"`
	MinAvailable *Amount       `yaml:"minAvailable"`
	DaemonSet    bool          `yaml:"daemonSet"`
	RunFor       time.Duration `yaml:"runFor" is:"positive"`

	// Resources holds each pod's requests of extended resources.
	Resources    map[string]int    `yaml:"resources"`
	NodeSelector map[string]string `yaml:"nodeSelector"`
	Spread       Skew              `yaml:"spread"`
	Priority     Priority          `yaml:"priority"`
	Annotations  map[string]string `yaml:"annotations"`
	// StartOn says how many of the first pods are on each group. Nothing ties them there.
	StartOn map[string]int `yaml:"startOn"`

	// Namespace is empty for "default".
	Namespace      string  `yaml:"namespace"`
	MaxUnavailable *Amount `yaml:"maxUnavailable"`
	AntiAffinity   string  `yaml:"antiAffinity" oneof:"node zone"`
	LocalStorage   bool    `yaml:"localStorage"`
	// StartTime is from bound to Ready, and StopTime from deleted to gone, as far as GracePeriod
	// allows. Nil is the default.
	StartTime   *time.Duration `yaml:"startTime"`
	StopTime    *time.Duration `yaml:"stopTime"`
	GracePeriod *time.Duration `yaml:"gracePeriod"`
}

// Skew is by how many pods one zone may lead another, or 0 for no limit. A file's true is 1.
type Skew int

// Priority is a pod's priority, which may be negative.
type Priority int32

// Amount is a count, or a percentage such as 30%.
type Amount struct {
	Value   int
	Percent bool
}

// Of returns the amount as a count out of total. A percentage rounds up, as in Kubernetes.
func (a Amount) Of(total int) int {
	if a.Percent {
		return (a.Value*total + 99) / 100
	}
	return a.Value
}

// API tunes every fake service.
type API struct {
	// Latency is nil for a few seeded milliseconds.
	Latency *time.Duration `yaml:"latency"`
	// PageSize is 0 for each real service's default.
	PageSize int `yaml:"pageSize" is:"positive"`
}

// InvariantSettings tunes one invariant. Nil keeps the default.
type InvariantSettings struct {
	// Off is set by writing `off` or `false` in place of the settings, and On by writing `on` or `true`.
	Off    bool           `yaml:"-"`
	On     bool           `yaml:"-"`
	Within *time.Duration `yaml:"within" is:"positive"`
	Age    *time.Duration `yaml:"age" is:"positive"`
	Soft   *bool          `yaml:"soft"`
	Marks  *bool          `yaml:"marks"`
	// Utilization is a fraction: a file's 10% is 0.1.
	Utilization *Fraction `yaml:"utilization"`
	Factor      *float64  `yaml:"factor" is:"positive"`
	Turns       *int      `yaml:"turns"`
	Exits       *int      `yaml:"exits"`
	Calls       *int      `yaml:"calls"`
	Op          string    `yaml:"op"`
}

// Fraction is a share from 0 to 1, written as a percentage.
type Fraction float64

// Assertion is a CEL expression in exactly one of Always, Eventually and Finally.
type Assertion struct {
	Name       string        `yaml:"name"`
	Always     string        `yaml:"always"`
	Eventually string        `yaml:"eventually"`
	Finally    string        `yaml:"finally"`
	From       time.Duration `yaml:"from"`
	// Until is nil for the end of the run.
	Until *time.Duration `yaml:"until"`

	Line int `yaml:"-"`
}

// Known is an open bug of a real autoscaler that the scenario shows.
type Known struct {
	Autoscaler string   `yaml:"autoscaler" is:"required" oneof:"reference escalator cluster-autoscaler karpenter command adapter descheduler"`
	Versions   string   `yaml:"versions"`
	Violates   []string `yaml:"violates" is:"required"`
	MayViolate []string `yaml:"mayViolate"`
	// Group and Assertion, if not empty, limit it to those. An assertion goes by its name or, if it has
	// none, by its expression.
	Group     []string `yaml:"group"`
	Assertion []string `yaml:"assertion"`
	Why       string   `yaml:"why" is:"required"`

	// Function, if not empty, limits it to the violations that have one of these among their callers.
	// Logged limits it to the missed deadlines during which an error with one of these texts was logged.
	Function []string `yaml:"function"`
	Logged   []string `yaml:"logged"`
	// Avoid says which setting avoids the bug.
	Avoid string `yaml:"avoid"`
	// SeenOn, if not empty, lists the releases on which the bug was seen. On any other it may have been mended.
	SeenOn []string `yaml:"seenOn"`

	Line int `yaml:"-"`
}

// AllGroups returns the first groups, then one for each further NodePool, then those that the timeline creates.
func (s *Scenario) AllGroups() []Group {
	var created []Group
	for _, step := range s.Timeline {
		if step.CreateGroup != nil {
			created = append(created, *step.CreateGroup)
		}
	}
	return slices.Concat(s.Groups, s.emptyPools(slices.Concat(s.Groups, created)), created)
}

// Defect is a known mistake that the reference autoscaler can be made to repeat.
type Defect struct {
	Name    string
	Cloud   string
	Summary string
	Source  string
}
