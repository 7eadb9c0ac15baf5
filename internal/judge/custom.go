package judge

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/simrun/simrun/invariants"
)

// customView embeds the interface only for its unexported method.
type customView struct {
	invariants.View
	facts *facts
}

func (v customView) Now() time.Duration { return v.facts.world.Now() }

func (v customView) Ended() bool { return v.Now() >= v.facts.world.Scenario.Duration }

func (v customView) Groups() map[string]invariants.Group {
	return collect(slices.Collect(maps.Keys(v.facts.groups)), v.facts.group)
}

func (v customView) Nodes() map[string]invariants.Node {
	return collect(v.facts.nodeNames(), v.facts.node)
}

func (v customView) Workloads() map[string]invariants.Workload {
	return collect(v.facts.workloadNames(), v.facts.workload)
}

func (v customView) Calls(op string) int { return v.facts.callCount(op) }

func collect[Facts any](names []string, find func(string) *Facts) map[string]Facts {
	all := make(map[string]Facts, len(names))
	for _, name := range names {
		all[name] = *find(name)
	}
	return all
}

func (j *Judge) addCustom(custom invariants.Custom) error {
	if custom.Name == "" || custom.Check == nil {
		return fmt.Errorf("the invariant %q needs both a Name and a Check", custom.Name)
	}
	if slices.ContainsFunc(j.checks, func(c *check) bool { return c.name == custom.Name }) {
		return fmt.Errorf("there is already an invariant called %q", custom.Name)
	}
	c, view, requestsSeen := &check{Judge: j, name: custom.Name}, customView{facts: newFacts(j.world)}, 0
	j.checks = append(j.checks, c)
	c.on(view.facts.observe)
	j.settlers = append(j.settlers, func() {
		if c.violations > 0 || !j.changed && requestsSeen == view.facts.requests && !view.Ended() {
			return
		}
		c.judged, requestsSeen = true, view.facts.requests
		if err := checkSafely(custom, view); err != nil {
			c.report(Violation{Message: err.Error()})
		}
	})
	return nil
}

func checkSafely(custom invariants.Custom, view invariants.View) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its check panicked: %v", cause)
		}
	}()
	return custom.Check(view)
}
