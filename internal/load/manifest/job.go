package manifest

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A CronJob's zone must not depend on what the machine has installed.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/simrun/simrun/internal/prose"
)

// JobPolicy says when a Job replaces a pod, gives up and goes.
type JobPolicy struct {
	BackoffLimit int
	OnFailure    []batchv1.PodFailurePolicyRule
	// AwaitsEnd is set if a terminating pod is neither replaced nor counted as a failure until it has ended.
	AwaitsEnd bool
	// UntilAnySucceeds is set if it states no completions, and so makes no pod after the first success.
	UntilAnySucceeds bool
	// Deadline is 0 for none. TTL is how long it stays once it is over, or nil for ever.
	Deadline time.Duration
	TTL      *time.Duration
}

// Cron says when a CronJob starts its Jobs.
type Cron struct {
	Schedule    cron.Schedule
	Concurrency batchv1.ConcurrencyPolicy
	Suspended   bool
	// StartingDeadline is nil if a Job may start however late.
	StartingDeadline            *time.Duration
	KeptSuccesses, KeptFailures int
}

const legacyJobNameLabel = "job-name"

func (w *Workload) readJob(spec batchv1.JobSpec) {
	w.Kind, w.Replicas, w.Template = Job, int(*cmp.Or(spec.Parallelism, new(int32(1)))), spec.Template
	w.Job = &JobPolicy{
		BackoffLimit:     int(*cmp.Or(spec.BackoffLimit, new(int32(6)))),
		AwaitsEnd:        spec.PodReplacementPolicy != nil && *spec.PodReplacementPolicy == batchv1.Failed,
		UntilAnySucceeds: spec.Completions == nil && spec.Parallelism != nil,
		Deadline:         seconds(*cmp.Or(spec.ActiveDeadlineSeconds, new(int64))),
	}
	if spec.BackoffLimitPerIndex != nil && spec.BackoffLimit == nil {
		w.Job.BackoffLimit = math.MaxInt32
	}
	if policy := spec.PodFailurePolicy; policy != nil {
		w.Job.OnFailure, w.Job.AwaitsEnd = policy.Rules, true
	}
	if ttl := spec.TTLSecondsAfterFinished; ttl != nil {
		w.Job.TTL = new(seconds(*ttl))
	}
	if spec.Suspend != nil && *spec.Suspend {
		w.Replicas = 0
	}
	if !w.Job.UntilAnySucceeds {
		completions := int(*cmp.Or(spec.Completions, new(int32(1))))
		w.Replicas = min(w.Replicas, completions)
		w.Backlog = completions - w.Replicas
	}
	own := labels.Set{batchv1.JobNameLabel: w.Owner, legacyJobNameLabel: w.Owner}
	w.Selector, w.Template.Labels = &metav1.LabelSelector{MatchLabels: own}, labels.Merge(w.Template.Labels, own)
}

func (c *Cluster) checkJob(path string, spec batchv1.JobSpec) {
	if spec.BackoffLimit != nil && *spec.BackoffLimit < 0 {
		c.refuse(path+".backoffLimit", "backoffLimit must not be negative")
	}
	if spec.BackoffLimitPerIndex != nil {
		c.warn(path+".backoffLimitPerIndex", "backoffLimitPerIndex is not modelled, so only backoffLimit ends this Job")
	}
}

func (c *Cluster) readCron(path string, spec batchv1.CronJobSpec) *Cron {
	zone := *cmp.Or(spec.TimeZone, new("UTC"))
	if _, err := time.LoadLocation(zone); err != nil || zone == "" || zone == "Local" {
		c.refuse(path+".timeZone", "%s is not a time zone, such as Europe/Berlin", prose.Quote(zone))
		zone = "UTC"
	}
	written := strings.TrimSpace(spec.Schedule)
	if strings.Contains(written, "TZ") {
		c.refuse(path+".schedule", "a schedule takes no time zone; give it as timeZone")
		written = "@daily"
	}
	schedule, err := cron.ParseStandard("TZ=" + zone + " " + written)
	if err != nil {
		c.refuse(path+".schedule", `%s is not a schedule, such as "0 2 * * *": %v`, prose.Quote(written), err)
	}
	c.oneOf(path+".concurrencyPolicy", string(spec.ConcurrencyPolicy), "", "Allow", "Forbid", "Replace")
	read := &Cron{
		Schedule: schedule, Concurrency: spec.ConcurrencyPolicy, Suspended: spec.Suspend != nil && *spec.Suspend,
		KeptSuccesses: int(*cmp.Or(spec.SuccessfulJobsHistoryLimit, new(int32(3)))),
		KeptFailures:  int(*cmp.Or(spec.FailedJobsHistoryLimit, new(int32(1)))),
	}
	if deadline := spec.StartingDeadlineSeconds; deadline != nil {
		read.StartingDeadline = new(seconds(*deadline))
	}
	return read
}

// ScheduledAt returns the Job that a CronJob makes for one of its times, and that Job's name.
func (w *Workload) ScheduledAt(at time.Time) (job *Workload, name string) {
	name = w.Owner + "-" + strconv.FormatInt(at.Unix()/60, 10)
	if _, often := w.Cron.Schedule.(cron.ConstantDelaySchedule); often {
		// @every can name two times in one minute.
		name = w.Owner + "-" + strconv.FormatInt(at.Unix(), 10)
	}
	return w.relabelled(name, batchv1.JobNameLabel, legacyJobNameLabel), name
}
