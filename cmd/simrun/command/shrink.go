package command

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/cmd/simrun/internal/search"
	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/shrink"
)

type shrinkFlags struct {
	findingFlags
	options shrink.Options
}

func shrinkCommand() *cobra.Command {
	f := &shrinkFlags{}
	cmd := &cobra.Command{
		Use:   "shrink PATH [flags] [-- AUTOSCALER FLAGS]",
		Short: "Reduce a failing scenario to a small one",
		Long: `Looks for the simplest scenario that violates the same invariant from the same callers, and saves it under OUT/findings.
The scenario's known bugs count as failures here. The file itself is left as it is.

Exit codes: 1 as the result fails, 2 bad input or a scenario that does not fail, 3 simrun itself failed.`,
		Example: `  simrun shrink incident.yaml --binary ./cluster-autoscaler
  simrun shrink builtin:magnum-server-deleted-under-load --defect magnum-empty-id`,
		RunE: f.shrink,
	}
	flags := cmd.Flags()
	flags.StringVar(
		&f.options.Invariant,
		"invariant",
		"",
		"keep the invariant `NAME` violated (default: the first that is)",
	)
	flags.BoolVar(
		&f.options.KeepCluster,
		"keep-cluster",
		false,
		"leave the groups, the workloads and the settings as they are",
	)
	f.addFindingFlags(flags, "seeds", "strict", "fail-on", "shard-index", "shard-count")
	return cmd
}

func (f *shrinkFlags) shrink(cmd *cobra.Command, args []string) error {
	if err := f.checkFindingFlags(cmd); err != nil {
		return err
	}
	names := invariantNames()
	if name := f.options.Invariant; name != "" && !slices.Contains(names, name) {
		return fmt.Errorf("unknown invariant %q; %s", name, prose.Suggest(name, names))
	}
	sc, err := f.loadOne(cmd, args)
	if err != nil {
		return err
	}
	if f.seedCount > 0 {
		sc.Seed = f.firstSeed
	}
	k, err := f.newKeeper(cmd)
	if err != nil {
		return err
	}
	defer k.workers.Close()

	bar, runs := newProgress(cmd.ErrOrStderr(), -1), 0
	var mu sync.Mutex
	var first sim.Result
	var symptom search.Symptom
	f.options.Runs, f.options.Autoscaler, f.options.Jobs = f.shrinkRuns, k.autoscaler(sc), f.jobs
	finding, err := shrink.Scenario(sc, func(candidate *scenarios.Scenario) sim.Result {
		// The first run ends before any other begins, and lasts as long as its file says.
		study := autoscaler.Study{Brief: first.Status != "", Suspect: true}
		r := k.run(cmd.Context(), search.Job{Scenario: candidate, Study: study})
		if !study.Brief {
			first, symptom = r, search.SymptomOf(sc.Cloud, shrink.Target(r, f.options.Invariant))
		}
		mu.Lock()
		defer mu.Unlock()
		runs++
		bar.show("shrinking", runs)
		return symptom.Only(r)
	}, f.options)
	bar.clear()
	if err != nil && first.Status == sim.Error {
		return exit{exitHarness, err.Error()}
	} else if err != nil {
		return err
	}
	finding.Scenario.Name = search.Name(sc, symptom)
	err = k.report(
		cmd.Context(),
		&search.Example{Scenario: finding.Scenario, Result: finding.Result, ShrinkRuns: finding.Runs},
		true,
	)
	if err := cmp.Or(err, k.out.finish(1)); err != nil {
		return unwritten(err)
	}
	return f.verdict(k.out.report, nil)
}
