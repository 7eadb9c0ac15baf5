package drill

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// Bench is how drills are checked and run.
type Bench struct {
	Catalog catalog.Catalog
	// Plan asks the autoscaler how it would run a scenario. One goroutine calls it at a time.
	Plan func(*scenarios.Scenario) (*autoscaler.Plan, error)
	// Run is called from many goroutines.
	Run func(*Drill) sim.Result

	planning sync.Mutex
}

// Cluster is a scenario, and the drills that can happen to it.
type Cluster struct {
	Drills []*Drill

	bench  *Bench
	survey *survey
}

// Drill is one disaster in one cluster.
type Drill struct {
	// Where is the zone, group or workload that tells it from the others of its name.
	Name, Where string
	// Scenario is the owner's, with the disaster's steps.
	Scenario *scenarios.Scenario
	// Refusal says why it cannot be run, if it cannot.
	Refusal string

	// own holds the places of the disaster's steps in the timeline.
	own    []int
	what   disaster
	known  []scenarios.Known
	once   sync.Once
	result sim.Result
}

// ID is its name, with its place if it has one.
func (d *Drill) ID() string { return strings.TrimSuffix(d.Name+"/"+d.Where, "/") }

// Brief reports whether its run may end once the cluster has come to rest. Costs are read from the one that may not.
func (d *Drill) Brief() bool { return d.Name != Quiet }

// Record takes the result of a run that the caller has made, and returns it as the drill's.
func (d *Drill) Record(r sim.Result) sim.Result {
	d.once.Do(func() { d.result = d.judged(r) })
	return d.result
}

// judged keeps a disaster that never struck from counting as one that was survived. It allows the bugs that the
// owner knows of, and unlike a plain run does not require them.
func (d *Drill) judged(r sim.Result) sim.Result {
	if unknown, err := r.Unknown(d.known); r.Status == sim.Failed && len(unknown) == 0 && err == nil {
		r.Status = sim.Known
		if len(r.Harm) > 0 {
			r.Status = sim.Hurt
		}
	}
	if why := unstruck(d.Name, d.own, r); r.Status == sim.Passed && why != "" {
		r.Status, r.Reason = sim.Skipped, why
	}
	return r
}

// Derive surveys a scenario that its autoscaler can run.
func (b *Bench) Derive(sc *scenarios.Scenario) (*Cluster, error) {
	b.planning.Lock()
	defer b.planning.Unlock()
	plan, err := b.Plan(sc)
	if err != nil {
		return nil, err
	}
	c := &Cluster{bench: b}
	c.survey, err = newSurvey(sc, plan, b.Catalog)
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		for _, what := range kind.derive(c.survey) {
			c.Drills = append(c.Drills, c.script(kind.name, what))
		}
	}
	return c, nil
}

// Alike returns the cluster with more drills: those that a changed cluster has chosen, and this one has not. Harm
// that they do here too is not the change's doing.
func (c *Cluster) Alike(changed *Cluster) *Cluster {
	c.bench.planning.Lock()
	defer c.bench.planning.Unlock()
	more := &Cluster{slices.Clone(c.Drills), c.bench, c.survey}
	for _, theirs := range changed.Drills {
		same := func(d *Drill) bool {
			return d.Name == theirs.Name && reflect.DeepEqual(d.what.steps, theirs.what.steps)
		}
		if !slices.Contains(chosen, theirs.Name) || slices.ContainsFunc(c.Drills, same) {
			continue
		}
		if d := more.script(theirs.Name, theirs.what); d.Refusal == "" {
			more.Drills = append(more.Drills, d)
		}
	}
	return more
}

// keepAssertions ends those that speak of the owner's own duration where that ends. What must come about was
// written for the owner's own demand, so a disaster that changes that keeps only what must always hold.
func keepAssertions(sc *scenarios.Scenario, what disaster) {
	changesDemand := slices.ContainsFunc(what.steps, func(step scenarios.Step) bool { return step.Workload() != "" })
	sc.Assert = where(sc.Assert, func(a scenarios.Assertion) bool { return a.Always != "" || !changesDemand })
	for i, a := range sc.Assert {
		if a.Always == "" || len(what.steps) == 0 {
			sc.Assert[i].Until = cmp.Or(a.Until, new(sc.Duration))
		}
	}
}

// script adds a disaster to the owner's scenario.
func (c *Cluster) script(name string, what disaster) *Drill {
	sc := scenariofile.Clone(c.survey.written)
	d := &Drill{Name: name, Where: what.where, Scenario: sc, what: what, known: sc.Known}
	// A workload and a group may have one name.
	for n := 2; slices.ContainsFunc(c.Drills, func(other *Drill) bool { return other.ID() == d.ID() }); n++ {
		d.Where = strings.TrimPrefix(fmt.Sprint(what.where, "-", n), "-")
	}
	keepAssertions(sc, what)
	sc.Name, sc.Description = sc.Name+"/"+d.ID(), what.description
	sc.Source, sc.Catches, sc.Known = "", nil, nil
	// Pods that wait at time 0 get their nodes first.
	start := time.Minute
	if slices.ContainsFunc(c.survey.Workloads, func(wl *world.Workload) bool { return wl.Pending > 0 }) {
		start = 10 * time.Minute
	}
	sc.Duration = max(sc.Duration, siege+20*time.Minute)
	for _, step := range what.steps {
		step.At += start
		sc.Duration = max(sc.Duration, step.At+30*time.Minute)
		if step.ReleaseImage != nil {
			sc.Duration = max(sc.Duration, step.At+wellknown.ImageCheck+siege)
		}
		d.own, sc.Timeline = append(d.own, len(sc.Timeline)), append(sc.Timeline, step)
	}
	// A disaster may take away what another step was to strike.
	for i := range sc.Timeline {
		sc.Timeline[i].Optional = sc.Timeline[i].Optional || name != Quiet
	}
	checked, err := scenariofile.Reload(sc, c.bench.Catalog)
	if err == nil {
		_, err = c.bench.Plan(checked)
	}
	if err != nil {
		d.Refusal = err.Error()
	}
	d.Scenario = cmp.Or(checked, sc)
	return d
}

// results returns those of the drills with a name, or of all for "". It runs the ones that have not been run.
func (c *Cluster) results(name string) []*Drill {
	drills := where(c.Drills, func(d *Drill) bool { return name == "" || d.Name == name })
	var running sync.WaitGroup
	for _, d := range drills {
		running.Go(func() { d.once.Do(func() { d.result = d.judged(c.bench.Run(d)) }) })
	}
	running.Wait()
	return drills
}
