package bench

import (
	"fmt"
	"io/fs"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/scenarios"
)

func TestSpeed(t *testing.T) {
	text, err := fs.ReadFile(scenarios.Corpus(), "aws/escalator-max-node-age.yaml")
	require.NoError(t, err)
	sc := load(t, string(text))
	c := measure(t, sc, 10)
	t.Logf(
		"%s: %.0f virtual seconds per wall second; of the CPU time the harness has %.0f%% and Escalator with its SDKs %.0f%%",
		sc.Name,
		float64(sc.Duration)/float64(c.wall),
		100*float64(c.harness)/float64(c.cpu),
		100*float64(c.autoscaler)/float64(c.cpu),
	)
}

// churning has 30 pods on each node. Every quarter of an hour a third of them come or go, and the
// group follows. Every hour the cloud takes back a fiftieth of the servers.
func churning(name string, nodes int, duration string) string {
	return fmt.Sprintf(`
name: %s
cloud: aws
duration: %s
groups: [{name: workers, size: %d, min: 1, max: %d, cpu: 48, memory: 192Gi}]
workloads:
  - {name: web, replicas: %[5]d, group: workers}
autoscaler:
  kind: escalator
  config: {node_groups: [{name: workers, taint_upper_capacity_threshold_percent: 55, slow_node_removal_rate: %[7]d, fast_node_removal_rate: %[7]d}]}
timeline:
  - {at: 5m, repeat: {every: 30m}, scaleWorkload: {name: web, replicas: %[6]d}}
  - {at: 20m, repeat: {every: 30m}, scaleWorkload: {name: web, replicas: %[5]d}}
  - {at: 25m, repeat: {every: 1h}, reclaim: {node: random, count: 2%%, over: 5m}}
`, name, duration, nodes, 2*nodes, 30*nodes, 20*nodes, max(nodes/50, 1))
}

func TestScale(t *testing.T) {
	compare := func(t *testing.T, small, large string) {
		var costs []cost
		for i, text := range []string{small, large} {
			sc := load(t, text)
			c := measure(t, sc, []int{5, 1}[i])
			t.Logf(
				"%s: %s in all, %s of it in the harness, %.0f MiB",
				sc.Name,
				c.wall.Round(time.Millisecond),
				c.harness.Round(time.Millisecond),
				c.peakMiB,
			)
			costs = append(costs, c)
		}
		t.Logf("ten times the work: %.1f times the harness's time, %.1f times the memory",
			float64(costs[1].harness)/float64(costs[0].harness), costs[1].peakMiB/costs[0].peakMiB)
	}
	t.Run("days", func(t *testing.T) { compare(t, churning("1-day", 10, "1d"), churning("10-days", 10, "10d")) })
	t.Run("nodes", func(t *testing.T) { compare(t, churning("100-nodes", 100, "1h"), churning("1000-nodes", 1000, "1h")) })
}
