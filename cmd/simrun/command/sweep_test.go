package command

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/testing/fixture"
)

func TestASweepShowsNoValueThatMayBeSecret(t *testing.T) {
	sc := fixture.Scenario(t, `
cloud: aws
duration: 1h
groups: [{name: workers, size: 1}]
autoscaler: {kind: cluster-autoscaler, args: [--api-token=correct-horse, --scan-interval=30s]}`)
	assert.Equal(
		t,
		"withheld-1",
		shownValue(sc, scenariofile.Setting{Path: "autoscaler.args.api-token", Value: "correct-horse"}, 0),
	)
	assert.Equal(t, "30s", shownValue(sc, scenariofile.Setting{Path: "autoscaler.args.scan-interval", Value: "30s"}, 0))
}
