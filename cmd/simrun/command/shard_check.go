package command

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/sim"
)

// ownSums matches, in a result's canonical form, what a sum cannot cover.
var ownSums = regexp.MustCompile(`,"(sum|timelinesSum)":"\w*"`)

// sumOf hashes what JSON documents say, however a tool has laid them out since.
func sumOf(documents ...[]byte) string {
	sum := sha256.New()
	for _, document := range documents {
		var value any
		_ = json.Unmarshal(document, &value) // One that is not JSON counts as null.
		canonical, _ := json.Marshal(value)
		sum.Write(ownSums.ReplaceAll(canonical, nil))
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// shardSums returns the sums of a shard's folder, given its result. The second is empty if it has no timelines.
func shardSums(dir string, result []byte) (sum, timelinesSum string, err error) {
	files := map[string][]byte{}
	for _, name := range []string{explorationFile, timelinesFile} {
		files[name], err = os.ReadFile(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return "", "", err
		}
	}
	if files[timelinesFile] != nil {
		timelinesSum = sumOf(files[timelinesFile])
	}
	return sumOf(result, files[explorationFile]), timelinesSum, nil
}

// sumShard comes after the shard's other files are written, and before its result is.
func (o *output) sumShard() (err error) {
	if o.dir == "" {
		return nil
	}
	var result bytes.Buffer
	if err := reports.JSON(&result, o.report); err != nil {
		return err
	}
	o.report.Shard.Sum, o.report.Shard.TimelinesSum, err = shardSums(o.dir, result.Bytes())
	return err
}

var statuses = []sim.Status{sim.Passed, sim.Known, sim.Caught, sim.Skipped, sim.Hurt, sim.Failed, sim.Error}

// checkIntact refuses a shard that has changed since it was written. One of an earlier release has no sums, and
// can only be held against itself.
func checkIntact(dir string, report reports.Report) error {
	damaged := func(format string, args ...any) error {
		return fmt.Errorf("%s is not as simrun wrote it: %s; run that shard again", dir, fmt.Sprintf(format, args...))
	}
	for i, r := range report.Runs {
		switch {
		case r.Name == "" || !slices.Contains(statuses, r.Status):
			return damaged("run %d lacks a name or a status", i+1)
		case r.Status == sim.Passed && len(r.Violations) > 0:
			return damaged("run %d has passed, and has violations", i+1)
		}
	}
	if report.Shard.Sum == "" {
		return nil
	}
	result, err := os.ReadFile(filepath.Join(dir, resultFile))
	if err != nil {
		return err
	}
	switch sum, timelinesSum, err := shardSums(dir, result); {
	case err != nil:
		return err
	case sum != report.Shard.Sum:
		return damaged("its results do not match their sum")
	case timelinesSum != "" && timelinesSum != report.Shard.TimelinesSum:
		return damaged("%s does not match its sum", timelinesFile)
	}
	return nil
}

// checkDealt refuses shards whose runs cannot have been dealt in turn.
func checkDealt(shards []*shardFolder) error {
	first := shards[0]
	for i, shard := range shards[1:] {
		if runs := len(shard.report.Runs); first.exploration == nil &&
			(runs > len(shards[i].report.Runs) || runs < len(first.report.Runs)-1) {
			return fmt.Errorf("%s has %s and %s has %d, so some are missing; run the shards again",
				first.dir, prose.Plural(len(first.report.Runs), "run"), shard.dir, runs)
		}
	}
	return nil
}
