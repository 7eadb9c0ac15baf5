package command

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/reports"
)

var comparisonFormats = map[string]func(*reports.Comparison, io.Writer) error{
	"text": (*reports.Comparison).Text, "json": (*reports.Comparison).JSON, "markdown": (*reports.Comparison).Markdown,
}

func compareCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use:   "compare BEFORE AFTER [flags]",
		Short: "Set the results of two commands side by side",
		Long: `BEFORE and AFTER are each the --out of a run, or its JSON result. Runs are paired by scenario and seed.

Exit codes: 0 nothing worse, 1 new harm, a new violation or a run that is now skipped, 2 bad input or
nothing to compare, 3 a run ended in error.`,
		Example: `  simrun cluster.yaml --seeds 1-5 --binary ./old --out before
  simrun cluster.yaml --seeds 1-5 --binary ./new --out after
  simrun compare before after`,
		RunE: func(cmd *cobra.Command, args []string) error { return compareResults(cmd.OutOrStdout(), args, format) },
	}
	cmd.Flags().StringVar(&format, "format", "text", "print the comparison in this `FORMAT`: text, json, markdown")
	return cmd
}

func compareResults(w io.Writer, paths []string, format string) error {
	write := comparisonFormats[format]
	if write == nil {
		return fmt.Errorf("unknown format %q; %s", format, prose.Suggest(format, slices.Sorted(maps.Keys(comparisonFormats))))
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
	comparison, err := reports.Compare(before, after)
	if err != nil {
		return err
	}
	if err := write(comparison, w); err != nil {
		return exit{exitHarness, "could not write the comparison: " + err.Error()}
	}
	switch totals := comparison.Totals(); {
	case totals.Errors > 0:
		return exit{code: exitHarness}
	case totals.NewHarm+totals.NewViolations+totals.NowSkipped > 0:
		return exit{code: exitFailed}
	}
	return nil
}

func readSide(path string) (reports.Side, error) {
	report, err := readResult(path)
	if err == nil && report.Explored != nil {
		err = fmt.Errorf("%s is an exploration, which keeps only its findings; run those, and compare the runs", path)
	}
	return reports.Side{Name: path, Runs: report.Runs}, err
}
