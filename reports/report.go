// Package reports writes the results of runs for people and for CI systems, and compares them.
// Whatever came from a scenario or an autoscaler stays text in each format.
package reports

import (
	"fmt"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

// Report is the outcome of one command.
type Report struct {
	Runs []sim.Result `json:"runs"`
	// Drills is set by drill, with one for each run. Remedied is set if it has proved a remedy, and was not sharded.
	Drills   []Drill   `json:"drills,omitempty"`
	Remedied *Remedied `json:"remedied,omitempty"`
	// Variants is set by a sweep.
	Variants []Variant `json:"variants,omitempty"`
	// Explored is set by an exploration, whose Runs are its findings: it counts the scenarios tried.
	Explored *int `json:"explored,omitempty"`
	// Code says how much of a binary's own code the runs reached, if that was measured.
	Code []PackageCoverage `json:"code,omitempty"`
	// Shard is set if the runs are one part of a selection.
	Shard *Shard `json:"shard,omitempty"`
	// Interrupted is set if some selected runs are missing.
	Interrupted bool `json:"interrupted,omitempty"`
}

// PackageCoverage counts the lines of one package that compile to instructions.
type PackageCoverage struct {
	Package string `json:"package"`
	Lines   int    `json:"lines"`
	Reached int    `json:"reached"`
}

// Shard is one of Count parts, numbered from 0.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Selection is a hash of what all the parts together run, and of the build that runs it.
	Selection string `json:"selection"`
	// Sum and TimelinesSum are hashes of what the part wrote under --out, by which a merge tells damage.
	Sum          string `json:"sum,omitempty"`
	TimelinesSum string `json:"timelinesSum,omitempty"`
}

// Count returns how many runs have the status.
func (r Report) Count(status sim.Status) int {
	n := 0
	for _, run := range r.Runs {
		if run.Status == status {
			n++
		}
	}
	return n
}

// Summary counts the runs by status, as in "3 runs: 2 passed, 1 failed".
func (r Report) Summary() string {
	var counts []string
	for _, status := range []sim.Status{sim.Passed, sim.Known, sim.Caught, sim.Skipped, sim.Hurt, sim.Failed, sim.Error} {
		if n := r.Count(status); n > 0 && status == sim.Error {
			counts = append(counts, prose.Plural(n, "error"))
		} else if n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	summary := prose.Plural(len(r.Runs), "run")
	if len(r.Drills) > 0 {
		summary = prose.Plural(len(r.Runs), "drill")
	}
	if r.Explored != nil {
		summary = prose.Plural(len(r.Runs), "finding") + " in " + prose.Plural(*r.Explored, "run")
	}
	if r.Shard != nil {
		summary += fmt.Sprintf(" in shard %d of %d", r.Shard.Index, r.Shard.Count)
	}
	if len(counts) > 0 {
		summary += ": " + strings.Join(counts, ", ")
	}
	if r.Interrupted {
		summary = "interrupted after " + summary
	}
	return summary
}
