package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/simrun/simrun/internal/atomicfile"
	"github.com/simrun/simrun/internal/pool"
	"github.com/simrun/simrun/internal/reports"
	"github.com/simrun/simrun/internal/search"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

func mergeCommand() *cobra.Command {
	f := &runFlags{}
	cmd := &cobra.Command{
		Use:   "merge DIR... [flags]",
		Short: "Join the results of shards",
		Long: `Each DIR is the --out of one shard of a run or an exploration. The result is that of the same
command unsharded, and so is the exit code. It is 2 if a shard is missing or did not finish.`,
		Example: `  simrun merge shards/* --out merged`,
		RunE:    f.merge,
	}
	addRunFlagsWhere(f, cmd.Flags(), func(name string) bool { return name == "fail-on" || name == "format" || name == "out" })
	return cmd
}

// shardFolder is the --out of one shard.
type shardFolder struct {
	dir    string
	report reports.Report
	// exploration is nil for a shard of a run.
	exploration *exploration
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
			return exit{exitHarness, "could not write the results: " + err.Error()}
		}
		return f.explorationVerdict(out.report, coverage)
	}
	if err := mergeRuns(shards, out); err != nil {
		return exit{exitHarness, "could not write the results: " + err.Error()}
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
	for turn := range shards[0].report.Runs {
		for _, shard := range shards {
			if turn < len(shard.report.Runs) {
				if err := out.addResult(shard.report.Runs[turn]); err != nil {
					return err
				}
			}
		}
	}
	for _, shard := range shards {
		if err := copyTraces(shard.dir, out.dir, ""); err != nil {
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
	settings := shards[0].exploration.Settings
	whole := &exploration{settings, search.Merge(outcomes, settings.Examples)}
	for _, e := range search.Findings(whole.Examples) {
		from := shards[e.Run%len(shards)].dir
		if err := moveFinding(e, from, out.dir); err != nil {
			return whole.Coverage, err
		}
		if err := cmp.Or(out.addResult(e.Result), showFinding(out, e)); err != nil {
			return whole.Coverage, err
		}
	}
	return whole.Coverage, whole.finish(out, false)
}

// moveFinding saves a finding in the merged folder, or with none in its shard's, and points its
// result there. Its shard may have left it out, as a repeat of a cause that the merge does not keep.
func moveFinding(e *search.Example, from, to string) error {
	dir := cmp.Or(to, from)
	was := shellQuote(planned{job: pool.Job{Scenario: e.Scenario}}.argument())
	e.Scenario.File = findingPath(dir, e.Scenario)
	now := shellQuote(planned{job: pool.Job{Scenario: e.Scenario}}.argument())
	e.Result.File, e.Result.Reproduce = e.Scenario.File, strings.Replace(e.Result.Reproduce, was, now, 1)
	if err := os.MkdirAll(filepath.Join(dir, findingsFolder), 0o777); err != nil {
		return err
	}
	return cmp.Or(saveFinding(dir, e.Scenario), copyTraces(from, to, fmt.Sprintf("%04d-", e.Run+1)))
}

func (o *output) addResult(r sim.Result) error {
	return o.add(outcome{result: r, task: task{planned: planned{job: pool.Job{Scenario: &scenarios.Scenario{Line: 1}}}}})
}

// copyTraces copies the traces and logs whose names start with prefix, if there is a folder to take them.
func copyTraces(from, to, prefix string) error {
	entries, err := os.ReadDir(filepath.Join(from, runsFolder))
	// An archive may leave out an empty folder.
	if to == "" || errors.Is(err, os.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if err == nil && entry.Type().IsRegular() && strings.HasPrefix(entry.Name(), prefix) {
			err = atomicfile.Write(filepath.Join(to, runsFolder, entry.Name()), func(w io.Writer) error {
				file, err := os.Open(filepath.Join(from, runsFolder, entry.Name()))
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

// readShards returns every shard of one command, in order.
func readShards(dirs []string) ([]*shardFolder, error) {
	if len(dirs) == 0 {
		return nil, errors.New("name the --out folder of each shard; see --help")
	}
	var shards []*shardFolder
	for _, dir := range dirs {
		shard, err := readShard(dir)
		if err != nil {
			return nil, err
		}
		shards = append(shards, shard)
	}
	slices.SortStableFunc(shards, func(a, b *shardFolder) int { return a.report.Shard.Index - b.report.Shard.Index })
	first := shards[0]
	for i, shard := range shards[1:] {
		previous, runs := shards[i], len(shard.report.Runs)
		switch {
		case shard.report.Shard.Count != first.report.Shard.Count || (shard.exploration == nil) != (first.exploration == nil),
			shard.exploration != nil && shard.exploration.Settings != first.exploration.Settings,
			shard.exploration == nil && (runs > len(previous.report.Runs) || runs < len(first.report.Runs)-1):
			return nil, fmt.Errorf("%s and %s are not shards of the same command", first.dir, shard.dir)
		case shard.report.Shard.Index == previous.report.Shard.Index:
			return nil, fmt.Errorf("%s and %s are both shard %d", previous.dir, shard.dir, shard.report.Shard.Index)
		}
	}
	if count := first.report.Shard.Count; len(shards) < count {
		missing := 0
		for missing < len(shards) && shards[missing].report.Shard.Index == missing {
			missing++
		}
		return nil, fmt.Errorf("shard %d is missing: there are only %d of %d", missing, len(shards), count)
	}
	return shards, nil
}

func readShard(dir string) (*shardFolder, error) {
	shard := &shardFolder{dir: dir}
	err := readJSON(filepath.Join(dir, resultFile), &shard.report)
	switch part := shard.report.Shard; {
	case errors.Is(err, os.ErrNotExist):
		return nil, fmt.Errorf("%s has no %s: it is not the --out of a shard, or that shard did not finish", dir, resultFile)
	case err != nil:
		return nil, err
	case part == nil || part.Index < 0 || part.Index >= part.Count:
		return nil, fmt.Errorf("%s is not a shard: it was not run with --shard-count", dir)
	case shard.report.Interrupted:
		return nil, fmt.Errorf("%s, shard %d, was interrupted; run it again", dir, part.Index)
	case shard.report.Explored == nil:
		return shard, nil
	}
	path := filepath.Join(dir, explorationFile)
	shard.exploration = &exploration{Outcome: &search.Outcome{}}
	if err := readJSON(path, shard.exploration); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(shard.exploration.Examples, func(e *search.Example) bool {
		return e == nil || e.Scenario == nil || e.Scenario.File == "" || e.Run < 0
	}) {
		return nil, fmt.Errorf("%s is not as simrun wrote it", path)
	}
	return shard, nil
}

func readJSON[T any](path string, into *T) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s is not as simrun wrote it: %w", path, err)
	}
	return nil
}
