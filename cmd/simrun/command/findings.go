package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/simrun/simrun/cmd/simrun/internal/search"
	"github.com/simrun/simrun/cmd/simrun/internal/workers"
	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/output/atomicfile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

const defaultOut = "simrun-out"

// findingFlags are those that explore and shrink share.
type findingFlags struct {
	runFlags
	shrinkRuns int
}

// addFindingFlags adds the flags of run, but for those that make no sense here.
func (f *findingFlags) addFindingFlags(flags *pflag.FlagSet, except ...string) {
	flags.SortFlags = false
	flags.IntVar(&f.shrinkRuns, "shrink-runs", 300, "spend at most `N` runs on shrinking a failure")
	addRunFlagsWhere(&f.runFlags, flags, func(name string) bool { return !slices.Contains(except, name) })
	out := flags.Lookup("out")
	f.out, out.DefValue, out.Usage = defaultOut, defaultOut, "write the findings, their traces and the reports to `DIR`"
}

// addRunFlagsWhere adds some of the flags of run. The others keep their defaults.
func addRunFlagsWhere(f *runFlags, flags *pflag.FlagSet, wanted func(name string) bool) {
	all := pflag.NewFlagSet("run", pflag.ContinueOnError)
	f.addRunFlags(all)
	all.VisitAll(func(flag *pflag.Flag) {
		if wanted(flag.Name) {
			flags.AddFlag(flag)
		}
	})
}

func (f *findingFlags) checkFindingFlags(cmd *cobra.Command) error {
	if f.shrinkRuns < 1 {
		return errors.New("--shrink-runs must be at least 1")
	}
	return f.check(cmd)
}

// loadOne loads the one scenario that the arguments select, under the kind that is to run it.
func (f *findingFlags) loadOne(cmd *cobra.Command, args []string) (*scenarios.Scenario, error) {
	only, err := f.loadOnly(cmd, args)
	if err != nil {
		return nil, err
	}
	sc := only.job.Scenario
	if sc.Autoscaler.Kind != scenarios.KindNone {
		sc.Autoscaler.Kind = cmp.Or(f.programKind, sc.Autoscaler.Kind)
	}
	return sc, nil
}

// keeper runs scenarios for explore and shrink, and saves and reports their findings.
type keeper struct {
	*findingFlags
	workers *workers.Pool
	out     *output
}

func (f *findingFlags) newKeeper(cmd *cobra.Command) (*keeper, error) {
	out, err := f.newOutput(cmd)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(f.out, findingsFolder), 0o777); err != nil {
		return nil, fmt.Errorf("--out: %w", err)
	}
	return &keeper{f, workers.New(f.jobs), out}, nil
}

func (k *keeper) job(sc *scenarios.Scenario) workers.Job {
	return workers.Job{Scenario: sc, Binaries: k.programs, Strict: true, Timeout: k.timeout, Patience: k.patience}
}

func (k *keeper) autoscaler(sc *scenarios.Scenario) sim.Autoscaler {
	autoscaler, err := autoscalerFor(k.job(sc))
	if err != nil {
		return nil // The run will report it.
	}
	return autoscaler
}

func (k *keeper) run(ctx context.Context, asked search.Job) sim.Result {
	flags, job := k.runFlags, k.job(asked.Scenario)
	if asked.Twice {
		flags.repeat = max(flags.repeat, 2)
	}
	job.Study, job.Trace, job.Terse = asked.Study, asked.Trace, true
	return flags.runRepeatedly(ctx, k.workers, job)
}

func findingPath(out string, sc *scenarios.Scenario) string {
	return filepath.Join(out, findingsFolder, unsafeInName.ReplaceAllString(sc.Name, "-")+".yaml")
}

func saveFinding(out string, sc *scenarios.Scenario) error {
	text, err := scenariofile.Marshal(sc)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(findingPath(out, sc), text)
}

func (k *keeper) save(sc *scenarios.Scenario) error { return saveFinding(k.out.dir, sc) }

// report saves a finding and replays it, for its trace and as proof that it repeats. One that is not
// novel is replayed too, since a merge may need it, but is neither kept nor shown.
func (k *keeper) report(ctx context.Context, e *search.Example, novel bool) error {
	e.Scenario.File = findingPath(k.out.dir, e.Scenario)
	if err := k.save(e.Scenario); err != nil {
		return err
	}
	o := k.perform(ctx, k.workers, task{planned{job: k.job(e.Scenario), alone: true}, e.Run + 1, e.Scenario.Seed})
	defer o.trace.discard()
	replayed := o.result
	switch {
	case o.cut || e.Result.Status == sim.Error:
		o.result = e.Result
		o.result.Name, o.result.File, o.result.Reproduce = replayed.Name, replayed.File, replayed.Reproduce
	case replayed.Status != sim.Error && replayed.TraceHash != e.Result.TraceHash:
		o.result.Status = sim.Error
		o.result.Reason = fmt.Sprintf(
			"the replay has another trace (%s, not %s); --repeat 5 shows where they part",
			replayed.TraceHash,
			e.Result.TraceHash,
		)
	}
	e.Result = o.result
	if !novel {
		return cmp.Or(o.err, os.Remove(e.Scenario.File))
	}
	err := cmp.Or(o.err, k.out.add(o), showFinding(k.out, e))
	k.checkWithheld(ctx, e)
	return err
}

// checkWithheld says so if a finding's file lacks a value that the program needs to fail as it did.
func (k *keeper) checkWithheld(ctx context.Context, e *search.Example) {
	shared := kept.Share(e.Scenario)
	if len(k.programs) == 0 || len(shared.Withheld()) == 0 || e.Result.Status == sim.Error {
		return
	}
	r := k.run(ctx, search.Job{Scenario: shared.Scenario})
	if ctx.Err() == nil && (r.Status != e.Result.Status || !slices.Equal(r.Violated(), e.Result.Violated())) {
		fmt.Fprintln(k.out.stderr, prose.Printable(fmt.Sprintf(
			"simrun: %s does not fail alike without what it withholds; write back, or list under public, what it needs of %s",
			e.Scenario.File, strings.Join(shared.Withheld(), ", "))))
	}
}

// showFinding prints the scenario under its story.
func showFinding(out *output, e *search.Example) error {
	if out.format != "text" {
		return nil
	}
	text, err := scenariofile.Marshal(e.Scenario)
	if err != nil {
		return err
	}
	how := "Saved"
	if e.ShrinkRuns > 0 {
		how = fmt.Sprintf(
			"Shrunk to %s in %s, and saved",
			prose.Plural(len(e.Scenario.Timeline), "step"),
			prose.Plural(e.ShrinkRuns, "run"),
		)
	}
	page := fmt.Sprintf("  %s as %s\n", how, prose.Printable(e.Scenario.File))
	for line := range strings.Lines(string(text)) {
		page += "    | " + prose.Printable(strings.TrimSuffix(line, "\n")) + "\n"
	}
	_, err = fmt.Fprintln(out.stdout, page)
	return err
}
