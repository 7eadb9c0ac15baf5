package generate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/simrun/simrun/internal/generate"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/scenarios"
)

func TestAnOwnersClusterGetsOnlyWhatCanHappenToIt(t *testing.T) {
	base := fixture.Scenario(t, `
cloud: aws
duration: 1h
groups: [{name: steady, size: 3}, {name: cheap, size: 2, spot: true}]
workloads: [{name: brokers, replicas: 3}, {name: web, replicas: 2}, {name: api, replicas: 2}]
objects:
  - apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: api}
    spec: {scaleTargetRef: {kind: Deployment, name: api}, minReplicas: 2, maxReplicas: 5}
timeline: [{at: 5m, scaleWorkload: {name: web, replicas: 6}}]
goals: {stays-up: {within: 1m}}
assert: [{always: workloads.brokers.running >= 2, until: 1h}]`)
	opts, seen := generate.Options{Around: base, Owned: true}, map[string]int{}
	for seed := range 300 {
		sc := generate.Scenarios(opts).Example(seed)
		if seed%2 == 1 {
			sc = generate.Variants(sc, nil, opts).Example(seed)
		}
		assert.Equal(t, base.Goals, sc.Goals)
		assert.Equal(t, base.Assert, sc.Assert)
		written := 0
		for _, step := range sc.Timeline {
			seen[step.Verb()]++
			if opts.Written(step) {
				written++
			}
			switch {
			case step.Reclaim != nil:
				assert.Equal(t, "cheap", step.Reclaim.Group)
			case step.ScaleWorkload != nil:
				assert.Equal(t, "web", step.ScaleWorkload.Name)
				assert.Contains(t, []int{2, 3, 4, 5, 6}, step.ScaleWorkload.Replicas)
			case step.Load != nil:
				assert.LessOrEqual(t, step.Load.CPU, scenarios.MilliCPU(5*1000))
			}
		}
		assert.Positive(t, written)
	}
	assert.Zero(t, seen["deleteGroup"]+seen["resize"]+seen["call"])
	assert.Positive(t, min(seen["reclaim"], seen["load"], seen["zoneOutage"]))
}
