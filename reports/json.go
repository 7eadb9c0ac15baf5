package reports

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/simrun/simrun/sim"
)

// Version is that of the JSON documents. Keys may be added within it.
const Version = 1

type document struct {
	Version int `json:"version"`
	Report
}

// JSON writes the report as one document. An empty list is [], never null.
func JSON(w io.Writer, r Report) error {
	runs := make([]sim.Result, len(r.Runs))
	for i, run := range r.Runs {
		a := &run.Autoscaler
		a.Args, a.IgnoredArgs, a.Defects = orEmpty(a.Args), orEmpty(a.IgnoredArgs), orEmpty(a.Defects)
		run.Violations, run.Excused = orEmpty(run.Violations), orEmpty(run.Excused)
		run.Invariants, run.Steps = orEmpty(run.Invariants), orEmpty(run.Steps)
		if run.Groups == nil {
			run.Groups = map[string]sim.GroupResult{}
		}
		runs[i] = run
	}
	r.Runs = runs
	return WriteJSON(w, document{Version, r})
}

// ParseJSON reads what JSON wrote.
func ParseJSON(data []byte) (Report, error) {
	var d document
	switch err := json.Unmarshal(data, &d); {
	case d.Version > Version:
		return Report{}, fmt.Errorf("it is a result of version %d, which needs a newer simrun", d.Version)
	case err != nil:
		return Report{}, fmt.Errorf("it is not as simrun wrote it: %w", err)
	case d.Version != Version || d.Runs == nil:
		return Report{}, fmt.Errorf("it is not a result of version %d", Version)
	}
	return d.Report, nil
}

// WriteJSON writes a document that people may read too.
func WriteJSON[Document any](w io.Writer, d Document) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(d)
}

func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
