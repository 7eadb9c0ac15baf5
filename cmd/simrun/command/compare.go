package command

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/reports"
)

var comparisonFormats = map[string]func(*reports.Comparison, io.Writer) error{
	"text": (*reports.Comparison).Text, "json": (*reports.Comparison).JSON, "markdown": (*reports.Comparison).Markdown,
}

type compareFlags struct {
	format  string
	written []string
	// limits is set by check.
	limits []reports.Limit
}

func compareCommand() *cobra.Command {
	f := &compareFlags{}
	cmd := &cobra.Command{
		Use:   "compare BEFORE AFTER [flags]",
		Short: "Set the results of two commands side by side",
		Long: `BEFORE and AFTER are each the --out of a run or a drill, or its JSON result. Runs are paired by scenario
and seed.

Exit codes: 0 nothing worse, 1 new harm, a new violation, a figure past its limit or a run that is now
skipped, 2 bad input or nothing to compare, 3 a run ended in error.`,
		Example: `  simrun cluster.yaml --seeds 1-5 --binary ./old --out before
  simrun cluster.yaml --seeds 1-5 --binary ./new --out after
  simrun compare before after --limit cost=+10%`,
		RunE: func(cmd *cobra.Command, args []string) error { return f.compareResults(cmd.OutOrStdout(), args) },
	}
	f.addFlags(cmd.Flags())
	return cmd
}

func (f *compareFlags) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.format, "format", "text", "print the comparison in this `FORMAT`: text, json, markdown")
	flags.StringSliceVar(
		&f.written,
		"limit",
		nil,
		"exit 1 if a figure moves further than this: `FIGURE=+10%`, +3, +30s or -1",
	)
}

func (f *compareFlags) check() error {
	if comparisonFormats[f.format] == nil {
		return fmt.Errorf(
			"unknown format %q; %s",
			f.format,
			prose.Suggest(f.format, slices.Sorted(maps.Keys(comparisonFormats))),
		)
	}
	for _, text := range f.written {
		limit, err := reports.ParseLimit(text)
		if err != nil {
			return fmt.Errorf("--limit: %w", err)
		}
		f.limits = append(f.limits, limit)
	}
	return nil
}

func (f *compareFlags) compareResults(w io.Writer, paths []string) error {
	if err := f.check(); err != nil {
		return err
	}
	if len(paths) != 2 {
		return errors.New("name two --out folders, the one before the change first; see --help")
	}
	before, err := readSide(paths[0])
	if err != nil {
		return err
	}
	after, err := readSide(paths[1])
	if err != nil {
		return err
	}
	comparison, err := f.compare(before, after)
	if err != nil {
		return err
	}
	return f.conclude(w, comparison)
}

func (f *compareFlags) compare(before, after reports.Side) (*reports.Comparison, error) {
	comparison, err := reports.Compare(before, after)
	if err != nil {
		return nil, err
	}
	if err := comparison.Hold(f.limits...); err != nil {
		return nil, fmt.Errorf("--limit: %w", err)
	}
	return comparison, nil
}

// conclude prints a comparison, and returns its exit code.
func (f *compareFlags) conclude(w io.Writer, comparison *reports.Comparison) error {
	if err := comparisonFormats[f.format](comparison, w); err != nil {
		return exit{exitHarness, "could not write the comparison: " + err.Error()}
	}
	switch totals := comparison.Totals(); {
	case totals.Errors > 0:
		return exit{code: exitHarness}
	case totals.NewHarm+totals.NewViolations+totals.NewlyForbidden+totals.PastLimits+totals.NowSkipped > 0:
		return exit{code: exitFailed}
	}
	return nil
}

func readSide(path string) (reports.Side, error) {
	report, err := readResult(path)
	switch {
	case err != nil:
	case report.Explored != nil:
		err = fmt.Errorf("%s is an exploration, which keeps only its findings; run those, and compare the runs", path)
	case len(report.Drills) > 0 && report.Shard != nil:
		err = fmt.Errorf("%s is one shard of some drills; merge the shards first", path)
	}
	return reports.SideOf(path, report), err
}
