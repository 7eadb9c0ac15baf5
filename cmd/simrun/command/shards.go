package command

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/simrun/simrun/cmd/simrun/internal/search"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/load/scenariopath"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
)

// hash sums up what the shards of one command have in common, but not where they keep their files.
func (f *runFlags) hash(settings string, all ...*scenarios.Scenario) string {
	sum := sha256.New()
	fmt.Fprintln(
		sum,
		release(),
		f.firstSeed,
		f.seedCount,
		f.strict,
		f.describePrograms(),
		f.defects,
		f.extraArgs,
		settings,
	)
	for _, sc := range all {
		text, _ := scenariofile.Marshal(sc) // It was loaded, so it can be written.
		sum.Write(text)
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

func scenariosOf(selected []planned) (all []*scenarios.Scenario) {
	for _, p := range selected {
		all = append(all, p.job.Scenario)
	}
	return all
}

func (f *exploreFlags) explorationHash(s *search.Search) string {
	settings := fmt.Sprintln("explore", s.Runs, s.Examples, s.ShrinkRuns, s.Guided)
	var around []*scenarios.Scenario
	for _, subject := range s.Subjects {
		settings += fmt.Sprintln(subject.Cloud, subject.Kind, subject.Owned)
		if subject.Around != nil {
			around = append(around, subject.Around)
		}
	}
	return f.hash(settings, around...)
}

// shardFolder is the --out of one shard.
type shardFolder struct {
	dir      string
	report   reports.Report
	drawings reports.Drawings
	// exploration is nil for a shard of a run.
	exploration *exploration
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
		previous := shards[i]
		switch part := shard.report.Shard; {
		case part.Count != first.report.Shard.Count || part.Selection != first.report.Shard.Selection || (shard.exploration == nil) != (first.exploration == nil):
			return nil, fmt.Errorf(
				"%s and %s are not shards of the same command, with the same scenarios and the same simrun",
				first.dir,
				shard.dir,
			)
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
	return shards, checkDealt(shards)
}

func readShard(dir string) (*shardFolder, error) {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; name the shard's --out folder", dir)
	}
	report, err := readResult(dir)
	if err != nil {
		return nil, err
	}
	if part := report.Shard; part == nil || part.Index < 0 || part.Index >= part.Count {
		return nil, fmt.Errorf("%s is not a shard: it was not run with --shard-count", dir)
	}
	shard := &shardFolder{dir: dir, report: report}
	// Without its timelines, a run is drawn from its story.
	if err := readJSON(filepath.Join(dir, timelinesFile), &shard.drawings); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	if report.Explored == nil {
		return shard, checkIntact(dir, report)
	}
	path := filepath.Join(dir, explorationFile)
	shard.exploration = &exploration{Outcome: &search.Outcome{}}
	if err := readJSON(path, shard.exploration); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(
		shard.exploration.Examples,
		func(e *search.Example) bool { return e == nil || e.Scenario.File == "" || e.Run < 0 },
	) {
		return nil, fmt.Errorf("%s is not as simrun wrote it", path)
	}
	return shard, checkIntact(dir, report)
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

// readResult reads a finished command's result, from its --out or from a file.
func readResult(path string) (reports.Report, error) {
	file := path
	if info, err := os.Stat(path); err != nil {
		return reports.Report{}, scenariopath.NotFound(path)
	} else if info.IsDir() {
		file = filepath.Join(path, resultFile)
	}
	data, err := os.ReadFile(file)
	if errors.Is(err, os.ErrNotExist) {
		return reports.Report{}, fmt.Errorf(
			"%s has no %s: it is not the --out of a command, or that command did not finish",
			path,
			resultFile,
		)
	} else if err != nil {
		return reports.Report{}, err
	}
	report, err := reports.ParseJSON(data)
	if err != nil {
		return report, fmt.Errorf("%s: %w", file, err)
	}
	if report.Interrupted {
		return report, fmt.Errorf("%s was interrupted; run it again", path)
	}
	return report, nil
}
