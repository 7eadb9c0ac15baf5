package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/sim"
)

// shape is a way in which real clusters are large.
type shape struct {
	name  string
	small int
	body  func(n int) string
	// loadOnly leaves out the run.
	loadOnly bool
}

var shapes = []shape{
	{name: "budgets-loading", small: 200, body: budgets, loadOnly: true},
	{name: "budgets", small: 200, body: budgets},
	{name: "spread", small: 50, body: spread},
	{name: "groups", small: 100, body: groups},
}

// budgets has n workloads, each with a budget of its own.
func budgets(n int) string {
	return fmt.Sprintf("groups: [{name: g, size: %d, min: 1, max: %d}]\nobjects:\n", n/10, n) + times(n, `
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: w%[1]d}
    spec:
      replicas: 2
      selector: {matchLabels: {app: w%[1]d}}
      template:
        metadata: {labels: {app: w%[1]d}}
        spec: {containers: [{name: c, resources: {requests: {cpu: 100m}}}]}
  - apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata: {name: w%[1]d}
    spec: {maxUnavailable: 1, selector: {matchLabels: {app: w%[1]d}}}`)
}

// spread has n nodes with room to spare, whose pods are spread over zones.
func spread(n int) string {
	return fmt.Sprintf("groups: [{name: g, size: %d, min: 1, max: %d, zones: [a, b, c]}]\nworkloads:", n, 2*n) +
		times(10, fmt.Sprintf("\n  - {name: w%%d, replicas: %d, cpu: 100m, spread: true}", n))
}

// groups has n groups, with a workload each.
func groups(n int) string {
	return "groups:" + times(n, "\n  - {name: g%d, size: 2, min: 1, max: 5}") +
		"\nworkloads:" + times(n, "\n  - {name: w%[1]d, replicas: 4, cpu: 1, group: g%[1]d}")
}

func times(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// cost is that of loading the shape at a size, and running it on the reference for an hour.
func (s shape) cost(b *testing.B, n, runs int) cost {
	name := fmt.Sprintf("%s-%d", s.name, n)
	text := fmt.Sprintf("name: %s\ncloud: aws\nduration: 1h\n%s\n", name, s.body(n))
	return measure(b, name, runs, func(t *testing.T) {
		sc := fixture.Scenario(t, text)
		if !s.loadOnly {
			r := sim.Run(t.Context(), t, sc, reference.New(), sim.Options{})
			require.Contains(t, []sim.Status{sim.Passed, sim.Hurt}, r.Status, "%s %v", r.Reason, r.Violations)
		}
	})
}

// BenchmarkGrowth reports what ten times each shape costs.
func BenchmarkGrowth(b *testing.B) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			// The small size is repeated, because a profile counts in hundredths of a second.
			small, large := s.cost(b, s.small, 5*b.N), s.cost(b, 10*s.small, b.N)
			b.ReportMetric(float64(large.wall), "ns/op")
			b.ReportMetric(small.cpu.Seconds(), "small-cpu-s")
			b.ReportMetric(large.cpu.Seconds(), "large-cpu-s")
			b.ReportMetric(float64(large.cpu)/float64(small.cpu), "x-cpu")
			b.ReportMetric(small.peakMiB, "small-MiB")
			b.ReportMetric(large.peakMiB, "large-MiB")
			b.ReportMetric(large.peakMiB/small.peakMiB, "x-memory")
		})
	}
}
