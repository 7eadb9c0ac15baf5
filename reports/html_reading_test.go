package reports

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// chatty logs two lines a second for an hour, and has two violations at once, at 50m.
func chatty() (*Timeline, sim.Result) {
	timeline, r := new(Timeline), sim.Result{Name: "chatty", Status: sim.Failed, VirtualSeconds: 3600}
	say := func(at float64, text string) { timeline.Add(sim.Event{AtSeconds: at, Kind: sim.EventLog, Text: text}) }
	for at := 0.0; at < r.VirtualSeconds; at++ {
		say(at, fmt.Sprint("scan ", at))
		if int(at)%10 == 0 {
			timeline.Add(sim.Event{AtSeconds: at, Kind: sim.EventChange, Text: fmt.Sprint("change ", at)})
		}
		if at == 3000 {
			say(at, "just before")
			for _, name := range []string{"no-leak", "no-wedge"} {
				r.Violations = append(r.Violations, sim.Violation{Invariant: name, AtSeconds: at, Message: "late"})
				timeline.Add(sim.Event{AtSeconds: at, Kind: sim.EventViolation, Text: name + ": late"})
			}
			say(at, "the reaction "+strings.Repeat("goes on ", 200)+"and ends")
		}
		say(at, "done")
	}
	return timeline, r
}

// topRow is the first event that the list has in view.
func (p tab) topRow() string {
	return p.eval(`(top => [...document.querySelectorAll(".events tbody tr")].find(
		row => row.getBoundingClientRect().bottom > top + 2).textContent
	)(` + one(".events th") + `.getBoundingClientRect().bottom)`)
}

func TestReadingInChromium(t *testing.T) {
	browser := startChromium(t)
	timeline, r := chatty()
	var h HTML
	h.Draw(0, r, timeline)
	address := save(t, &h, Report{Runs: []sim.Result{
		r, {Name: "azure-failed-delete", Status: sim.Passed}, {Name: "old", Status: sim.Known, Reason: "a write failed"},
	}})
	const violation = "#run=chatty&violation=no-leak.1"

	t.Run("a first node has its type, and the summary agrees with the figures", func(t *testing.T) {
		timeline, r := simulate(t, fixture.Scenario(t,
			`{cloud: aws, duration: 1h, groups: [{name: a, size: 2, min: 2, instanceType: m5.xlarge, price: 0}]}`))
		p := show(t, browser, timeline, r)
		assert.Contains(t, p.rows(), "a-1 starts as m5.xlarge, on-demand, in zone a")
		assert.Contains(t, p.text(".outcome"), "2.0 node-hours")
		assert.Contains(t, p.text(".body"), "2.00 node-hours, no prices")
		assert.NotRegexp(t, `cost \d`, p.text(".run"))
	})

	t.Run("a write of a custom object's status says what it changed", func(t *testing.T) {
		timeline, r := writeStatus(t)
		p := show(t, browser, timeline, r)
		p.eval(one("[value=housekeeping]") + ".click()")
		assert.Contains(t, p.rows(), "+status providerID Launched=True")
	})

	t.Run("a zoom keeps the picked violation", func(t *testing.T) {
		p := open(t, browser, address+violation)
		p.press("svg", "+++")
		assert.Equal(t, "46m15s to 53m45s of 1h", p.text(".extent"))
		p.press(`[data-key="-"]`, kb.Enter)
		assert.Equal(t, "42m30s to 57m30s of 1h", p.text(".extent"))
	})

	t.Run("the list follows the window", func(t *testing.T) {
		p := open(t, browser, address+"#run=chatty&window=20m-30m")
		assert.Contains(t, p.topRow(), "change 1200")
		p.press("svg", kb.PageDown)
		assert.Contains(t, p.topRow(), "change 1500")
	})

	t.Run("the log goes on past a violation, and a long line opens", func(t *testing.T) {
		p := open(t, browser, address+violation)
		assert.Contains(t, p.rows(), "scan 3020")
		assert.Contains(t, p.rows(), "the reaction")
		assert.NotContains(t, p.rows(), "and ends")
		p.press(".unfold", kb.Enter)
		assert.Contains(t, p.rows(), "and ends")
	})

	t.Run("its log keeps the violation in the address, and a tie does not go to the last", func(t *testing.T) {
		p := open(t, browser, address)
		p.press(".violations li:first-child button:last-child", kb.Enter)
		assert.Contains(t, p.text("[aria-current]"), "just before")
		assert.Equal(t, violation, p.eval("location.hash"))
		p.eval(one("tr.change") + ".click()")
		assert.NotContains(t, p.eval("location.hash"), "violation")
		p.eval("scrollTo(0, 0)")
		p.click("svg .breach", -4)
		assert.Contains(t, p.text("[aria-current]"), "no-leak")
	})

	t.Run("a link to a violation that is gone says so", func(t *testing.T) {
		assert.Contains(t, open(t, browser, address+"#run=chatty&violation=no-leak.2").text("#notice"),
			"no violation called no-leak.2")
		assert.Empty(t, open(t, browser, address+violation).text("#notice"))
	})

	t.Run("runs are found by what they are", func(t *testing.T) {
		p := open(t, browser, address)
		for query, want := range map[string]string{
			"failed": "chatty", "link": "", "builtin:azure-failed-delete": "azure-failed-delete", "known write": "old",
		} {
			p.eval(one("#find") + ".select()")
			p.press("#find", query)
			found := p.eval(`[...document.querySelectorAll(".run:not([hidden]) .name")].map(name => name.textContent)`)
			assert.Equal(t, want, found, query)
		}
	})

	t.Run("the theme outlasts a reload", func(t *testing.T) {
		p := open(t, browser, address)
		p.press("#theme", "d")
		p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
		require.Equal(t, "rgb(20, 23, 28)", p.eval("getComputedStyle(document.body).backgroundColor"))
	})
}

// writeStatus runs a controller that patches the status of its own resource.
func writeStatus(t *testing.T) (*Timeline, sim.Result) {
	sc := fixture.Scenario(t, `
cloud: aws
duration: 1m
groups: [{name: workers, size: 1, min: 1}]
autoscaler: {kind: command}
objects:
  - {apiVersion: example.com/v1, kind: Claim, metadata: {name: one}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: claims.example.com}
    spec:
      group: example.com
      scope: Cluster
      names: {kind: Claim, plural: claims, singular: claim}
      versions:
        - name: v1
          served: true
          storage: true
          subresources: {status: {}}
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`)
	const status = `{"status": {"providerID": "i-1", "conditions": [{"type": "Launched", "status": "True"}]}}`
	controller := func(ctx context.Context, env autoscaler.Env) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPatch,
			"https://"+wellknown.KubernetesHost+"/apis/example.com/v1/claims/one/status", strings.NewReader(status))
		if err != nil {
			return err
		}
		request.Header.Set("Content-Type", "application/merge-patch+json")
		response, err := env.Transport.RoundTrip(request)
		if err != nil {
			return err
		}
		<-ctx.Done()
		return response.Body.Close()
	}
	timeline := new(Timeline)
	return timeline, sim.Run(t.Context(), t, sc, autoscaler.Planner(func(*scenarios.Scenario) (*autoscaler.Plan, error) {
		return &autoscaler.Plan{Main: controller}, nil
	}), sim.Options{Trace: timeline.Add})
}
