package command

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/cmd/simrun/internal/search"
	"github.com/simrun/simrun/internal/output/atomicfile"
	"github.com/simrun/simrun/internal/output/document"
	"github.com/simrun/simrun/sim"
)

func mergeCommand() *cobra.Command {
	f := &runFlags{}
	cmd := &cobra.Command{
		Use:   "merge DIR... [flags]",
		Short: "Join the results of shards",
		Long: `Each DIR is the --out of one shard of a run, a drill, a sweep or an exploration. The result is that of the same
command unsharded, and so is the exit code. It is 2 if a shard is missing or did not finish.`,
		Example: `  simrun merge shards/* --out merged`,
		RunE:    f.merge,
	}
	addRunFlagsWhere(
		f,
		cmd.Flags(),
		func(name string) bool { return name == "fail-on" || name == "format" || name == "out" },
	)
	return cmd
}

func (f *runFlags) merge(cmd *cobra.Command, dirs []string) error {
	if err := f.check(cmd); err != nil {
		return err
	}
	shards, err := readShards(dirs)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(dirs, func(dir string) bool { return sameFolder(dir, f.out) }); i >= 0 {
		return fmt.Errorf("--out is the shard %s; give another folder", dirs[i])
	}
	out, err := f.newOutput(cmd)
	if err != nil {
		return err
	}
	if shards[0].exploration != nil {
		coverage, err := mergeExplorations(shards, out)
		if err != nil {
			return unwritten(err)
		}
		return f.explorationVerdict(out.report, coverage)
	}
	if err := mergeRuns(shards, out); err != nil {
		return unwritten(err)
	}
	return f.verdict(out.report, nil)
}

func sameFolder(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// mergeRuns takes the runs back in the turn in which they were dealt.
func mergeRuns(shards []*shardFolder, out *output) error {
	out.report.Variants = shards[0].report.Variants
	out.tabular = len(out.report.Variants)+len(shards[0].report.Drills) > 0
	for turn := range shards[0].report.Runs {
		for _, shard := range shards {
			if turn < len(shard.report.Drills) {
				out.report.Drills = append(out.report.Drills, shard.report.Drills[turn])
			}
			if turn < len(shard.report.Runs) {
				if err := out.addFrom(shard, turn, shard.report.Runs[turn]); err != nil {
					return err
				}
			}
		}
	}
	for _, shard := range shards {
		if err := cmp.Or(
			copyFiles(runsFolder, shard.dir, out.dir, ""),
			copyFiles(drillsFolder, shard.dir, out.dir, ""),
		); err != nil {
			return err
		}
	}
	return out.finish(len(out.report.Runs))
}

func mergeExplorations(shards []*shardFolder, out *output) (search.Coverage, error) {
	var outcomes []*search.Outcome
	for _, shard := range shards {
		outcomes = append(outcomes, shard.exploration.Outcome)
	}
	kept := shards[0].exploration.Kept
	whole := &exploration{document.Version, kept, search.Merge(outcomes, kept)}
	for _, e := range search.Findings(whole.Examples) {
		shard := shards[e.Run%len(shards)]
		place := slices.IndexFunc(shard.report.Runs, func(r sim.Result) bool { return r.Name == e.Result.Name })
		if err := moveFinding(e, shard.dir, out.dir); err != nil {
			return whole.Coverage, err
		}
		if err := cmp.Or(out.addFrom(shard, place, e.Result), showFinding(out, e)); err != nil {
			return whole.Coverage, err
		}
	}
	return whole.Coverage, whole.finish(out, false)
}

// moveFinding saves a finding in the merged folder, or with none in its shard's, and points its
// result there. Its shard may have left it out, as a repeat of a cause that the merge does not keep.
func moveFinding(e *search.Example, from, to string) error {
	dir := cmp.Or(to, from)
	was := shellQuote(asArgument(e.Scenario.File))
	e.Scenario.File = findingPath(dir, e.Scenario)
	now := shellQuote(asArgument(e.Scenario.File))
	e.Result.File, e.Result.Reproduce = e.Scenario.File, strings.Replace(e.Result.Reproduce, was, now, 1)
	return cmp.Or(saveFinding(dir, e.Scenario), copyFiles(runsFolder, from, to, fmt.Sprintf("%04d-", e.Run+1)))
}

// addFrom adds a run, with the timeline of that place in its shard's report.
func (o *output) addFrom(shard *shardFolder, place int, r sim.Result) error {
	o.html.Adopt(len(o.report.Runs), r, shard.drawings, place)
	return o.add(outcome{result: r})
}

// copyFiles copies the files of a subfolder whose names start with prefix, if there is a folder to take them.
func copyFiles(subfolder, from, to, prefix string) error {
	entries, err := os.ReadDir(filepath.Join(from, subfolder))
	// An archive may leave out an empty folder.
	if to == "" || errors.Is(err, os.ErrNotExist) {
		return nil
	}
	err = cmp.Or(err, os.MkdirAll(filepath.Join(to, subfolder), 0o777))
	for _, entry := range entries {
		if err == nil && entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), prefix) {
			err = atomicfile.Write(filepath.Join(to, subfolder, entry.Name()), func(w io.Writer) error {
				file, err := os.Open(filepath.Join(from, subfolder, entry.Name()))
				if err != nil {
					return err
				}
				defer file.Close()
				_, err = io.Copy(w, file)
				return err
			})
		}
	}
	return err
}
