package command

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
)

const (
	maxVariants = 1000
	// sweepSeeds is enough to tell an effect from noise.
	sweepSeeds = 5
)

type sweepFlags struct {
	runFlags
	vary []string
}

func sweepCommand() *cobra.Command {
	f := &sweepFlags{}
	cmd := &cobra.Command{
		Use:   "sweep FILE --vary PATH=A,B [flags] [-- AUTOSCALER FLAGS]",
		Short: "Weigh the cost of some settings against waits, evictions and harm",
		Long: `Runs one scenario with every combination of the values, on seeds 1 to 5 unless told otherwise.
A PATH is dotted. The items of a list go by their names, and so do an autoscaler's flags.

Exit codes: 0 every run passed, 1 one was hurt or failed, 2 bad input, 3 simrun itself failed.`,
		Example: `  simrun sweep cluster.yaml --vary autoscaler.args.scale-down-unneeded-time=5m,20m,1h
  simrun sweep cluster.yaml --vary objects.general.spec.disruption.consolidateAfter=0s,10m --vary workloads.api.maxUnavailable=1,50%`,
		RunE: f.sweep,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.vary, "vary", nil, "try each of these values of a setting: `PATH=A,B`. It may be repeated")
	addRunFlagsWhere(&f.runFlags, flags, func(string) bool { return true })
	f.addGoalsFlag(flags)
	return cmd
}

// combinations returns every choice of one value for each path. The last path varies fastest.
func (f *sweepFlags) combinations() ([][]scenariofile.Setting, error) {
	if len(f.vary) == 0 {
		return nil, errors.New("say what to vary, as in --vary workloads.web.replicas=2,4; see --help")
	}
	all := [][]scenariofile.Setting{nil}
	for _, text := range f.vary {
		path, list, _ := strings.Cut(text, "=")
		values, err := scenariofile.SplitValues(list)
		switch {
		case err != nil:
			return nil, fmt.Errorf("--vary %s: %w", path, err)
		case path == "" || len(values) == 0:
			return nil, fmt.Errorf("--vary takes PATH=A,B, not %s", prose.Quote(text))
		case slices.ContainsFunc(all[0], func(s scenariofile.Setting) bool { return s.Path == path }):
			return nil, fmt.Errorf("--vary %s is given twice; put all its values in one", path)
		case slices.Contains([]string{"seed", "name", "description", "source", "tags"}, path):
			return nil, fmt.Errorf("--vary %s: that is no setting; --seeds chooses the seeds", path)
		case len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values):
			return nil, fmt.Errorf("--vary %s has a value twice", path)
		case len(all)*len(values) > maxVariants:
			return nil, fmt.Errorf("that is more than the limit of %d variants; give fewer values", maxVariants)
		}
		var longer [][]scenariofile.Setting
		for _, settings := range all {
			for _, value := range values {
				longer = append(longer, append(slices.Clip(settings), scenariofile.Setting{Path: path, Value: value}))
			}
		}
		all = longer
	}
	return all, nil
}

func (f *sweepFlags) sweep(cmd *cobra.Command, args []string) error {
	combinations, err := f.combinations()
	if err := cmp.Or(f.check(cmd), err); err != nil {
		return err
	}
	if f.seedCount == 0 {
		f.firstSeed, f.seedCount = 1, sweepSeeds
	}
	own, err := f.loadOnly(cmd, args)
	if err != nil {
		return err
	}
	selected, variants, err := f.variants(own, combinations)
	if err != nil {
		return fmt.Errorf("--vary %w", err)
	}
	tasks, err := f.tasks(selected)
	if err != nil {
		return err
	}
	out, err := f.newOutput(cmd)
	if err != nil {
		return err
	}
	out.report.Variants, out.tabular = variants, len(tasks) > 1 && !f.verbose || f.sharded
	if f.sharded {
		f.shard.Selection = f.hash("sweep", scenariosOf(selected)...)
	}
	if err := cmp.Or(f.execute(cmd.Context(), tasks, out), out.finish(len(tasks))); err != nil {
		return unwritten(err)
	}
	return f.verdict(out.report, selected)
}

func (f *sweepFlags) variants(
	own planned,
	combinations [][]scenariofile.Setting,
) (selected []planned, _ []reports.Variant, _ error) {
	var variants []reports.Variant
	texts := make([]string, len(combinations))
	for i, settings := range combinations {
		p, err := f.variant(own, settings)
		if err != nil {
			return nil, nil, err
		}
		sc := p.job.Scenario
		text, err := scenariofile.MarshalWithSecrets(sc)
		if err != nil {
			return nil, nil, err
		}
		texts[i] = string(text)
		v := reports.Variant{Values: map[string]string{}}
		for _, s := range settings {
			v.Values[s.Path] = shownValue(sc, s, i)
			p.picks = append(p.picks, "--vary", s.Path+"="+v.Values[s.Path])
			sc.Name += " " + s.Path + "=" + v.Values[s.Path]
		}
		v.Name = sc.Name
		selected, variants = append(selected, p), append(variants, v)
	}
	return selected, variants, checkEachMatters(combinations, texts)
}

// shownValue keeps what may be secret out of the reports.
func shownValue(sc *scenarios.Scenario, s scenariofile.Setting, variant int) string {
	// A short secret is known only in quotes.
	both := s.Value + " " + strconv.Quote(s.Value)
	if scrubber := kept.Share(sc).Scrubber(); scrubber != nil && scrubber.Replace(both) != both ||
		strings.HasPrefix(s.Path, "objects.") && strings.Contains(s.Path, ".env.") {
		return fmt.Sprintf("withheld-%d", variant+1)
	}
	return s.Value
}

func (f *sweepFlags) variant(own planned, settings []scenariofile.Setting) (planned, error) {
	written := own.job.Scenario
	sc, err := scenariofile.Vary(own.source.Name, own.source.Data, written.Line, settings, vocabulary())
	if err != nil {
		return planned{}, err
	}
	p, problems := f.plan(sc)
	p.alone, p.command, p.origin = own.alone, "sweep", written.Name
	if i := slices.IndexFunc(problems, func(p catalog.Problem) bool { return !p.Warning }); i >= 0 {
		return p, fmt.Errorf("%s: %s", settings[len(settings)-1].Path, problems[i].Message)
	}
	plan, err := planFor(p.job)
	for _, s := range settings {
		name := s.Path[strings.LastIndexByte(s.Path, '.')+1:]
		isIt := func(arg string) bool {
			return arg == "$"+name || strings.HasPrefix(arg, "--"+strings.TrimLeft(name, "-")+"=")
		}
		if err == nil && strings.HasPrefix(s.Path, "autoscaler.") && slices.ContainsFunc(plan.Identity.IgnoredArgs, isIt) {
			return p, fmt.Errorf(
				"%s: the autoscaler %s ignores that; check its spelling, or give the real one with --binary",
				s.Path,
				plan.Identity.Kind,
			)
		}
	}
	return p, nil
}

// checkEachMatters refuses a path whose values all give the same scenario, as a field does that no run reads.
func checkEachMatters(combinations [][]scenariofile.Setting, texts []string) error {
	for place, first := range combinations[0] {
		values, matters := 1, false
		for i, settings := range combinations {
			others := slices.Clone(settings)
			others[place] = first
			if i > 0 && slices.Equal(others, combinations[0]) {
				values, matters = values+1, matters || texts[i] != texts[0]
			}
		}
		if values > 1 && !matters {
			return fmt.Errorf(
				"%s: its values all give the same run, since nothing reads it or a flag after -- replaces it",
				first.Path,
			)
		}
	}
	return nil
}
