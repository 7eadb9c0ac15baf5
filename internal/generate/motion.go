package generate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// drawMovers adds the objects that change demand by themselves.
func (d *draft) drawMovers() {
	first := d.sc.Workloads[0]
	if first.RunFor == 0 && d.oneIn("HorizontalPodAutoscaler", 4) {
		o := &manifest.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: first.Name}}
		o.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{Kind: "Deployment", Name: first.Name}
		o.Spec.MaxReplicas = pick[int32](d, "maxReplicas", 12, 20)
		d.sc.Objects = append(d.sc.Objects, manifest.ObjectOf(o))
	}
	if !d.oneIn("CronJob", 8) {
		return
	}
	o := &batchv1.CronJob{ObjectMeta: metav1.ObjectMeta{Name: "report", Annotations: map[string]string{
		manifest.RunForAnnotation: pick(d, "runFor", "4m", "12m"),
	}}}
	// It runs only in the first hour of the year's first Monday, so that the end of the run is calm.
	o.Spec.Schedule = pick(d, "minutes", "5", "3,13,23") + " 0 3 1 *"
	o.Spec.ConcurrencyPolicy = pick(d, "concurrency", batchv1.AllowConcurrent, batchv1.ForbidConcurrent)
	job := &o.Spec.JobTemplate.Spec
	job.Parallelism = new(int32(d.between("parallelism", 1, 4)))
	main := corev1.Container{Name: "main"}
	main.Resources.Requests = manifest.ResourceList(first.CPU, 0, nil)
	job.Template.Spec = corev1.PodSpec{
		Containers: []corev1.Container{main}, RestartPolicy: corev1.RestartPolicyNever,
		NodeSelector: map[string]string{wellknown.GroupLabel: cmp.Or(first.Group, d.sc.Groups[0].Name)},
	}
	d.sc.Objects = append(d.sc.Objects, manifest.ObjectOf(o))
}

// changeDemand gives the autoscaler something to do.
func (d *draft) changeDemand(s *scenarios.Step) {
	if d.oneIn("motion", 2) {
		evenly(d, "verb", (*draft).load, (*draft).curve, (*draft).apply)(d, s)
	}
	if s.Verb() == "" {
		d.scaleWorkload(s)
	}
}

func (d *draft) deploy(s *scenarios.Step) {
	rolling := slices.DeleteFunc(manifest.Resolve(d.sc, d.cloud.Naming).Workloads, func(w *manifest.Workload) bool {
		return w.Strategy.Type == "" || w.Strategy.Paused
	})
	if len(rolling) > 0 {
		s.Deploy = &scenarios.Deploy{Name: pick(d, "workload", rolling...).Name, Broken: d.oneIn("broken", 5)}
	}
}

func (d *draft) load(s *scenarios.Step) {
	cluster := manifest.Resolve(d.sc, d.cloud.Naming)
	scalers := slices.DeleteFunc(cluster.Scalers, func(s *manifest.Scaler) bool {
		return s.Workload == "" || len(s.Targets) == 0
	})
	if len(scalers) == 0 {
		return
	}
	scaler := pick(d, "scaler", scalers...)
	i := slices.IndexFunc(cluster.Workloads, func(w *manifest.Workload) bool { return w.Name == scaler.Workload })
	pods := int64(scaler.Max * d.between("quarters", 0, 4) / 4)
	s.Load = &scenarios.Load{Name: scaler.Workload, CPU: scenarios.MilliCPU(pods * cluster.Workloads[i].CPU().Request / 2)}
}

// curve climbs to a peak, and comes down part of the way.
func (d *draft) curve(s *scenarios.Step) {
	var peak scenarios.Step
	d.scaleWorkload(&peak)
	if peak.ScaleWorkload == nil {
		return
	}
	s.Curve = &scenarios.Curve{Name: peak.ScaleWorkload.Name}
	every := pick(d, "every", 2*time.Minute, 20*time.Second, 6*time.Minute)
	for i, quarters := range []int{2, 3, 4, d.between("quarters", 0, 4)} {
		point := scenarios.Point{At: time.Duration(i) * every, Value: float64(peak.ScaleWorkload.Replicas * quarters / 4)}
		s.Curve.Replicas = append(s.Curve.Replicas, point)
	}
}

// apply brings a new workload, or gives an old one's pods another size.
func (d *draft) apply(s *scenarios.Step) {
	if len(d.sc.Groups) == 0 {
		return
	}
	w := d.drawWorkload(fmt.Sprintf("late%d", len(d.sc.Timeline)))
	if len(d.sc.Workloads) > 0 && d.oneIn("an old workload", 2) {
		if old := pick(d, "workload", d.sc.Workloads...); old.RunFor == 0 && !old.DaemonSet {
			old.CPU = w.CPU
			w = old
		}
	}
	s.Apply = &scenarios.Apply{Workloads: []scenarios.Workload{w}}
}
