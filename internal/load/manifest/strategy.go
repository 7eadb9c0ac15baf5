package manifest

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The types of Strategy.
const (
	RollingUpdate = "RollingUpdate"
	Recreate      = "Recreate"
	OnDelete      = "OnDelete"
)

// Strategy says how a new template rolls out. Its Type is empty for a workload that has no rollouts.
type Strategy struct {
	Type                     string
	MaxSurge, MaxUnavailable intstr.IntOrString
	// Partition is the lowest of a StatefulSet's ordinals that gets it.
	Partition int
	// MinReady is how long a new pod must be ready before it counts.
	MinReady time.Duration
	Paused   bool
}

func deploymentStrategy(spec appsv1.DeploymentSpec) Strategy {
	quarter, given := intstr.FromString("25%"), cmp.Or(spec.Strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
	return Strategy{
		Type: cmp.Or(string(spec.Strategy.Type), RollingUpdate), MinReady: seconds(spec.MinReadySeconds), Paused: spec.Paused,
		MaxSurge: *cmp.Or(given.MaxSurge, &quarter), MaxUnavailable: *cmp.Or(given.MaxUnavailable, &quarter),
	}
}

func statefulSetStrategy(spec appsv1.StatefulSetSpec) Strategy {
	s := Strategy{Type: cmp.Or(string(spec.UpdateStrategy.Type), RollingUpdate), MinReady: seconds(spec.MinReadySeconds)}
	s.MaxUnavailable = intstr.FromInt32(1)
	if given := spec.UpdateStrategy.RollingUpdate; given != nil && given.Partition != nil {
		s.Partition = int(*given.Partition)
	}
	return s
}

func daemonSetStrategy(spec appsv1.DaemonSetSpec) Strategy {
	given := cmp.Or(spec.UpdateStrategy.RollingUpdate, &appsv1.RollingUpdateDaemonSet{})
	return Strategy{
		Type: cmp.Or(string(spec.UpdateStrategy.Type), RollingUpdate), MinReady: seconds(spec.MinReadySeconds),
		MaxSurge:       *cmp.Or(given.MaxSurge, new(intstr.FromInt32(0))),
		MaxUnavailable: *cmp.Or(given.MaxUnavailable, new(intstr.FromInt32(1))),
	}
}

func seconds[N int32 | int64](n N) time.Duration {
	return time.Duration(min(int64(n), 1<<32)) * time.Second
}

func (c *Cluster) checkStrategy(w *Workload) {
	s, path, other := &w.Strategy, w.Path+".spec.updateStrategy", OnDelete
	if s.Type == "" {
		return
	}
	if w.Deployment() {
		path, other = w.Path+".spec.strategy", Recreate
	}
	c.oneOf(path+".type", s.Type, RollingUpdate, other)
	sum := 0
	for i, limit := range []*intstr.IntOrString{&s.MaxSurge, &s.MaxUnavailable} {
		n, err := intstr.GetScaledValueFromIntOrPercent(limit, 100, true)
		if key := []string{"maxSurge", "maxUnavailable"}[i]; err != nil || n < 0 {
			c.refuse(path+".rollingUpdate."+key, "%s: %q is neither a count nor a percentage", key, limit)
			return
		}
		sum += n
	}
	if sum == 0 && s.Type == RollingUpdate {
		c.refuse(path+".rollingUpdate", "with maxSurge and maxUnavailable both 0, no pod could be replaced; raise one")
	}
	if s.Partition < 0 {
		c.refuse(path+".rollingUpdate.partition", "partition must not be negative")
	}
}

// Deployment reports whether each of the workload's templates has a ReplicaSet of its own.
func (w *Workload) Deployment() bool { return w.Kind == ReplicaSet && w.Strategy.Type != "" }

// Limits returns how many pods a rolling update may have beyond so many, and how many of them may be unavailable.
func (w *Workload) Limits(pods int) (surge, unavailable int) {
	if w.Strategy.Type != RollingUpdate {
		return 0, 0
	}
	// Admission has checked both.
	surge, _ = intstr.GetScaledValueFromIntOrPercent(&w.Strategy.MaxSurge, pods, true)
	unavailable, _ = intstr.GetScaledValueFromIntOrPercent(&w.Strategy.MaxUnavailable, pods, w.Kind == DaemonSet)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	return surge, min(unavailable, pods)
}

// revisionLabel is the key by which the controller tells its templates' pods apart, or "".
func (w *Workload) revisionLabel() string {
	switch {
	case w.Deployment():
		return appsv1.DefaultDeploymentUniqueLabelKey
	case w.Strategy.Type != "":
		return appsv1.ControllerRevisionHashLabelKey
	}
	return ""
}

// labelFirstRevision must come before admission, which resolves matchLabelKeys.
func (w *Workload) labelFirstRevision() {
	if key := w.revisionLabel(); key != "" {
		w.Template.Labels = labels.Merge(w.Template.Labels, labels.Set{key: "r1"})
	}
}

// Revised returns the workload with the labels of its nth template, and the name of the object that owns those pods.
func (w *Workload) Revised(n int) (revised *Workload, controller string) {
	hash := "r" + strconv.Itoa(n)
	switch {
	case w.Cron != nil:
		return w, ""
	case w.Deployment():
		return w.relabelled(hash, w.revisionLabel()), w.Owner + "-" + hash
	}
	return w.relabelled(hash, w.revisionLabel()), w.Owner
}

// relabelled returns a copy whose pods have another value under some keys, as do its rules that name their own.
func (w *Workload) relabelled(value string, keys ...string) *Workload {
	next := new(*w)
	next.Template, next.Selector = *w.Template.DeepCopy(), w.Selector.DeepCopy()
	selectors := []*metav1.LabelSelector{next.Selector}
	for _, term := range next.Terms() {
		selectors = append(selectors, term.LabelSelector)
	}
	for _, rule := range next.Template.Spec.TopologySpreadConstraints {
		selectors = append(selectors, rule.LabelSelector)
	}
	selectors = slices.DeleteFunc(selectors, func(s *metav1.LabelSelector) bool { return s == nil })
	for _, key := range keys {
		old, has := w.Template.Labels[key]
		if !has {
			continue
		}
		next.Template.Labels[key] = value
		for _, s := range selectors {
			if s.MatchLabels[key] == old {
				s.MatchLabels[key] = value
			}
			for _, r := range s.MatchExpressions {
				if r.Key == key && slices.Equal(r.Values, []string{old}) {
					r.Values[0] = value
				}
			}
		}
	}
	return next
}

// SameTemplate reports whether two manifests make the same pods.
func (w *Workload) SameTemplate(other *Workload) bool {
	return w.RunFor == other.RunFor && w.StartTime == other.StartTime && w.StopTime == other.StopTime &&
		equality.Semantic.DeepEqual(w.Template, other.Template)
}

// SameSettings reports whether two manifests tell their controller the same, but for the template and the replicas.
func (w *Workload) SameSettings(other *Workload) bool {
	if w.Cron != nil && (w.Replicas != other.Replicas || w.Backlog != other.Backlog) {
		return false
	}
	return w.Strategy == other.Strategy && reflect.DeepEqual(w.Job, other.Job) && reflect.DeepEqual(w.Cron, other.Cron)
}
