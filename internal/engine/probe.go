package engine

import (
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/prose"
)

// startProbing is the kubelet's liveness probe, for one life of the autoscaler.
func (e *Engine) startProbing() {
	probe := e.World.Scenario.Autoscaler.LivenessProbe
	process, probed := e.process.Process.(driver.Probed)
	if probe == nil || !probed {
		return
	}
	seconds := func(n int) time.Duration { return time.Duration(n) * time.Second }
	period, timeout := seconds(probe.PeriodSeconds), seconds(probe.TimeoutSeconds)
	after := func(d time.Duration, run func()) { e.process.probe = e.World.After(d, run) }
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
		e.process.Kill()
		const why = "the kubelet killed it, since its liveness probe failed %s: %s"
		e.Exited(driver.Exit{Message: fmt.Sprintf(why, prose.Plural(failures, "time"), failure)})
	}
	ask = func() {
		process.Probe()
		after(timeout, judge)
	}
	after(max(seconds(probe.InitialDelaySeconds), period), ask)
}
