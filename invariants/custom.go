package invariants

import (
	"fmt"
	"time"

	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

// Custom is an invariant written in Go. It has a Check, or a Start if it needs a memory.
//
// Its first error or panic in a run is a violation, and ends its part in that run. Its functions
// must not block, keep the View, or call a testing.T.
type Custom struct {
	// Name must differ from those of the other invariants.
	Name string
	// Check is called at time 0, after each instant at which the cluster changed or the autoscaler
	// made a request, and at the end. It serves every run, so it must keep no state.
	Check func(View) error
	// Start is called once for each run. What the Watcher's functions share belongs to that run alone.
	Start func() Watcher
}

// Watcher is a custom invariant in one run. It needs at least one of its functions.
type Watcher struct {
	// Change is called for each change from time 0 on, as it happens. The View is of that moment, and
	// so may be halfway through what one request does.
	Change func(View, Change) error
	// Check is called when Custom.Check would be.
	Check func(View) error
}

func (custom Custom) start(check *judge.Check) error {
	if custom.Name == "" || (custom.Check == nil) == (custom.Start == nil) {
		return fmt.Errorf("the invariant %q needs a Name, and either a Check or a Start", custom.Name)
	}
	watcher := Watcher{Check: custom.Check}
	if custom.Start != nil {
		if err := safely(func() error { watcher = custom.Start(); return nil }); err != nil {
			return fmt.Errorf("the invariant %q cannot start: %w", custom.Name, err)
		}
	}
	if watcher.Change == nil && watcher.Check == nil {
		return fmt.Errorf("the Watcher of the invariant %q needs a Change or a Check", custom.Name)
	}
	r := &customRun{Watcher: watcher, check: check, view: factsView{newFacts(check.World)}}
	check.On(r.observe)
	if watcher.Check != nil {
		check.OnInstant(r.settle)
	}
	return nil
}

type customRun struct {
	Watcher
	check        *judge.Check
	view         factsView
	requestsSeen int
	violated     bool
}

func (r *customRun) observe(c *judge.Change) {
	r.view.observe(c)
	if r.Change == nil || !r.check.World.Started() {
		return
	}
	if change := publicChange(c); change.Kind != "" {
		r.try(c.Group, func() error { return r.Change(r.view, change) })
	}
}

func (r *customRun) settle() {
	if r.check.Changed() || r.requestsSeen != r.view.requests || r.view.Ended() {
		r.requestsSeen = r.view.requests
		r.try(nil, func() error { return r.Check(r.view) })
	}
}

func (r *customRun) try(g *world.Group, call func() error) {
	if r.violated {
		return
	}
	r.check.Judged = true
	if err := safely(call); err != nil {
		r.violated = true
		r.check.Report(judge.Violation{Group: g, Message: err.Error()})
	}
}

func safely(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("its check panicked: %v", cause)
		}
	}()
	return call()
}

// factsView is the one View.
type factsView struct{ *facts }

func (v factsView) Now() time.Duration             { return v.world.Now() }
func (v factsView) Ended() bool                    { return v.Now() >= v.world.Scenario.Duration }
func (v factsView) Groups() map[string]Group       { return collect(v.groupNames(), v.group) }
func (v factsView) Nodes() map[string]Node         { return collect(v.nodeNames(), v.node) }
func (v factsView) Workloads() map[string]Workload { return collect(v.workloadNames(), v.workload) }
func (v factsView) Calls(op string) int            { return v.callCount(op) }
func (factsView) sealed()                          {}

func collect[Facts any](names []string, find func(string) *Facts) map[string]Facts {
	all := make(map[string]Facts, len(names))
	for _, name := range names {
		all[name] = *find(name)
	}
	return all
}
