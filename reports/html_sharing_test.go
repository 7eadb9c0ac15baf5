package reports

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/sim"
)

func (p tab) rows() string { return p.text(".run[open] .events tbody") }

func (p tab) search(query string) {
	p.eval(one(".run[open] .events [type=search]") + ".select()")
	p.press(".run[open] .events [type=search]", query)
}

// click presses the mouse on the first point of an SVG path.
func (p tab) click(selector string, down float64) {
	place, err := chromedp.Run(p.browser, chromedp.Evaluate[[2]float64](fmt.Sprintf(
		"(path => (point => [point.x, point.y])(DOMPoint.fromPoint(path.getPointAtLength(0)).matrixTransform(path.getScreenCTM())))(%s)",
		one(selector),
	)))
	require.NoError(p, err)
	p.do(chromedp.MouseClickXY(place[0], place[1]+down))
}

// thirteenHours has a heartbeat and a log line every few seconds, and one write that matters near its end.
func thirteenHours() (*Timeline, sim.Result) {
	timeline, r := new(Timeline), sim.Result{Name: "long", Status: sim.Failed, VirtualSeconds: 13 * 3600}
	for at := 0.0; at < r.VirtualSeconds; at += 4 {
		timeline.Add(
			sim.Event{AtSeconds: at, Kind: sim.EventWrite, Op: "kube.leases.update", Text: "a lease", Housekeeping: true},
		)
		if at < 3600 {
			timeline.Add(sim.Event{AtSeconds: at, Kind: sim.EventLog, Text: "a loop"})
		}
		switch at {
		case 6 * 3600:
			timeline.Add(
				sim.Event{AtSeconds: at, Kind: sim.EventRead, Text: "aws.DescribeAutoScalingGroups -> 500", Failed: true},
			)
		case 12 * 3600:
			timeline.Add(
				sim.Event{AtSeconds: at, Kind: sim.EventWrite, Op: "aws.SetDesiredCapacity", Text: "aws.SetDesiredCapacity 4"},
			)
		case 12*3600 + 600:
			r.Violations = []sim.Violation{{Invariant: "assert", AtSeconds: at, Message: "too few"}}
			timeline.Add(sim.Event{AtSeconds: at, Kind: sim.EventViolation, Text: "assert: too few"})
		}
	}
	return timeline, r
}

func TestSharingInChromium(t *testing.T) {
	browser := startChromium(t)
	timeline, drained := simulate(t, fixture.Corpus(t, "magnum-server-deleted")[0], "magnum-empty-id")
	drained.Status, drained.Reason, drained.Reproduce = sim.Known, "as expected", "simrun 'a b.yaml'"
	other := failure()
	other.Violations = []sim.Violation{{Invariant: "no-leak"}}
	other.Invariants, other.Reason = nil, ""
	var h HTML
	h.Draw(1, drained, timeline)
	address := save(t, &h, Report{
		Runs: []sim.Result{other, drained},
		Code: []PackageCoverage{{Package: "example.com/core", Lines: 200, Reached: 150}},
	})
	const run = "#run=magnum-server-deleted.magnum-empty-id"

	t.Run("a link opens its run, violation and window in a fresh tab", func(t *testing.T) {
		p := open(t, browser, address)
		p.press("#run-2 > summary", kb.Enter)
		p.await(one("#run-2 svg") + " !== null")
		assert.Equal(t, run, p.eval("location.hash"))
		p.press(`#run-2 [data-address="only-chosen-victims.2"] button`, kb.Enter)
		p.press("#run-2 svg", "+")
		link, extent, picked := p.eval("location.href"), p.text("#run-2 .extent"), p.text("#run-2 [aria-current]")
		assert.Contains(t, link, "violation=only-chosen-victims.2")

		colleague := open(t, browser, link)
		assert.Equal(t, "1", colleague.count(".run[open]"))
		assert.Equal(t, extent, colleague.text(".run[open] .extent"))
		assert.Equal(t, picked, colleague.text(".run[open] [aria-current]"))
		assert.Equal(
			t,
			"true",
			colleague.eval("(box => box.top >= 0 && box.top < innerHeight)("+one(".linked")+".getBoundingClientRect())"),
		)

		assert.Contains(t, open(t, browser, address+"#run-2").rows(), "magnum.resize")
		assert.Contains(t, open(t, browser, address+"#run=lost").text("#notice"), "no run called lost")
	})

	t.Run("keys pan the chart, and a triangle picks its violation", func(t *testing.T) {
		p := open(t, browser, address+run+"&window=0s-10m")
		p.press("#run-2 svg", strings.Repeat(kb.PageDown, 3))
		assert.Equal(t, "15m to 25m of 3h", p.text("#run-2 .extent"))
		p.click("#run-2 svg .breach", -4)
		assert.Equal(t, "1", p.count("tr.violation[aria-current]"))
		p.press("#run-2 svg", kb.End)
		assert.Equal(t, "2h50m to 3h of 3h", p.text("#run-2 .extent"))
	})

	t.Run("a search takes words, and says when it finds nothing", func(t *testing.T) {
		p := open(t, browser, address+run)
		for query, want := range map[string]string{
			"resize node_count=4": "magnum.resize", "violation": "only-chosen-victims", "5m deleteserver": "workers-0",
		} {
			p.search(query)
			assert.Contains(t, p.rows(), want)
		}
		p.search("zebra")
		assert.Contains(t, p.text("#run-2 .matches"), "No event matches")

		p.press("#find", "only-chosen-victims")
		assert.Equal(t, []string{"1", "0"}, []string{p.count("#run-1[hidden]"), p.count("#run-2[hidden]")})
		p.press("#find", "x")
		assert.Contains(t, p.text("#notice"), "No run matches")
	})

	t.Run("heartbeats hide nothing, and each gap is told", func(t *testing.T) {
		timeline, r := thirteenHours()
		p := show(t, browser, timeline, r)
		p.press("svg", "0")
		assert.Equal(t, "1", p.eval(one(".marks.writes")+`.getAttribute("d").split("M").length - 1`))
		assert.Contains(t, p.text(".cause"), "Last write before it, at 12h: aws.SetDesiredCapacity")
		assert.Contains(t, p.text(".cause"), "The nearest log line, 11h10m4s earlier")
		p.click("svg .marks.failures", 5)
		assert.Contains(t, p.text("[aria-current]"), "failed read")
		assert.Contains(t, p.text("tr.gap"), "log lines left out, from here to")
		assert.NotContains(t, p.rows(), "a lease")
	})

	t.Run("violations past the listed ones are still drawn", func(t *testing.T) {
		timeline, r := simulate(t, fixture.Corpus(t, "aws-stockout-below-minimum")[0], "aws-shrinks-to-count")
		p := show(t, browser, timeline, r)
		assert.Contains(t, p.text(".unlisted"), "within-bounds")
		assert.Greater(t, len(timeline.events.Draw(r).Violations), len(r.Violations))
		p.search("violation within-bounds")
		assert.NotEqual(t, "0", p.count("tr.repeat"))
	})

	t.Run("a narrow page keeps its events readable", func(t *testing.T) {
		p := open(t, browser, address+run)
		p.do(chromedp.EmulateViewport(390, 800))
		p.await("document.documentElement.scrollWidth <= 390")
		p.await(one("#run-2 .events tbody td:last-child") + ".clientWidth > 250")
	})

	t.Run("after Back the page is as its controls say", func(t *testing.T) {
		p := open(t, browser, address)
		p.press("#theme", "d")
		p.press("#find", "magnum-server")
		p.do(chromedp.Navigate(save(t, &HTML{}, Report{})))
		// The page may be gone before this is answered. What follows shows whether it went back.
		_, _ = chromedp.Run(p.browser, chromedp.Evaluate[string]("String(history.back())"))
		p.await(one("#theme") + `.value === "dark" && document.documentElement.dataset.theme === "dark"`)
		p.await(one("#run-1") + ".hidden")
	})

	t.Run("the replay command can be copied", func(t *testing.T) {
		p := open(t, browser, address+run)
		p.eval("navigator.clipboard.writeText = async text => { window.copied = text }")
		p.press("#run-2 .copy", kb.Enter)
		p.await(one("#run-2 .copy") + `.textContent === "Copied"`)
		assert.Equal(t, drained.Reproduce, p.eval("copied"))
	})

	t.Run("ready pods, callers and coverage have their place", func(t *testing.T) {
		assert.Contains(t, open(t, browser, address).text("#coverage"), "75%")
		p := open(t, browser, address+run)
		assert.Contains(t, p.text("#run-2 .callers"), "magnum")

		timeline, r := simulate(t, fixture.Corpus(t, "magnum-server-deleted-under-load")[0])
		p = show(t, browser, timeline, r)
		p.press("svg", kb.Home+kb.ArrowDown)
		assert.Equal(t, "1", p.count("svg .line.readyPods"))
		assert.Regexp(t, `ready pods [1-9] of [1-9]`, p.text(".readout"))
	})
}
