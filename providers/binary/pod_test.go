//go:build linux && (amd64 || arm64)

package binary_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

func inPod(t *testing.T, settings string) *scenarios.Scenario {
	return fixture.Scenario(t, `
cloud: aws
duration: 15m
groups: [{name: a, size: 1, managed: false}]
autoscaler: {kind: command, `+settings+"}")
}

func TestTheKubeletRestartsAProgramWhoseProbeFails(t *testing.T) {
	program := open(t, build(t, "./testdata/sickly"))
	requireStatus(t, sim.Passed, run(t, program, inPod(t, "env: {HEALTHY_FOR: 1h}, livenessProbe: {}")))
	requireStatus(t, sim.Passed, run(t, program, inPod(t, "env: {HEALTHY_FOR: 1s}")))
	for probe, want := range map[string]struct {
		at      float64
		failure string
	}{
		"{}":                       {331, "3 times: 500 Internal Server Error tired of us-east-1"},
		"{httpGet: {path: /slow}}": {31, "did not answer in time"},
		"{httpGet: {port: 80}, initialDelaySeconds: 60, failureThreshold: 1}": {61, "nothing listens on the port 80"},
	} {
		sc := inPod(t, "env: {HEALTHY_FOR: 305s, AWS_REGION: eu-west-1}, livenessProbe: "+probe)
		result := run(t, program, sc)
		require.Greater(t, len(result.Violations), 1, "each life is probed")
		assert.Equal(t, want.at, result.Violations[0].AtSeconds)
		assert.Contains(t, result.Violations[0].Message, want.failure)
		assert.Equal(t, result.TraceHash, run(t, program, sc).TraceHash)
	}

	for name, passed := range map[string]bool{
		"AWS_MAX_ATTEMPTS": true, "CAPI_GROUP": true, "AWS_ENDPOINT_URL_EC2": false, "AWS_PROFILE": false, "no_proxy": false,
		"KUBECONFIG": false, "KUBERNETES_SERVICE_HOST": false, "GOMAXPROCS": false, "OS_AUTH_URL": false, "TZ": false,
	} {
		plan, err := autoscaler.PlanFor(program, inPod(t, "env: {"+name+": x}"))
		require.NoError(t, err)
		assert.Equal(t, passed, len(plan.Warnings) == 0, name)
	}
}
