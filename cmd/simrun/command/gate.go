package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/cmd/simrun/internal/drill"
	"github.com/simrun/simrun/reports"
)

type gateFlags struct {
	drillFlags
	comparing compareFlags
	summary   string
}

func gateCommand() *cobra.Command {
	f := &gateFlags{}
	cmd := &cobra.Command{
		Use:   "gate BASE HEAD [flags] [-- AUTOSCALER FLAGS]",
		Short: "Say whether a change to a cluster is safe",
		Long: `BASE and HEAD are one scenario, before and after a change. It drills both and compares them, so that
only what the change makes worse fails.

Exit codes: 0 nothing worse, 1 new harm, a new violation or a figure past its limit, 2 bad input,
3 a run ended in error.`,
		Example: `  simrun gate main/cluster.yaml cluster.yaml --binary ./karpenter --limit cost=+10%`,
		RunE:    f.gate,
	}
	flags := cmd.Flags()
	f.addDrillFlags(flags, "seeds", "strict", "defect", "format", "verbose", "fail-on", "shard-index", "shard-count")
	f.comparing.addFlags(flags)
	flags.Lookup("out").Usage = "write the reports of the drills to `DIR`/base and DIR/head"
	flags.StringVar(&f.summary, "summary", "", "also add the comparison, as Markdown, to the end of `FILE`")
	return cmd
}

func (f *gateFlags) gate(cmd *cobra.Command, args []string) error {
	f.noRemedies = true
	if err := cmp.Or(f.check(cmd), f.comparing.check()); err != nil {
		return err
	}
	paths := f.paths(cmd, args)
	if len(paths) != 2 {
		return errors.New("name two scenario files, the one before the change first; see --help")
	}
	base, head, err := f.sides(cmd, paths[0], paths[1])
	if err != nil {
		return err
	}
	before, err := drillAside(cmd, base, "base")
	if err != nil {
		return err
	}
	after, err := drillAside(cmd, head, "head")
	if err != nil {
		return err
	}
	comparison, err := f.comparing.compare(reports.SideOf(paths[0], before), reports.SideOf(paths[1], after))
	if err != nil {
		return err
	}
	if err := f.addToSummary(comparison); err != nil {
		return unwritten(err)
	}
	return f.comparing.conclude(cmd.OutOrStdout(), comparison)
}

// sides makes the two differ only in the cluster: they get one seed, the same goals and like disasters.
func (f *gateFlags) sides(cmd *cobra.Command, basePath, headPath string) (base, head *drilling, err error) {
	if len(f.only) > 0 && len(f.comparing.limits) > 0 {
		f.only = append(f.only, drill.Quiet)
	}
	derive := func(path string) (*drilling, error) {
		selected, err := f.loadPaths(cmd, []string{path})
		if err != nil {
			return nil, err
		}
		own, err := onlyOne(cmd, selected)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if sc := own.job.Scenario; base != nil {
			sc.Seed = base.own.job.Scenario.Seed
			drill.InheritGoals(sc, base.own.job.Scenario)
		}
		return new(f.drillFlags).derive(cmd.Context(), own)
	}
	base, err = derive(basePath)
	if err != nil {
		return nil, nil, err
	}
	head, err = derive(headPath)
	if err != nil {
		return nil, nil, err
	}
	base.cluster = base.cluster.Alike(head.cluster)
	base.pick()
	head.pick()
	return base, head, f.checkOnly(base.cluster, head.cluster)
}

// drillAside runs one side's drills, and prints only their progress.
func drillAside(cmd *cobra.Command, d *drilling, side string) (reports.Report, error) {
	if d.out != "" {
		d.out = filepath.Join(d.out, side)
	}
	out, err := d.newOutput(cmd)
	if err != nil {
		return reports.Report{}, err
	}
	out.stdout = io.Discard
	if err := d.run(out); err != nil {
		return out.report, unwritten(err)
	}
	if out.report.Interrupted {
		return out.report, exit{code: exitInterrupted}
	}
	return out.report, nil
}

// addToSummary appends, since earlier steps of a job may have written there.
func (f *gateFlags) addToSummary(c *reports.Comparison) error {
	if f.summary == "" {
		return nil
	}
	file, err := os.OpenFile(f.summary, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return cmp.Or(c.Markdown(file), file.Close())
}
