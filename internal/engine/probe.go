package engine

import (
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/prose"
)

// startProbing is the kubelet's liveness probe, for one life of a process.
func (h *host) startProbing() {
	probe := h.client.Program.Spec.LivenessProbe
	process, probed := h.process.(driver.Probed)
	if probe == nil || !probed {
		return
	}
	seconds := func(n int) time.Duration { return time.Duration(n) * time.Second }
	period, timeout := seconds(probe.PeriodSeconds), seconds(probe.TimeoutSeconds)
	after := func(d time.Duration, run func()) { h.probe = h.engine.World.After(d, run) }
	failures := 0
	var ask func()
	judge := func() {
		failure := process.ProbeFailure()
		failures++
		if failure == "" {
			failures = 0
		}
		if failures < probe.FailureThreshold {
			after(period-timeout, ask)
			return
		}
		h.process.Kill()
		const why = "the kubelet killed it, since its liveness probe failed %s: %s"
		h.Exited(driver.Exit{Message: fmt.Sprintf(why, prose.Plural(failures, "time"), failure)})
	}
	ask = func() {
		process.Probe()
		after(timeout, judge)
	}
	after(max(seconds(probe.InitialDelaySeconds), period), ask)
}
