package cluster

import (
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/world"
)

// After a failure a Job waits before it makes a pod, and twice as long after each further one.
const (
	firstJobBackoff   = 10 * time.Second
	longestJobBackoff = 10 * time.Minute
)

// job is what the Job controller remembers of one Job.
type job struct {
	// failures counts against backoffLimit. backoff is the present wait, which a success ends.
	failures          int
	backoff, failedAt time.Duration
	// succeeded is set once any pod has, deleted once its CronJob has replaced it, and over once no pod is left.
	succeeded, deleted, over bool
	retry, deadline, expiry  *world.Timer
}

// startJob begins a Job's time, or has one that was over go on.
func (cl *Cluster) startJob(r *world.Revision) {
	j := cl.jobs[r]
	if j == nil || j.over {
		if j != nil {
			j.expiry.Stop()
		}
		j = &job{}
		cl.jobs[r] = j
	}
	if r.Replicas == 0 {
		j.deadline.Stop()
	} else if r.Job != nil && r.Job.Deadline > 0 && !j.deadline.Active() {
		why := "it has run for its activeDeadlineSeconds of " + prose.Duration(r.Job.Deadline)
		cl.As(world.Cause{}, func() { j.deadline = cl.After(r.Job.Deadline, func() { cl.failJob(r, why) }) })
	}
}

func (cl *Cluster) syncJobs(wl *world.Workload) {
	for _, r := range wl.Revisions {
		if j := cl.jobs[r]; j != nil && !j.over {
			cl.syncJob(r, j)
		} else if j == nil && r != wl.Revision && !r.Retired {
			cl.retire(r)
		}
	}
}

// syncJob is the Job controller. The short form is a queue of work and no one Job, so it has no policy.
func (cl *Cluster) syncJob(r *world.Revision, j *job) {
	if surplus := r.Active - r.Replicas; surplus > 0 {
		for _, p := range cl.firstToGo(podsOf(r))[:surplus] {
			cl.dismiss(p)
		}
	}
	missing := r.Replicas - r.Active
	if r.Job != nil && r.Job.AwaitsEnd {
		missing = r.Replicas - r.Pods
	}
	switch wait := j.failedAt + j.backoff - cl.Now(); {
	case missing <= 0:
	case wait <= 0:
		for range missing {
			cl.enqueue(cl.newPod(r, r.Of.Launched, nil))
		}
	case !j.retry.Active():
		cl.As(world.Cause{}, func() {
			j.retry = cl.After(wait, func() {
				cl.Emit(world.Change{Kind: world.RevisionChanged, Workload: r.Of, Revision: r})
				cl.sync(r.Of)
			})
		})
	}
	if r.Job != nil && r.Replicas == 0 && r.Pods == 0 && (j.succeeded || j.deleted || r.Failed) {
		cl.endJob(r, j)
	}
}

func (cl *Cluster) endJob(r *world.Revision, j *job) {
	j.over = true
	j.retry.Stop()
	j.deadline.Stop()
	if ttl := r.Job.TTL; ttl != nil {
		j.expiry = cl.After(*ttl, func() {
			if !r.Retired {
				cl.retire(r)
			}
		})
	}
	if j.deleted {
		cl.retire(r)
	}
	if r.Cron != nil {
		cl.pruneHistory(r.Of)
		cl.As(world.Cause{}, func() { cl.After(0, func() { cl.runIfDue(r.Of) }) })
	}
}

func (cl *Cluster) resizeJob(r *world.Revision, replicas int) {
	change := replicas - r.Replicas
	r.Replicas = replicas
	cl.SetReplicas(r.Of, r.Of.Replicas+change)
}

// finishPod completes a job's pod, if there is a kubelet to say so.
func (cl *Cluster) finishPod(p *world.Pod) {
	if p.Node.Server.Kubelet.Heard && !p.Node.Removed {
		p.Finished = true
		cl.removePod(p)
	}
}

// countSuccess follows the end of a pod that finished.
func (cl *Cluster) countSuccess(r *world.Revision) {
	j := cl.jobs[r]
	j.succeeded, j.backoff = true, 0
	switch {
	case r.Backlog > 0:
		r.Backlog--
	case r.Job != nil && r.Job.UntilAnySucceeds:
		cl.resizeJob(r, min(r.Replicas, r.Active))
	default:
		cl.resizeJob(r, max(r.Replicas-1, 0))
	}
}

// countFailure follows the loss of a pod that its Job still wanted.
func (cl *Cluster) countFailure(p *world.Pod) {
	r := p.Revision
	if r.Job == nil || p.Unwanted || r.Failed {
		return
	}
	j := cl.jobs[r]
	j.backoff, j.failedAt = min(max(2*j.backoff, firstJobBackoff), longestJobBackoff), cl.Now()
	switch actionFor(p) {
	case batchv1.PodFailurePolicyActionIgnore:
	case batchv1.PodFailurePolicyActionFailJob:
		cl.failJob(r, "its podFailurePolicy does not allow the loss of "+p.Name)
	default:
		j.failures++
	}
	if j.failures > r.Job.BackoffLimit {
		lost := prose.Plural(j.failures, "pod")
		cl.failJob(r, fmt.Sprintf("it has lost %s, and its backoffLimit is %d", lost, r.Job.BackoffLimit))
	}
	if j.succeeded && r.Job.UntilAnySucceeds {
		cl.resizeJob(r, min(r.Replicas, r.Active))
	}
}

// actionFor applies a Job's podFailurePolicy. A container that is stopped exits as its signal has it.
func actionFor(p *world.Pod) batchv1.PodFailurePolicyAction {
	const terminated, killed = 143, 137
	code := int32(terminated)
	if p.Revision.StopTime > p.Grace {
		code = killed
	}
	disrupted := func(pattern batchv1.PodFailurePolicyOnPodConditionsPattern) bool {
		return pattern.Type == corev1.DisruptionTarget && (pattern.Status == "" || pattern.Status == corev1.ConditionTrue) &&
			(p.Evicted || p.Preempted || p.Ousted != "")
	}
	for _, rule := range p.Revision.Job.OnFailure {
		codes := rule.OnExitCodes
		exited := codes != nil && p.Started && p.Node.Server.Kubelet.Heard &&
			slices.Contains(codes.Values, code) == (codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn)
		if exited || slices.ContainsFunc(rule.OnPodConditions, disrupted) {
			return rule.Action
		}
	}
	return batchv1.PodFailurePolicyActionCount
}

func (cl *Cluster) failJob(r *world.Revision, why string) {
	if r.Failed || r.Replicas == 0 {
		return
	}
	r.Failed, r.Backlog = true, 0
	r.Of.FailedJobs++
	cl.resizeJob(r, 0)
	cl.Emit(world.Change{Kind: world.JobFailed, Workload: r.Of, Revision: r, Text: why})
	cl.sync(r.Of)
}
