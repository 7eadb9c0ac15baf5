package escalatorconf_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/internal/escalatorconf"
)

func TestANewerEscalatorJudgesItsOwnSettings(t *testing.T) {
	sc := fixture.Scenario(t, `
cloud: aws
duration: 1h
groups: [{name: g, size: 1}]
autoscaler:
  kind: escalator
  args: [--new-flag=1]
  config: {node_groups: [{name: g, surge_nodes: 2, taint_effect: Newer, aws: {warm_pool: true}}]}`)
	_, err := escalatorconf.Resolve(sc, escalatorconf.Version)
	var refused *autoscaler.Misconfigured
	require.ErrorAs(t, err, &refused)
	assert.Len(t, refused.Problems, 4)

	config, err := escalatorconf.Resolve(sc, "1.17.0")
	require.NoError(t, err)
	assert.Len(t, config.Warnings, 4)
	assert.Contains(t, string(config.Document()), `"surge_nodes":2`)
	assert.Contains(t, string(config.Document()), `"aws":{"warm_pool":true}`)
	assert.NotContains(t, string(config.Document()), "extra")
}
