package reports

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/simrun/simrun/internal/output/document"
	"github.com/simrun/simrun/sim"
)

type versioned struct {
	Version int `json:"version"`
	Report
}

// JSON writes the report as one document. An empty list is [], never null.
func JSON(w io.Writer, r Report) error {
	runs := make([]sim.Result, len(r.Runs))
	for i, run := range r.Runs {
		a := &run.Autoscaler
		a.Args, a.IgnoredArgs = document.OrEmpty(a.Args), document.OrEmpty(a.IgnoredArgs)
		a.Defects = document.OrEmpty(a.Defects)
		run.Violations, run.Excused = document.OrEmpty(run.Violations), document.OrEmpty(run.Excused)
		run.Invariants, run.Steps = document.OrEmpty(run.Invariants), document.OrEmpty(run.Steps)
		run.Harm, run.Goals = document.OrEmpty(run.Harm), document.OrEmpty(run.Goals)
		if run.Groups == nil {
			run.Groups = map[string]sim.GroupResult{}
		}
		runs[i] = run
	}
	r.Runs = runs
	return document.Write(w, versioned{document.Version, r})
}

// ParseJSON reads what JSON wrote.
func ParseJSON(data []byte) (Report, error) {
	var d versioned
	switch err := json.Unmarshal(data, &d); {
	case d.Version > document.Version:
		return Report{}, fmt.Errorf("it is a result of version %d, which needs a newer simrun", d.Version)
	case err != nil:
		return Report{}, fmt.Errorf("it is not as simrun wrote it: %w", err)
	case len(d.Drills) > 0 && len(d.Drills) != len(d.Runs):
		return Report{}, errors.New("it is not as simrun wrote it: its drills and its runs do not match")
	case d.Version != document.Version || d.Runs == nil:
		return Report{}, fmt.Errorf("it is not a result of version %d", document.Version)
	}
	return d.Report, nil
}
