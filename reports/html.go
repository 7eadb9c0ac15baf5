package reports

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // For the page's files.
	"encoding/base64"
	"html/template"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/reports/internal/drawing"
	"github.com/simrun/simrun/sim"
)

var (
	//go:embed html/report.html
	pageSource string
	//go:embed html/tables.html
	tablesSource string
	//go:embed html/report.css
	pageStyle string
	//go:embed html/shared.js
	sharedScript string
	//go:embed html/chart.js
	chartScript string
	//go:embed html/steering.js
	steeringScript string
	//go:embed html/events.js
	eventsScript string
	//go:embed html/view.js
	viewScript string
	//go:embed html/page.js
	mainScript string

	pageScript = sharedScript + chartScript + steeringScript + eventsScript + viewScript + mainScript
)

// HTML writes a report as one page that needs no network. The zero value is ready to use.
type HTML struct {
	drawings drawing.Set
	// Covered says in text what the runs covered.
	Covered string
}

// Drawings holds the timelines of another report, by each run's place in it. It decodes what SaveDrawings wrote.
type Drawings map[int]*drawing.Drawing

// Timeline condenses the events of one run for the HTML report. The zero value is ready to use.
type Timeline struct{ events drawing.Timeline }

// Add takes the run's next event. It suits sim.Options.Trace.
func (t *Timeline) Add(e sim.Event) { t.events.Add(e) }

// Draw gives the report's run at index its timeline. A run without one is drawn from its story.
func (h *HTML) Draw(index int, r sim.Result, t *Timeline) {
	h.drawings.Keep(index, r, func() *drawing.Drawing { return t.events.Draw(r) })
}

// Adopt gives the report's run at index the timeline that it had at a place in another report.
func (h *HTML) Adopt(index int, r sim.Result, from Drawings, place int) {
	h.drawings.Keep(index, r, func() *drawing.Drawing { return from[place] })
}

// Reorder follows the runs to their new places. Each entry of from is a run's old place.
func (h *HTML) Reorder(from []int) { h.drawings.Reorder(from) }

// SaveDrawings writes the timelines so far, so that a merge can draw what only a shard has traced.
func (h *HTML) SaveDrawings(w io.Writer) error { return h.drawings.Save(w) }

func unexpected(r sim.Result) bool { return r.Status.Unexpected() }

func drawStory(r sim.Result) *drawing.Drawing {
	var t drawing.Timeline
	for _, e := range r.Story {
		t.Add(e)
	}
	d := t.Draw(r)
	d.Notes = append(d.Notes, "This is drawn from the run's story, which has no reads or log, and may have gaps. "+
		"Replay it with --out for all of it.")
	return d
}

// pageRun is one run as the template sees it.
type pageRun struct {
	sim.Result
	Number int
	// Address names it in a link.
	Address string
	Open    bool
	Drawing template.JS
}

// Write writes the page, with the runs that need attention first.
func (h *HTML) Write(w io.Writer, report Report) error {
	runs, addresses := make([]pageRun, len(report.Runs)), addressesOf(report.Runs)
	for i, r := range report.Runs {
		if h.drawings.Encoded(i) == nil && len(r.Story) > 0 {
			h.drawings.Keep(i, r, func() *drawing.Drawing { return drawStory(r) })
		}
		runs[i] = pageRun{Result: r, Number: i + 1, Address: addresses[i], Drawing: template.JS(h.drawings.Encoded(i))}
	}
	order := []sim.Status{sim.Failed, sim.Error, sim.Hurt, sim.Known, sim.Caught, sim.Passed, sim.Skipped}
	slices.SortStableFunc(runs, func(a, b pageRun) int {
		return cmp.Compare(slices.Index(order, a.Status), slices.Index(order, b.Status))
	})
	if len(runs) > 0 {
		runs[0].Open = len(report.Drills)+len(report.Variants) == 0 && (len(runs) == 1 || unexpected(runs[0].Result))
	}
	page, err := template.New("report").Funcs(template.FuncMap{
		"autoscaler": autoscalerOf, "clock": prose.Seconds, "describe": describe, "headline": headline,
		"printable": prose.Printable, "promise": promiseOf, "describeHarm": describeHarm,
		"outcome": outcomeOf, "totals": totalsOf, "byHarm": byHarm, "standIn": standInNote,
		"violations": addressed, "base": path.Base, "entered": entered,
		"percent": func(p PackageCoverage) int { return 100 * p.Reached / p.Lines },
		"oneLine": func(text string) string { return strings.Join(strings.Fields(text), " ") },
	}).Parse(pageSource + tablesSource)
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		Summary, Policy string
		Style           template.CSS
		Script          template.JS
		Runs            []pageRun
		Addresses       []string
		Drills          *drillTable
		Sweep           *sweepTable
		Code            []PackageCoverage
		Covered         string
	}{
		Summary: report.Summary(),
		Style:   template.CSS(lineFeeds(pageStyle)),
		Script:  template.JS(lineFeeds(pageScript)),
		Runs:    runs, Addresses: addresses, Drills: tableOf(report), Sweep: sweepOf(report),
		Code:    report.Code,
		Covered: h.Covered,
		Policy:  "default-src 'none'; style-src " + digest(pageStyle) + "; script-src " + digest(pageScript),
	})
}

// entered returns the packages of which some line was reached, the largest first.
func entered(code []PackageCoverage) []PackageCoverage {
	code = slices.DeleteFunc(slices.Clone(code), func(p PackageCoverage) bool { return p.Reached == 0 || p.Lines == 0 })
	slices.SortStableFunc(code, func(a, b PackageCoverage) int { return b.Lines - a.Lines })
	return code
}

// lineFeeds undoes a checkout's line endings, as a browser does before it takes a digest.
func lineFeeds(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func digest(source string) string {
	sum := sha256.Sum256([]byte(lineFeeds(source)))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
