package importer

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/prose"
)

// motion holds what makes a cluster's workloads move, by NAMESPACE/NAME.
type motion struct {
	scalers  map[string]*manifest.HorizontalPodAutoscaler
	cronJobs map[string]*batchv1.CronJob
}

func bareMeta(o metav1.Object) (meta metav1.ObjectMeta, key string) {
	meta = metav1.ObjectMeta{Name: o.GetName(), Namespace: cmp.Or(o.GetNamespace(), metav1.NamespaceDefault)}
	return meta, meta.Namespace + "/" + meta.Name
}

func (d *Dump) addScaler(o *manifest.HorizontalPodAutoscaler) {
	meta, key := bareMeta(o)
	d.scalers[key] = &manifest.HorizontalPodAutoscaler{ObjectMeta: meta, Spec: o.Spec}
}

func (d *Dump) addCronJob(o *batchv1.CronJob) {
	_, key := bareMeta(o)
	d.addController(o)
	d.cronJobs[key] = o
}

// dropScheduledPods leaves out those of a CronJob, which makes its own.
func (im *importer) dropScheduledPods() {
	for _, key := range sortedKeys(im.pods) {
		if like := im.pods[key]; like.kind == manifest.Job && im.cronJobs[like.String()] != nil {
			im.notes.add("CronJobs start with no pod, and run next by their schedule; set start to meet it", like.String())
			delete(im.pods, key)
		}
	}
}

// cronJobFor takes the time of its pods from its latest run.
func (im *importer) cronJobFor(like *likePods, meta metav1.ObjectMeta) *batchv1.CronJob {
	given := im.cronJobs[like.String()]
	o := &batchv1.CronJob{ObjectMeta: meta, Spec: given.Spec}
	o.Spec.JobTemplate.ObjectMeta, o.Spec.JobTemplate.Spec.Template = metav1.ObjectMeta{}, like.template
	o.Spec.JobTemplate.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	runFor := time.Minute
	if began, ended := given.Status.LastScheduleTime, given.Status.LastSuccessfulTime; began.Before(ended) {
		runFor = ended.Sub(began.Time)
	} else {
		const fix = "annotate them with " + manifest.RunForAnnotation
		im.notes.add("CronJobs whose latest run has not succeeded take 1m; "+fix, like.String())
	}
	o.Annotations = labels.Merge(o.Annotations, labels.Set{manifest.RunForAnnotation: prose.Duration(runFor)})
	return o
}

// keepStrategy gives a controller the way in which its original rolls out, unless that is the default.
func (im *importer) keepStrategy(like *likePods, o metav1.Object) {
	given := im.controllers[like.String()+" "+string(like.kind)]
	if given == nil || given.Strategy == manifest.WorkloadOf(o).Strategy {
		return
	}
	s := given.Strategy
	minReady, rolling := int32(s.MinReady/time.Second), s.Type == manifest.RollingUpdate
	switch o := o.(type) {
	case *appsv1.Deployment:
		o.Spec.Strategy.Type = appsv1.DeploymentStrategyType(s.Type)
		o.Spec.MinReadySeconds, o.Spec.Paused = minReady, s.Paused
		if rolling {
			o.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{
				MaxSurge:       &s.MaxSurge,
				MaxUnavailable: &s.MaxUnavailable,
			}
		}
	case *appsv1.StatefulSet:
		o.Spec.UpdateStrategy.Type, o.Spec.MinReadySeconds = appsv1.StatefulSetUpdateStrategyType(s.Type), minReady
		if s.Partition > 0 {
			o.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(s.Partition))}
		}
	case *appsv1.DaemonSet:
		update := &o.Spec.UpdateStrategy
		update.Type, o.Spec.MinReadySeconds = appsv1.DaemonSetUpdateStrategyType(s.Type), minReady
		if rolling {
			update.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxSurge: &s.MaxSurge, MaxUnavailable: &s.MaxUnavailable}
		}
	}
}

// findScalers returns the HorizontalPodAutoscalers of the workloads that were imported.
func (im *importer) findScalers(workloads []metav1.Object) (all []metav1.Object) {
	for _, key := range sortedKeys(im.scalers) {
		o := im.scalers[key]
		target := o.Spec.ScaleTargetRef
		if !slices.ContainsFunc(workloads, func(w metav1.Object) bool {
			return w.GetNamespace() == o.Namespace && w.GetName() == target.Name &&
				manifest.WorkloadOf(w).ObjectKind() == target.Kind
		}) {
			im.notes.add("HorizontalPodAutoscalers of no imported Deployment or StatefulSet are left out", key)
			continue
		}
		im.notes.add("HorizontalPodAutoscalers keep their replicas until a step sets their load", key)
		all = append(all, o)
	}
	return all
}
