package reports

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // For the page's files.
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/sim"
)

var (
	//go:embed html/report.html
	pageSource string
	//go:embed html/report.css
	pageStyle string
	//go:embed html/report.js
	pageScript string
)

// A report draws runs until it has this many bytes of them. Those that went as expected stop
// sooner, to leave room for the others.
const (
	roomForExpected = 8 << 20
	roomForAll      = 24 << 20
)

// HTML writes a report as one page that needs no network. The zero value is ready to use.
type HTML struct {
	// Invariants supply the promise that a violation broke.
	Invariants []catalog.Invariant

	// drawings holds JSON by the run's place in the report.
	drawings map[int]template.JS
	size     int
}

// Draw gives the report's run at index its timeline. A run without one is drawn from its story.
func (h *HTML) Draw(index int, r sim.Result, t *Timeline) {
	if h.hasRoom(r) && t.total > 0 {
		h.keep(index, t.drawing(r))
	}
}

func (h *HTML) hasRoom(r sim.Result) bool {
	return h.size < roomForExpected || h.size < roomForAll && unexpected(r)
}

func unexpected(r sim.Result) bool { return r.Status == sim.Failed || r.Status == sim.Error }

func (h *HTML) keep(index int, d *drawing) {
	// Marshal escapes <, > and &, so no text can end the script element. It fails only on a time that is no number.
	if data, err := json.Marshal(d); err == nil {
		if h.drawings == nil {
			h.drawings = map[int]template.JS{}
		}
		h.drawings[index], h.size = template.JS(data), h.size+len(data)
	}
}

func (h *HTML) drawStory(index int, r sim.Result) {
	var t Timeline
	for _, e := range r.Story {
		t.Add(e)
	}
	d := t.drawing(r)
	d.Notes = append(
		d.Notes,
		"This is drawn from the run's story, which has no reads or log, and may have gaps. Replay it with --out for all of it.",
	)
	h.keep(index, d)
}

// pageRun is one run as the template sees it.
type pageRun struct {
	sim.Result
	Number  int
	Open    bool
	Drawing template.JS
}

// Write writes the page, with the runs that need attention first.
func (h *HTML) Write(w io.Writer, report Report) error {
	runs := make([]pageRun, len(report.Runs))
	for i, r := range report.Runs {
		if h.drawings[i] == "" && len(r.Story) > 0 && h.hasRoom(r) {
			h.drawStory(i, r)
		}
		runs[i] = pageRun{Result: r, Number: i + 1, Drawing: h.drawings[i]}
	}
	order := []sim.Status{sim.Failed, sim.Error, sim.Known, sim.Caught, sim.Passed, sim.Skipped}
	slices.SortStableFunc(runs, func(a, b pageRun) int {
		return cmp.Compare(slices.Index(order, a.Status), slices.Index(order, b.Status))
	})
	if len(runs) > 0 {
		runs[0].Open = len(runs) == 1 || unexpected(runs[0].Result)
	}
	page, err := template.New("report").Funcs(template.FuncMap{
		"autoscaler": autoscalerOf, "clock": prose.Seconds, "describe": describe, "headline": headline,
		"printable": prose.Printable, "promise": func(name string) string { return promiseOf(h.Invariants, name) },
		"oneLine": func(text string) string { return strings.Join(strings.Fields(text), " ") },
	}).Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		Summary, Policy string
		Style           template.CSS
		Script          template.JS
		Runs            []pageRun
	}{
		Summary: report.Summary(),
		Style:   template.CSS(lineFeeds(pageStyle)),
		Script:  template.JS(lineFeeds(pageScript)),
		Runs:    runs,
		Policy:  "default-src 'none'; style-src " + digest(pageStyle) + "; script-src " + digest(pageScript),
	})
}

// lineFeeds undoes a checkout's line endings, as a browser does before it takes a digest.
func lineFeeds(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func digest(source string) string {
	sum := sha256.Sum256([]byte(lineFeeds(source)))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
