package drill

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// Prover tries remedies on a cluster. Each changed cluster is surveyed anew, and each of its drills run once at most.
type Prover struct {
	base *Cluster

	mu      sync.Mutex
	changed map[string]func() (*Cluster, error)
	trials  map[string]func() []*trial
}

// NewProver starts from the owner's own cluster.
func NewProver(base *Cluster) *Prover {
	return &Prover{base: base, changed: map[string]func() (*Cluster, error){}, trials: map[string]func() []*trial{}}
}

// change is some remedies, made together.
type change []remedy

func (c change) String() string {
	var sentences []string
	for _, r := range c {
		sentences = append(sentences, r.description+".")
	}
	return strings.Join(sentences, " ")
}

// memo returns the value that a table has for a key, which only the first caller works out.
func memo[Get any](p *Prover, table map[string]Get, key string, get Get) Get {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, known := table[key]; !known {
		table[key] = get
	}
	return table[key]
}

func (p *Prover) with(c change) (*Cluster, error) {
	return memo(p, p.changed, c.String(), sync.OnceValues(func() (*Cluster, error) {
		sc := scenariofile.Clone(p.base.survey.written)
		for _, r := range c {
			r.apply(sc)
		}
		checked, err := scenariofile.Reload(sc, p.base.bench.Catalog)
		if err != nil {
			return nil, err
		}
		return p.base.bench.Derive(checked)
	}))()
}

// trial is what a change did in the drills of one name.
type trial struct {
	change change
	// spares holds those whom these drills no longer hurt. Flaw says why the change is not proved, if it is not.
	spares []reports.Sufferer
	flaw   string
}

func resultsOf(drills []*Drill) (all []sim.Result) {
	for _, d := range drills {
		all = append(all, d.result)
	}
	return all
}

// judgedAll returns an error unless some drill reached a verdict, and none ended in error.
func judgedAll(drills []*Drill) error {
	for _, d := range drills {
		if d.result.Status == sim.Error {
			return fmt.Errorf("%s ended in error: %s", d.ID(), d.result.Reason)
		}
	}
	if !slices.ContainsFunc(drills, func(d *Drill) bool { return d.result.Status != sim.Skipped }) {
		return errors.New("the drill could not be run again")
	}
	return nil
}

func (p *Prover) try(c change, name string, hurt []reports.Sufferer) *trial {
	t := &trial{change: c}
	changed, err := p.with(c)
	if err == nil {
		err = judgedAll(changed.results(name))
	}
	if err != nil {
		t.flaw = err.Error()
		return t
	}
	still := reports.Sufferers(resultsOf(changed.results(name))...)
	t.spares = where(hurt, func(who reports.Sufferer) bool { return !slices.Contains(still, who) })
	return t
}

// sideEffect runs every drill with a change, and tells of the first that ends worse than without it.
func (p *Prover) sideEffect(c change) string {
	changed, _ := p.with(c) // It has been tried.
	if err := judgedAll(changed.results("")); err != nil {
		return err.Error()
	}
	for _, name := range Names() {
		after := changed.results(name)
		if !slices.ContainsFunc(after, func(d *Drill) bool { return d.result.Status.Unexpected() }) {
			continue
		}
		worse := reports.Worse(resultsOf(p.base.results(name)), resultsOf(after))
		if worse != "" {
			worse = reports.Worse(resultsOf(p.base.Alike(changed).results(name)), resultsOf(after))
		}
		if worse != "" {
			return "in " + name + " it does harm of its own: " + worse
		}
	}
	return ""
}

func (p *Prover) evidenceOf(name string) (e evidence, hurt []reports.Sufferer) {
	e = evidence{survey: p.base.survey, drill: name, runs: resultsOf(p.base.results(name))}
	for _, d := range p.base.results(name) {
		e.harms = append(e.harms, p.provoked(d).Harm...)
	}
	return e, reports.Sufferers(sim.Result{Harm: e.harms})
}

// search tries each remedy alone, and then all together for whoever none of them spares.
func (p *Prover) search(name string) []*trial {
	e, hurt := p.evidenceOf(name)
	// A survey works some things out when it is first asked.
	p.mu.Lock()
	proposed := e.propose()
	p.mu.Unlock()
	trials := make([]*trial, len(proposed))
	var running sync.WaitGroup
	for i, r := range proposed {
		running.Go(func() { trials[i] = p.try(change{r}, name, hurt) })
	}
	running.Wait()
	left := where(hurt, func(who reports.Sufferer) bool {
		return !slices.ContainsFunc(trials, func(t *trial) bool { return slices.Contains(t.spares, who) })
	})
	var possible change
	for _, t := range trials {
		if t.flaw == "" {
			possible = append(possible, t.change...)
		}
	}
	if len(left) > 0 && len(possible) > 1 {
		if joint := p.leanest(possible, name, hurt, left); joint != nil {
			trials = append(trials, joint)
		}
	}
	return p.confirm(trials)
}

// leanest returns the fewest of some remedies that spare as many of those left as all do, or nil if that is none.
func (p *Prover) leanest(all change, name string, hurt, left []reports.Sufferer) *trial {
	gain := func(t *trial) int {
		return len(where(left, func(who reports.Sufferer) bool { return slices.Contains(t.spares, who) }))
	}
	best := p.try(all, name, hurt)
	if gain(best) == 0 {
		return nil
	}
	for i := len(all) - 1; i >= 0 && len(best.change) > 2; i-- {
		if fewer := p.try(slices.Delete(slices.Clone(best.change), i, i+1), name, hurt); gain(fewer) >= gain(best) {
			best = fewer
		}
	}
	return best
}

// confirm checks for side effects, starting with the change that spares most. It drops one that helps only
// those whom an earlier one is proved to spare.
func (p *Prover) confirm(trials []*trial) (kept []*trial) {
	slices.SortStableFunc(trials, func(a, b *trial) int { return len(b.spares) - len(a.spares) })
	var spared []reports.Sufferer
	for _, t := range trials {
		if len(t.spares) > 0 &&
			!slices.ContainsFunc(t.spares, func(who reports.Sufferer) bool { return !slices.Contains(spared, who) }) {
			continue
		}
		if len(t.spares) > 0 {
			t.flaw = p.sideEffect(t.change)
		}
		if t.flaw == "" {
			spared = append(spared, t.spares...)
		}
		kept = append(kept, t)
	}
	return kept
}

func (p *Prover) trialsOf(name string) []*trial {
	return memo(p, p.trials, name, sync.OnceValue(func() []*trial { return p.search(name) }))()
}

// provoked leaves to quiet the harm that needs no disaster.
func (p *Prover) provoked(d *Drill) sim.Result {
	r := d.result
	if d.Name != Quiet && len(r.Harm) > 0 {
		r.Harm = reports.Provoked(r.Harm, p.base.results(Quiet)[0].result.Harm)
	}
	return r
}

// Remedies returns those that were tried for one of the cluster's drills, and whom none of them is proved to
// spare. It may be called from many goroutines.
func (p *Prover) Remedies(d *Drill) (all []reports.Remedy, unspared []reports.Sufferer) {
	own := reports.Sufferers(p.provoked(d))
	if len(own) == 0 {
		return nil, nil
	}
	unspared = own
	for _, t := range p.trialsOf(d.Name) {
		spares := where(t.spares, func(who reports.Sufferer) bool { return slices.Contains(own, who) })
		r := reports.Remedy{Description: t.change.String(), Proved: len(spares) > 0 && t.flaw == ""}
		switch {
		case r.Proved:
			r.Spares = spares
			unspared = where(unspared, func(who reports.Sufferer) bool { return !slices.Contains(spares, who) })
			r.Patch, r.Adds = p.patch(t.change), p.addedCost(t.change)
		case len(spares) > 0 || len(t.spares) == 0:
			r.Flaw = cmp.Or(t.flaw, reports.NoHelp)
		default:
			continue
		}
		all = append(all, r)
	}
	return all, unspared
}

func (p *Prover) patch(c change) string {
	changed, _ := p.with(c)
	text, _ := scenariofile.Patch(p.base.survey.written, changed.survey.written) // Both have been written before.
	return string(text)
}

// addedCost compares the quiet drills, which have the same length.
func (p *Prover) addedCost(c change) *reports.AddedCost {
	changed, _ := p.with(c)
	before, after := p.base.results(Quiet)[0].result, changed.results(Quiet)[0].result
	if before.Figures == nil || after.Figures == nil {
		return nil
	}
	hourly := func(total float64) float64 { return math.Round(total/before.VirtualSeconds*3600*1e4) / 1e4 }
	return &reports.AddedCost{
		Hourly: hourly(after.Figures.Cost - before.Figures.Cost), HourlyBefore: hourly(before.Figures.Cost),
		Nodes: hourly(after.Figures.NodeHours - before.Figures.NodeHours),
	}
}

// Together runs every drill with all the remedies that were proved for some drills. It returns nil if there are none.
func (p *Prover) Together(drills []*Drill) (*reports.Remedied, *scenarios.Scenario) {
	var all change
	for _, d := range where(drills, func(d *Drill) bool { return len(d.result.Harm) > 0 }) {
		for _, t := range where(p.trialsOf(d.Name), func(t *trial) bool { return len(t.spares) > 0 && t.flaw == "" }) {
			all = append(all, where(t.change, func(r remedy) bool {
				return !slices.ContainsFunc(all, func(known remedy) bool { return known.description == r.description })
			})...)
		}
	}
	if len(all) == 0 {
		return nil, nil
	}
	remedied := &reports.Remedied{Remedy: reports.Remedy{Description: all.String()}, StillFail: []string{}}
	changed, err := p.with(all)
	if err != nil {
		remedied.Flaw = err.Error()
		return remedied, nil
	}
	remedied.Flaw = p.sideEffect(all)
	remedied.Proved, remedied.Patch, remedied.Adds = remedied.Flaw == "", p.patch(all), p.addedCost(all)
	for _, d := range changed.results("") {
		if d.result.Status.Unexpected() {
			remedied.StillFail = append(remedied.StillFail, d.ID())
		}
	}
	return remedied, changed.survey.written
}
