package cluster

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/simrun/simrun/internal/world"
)

// awaitSchedule is the CronJob controller's wait for the next time. One that is there from the start has time 0 too.
func (cl *Cluster) awaitSchedule(wl *world.Workload) {
	c, after := cl.controllers[wl], cl.Now()
	if !cl.Started() {
		after -= time.Second
	}
	c.tick.Stop()
	next := wl.Cron.Schedule.Next(cl.Time(after))
	if next.IsZero() {
		return
	}
	cl.As(world.Cause{}, func() {
		c.tick = cl.After(cl.Instant(next)-cl.Now(), func() {
			c.due = cl.Now()
			cl.awaitSchedule(wl)
			cl.runIfDue(wl)
		})
	})
}

// runIfDue starts the Job of the latest time that was missed, once nothing holds it back, unless it is too late.
func (cl *Cluster) runIfDue(wl *world.Workload) {
	c, cron := cl.controllers[wl], wl.Cron
	if c.due == world.Never || cron.Suspended || cron.StartingDeadline != nil && cl.Now()-c.due > *cron.StartingDeadline {
		return
	}
	running := slices.DeleteFunc(slices.Clone(wl.Revisions), func(r *world.Revision) bool {
		return cl.jobs[r] == nil || cl.jobs[r].over || cl.jobs[r].deleted
	})
	if cron.Concurrency == batchv1.ForbidConcurrent && len(running) > 0 {
		return
	}
	from := wl.Replicas
	if cron.Concurrency == batchv1.ReplaceConcurrent {
		for _, r := range running {
			cl.jobs[r].deleted, r.Backlog = true, 0
			cl.resizeJob(r, 0)
		}
	}
	spec, name := wl.Written.ScheduledAt(cl.Time(c.due))
	r := cl.NewRevision(spec)
	r.Number, r.Controller, c.due = wl.Number, name, world.Never
	cl.addRevision(wl, r)
	cl.SetReplicas(wl, wl.Replicas+r.Replicas)
	cl.startJob(r)
	text := "the CronJob " + wl.Name + " starts a Job"
	cl.Emit(world.Change{Kind: world.WorkloadScaled, Workload: wl, From: from, To: wl.Replicas, Text: text})
	cl.sync(wl)
}

// pruneHistory deletes a CronJob's oldest finished Jobs, and with them what is left of their pods.
func (cl *Cluster) pruneHistory(wl *world.Workload) {
	kept := map[bool]int{false: wl.Cron.KeptSuccesses, true: wl.Cron.KeptFailures}
	for _, r := range slices.Backward(wl.Revisions) {
		if j := cl.jobs[r]; j != nil && j.over {
			kept[r.Failed]--
			if kept[r.Failed] < 0 {
				cl.retire(r)
			}
		}
	}
}
