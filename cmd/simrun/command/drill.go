package command

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/simrun/simrun/cmd/simrun/internal/drill"
	"github.com/simrun/simrun/cmd/simrun/internal/workers"
	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/output/atomicfile"
	"github.com/simrun/simrun/internal/output/document"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

type drillFlags struct {
	runFlags
	only       []string
	noRemedies bool
}

func drillCommand() *cobra.Command {
	f := &drillFlags{}
	cmd := &cobra.Command{
		Use:   "drill FILE [flags] [-- AUTOSCALER FLAGS]",
		Short: "Find what breaks a cluster, and prove what fixes it",
		Long: `Derives the ordinary disasters from the cluster itself, and runs each. For every harm it proposes
remedies, and proves them by running the drills again. --out also saves each drill as a scenario.

Exit codes: 0 every drill passed, 1 one was hurt or failed, 2 bad input, 3 simrun itself failed.`,
		Example: `  simrun drill cluster.yaml --binary ./karpenter --out drills
  simrun drill cluster.yaml --binary ./karpenter --only zone-down`,
		RunE: f.drill,
	}
	f.addDrillFlags(cmd.Flags(), "seeds", "strict", "defect")
	cmd.Flags().BoolVar(&f.noRemedies, "no-remedies", false, "only run the drills, which is several times as fast")
	return cmd
}

func (f *drillFlags) addDrillFlags(flags *pflag.FlagSet, except ...string) {
	flags.SortFlags = false
	flags.StringSliceVar(&f.only, "only", nil, "run only the drills with this `NAME`, such as zone-down or zone-down/a")
	addRunFlagsWhere(&f.runFlags, flags, func(name string) bool { return !slices.Contains(except, name) })
}

func (f *drillFlags) drill(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	own, err := f.loadOnly(cmd, args)
	if err != nil {
		return err
	}
	d, err := f.derive(cmd.Context(), own)
	if err != nil {
		return err
	}
	if err := f.checkOnly(d.cluster); err != nil {
		return err
	}
	if d.pick(); len(d.picked) == 0 {
		return fmt.Errorf("--only: that cannot happen to this cluster; %s", prose.Suggest("", idsOf(d.cluster.Drills)))
	}
	out, err := f.newOutput(cmd)
	if err != nil {
		return err
	}
	out.tabular = len(f.only) == 0 && !f.verbose
	if err := d.run(out); err != nil {
		return unwritten(err)
	}
	return f.verdict(out.report, d.picked)
}

// drilling is the drills of one cluster, from their derivation to their report.
type drilling struct {
	*drillFlags
	ctx     context.Context
	own     planned
	cluster *drill.Cluster
	// picked holds those that --only leaves, and drills the same as drills.
	picked []planned
	drills []*drill.Drill

	// pool and tried serve the runs that prove remedies.
	pool  *workers.Pool
	tried func()
}

func idsOf(drills []*drill.Drill) (ids []string) {
	for _, d := range drills {
		ids = append(ids, d.ID())
	}
	return ids
}

func (f *drillFlags) derive(ctx context.Context, own planned) (_ *drilling, err error) {
	d := &drilling{drillFlags: f, ctx: ctx}
	if f.seedCount > 0 {
		own.job.Scenario.Seed = f.firstSeed
	}
	bench := &drill.Bench{
		Catalog: vocabulary(),
		Plan: func(sc *scenarios.Scenario) (*autoscaler.Plan, error) {
			return planFor(workers.Job{Scenario: sc, Binaries: f.programs})
		},
		Run: d.try,
	}
	d.cluster, err = bench.Derive(own.job.Scenario)
	if err != nil {
		return nil, err
	}
	d.own = own
	return d, nil
}

// checkOnly refuses a name that none of the clusters could have.
func (f *drillFlags) checkOnly(clusters ...*drill.Cluster) error {
	known := drill.Names()
	for _, c := range clusters {
		known = append(known, idsOf(c.Drills)...)
	}
	for _, name := range f.only {
		if !slices.Contains(known, name) {
			hint := prose.Suggest(name, slices.Compact(slices.Sorted(slices.Values(known))))
			return fmt.Errorf("--only: unknown drill %s; %s", prose.Quote(name), hint)
		}
	}
	return nil
}

// pick plans the drills that --only leaves.
func (d *drilling) pick() {
	for _, one := range d.cluster.Drills {
		if len(d.only) > 0 && !slices.Contains(d.only, one.Name) && !slices.Contains(d.only, one.ID()) {
			continue
		}
		d.drills, d.picked = append(d.drills, one), append(d.picked, planned{
			job: d.job(one), skip: one.Refusal, alone: d.own.alone, judge: one.Record,
			command: "drill", origin: d.own.job.Scenario.Name, picks: []string{"--only", one.ID(), "--no-remedies"},
		})
	}
}

func (d *drilling) job(one *drill.Drill) workers.Job {
	return workers.Job{
		Scenario: one.Scenario, Binaries: d.programs, Timeout: d.timeout, Patience: d.patience,
		Study: autoscaler.Study{Brief: one.Brief()},
	}
}

// try makes a run that is not in the report.
func (d *drilling) try(one *drill.Drill) sim.Result {
	if one.Refusal != "" {
		return workers.Unrun(d.job(one), sim.Skipped, one.Refusal)
	}
	defer d.tried()
	return d.pool.Run(d.ctx, d.job(one))
}

// run gives out this shard's drills, with their remedies.
func (d *drilling) run(out *output) error {
	tasks, err := d.tasks(d.picked)
	if d.sharded {
		d.shard.Selection = d.hash(fmt.Sprint("drill", d.noRemedies), scenariosOf(d.picked)...)
	}
	err = cmp.Or(err, d.execute(d.ctx, tasks, out))
	var done []*drill.Drill
	var saved []string
	for _, r := range out.report.Runs {
		one := d.drills[slices.IndexFunc(d.drills, func(one *drill.Drill) bool { return one.Scenario.Name == r.Name })]
		done, out.report.Drills = append(done, one), append(out.report.Drills, reports.Drill{
			Name: one.Name, Where: one.Where, Description: r.Description, Status: r.Status,
			Harm: document.OrEmpty(r.Harm), Remedies: []reports.Remedy{},
		})
		name := unsafeInName.ReplaceAllString(one.ID(), "-") + ".yaml"
		if r.Status != sim.Skipped {
			saved = append(saved, name)
			err = cmp.Or(err, saveScenario(out.dir, filepath.Join(drillsFolder, name), one.Scenario))
		}
	}
	out.warnOfOld(drillsFolder, saved)
	if err == nil && !d.noRemedies {
		err = d.prove(done, out)
	}
	return cmp.Or(err, out.finish(len(tasks)))
}

func (d *drilling) prove(drills []*drill.Drill, out *output) error {
	d.pool = workers.New(d.jobs)
	defer d.pool.Close()
	bar, runs := newProgress(out.stderr, -1), 0
	defer bar.clear()
	var counting sync.Mutex
	d.tried = func() {
		counting.Lock()
		defer counting.Unlock()
		runs++
		bar.show("proving remedies", runs)
	}
	prover, proved := drill.NewProver(d.cluster), slices.Clone(out.report.Drills)
	var proving sync.WaitGroup
	for i, one := range drills {
		proving.Go(func() {
			remedies, unspared := prover.Remedies(one)
			proved[i].Remedies, proved[i].Unspared = document.OrEmpty(remedies), unspared
		})
	}
	proving.Wait()
	var together *reports.Remedied
	var remedied *scenarios.Scenario
	if !d.sharded {
		together, remedied = prover.Together(drills)
	}
	// A run that was cut short would count against a remedy.
	if d.ctx.Err() != nil {
		out.report.Interrupted = true
		return nil
	}
	out.report.Drills, out.report.Remedied = proved, together
	if remedied == nil {
		return nil
	}
	return saveScenario(out.dir, remediedFile, remedied)
}

// saveScenario writes it under --out, if that was given.
func saveScenario(out, name string, sc *scenarios.Scenario) error {
	if out == "" {
		return nil
	}
	path := filepath.Join(out, name)
	text, err := scenariofile.Marshal(sc)
	if err := cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, text)
}
