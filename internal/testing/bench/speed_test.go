package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/simrun/simrun/internal/testing/fixture"
)

func BenchmarkSpeed(b *testing.B) { benchmark(b, fixture.Corpus(b, "escalator-max-node-age")[0]) }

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

func BenchmarkScale(b *testing.B) {
	for _, text := range []string{
		churning("1-day", 10, "1d"), churning("10-days", 10, "10d"),
		churning("100-nodes", 100, "1h"), churning("1000-nodes", 1000, "1h"),
	} {
		sc := fixture.Scenario(b, text)
		b.Run(sc.Name, func(b *testing.B) { benchmark(b, sc) })
	}
}

// apart moves a tenth of churning's pods into three workloads that each keep one pod to a node, if
// antiAffinity says so. They come and go with the rest.
func apart(name string, nodes int, antiAffinity string) string {
	text := churning(name, nodes, "1h")
	text = strings.NewReplacer(
		fmt.Sprint("replicas: ", 30*nodes), fmt.Sprint("replicas: ", 27*nodes),
		fmt.Sprint("replicas: ", 20*nodes), fmt.Sprint("replicas: ", 18*nodes),
	).Replace(text)
	for _, workload := range []string{"broker", "cache", "proxy"} {
		spec := fmt.Sprintf("workloads:\n  - {name: %s, replicas: %d, group: workers%s}\n", workload, nodes, antiAffinity)
		text = strings.Replace(text, "workloads:\n", spec, 1) + fmt.Sprintf(`
  - {at: 5m, repeat: {every: 30m}, scaleWorkload: {name: %[1]s, replicas: %[2]d}}
  - {at: 20m, repeat: {every: 30m}, scaleWorkload: {name: %[1]s, replicas: %[3]d}}`, workload, 2*nodes/3, nodes)
	}
	return text
}

func BenchmarkAntiAffinity(b *testing.B) {
	const with = ", antiAffinity: node"
	for _, text := range []string{
		apart("1000-nodes-without", 1000, ""), apart("1000-nodes-with", 1000, with), apart("100-nodes-with", 100, with),
	} {
		sc := fixture.Scenario(b, text)
		b.Run(sc.Name, func(b *testing.B) { benchmark(b, sc) })
	}
}
