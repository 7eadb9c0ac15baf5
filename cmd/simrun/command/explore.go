package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/cmd/simrun/internal/search"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/generate"
	"github.com/simrun/simrun/internal/output/document"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/scenarios"
)

const defaultRuns = 1000

type exploreFlags struct {
	findingFlags
	clouds         []string
	runs, examples int
	period         time.Duration
	first, guided  bool
	unbounded      bool
	corpus         string
}

func exploreCommand() *cobra.Command {
	f := &exploreFlags{}
	cmd := &cobra.Command{
		Use:   "explore [PATH] [flags] [-- AUTOSCALER FLAGS]",
		Short: "Look for failures in generated scenarios",
		Long: `Generates clusters and faults, runs them, and shrinks each kind of failure to a small scenario
under OUT/findings. With a PATH it adds ordinary faults to that scenario, and keeps its goals and assertions.

Exit codes: 0 nothing found, 1 a finding, 2 bad input, 3 simrun itself failed.`,
		Example: `  simrun explore --autoscaler escalator --runs 200
  simrun explore --cloud gce --binary ./cluster-autoscaler --for 10m
  simrun explore my-cluster.yaml`,
		RunE: f.explore,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(
		&f.clouds,
		"cloud",
		nil,
		"explore only this `CLOUD`, or several (default: all that the autoscaler can run on)",
	)
	flags.IntVar(&f.runs, "runs", 0, "stop after `N` runs, counted over all shards (default 1000, unless --for is given)")
	flags.DurationVar(&f.period, "for", 0, "stop searching and shrinking after this much wall `TIME`")
	flags.IntVar(&f.examples, "examples", 1, "shrink the first `N` failures of each invariant and caller on each cloud")
	flags.BoolVar(&f.first, "first", false, "stop at the first finding")
	flags.BoolVar(
		&f.guided,
		"guided",
		false,
		"vary the scenarios that reach something new (default: on for a binary, or with --corpus)",
	)
	flags.StringVar(&f.corpus, "corpus", "", "keep those scenarios in `DIR`, and start from the ones that are there")
	flags.BoolVar(
		&f.unbounded,
		"unbounded",
		false,
		"around a PATH, try any fault and any demand, and judge only the autoscaler",
	)
	f.addFindingFlags(flags, "seeds")
	flags.Lookup("seed").Usage = "generate the scenarios from seed `N` (default 1)"
	return cmd
}

func (f *exploreFlags) checkBudget(cmd *cobra.Command) error {
	switch {
	case cmd.Flag("runs").Changed && f.runs < 1:
		return errors.New("--runs must be at least 1")
	case cmd.Flag("for").Changed && f.period <= 0:
		return errors.New("--for must be more than zero")
	case f.examples < 1:
		return errors.New("--examples must be at least 1")
	case f.first && f.sharded:
		return errors.New("--first cannot go with --shard-count: no shard knows when another has stopped")
	case f.runs == 0 && f.period == 0:
		f.runs = defaultRuns
	}
	return nil
}

func (f *exploreFlags) explore(cmd *cobra.Command, args []string) error {
	if err := cmp.Or(f.checkFindingFlags(cmd), f.checkBudget(cmd)); err != nil {
		return err
	}
	s := &search.Search{
		Seed:       1,
		Runs:       f.runs,
		For:        f.period,
		First:      f.first,
		Examples:   f.examples,
		ShrinkRuns: f.shrinkRuns,
		Shard:      f.shard,
		Jobs:       f.jobs,
		Prepare:    f.prepare,
		Vocabulary: vocabulary(),
		Keep:       f.keepInCorpus,
	}
	if f.seedCount > 0 {
		s.Seed = f.firstSeed
	}
	if err := f.chooseSubjects(cmd, args, s); err != nil {
		return err
	}
	if err := f.chooseGuidance(cmd, s); err != nil {
		return err
	}
	k, err := f.newKeeper(cmd)
	if err != nil {
		return err
	}
	defer k.workers.Close()
	f.shard.Selection = f.explorationHash(s)

	total := -1
	if f.runs > f.shard.Index {
		total = (f.runs-f.shard.Index-1)/f.shard.Count + 1 + len(s.Corpus)
	}
	bar, runs := newProgress(cmd.ErrOrStderr(), total), 0
	s.Run, s.Autoscaler = k.run, k.autoscaler
	s.Progress = func(o *search.Outcome) {
		runs = o.Coverage.Runs
		bar.show("exploring, "+prose.Plural(len(k.out.report.Runs), "finding"), runs)
	}
	s.Found = func(e *search.Example) error {
		bar.announce(fmt.Sprintf("run %d failed on %s; shrinking it as %s", e.Run+1, e.Symptom, e.Scenario.Name))
		bar.show("shrinking "+e.Scenario.Name, runs)
		return k.save(e.Scenario)
	}
	s.Shrunk = func(e *search.Example, novel bool) error {
		bar.clear()
		return k.report(cmd.Context(), e, novel)
	}
	outcome, err := s.Explore(cmd.Context())
	bar.clear()
	record := &exploration{document.Version, s.Examples, outcome}
	if err := cmp.Or(err, record.finish(k.out, cmd.Context().Err() != nil)); err != nil {
		return unwritten(err)
	}
	return f.explorationVerdict(k.out.report, outcome.Coverage)
}

// chooseSubjects says what to generate: faults around the scenario that is named, or else
// everything, on each cloud where the autoscaler can run.
func (f *exploreFlags) chooseSubjects(cmd *cobra.Command, args []string, s *search.Search) error {
	for i, word := range f.clouds {
		named, err := registry.Catalog().FindCloud(word)
		if err != nil {
			return err
		}
		f.clouds[i] = named.Name
	}
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return f.chooseAround(cmd, args, s)
	}
	if f.match != "" || len(f.tags) > 0 {
		return errors.New("--match and --tag need a PATH to choose from")
	}
	f.extraArgs = args
	if err := f.resolve(cmd.Context(), cmd.ErrOrStderr()); err != nil {
		return err
	}
	if len(f.programs) > 1 {
		return errors.New("a generated scenario has one program; to explore several, name a scenario file")
	}
	reason := ""
	for _, cloud := range registry.Catalog().CloudNames() {
		if len(f.clouds) > 0 && !slices.Contains(f.clouds, cloud) {
			continue
		}
		subject := generate.Options{Cloud: cloud, Kind: cmp.Or(f.programKind, f.kind, scenarios.KindReference)}
		subject.Drive = f.drive(subject.Kind)
		p, problems := f.plan(generate.Scenarios(subject).Example(0))
		switch i := slices.IndexFunc(problems, func(p catalog.Problem) bool { return !p.Warning }); {
		case i >= 0:
			return fmt.Errorf("on %s: %s", cloud, problems[i].Message)
		case p.skip == "":
			s.Subjects = append(s.Subjects, subject)
		case len(f.clouds) > 0:
			return fmt.Errorf("cannot explore %s: %s", cloud, p.skip)
		}
		reason = p.skip
	}
	if len(s.Subjects) == 0 {
		return errors.New("cannot explore any cloud: " + reason)
	}
	return nil
}

func (f *exploreFlags) chooseAround(cmd *cobra.Command, args []string, s *search.Search) error {
	base, err := f.loadOne(cmd, args)
	if err != nil {
		return err
	}
	if len(f.clouds) > 0 && !slices.Equal(f.clouds, []string{base.Cloud}) {
		return fmt.Errorf("the scenario is on %s, so leave out --cloud", base.Cloud)
	}
	s.Subjects = []generate.Options{{Around: base, Kind: f.programKind, Owned: !f.unbounded}}
	if !f.strict {
		s.Known = base.Known
	}
	return nil
}

// drive adds call steps for the reference only. A binary cannot take them, and on Escalator they
// would be calls that its own loop never makes.
func (f *exploreFlags) drive(kind string) generate.Drive {
	if kind == scenarios.KindReference && len(f.programs) == 0 {
		return generate.ByBoth
	}
	return generate.ByLoop
}

// prepare gives a generated scenario the command line's defects and flags, which chooseSubjects has tried.
func (f *exploreFlags) prepare(sc *scenarios.Scenario) *scenarios.Scenario {
	job, _ := f.job(sc)
	return job.Scenario
}
