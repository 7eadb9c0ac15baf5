package manifest

import (
	"cmp"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/scenarios"
)

// HorizontalPodAutoscaler is the object as autoscaling/v2 has it, and also takes the one key that v1 has of its own.
type HorizontalPodAutoscaler struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   ScalerSpec `json:"spec"`
	Status struct{}   `json:"status"`
}

// ScalerSpec is the spec of a HorizontalPodAutoscaler of either version.
type ScalerSpec struct {
	autoscalingv2.HorizontalPodAutoscalerSpec `json:",inline"`

	TargetCPUUtilizationPercentage *int32 `json:"targetCPUUtilizationPercentage,omitempty"`
}

// Scaler is a HorizontalPodAutoscaler with its defaults.
type Scaler struct {
	Name, Namespace string
	// Workload is the Name of its target, once there is one.
	Workload string
	Min, Max int
	// Targets holds its metrics of CPU, which are the only ones that it follows.
	Targets []CPUTarget
	// HasBehavior is set if it states any. Without one, the controller has an older rule in place of the Policies.
	HasBehavior bool
	Up, Down    ScalingRules

	path   string
	target autoscalingv2.CrossVersionObjectReference
}

// CPUTarget is the use that a Scaler aims at: a percentage of the requests, or else thousandths of a core for each pod.
type CPUTarget struct{ Utilization, Average int64 }

// ScalingRules limit a Scaler in one direction.
type ScalingRules struct {
	Window    time.Duration
	Tolerance float64
	Select    autoscalingv2.ScalingPolicySelect
	Policies  []autoscalingv2.HPAScalingPolicy
}

func (c *Cluster) addScaler(path string, o *HorizontalPodAutoscaler) {
	spec := &o.Spec
	s := &Scaler{
		Name: o.Name, Namespace: o.Namespace, Min: int(*cmp.Or(spec.MinReplicas, new(int32(1)))), Max: int(spec.MaxReplicas),
		HasBehavior: spec.Behavior != nil, path: path, target: spec.ScaleTargetRef,
	}
	if s.Min < 1 {
		c.warn(path+".spec.minReplicas", "scaling to zero is not modelled, so %s keeps one pod", s.Name)
		s.Min = 1
	}
	if s.Max < s.Min {
		c.refuse(path+".spec.maxReplicas", "%s needs a maxReplicas of at least %d", s.Name, s.Min)
	}
	if len(spec.Metrics) == 0 {
		target := autoscalingv2.MetricTarget{AverageUtilization: cmp.Or(spec.TargetCPUUtilizationPercentage, new(int32(80)))}
		c.addTarget(path+".spec.targetCPUUtilizationPercentage", s, target)
	}
	for i, metric := range spec.Metrics {
		if at := index(path+".spec.metrics", i); metric.Resource != nil && metric.Resource.Name == corev1.ResourceCPU {
			c.addTarget(at+".resource.target", s, metric.Resource.Target)
		} else {
			c.warn(at, "only the CPU of whole pods is modelled, so the HorizontalPodAutoscaler %s ignores this metric", s.Name)
		}
	}
	behavior := cmp.Or(spec.Behavior, &autoscalingv2.HorizontalPodAutoscalerBehavior{})
	double := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	four := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}
	s.Up = c.scalingRules(path+".spec.behavior.scaleUp", behavior.ScaleUp, 0, double, four)
	s.Down = c.scalingRules(path+".spec.behavior.scaleDown", behavior.ScaleDown, 300, double)
	c.Scalers = append(c.Scalers, s)
}

func (c *Cluster) addTarget(path string, s *Scaler, given autoscalingv2.MetricTarget) {
	var target CPUTarget
	if given.AverageValue != nil {
		target.Average = given.AverageValue.MilliValue()
	} else if given.AverageUtilization != nil {
		target.Utilization = int64(*given.AverageUtilization)
	}
	if target.Average <= 0 && target.Utilization <= 0 {
		c.refuse(path, "the target needs an averageUtilization or an averageValue above zero")
	}
	s.Targets = append(s.Targets, target)
}

func (c *Cluster) scalingRules(
	path string, given *autoscalingv2.HPAScalingRules, window int32, policies ...autoscalingv2.HPAScalingPolicy,
) ScalingRules {
	given = cmp.Or(given, &autoscalingv2.HPAScalingRules{})
	rules := ScalingRules{
		Window: seconds(*cmp.Or(given.StabilizationWindowSeconds, &window)), Tolerance: 0.1, Policies: policies,
		Select: *cmp.Or(given.SelectPolicy, new(autoscalingv2.MaxChangePolicySelect)),
	}
	if given.Tolerance != nil {
		rules.Tolerance = given.Tolerance.AsApproximateFloat64()
	}
	if len(given.Policies) > 0 {
		rules.Policies = given.Policies
	}
	if rules.Window < 0 || rules.Window > time.Hour {
		c.refuse(path+".stabilizationWindowSeconds", "stabilizationWindowSeconds must be from 0 to 3600")
	}
	c.oneOf(path+".selectPolicy", string(rules.Select), "Max", "Min", "Disabled")
	for i, policy := range given.Policies {
		at := index(path+".policies", i)
		c.oneOf(at+".type", string(policy.Type), "Pods", "Percent")
		if policy.Value < 1 || policy.PeriodSeconds < 1 || policy.PeriodSeconds > 1800 {
			c.refuse(at, "a policy needs a value above zero, and a periodSeconds from 1 to 1800")
		}
	}
	return rules
}

// aimScalers finds the target of each that has none yet.
func (c *Cluster) aimScalers() {
	for _, s := range c.Scalers {
		w := c.owners[[2]string{s.Namespace, s.target.Name}]
		if s.Workload != "" || w == nil || w.ObjectKind() != s.target.Kind || w.Kind != ReplicaSet && w.Kind != StatefulSet {
			continue
		}
		s.Workload = w.Name
		if w.CPU().Request == 0 && slices.ContainsFunc(s.Targets, func(t CPUTarget) bool { return t.Utilization > 0 }) {
			c.warn(s.path, "not every container of %s requests cpu, so %s cannot work out their utilization", w.Name, s.Name)
		}
	}
}

// Demand returns a step that asks for so many pods: through their load, if a scaler follows that. The scaler may be nil.
func (w *Workload) Demand(s *Scaler, pods int) scenarios.Step {
	if s != nil && len(s.Targets) > 0 {
		each := cmp.Or(s.Targets[0].Average, s.Targets[0].Utilization*w.CPU().Request/100)
		// Its tolerance would keep it short of its maximum.
		if pods == s.Max {
			each += each / 5
		}
		if each > 0 {
			return scenarios.Step{Load: &scenarios.Load{Name: w.Name, CPU: scenarios.MilliCPU(each * int64(pods))}}
		}
	}
	return scenarios.Step{ScaleWorkload: &scenarios.ScaleWorkload{Name: w.Name, Replicas: pods}}
}

// PodCPU is a pod's processors in thousandths of a core, as a HorizontalPodAutoscaler sees them.
type PodCPU struct {
	// Request is 0 if some container has none. Limit is the most that the pod can use.
	Request, Limit int64
}

// CPU returns that of one of the workload's pods.
func (w *Workload) CPU() (cpu PodCPU) {
	requested, limited := true, true
	for _, container := range w.LastingContainers() {
		request, limit := container.Resources.Requests.Cpu().MilliValue(), container.Resources.Limits.Cpu().MilliValue()
		cpu.Request, cpu.Limit = cpu.Request+request, cpu.Limit+limit
		_, stated := container.Resources.Requests[corev1.ResourceCPU]
		requested, limited = requested && stated, limited && limit > 0
	}
	if !requested {
		cpu.Request = 0
	}
	if !limited {
		cpu.Limit = math.MaxInt64
	}
	if own := w.Template.Spec.Resources; own != nil {
		cpu = PodCPU{cmp.Or(own.Requests.Cpu().MilliValue(), cpu.Request), cmp.Or(own.Limits.Cpu().MilliValue(), cpu.Limit)}
	}
	return cpu
}

// LastingContainers returns those that run for as long as a pod does: its sidecars, and its main ones.
func (w *Workload) LastingContainers() []corev1.Container {
	sidecars := slices.DeleteFunc(slices.Clone(w.Template.Spec.InitContainers), func(c corev1.Container) bool {
		return c.RestartPolicy == nil || *c.RestartPolicy != corev1.ContainerRestartPolicyAlways
	})
	return append(sidecars, w.Template.Spec.Containers...)
}
