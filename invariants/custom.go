package invariants

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Custom is an invariant written in Go.
type Custom struct {
	// Name must differ from those of the other invariants.
	Name string
	// Check is called at time 0, after each instant at which the cluster changed or the autoscaler
	// made a request, and at the end. Its first error or panic is a violation. It must not block,
	// keep the View, or call a testing.T.
	Check func(View) error
}

// View is the cluster at one instant, as a scenario's assertions see it.
type View struct{ facts *facts }

// Now is the time since the run began.
func (v View) Now() time.Duration { return v.facts.world.Now() }

// Ended reports whether this is the last instant of the run.
func (v View) Ended() bool { return v.Now() >= v.facts.world.Scenario.Duration }

// Groups returns the scenario's groups by name. One that is not there yet is all zeroes.
func (v View) Groups() map[string]Group {
	return collect(slices.Collect(maps.Keys(v.facts.groups)), v.facts.group)
}

// Nodes returns, by names such as workers-0, the servers that exist.
func (v View) Nodes() map[string]Node { return collect(v.facts.nodeNames(), v.facts.node) }

// Workloads returns the workloads by name.
func (v View) Workloads() map[string]Workload {
	return collect(v.facts.workloadNames(), v.facts.workload)
}

// Calls counts the requests so far, failed ones too, for an operation or a pattern such as cloud.write.
func (v View) Calls(op string) int { return v.facts.callCount(op) }

func collect[Facts any](names []string, find func(string) *Facts) map[string]Facts {
	all := make(map[string]Facts, len(names))
	for _, name := range names {
		all[name] = *find(name)
	}
	return all
}

func (j *Judge) addCustom(custom Custom) error {
	if custom.Name == "" || custom.Check == nil {
		return fmt.Errorf("the invariant %q needs both a Name and a Check", custom.Name)
	}
	if slices.ContainsFunc(j.checks, func(c *check) bool { return c.name == custom.Name }) {
		return fmt.Errorf("there is already an invariant called %q", custom.Name)
	}
	c, view, requestsSeen := &check{Judge: j, name: custom.Name}, View{newFacts(j.world)}, 0
	j.checks = append(j.checks, c)
	c.on(view.facts.observe)
	j.settlers = append(j.settlers, func() {
		if c.violations > 0 || !j.changed && requestsSeen == view.facts.requests && !view.Ended() {
			return
		}
		c.judged, requestsSeen = true, view.facts.requests
		if err := custom.check(view); err != nil {
			c.report(Violation{Message: err.Error()})
		}
	})
	return nil
}

func (c Custom) check(view View) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its check panicked: %v", cause)
		}
	}()
	return c.Check(view)
}
