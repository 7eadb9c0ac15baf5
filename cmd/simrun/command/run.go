package command

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/sim"
)

const maxRuns = 1_000_000

var (
	formats    = []string{"text", "json", "junit", "github", "markdown"}
	conditions = []string{"skipped", "open"}
)

type runFlags struct {
	selection
	seed, seeds        string
	repeat, jobs       int
	timeout, patience  time.Duration
	verbose, strict    bool
	failOn             []string
	format, out, cover string
	catch              string
	shard              reports.Shard

	// These are set by check. seedCount is 0 for each scenario's own seed.
	firstSeed int64
	seedCount int
	sharded   bool
	// code is the binary's own, if its lines are followed.
	code source.Code
}

func runCommand() *cobra.Command {
	f := &runFlags{}
	cmd := &cobra.Command{
		Use:   "run PATH... [flags] [-- AUTOSCALER FLAGS]",
		Short: "Run scenarios (the default command)",
		Long: `A PATH is a scenario file, a folder of them, - for standard input, builtin: for the built-in
scenarios, or builtin:NAME. Flags after -- go to the autoscaler, in place of any of the same name.

Exit codes: 0 as expected, 1 a run was hurt or failed, 2 bad input or nothing ran, 3 simrun itself failed.`,
		Example: `  simrun builtin:
  simrun builtin:escalator-stockout --strict
  simrun scenarios/ --binary ./cluster-autoscaler -- --scale-down-unneeded-time=2m`,
		Args: cobra.ArbitraryArgs,
		RunE: f.run,
	}
	f.addRunFlags(cmd.Flags())
	f.addGoalsFlag(cmd.Flags())
	cmd.Flags().StringVar(&f.catch, "catch", "", "run only the entry of the scenarios' catches for the defect `NAME`")
	cmd.Flags().
		StringVar(&f.cover, "cover", "", "report the lines that a binary reached, and write their profile to `FILE`")
	return cmd
}

func (f *runFlags) addGoalsFlag(flags *pflag.FlagSet) {
	flags.StringVar(&f.goals, "goals", "on", "with `off`, judge the autoscaler alone, and not the harm to the cluster")
}

func (f *runFlags) addRunFlags(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVar(&f.seed, "seed", "", "use seed `N` in place of each scenario's own")
	flags.StringVar(&f.seeds, "seeds", "", "run each scenario with every seed of the range `A-B`")
	flags.IntVar(&f.repeat, "repeat", 1, "run each seed `N` times, and require the same trace")
	flags.IntVar(&f.jobs, "jobs", runtime.GOMAXPROCS(0), "use `N` worker processes")
	flags.DurationVar(&f.timeout, "timeout", 0, "end a run as an error after this much wall `TIME`")
	flags.DurationVar(
		&f.patience,
		"patience",
		30*time.Second,
		"end a run as stuck once virtual time has stood still for this much wall `TIME`; a binary gets 2m unless this is given",
	)
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "print each run's whole trace, with the autoscaler's log")
	flags.BoolVar(&f.strict, "strict", false, "ignore the scenarios' known bugs, so that they fail")
	flags.StringSliceVar(&f.failOn, "fail-on", nil, "also exit 1 on any of this `LIST`: skipped, open")
	f.addFlags(flags)
	flags.StringVar(&f.format, "format", "text", "print the results in this `FORMAT`: "+strings.Join(formats, ", "))
	flags.StringVar(&f.out, "out", "", "write report.html, result.json, junit.xml, and each run's trace and log to `DIR`")
	flags.IntVar(&f.shard.Index, "shard-index", 0, "run only shard `I`, from 0 (default $JOB_COMPLETION_INDEX)")
	flags.IntVar(&f.shard.Count, "shard-count", 0, "split the runs into `N` shards")
}

func (f *runFlags) check(cmd *cobra.Command) error {
	switch {
	case f.repeat < 1:
		return errors.New("--repeat must be at least 1")
	case f.jobs < 1:
		return errors.New("--jobs must be at least 1")
	case f.timeout < 0 || f.patience <= 0:
		return errors.New("--timeout and --patience must be more than zero")
	case !slices.Contains([]string{"", "on", "off"}, f.goals):
		return fmt.Errorf("--goals takes on or off, not %q; tune them under `goals` in the scenario", f.goals)
	case !slices.Contains(formats, f.format):
		return fmt.Errorf("unknown format %q; %s", f.format, prose.Suggest(f.format, formats))
	}
	// An unset shell variable must not quietly test something else.
	for _, name := range []string{"autoscaler", "binary", "image", "seed", "seeds", "out", "cover", "corpus", "catch", "goals"} {
		if cmd.Flags().Changed(name) && isEmpty(cmd.Flag(name).Value) {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	for _, condition := range f.failOn {
		if !slices.Contains(conditions, condition) {
			return fmt.Errorf("--fail-on: unknown condition %q; %s", condition, prose.Suggest(condition, conditions))
		}
	}
	if !cmd.Flags().Changed("patience") {
		f.patience = 0 // Each kind of autoscaler has its own default.
	}
	f.annotate = f.format == "github"
	return cmp.Or(f.checkSeeds(), f.checkShard(cmd))
}

func (f *runFlags) checkSeeds() error {
	if f.seed != "" && f.seeds != "" {
		return errors.New("give --seed or --seeds, not both")
	} else if f.seed == "" && f.seeds == "" {
		return nil
	}
	from, to := f.seed, f.seed
	if f.seeds != "" {
		from, to, _ = strings.Cut(f.seeds, "-")
	}
	first, firstErr := strconv.ParseUint(from, 10, 63)
	last, lastErr := strconv.ParseUint(to, 10, 63)
	switch {
	case f.seed != "" && firstErr != nil:
		return fmt.Errorf("--seed takes a whole number from 0, not %q", f.seed)
	case firstErr != nil || lastErr != nil || last < first:
		return fmt.Errorf("--seeds takes a range such as 1-100, not %q", f.seeds)
	}
	f.firstSeed, f.seedCount = int64(first), int(min(last-first, maxRuns))+1
	return nil
}

func (f *runFlags) checkShard(cmd *cobra.Command) error {
	hasIndex := cmd.Flags().Changed("shard-index")
	f.sharded = cmd.Flags().Changed("shard-count")
	if !f.sharded {
		f.shard.Count = 1
		if hasIndex {
			return errors.New("--shard-index needs --shard-count")
		}
		return nil
	}
	if !hasIndex {
		var err error
		f.shard.Index, err = strconv.Atoi(os.Getenv("JOB_COMPLETION_INDEX"))
		if err != nil {
			return errors.New("--shard-count needs --shard-index, or a number in JOB_COMPLETION_INDEX")
		}
	}
	if f.shard.Count < 1 {
		return errors.New("--shard-count must be at least 1")
	}
	if f.shard.Index < 0 || f.shard.Index >= f.shard.Count {
		return fmt.Errorf("the shard index is %d, and must be from 0 to %d", f.shard.Index, f.shard.Count-1)
	}
	return nil
}

func (f *runFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	selected, err := f.load(cmd, args)
	if err != nil {
		return err
	}
	if !f.replacesAutoscaler() {
		selected = withCatches(selected)
	}
	if f.catch != "" {
		selected = slices.DeleteFunc(selected, func(p planned) bool { return p.job.Catch != f.catch })
		if len(selected) == 0 {
			return fmt.Errorf(
				"--catch: no selected scenario has %q under catches, which need the scenario's own autoscaler",
				f.catch,
			)
		}
	}
	tasks, err := f.tasks(selected)
	if err != nil {
		return err
	}
	if f.cover != "" && len(f.programs) == 0 {
		return errNoBinary
	}
	if i := slices.IndexFunc(selected, func(p planned) bool { return p.skip == "" }); f.cover != "" && i >= 0 {
		f.findCode(cmd.ErrOrStderr(), selected[i].job.Scenario)
	}
	out, err := f.newOutput(cmd)
	if err != nil {
		return err
	}
	if f.sharded {
		f.shard.Selection = f.hash("run", scenariosOf(selected)...)
	}
	err = f.execute(cmd.Context(), tasks, out)
	if err := cmp.Or(err, out.cover(f.code.With(out.reached), f.cover), out.finish(len(tasks))); err != nil {
		return unwritten(err)
	}
	return f.verdict(out.report, selected)
}

// task is one run of the report, however often it is repeated.
type task struct {
	planned
	// number is its place in the whole selection, from 1, whatever the shard.
	number int
	seed   int64
}

func (f *runFlags) tasks(selected []planned) ([]task, error) {
	if len(selected)*f.seedCount > maxRuns {
		return nil, fmt.Errorf("that is more than %d runs; narrow --seeds", maxRuns)
	}
	var tasks []task
	number := 0
	for _, p := range selected {
		for i := range max(f.seedCount, 1) {
			t := task{planned: p, number: number + 1, seed: p.job.Scenario.Seed}
			if f.seedCount > 0 {
				t.seed = f.firstSeed + int64(i)
			}
			if number%f.shard.Count == f.shard.Index {
				tasks = append(tasks, t)
			}
			number++
		}
	}
	return tasks, nil
}

func (f *runFlags) verdict(report reports.Report, selected []planned) error {
	skipped := report.Count(sim.Skipped)
	// A shard may hold only skipped runs while others have work.
	othersRun := f.shard.Count > 1 && slices.ContainsFunc(selected, func(p planned) bool { return p.skip == "" })
	switch {
	case report.Interrupted:
		return exit{code: exitInterrupted}
	case skipped > 0 && skipped == len(report.Runs) && !othersRun:
		return errors.New("every run was skipped, so nothing was tested")
	case report.Count(sim.Error) > 0:
		return exit{code: exitHarness}
	case report.Count(sim.Failed)+report.Count(sim.Hurt) > 0:
		return exit{code: exitFailed}
	case skipped > 0 && slices.Contains(f.failOn, "skipped"):
		return exit{exitFailed, "--fail-on skipped: " + prose.Plural(skipped, "run") + " skipped"}
	case slices.Contains(f.failOn, "open") && slices.ContainsFunc(report.Runs, sim.Result.Undecided):
		return exit{exitFailed, "--fail-on open: a run ended with a goal or an invariant still open; lengthen its duration"}
	}
	return nil
}

// isEmpty reports whether a flag was given no text, on any of the times that it was given.
func isEmpty(value pflag.Value) bool {
	if list, repeats := value.(pflag.SliceValue); repeats {
		return slices.Contains(list.GetSlice(), "")
	}
	return value.String() == ""
}
