package reports

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/reports/internal/drawing/drawingtest"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// tab is a report in a browser.
type tab struct {
	*testing.T
	browser context.Context
}

func startChromium(t *testing.T) context.Context {
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); err == nil {
			path = found
		}
	}
	if path == "" || testing.Short() {
		t.Skip("the page's script was NOT tested: that needs chromium on the PATH, and no -short")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	// Chromium's sandbox does not start as root, as in most containers.
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(
		chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.NoSandbox,
		chromedp.Flag("disable-component-update", true),
		chromedp.WSURLReadTimeout(time.Minute),
	)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	require.NoError(t, chromedp.Do(ctx, chromedp.EmulateViewport(1200, 1400)))
	return ctx
}

func show(t *testing.T, browser context.Context, timeline *Timeline, runs ...sim.Result) tab {
	var h HTML
	if timeline != nil {
		h.Draw(0, runs[0], timeline)
	}
	return open(t, browser, save(t, &h, Report{Runs: runs}))
}

// save writes a page, and returns its address.
func save(t *testing.T, h *HTML, report Report) string {
	var page strings.Builder
	require.NoError(t, h.Write(&page, report))
	file := filepath.Join(t.TempDir(), "report.html")
	require.NoError(t, os.WriteFile(file, []byte(page.String()), 0o600))
	return "file://" + file
}

// open loads an address in a fresh tab.
func open(t *testing.T, browser context.Context, address string) tab {
	fresh, cancel := chromedp.NewContext(browser)
	t.Cleanup(cancel)
	p := tab{t, fresh}
	p.do(chromedp.EmulateViewport(1200, 1400), chromedp.Navigate(address))
	return p
}

// await waits for what the page does in its own time.
func (p tab) await(condition string) {
	p.Helper()
	require.Eventually(p, func() bool {
		value, err := chromedp.Run(p.browser, chromedp.Evaluate[bool](condition))
		return err == nil && value
	}, time.Minute, 20*time.Millisecond, condition)
}

func (p tab) do(actions ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	require.NoError(p, chromedp.Do(p.browser, actions...))
}

func (p tab) eval(expression string) string {
	p.Helper()
	value, err := chromedp.Run(p.browser, chromedp.Evaluate[string]("String("+expression+")"))
	require.NoError(p, err, expression)
	return value
}

func one(selector string) string          { return fmt.Sprintf("document.querySelector(%q)", selector) }
func (p tab) text(selector string) string { return p.eval(one(selector) + ".textContent") }
func (p tab) count(selector string) string {
	return p.eval(fmt.Sprintf("document.querySelectorAll(%q).length", selector))
}

func (p tab) press(selector, keys string) {
	p.Helper()
	p.eval(one(selector) + ".focus()")
	p.do(chromedp.KeyEvent(keys))
}

func simulate(t *testing.T, sc *scenarios.Scenario, defects ...string) (*Timeline, sim.Result) {
	sc.Autoscaler.Defects = defects
	timeline := &Timeline{}
	return timeline, sim.Run(t.Context(), t, sc, reference.New(), sim.Options{Trace: timeline.Add})
}

func TestInChromium(t *testing.T) {
	browser := startChromium(t)

	t.Run("the keyboard leads from a violation to its request", func(t *testing.T) {
		timeline, r := simulate(t, fixture.Corpus(t, "magnum-server-deleted")[0], "magnum-empty-id")
		p := show(t, browser, timeline, r)
		assert.Equal(t, fmt.Sprint(len(r.Violations)), p.count(".violations .cause"))
		assert.Contains(t, p.text(".violations button:nth-child(2)"), "Set off by")

		p.press(".violations button:nth-child(2)", kb.Enter)
		assert.Contains(
			t,
			p.eval("document.activeElement.textContent"),
			`magnum.resize workers node_count=4 nodes_to_remove=[""]`,
		)
		assert.Contains(t, p.text("tr.related.violation"), "only-chosen-victims")
		p.eval(one("tr.log") + ".click()")
		assert.Equal(t, "0", p.count("tr.related"), "a log line belongs to no request")
		p.press(".violations button:nth-child(2)", kb.Enter)
		p.press("svg", kb.ArrowRight)
		assert.Contains(t, p.text("[aria-current]"), "workers target 5 -> 4")
		p.press("svg", kb.ArrowDown)
		assert.Contains(t, p.text(".readout"), "workers-0 is gone")
		p.press(".violations button:nth-child(3)", kb.Enter)
		assert.Contains(t, p.text("tr.log[aria-current]"), "resize workers from 5 to 4")

		p.press(".violations li:last-child button", kb.Enter)
		assert.Contains(t, p.text(".readout"), "target 1, intended 4, ready 0")
		p.press("svg", "0")
		assert.Equal(t, "0s to 3h of 3h", p.text(".extent"))
	})

	t.Run("faults, pending pods and new servers are drawn when they were", func(t *testing.T) {
		timeline, r := simulate(t, fixture.Scenario(t, `
cloud: aws
duration: 40m
groups: [{name: a, size: 1, min: 1}, {name: b, size: 2, min: 2}]
workloads: [{name: web, replicas: 1, cpu: 3, group: a}]
timeline:
  - {at: 10m, stockout: {group: a, for: 10m}}
  - {at: 11m, scaleWorkload: {name: web, replicas: 3}}
  - {at: 30m, apiFault: {op: cloud.read, count: 1}}
`))
		require.Len(t, r.Faults, 2)
		assert.Less(t, r.Faults[1].UntilSeconds, r.VirtualSeconds, "a fault ends when its count is spent")
		drawn := timeline.events.Draw(r)
		assert.Len(t, drawn.Failures, 1)
		assert.Equal(t, []string{"booting", "ready"}, drawn.Lanes[len(drawn.Lanes)-1].Phases)

		p := show(t, browser, timeline, r)
		p.press("svg", "0")
		share := fmt.Sprintf("(%s.getBBox().width / %s.getBBox().width).toFixed(2)", one(".band"), one(".panel"))
		assert.Equal(t, "0.25", p.eval(share))
		middle, err := chromedp.Run(p.browser, chromedp.Evaluate[[2]float64](
			fmt.Sprintf("(box => [box.x + box.width / 2, box.y + 2])(%s.getBoundingClientRect())", one(".band"))))
		require.NoError(t, err)
		p.do(chromedp.MouseEvent("mouseMoved", middle[0], middle[1]))
		assert.Contains(t, p.text(".readout"), "target 5, intended 5, ready 3, pending 2")
		p.press(".groups", "a")
		assert.Contains(t, p.text(".readout"), "target 3, intended 3, ready 1, pending 2")
	})

	t.Run("hostile text stays text", func(t *testing.T) {
		const text = `</script><script>hit=1</script><!--<script>]]><img src=x onerror=hit=1>"'&amp;`
		size := &sim.Size{Target: 1, Ready: 1}
		r := sim.Result{
			Name: text, Description: text, Reason: text, Reproduce: text, Stacks: text, Status: sim.Error, VirtualSeconds: 60,
			Autoscaler: sim.Identity{Kind: text}, Invariants: []sim.InvariantState{{Name: text, State: text, Detail: text}},
			Violations: []sim.Violation{{Invariant: text, Group: text, Message: text, Stack: text}},
			Excused:    []sim.Violation{{Message: text, Excuse: text}}, Faults: []sim.Fault{{Step: text, UntilSeconds: 60}},
			Story: []sim.Event{
				{Kind: sim.EventChange, Group: text, Server: text, Phase: text, Actor: text, Text: text, Size: size},
				{Kind: sim.EventWrite, Text: text}, {Kind: sim.EventLog, Text: text}, {Kind: sim.EventViolation, Text: text},
			},
		}
		p := show(t, browser, nil, r)
		for _, selector := range []string{".name", ".description", ".replay", "tr.log td:last-child", ".band title", ".groups option:last-child"} {
			assert.Equal(t, text, p.text(selector), selector)
		}
		// The page's policy would stop a script, so look for the elements too.
		assert.Equal(t, []string{"undefined", "0", "2"}, []string{p.eval("typeof hit"), p.count("img"), p.count("script")})
		assert.Contains(t, p.text(".notes"), "drawn from the run's story")
	})

	t.Run("a thousand nodes take few elements", func(t *testing.T) {
		timeline := new(Timeline)
		r := drawingtest.Crowd(1000, timeline.Add)
		p := show(t, browser, timeline, r)
		assert.Contains(t, p.text("svg"), "1000 servers")
		assert.Equal(t, "1000", p.eval(one(".phase.marked")+`.getAttribute("d").split("M").length - 1`))
		assert.Equal(t, "true", p.eval(`document.querySelectorAll("*").length < 1500`))
		p.press(".events [type=search]", "g-777 is")
		assert.Contains(t, p.text("tbody tr"), "g-777 is booting")
	})

	t.Run("runs can be found and opened, in light and dark", func(t *testing.T) {
		known := failure()
		known.Name, known.Status = "old", sim.Known
		p := show(t, browser, nil, sim.Result{Name: "fine", Status: sim.Passed}, known)
		assert.Equal(t, "0", p.count("svg"))
		p.press("#find", "known")
		assert.Equal(t, "1", p.count(".run[hidden]"))
		p.press("#run-2 > summary", kb.Enter)
		require.Equal(t, "1", p.count(".run[open]"))
		require.Eventually(
			t,
			func() bool { return p.count("svg .line.target") == "1" },
			time.Minute,
			20*time.Millisecond,
			"its story has no sizes to draw",
		)

		const paper = "getComputedStyle(document.body).backgroundColor"
		assert.Equal(t, "rgb(255, 255, 255)", p.eval(paper))
		p.press("#theme", "d")
		assert.Equal(t, "rgb(20, 23, 28)", p.eval(paper))
	})
}
