package cluster

import (
	"fmt"
	"math"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

const (
	scalerPeriod = 15 * time.Second
	// metricWindow is how long a sample of CPU use covers. One that began before a young pod was ready is set aside.
	metricWindow = 15 * time.Second
	youngPod     = 5 * time.Minute
	// scalerMemory is the longest window or period that a behavior can have.
	scalerMemory = time.Hour
)

// scaler is a HorizontalPodAutoscaler, and what its controller remembers.
type scaler struct {
	*manifest.Scaler
	// advice holds the replicas that its metrics have lately called for, and changes those that it has added.
	advice, changes []sample
}

type sample struct {
	at       time.Duration
	replicas int
}

// SetLoad says how much CPU a workload's ready pods use between them. The metrics show that one sample later.
func (cl *Cluster) SetLoad(wl *world.Workload, cpu scenarios.MilliCPU) {
	cl.After(metricWindow, func() { cl.loads[wl] = cpu })
}

// putScaler starts a HorizontalPodAutoscaler, or changes the one of that name.
func (cl *Cluster) putScaler(spec *manifest.Scaler) {
	key := [2]string{spec.Namespace, spec.Name}
	if s := cl.scalers[key]; s != nil {
		s.Scaler = spec
		return
	}
	s := &scaler{Scaler: spec}
	cl.scalers[key] = s
	var look func()
	look = func() {
		if wl := cl.Workload(s.Workload); wl != nil {
			cl.autoscale(s, wl)
		}
		cl.After(scalerPeriod, look)
	}
	cl.As(world.Cause{}, func() { cl.After(0, look) })
}

// autoscale is one look of the HorizontalPodAutoscaler controller. It leaves alone a workload that is at zero.
func (cl *Cluster) autoscale(s *scaler, wl *world.Workload) {
	now, from := cl.Now(), wl.Replicas
	if from == 0 {
		return
	}
	old := func(x sample) bool { return x.at < now-scalerMemory }
	s.advice, s.changes = slices.DeleteFunc(s.advice, old), slices.DeleteFunc(s.changes, old)
	to := min(max(from, s.Min), s.Max)
	if _, loaded := cl.loads[wl]; !loaded || s.advice == nil {
		// Until a step sets the load, the replicas are taken to suit it.
		s.advice = append(s.advice[:0], sample{now, from})
	}
	if advised, known := cl.advise(s, wl); known && to == from {
		s.advice = append(s.advice, sample{now, advised})
		to = min(max(s.temper(from, now), s.Min), s.Max)
	}
	if to != from {
		s.changes = append(s.changes, sample{now, to - from})
		cl.scale(wl, to, fmt.Sprintf("the HorizontalPodAutoscaler %s scales %s from %d to %d", s.Name, wl.Name, from, to))
	}
}

// usage sums up some pods' CPU, in thousandths of a core.
type usage struct{ pods, used, requested int64 }

func (u usage) plus(other usage) usage {
	return usage{u.pods + other.pods, u.used + other.used, u.requested + other.requested}
}

// advise returns the most replicas that any metric calls for. Until a step sets the load there is no metric.
func (cl *Cluster) advise(s *scaler, wl *world.Workload) (replicas int, known bool) {
	load, known := cl.loads[wl]
	if !known || len(s.Targets) == 0 {
		return 0, false
	}
	var measured, unready, missing usage
	stated := true
	for _, p := range wl.ActivePods() {
		cpu := cl.rulesOf(p.Revision).cpu
		pod := usage{pods: 1, requested: cpu.Request}
		stated = stated && cpu.Request > 0
		if p.Running && p.Ready {
			pod.used = min(int64(load)/int64(wl.Serving), cpu.Limit)
		}
		young := cl.Now()-p.StartedAt < youngPod
		switch {
		case p.Started && (!p.Running || !p.Node.Server.Kubelet.Heard):
			pod.used = 0
			missing = missing.plus(pod)
		case !p.Started || !p.Ready || young && cl.Now()-p.ReadyAt < metricWindow:
			pod.used = 0
			unready = unready.plus(pod)
		default:
			measured = measured.plus(pod)
		}
	}
	for _, target := range s.Targets {
		if measured.pods == 0 || target.Utilization > 0 && !stated {
			return 0, false
		}
		replicas = max(replicas, s.replicasFor(target, wl.Replicas, measured, unready, missing))
	}
	return replicas, true
}

// replicasFor supposes of the pods without a usable sample whatever makes the change smaller.
func (s *scaler) replicasFor(target manifest.CPUTarget, current int, measured, unready, missing usage) int {
	ratioOf := func(u usage) float64 {
		if target.Utilization > 0 {
			return float64(u.used*100/u.requested) / float64(target.Utilization)
		}
		return float64(u.used/u.pods) / float64(target.Average)
	}
	first, all := ratioOf(measured), measured
	switch {
	case first > 1:
		all = measured.plus(unready).plus(missing)
	case first < 1 && target.Utilization > 0:
		missing.used = missing.requested * max(target.Utilization, 100) / 100
		all = measured.plus(missing)
	case first < 1:
		missing.used = missing.pods * target.Average
		all = measured.plus(missing)
	}
	ratio := ratioOf(all)
	replicas := int(math.Ceil(min(ratio*float64(all.pods), math.MaxInt32)))
	reversed := first < 1 != (ratio < 1) || ratio < 1 && replicas > current || ratio > 1 && replicas < current
	if ratio >= 1-s.Down.Tolerance && ratio <= 1+s.Up.Tolerance || all != measured && reversed {
		return current
	}
	return replicas
}

// temper applies the stabilisation windows and the limits of speed to the latest advice.
func (s *scaler) temper(current int, now time.Duration) int {
	latest := s.advice[len(s.advice)-1].replicas
	least, most := latest, latest
	for _, x := range s.advice {
		if x.at > now-s.Up.Window {
			least = min(least, x.replicas)
		}
		if x.at > now-s.Down.Window {
			most = max(most, x.replicas)
		}
	}
	switch {
	case !s.HasBehavior:
		return min(most, max(2*current, 4))
	case least > current:
		return min(least, current+s.allowed(s.Up, +1, current, now))
	case most < current:
		return max(most, current-s.allowed(s.Down, -1, current, now))
	}
	return current
}

// allowed is by how many replicas the policies of one direction let the workload move now.
func (s *scaler) allowed(rules manifest.ScalingRules, sign, current int, now time.Duration) int {
	var steps []int
	for _, policy := range rules.Policies {
		before := current
		for _, x := range s.changes {
			before -= x.replicas * one(x.at > now-time.Duration(policy.PeriodSeconds)*time.Second)
		}
		limit := before + sign*int(policy.Value)
		if policy.Type == autoscalingv2.PercentScalingPolicy {
			exact := float64(before) * float64(1+float64(float64(sign)*float64(policy.Value)/100))
			limit = sign * int(math.Ceil(float64(sign)*exact))
		}
		steps = append(steps, max(sign*(limit-current), 0))
	}
	switch rules.Select {
	case autoscalingv2.DisabledPolicySelect:
		return 0
	case autoscalingv2.MinChangePolicySelect:
		return slices.Min(steps)
	default:
		return slices.Max(steps)
	}
}
