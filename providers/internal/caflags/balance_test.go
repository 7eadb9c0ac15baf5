package caflags

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/testing/fixture"
)

func TestBalancingThatHasNoEffectNamesTheLabel(t *testing.T) {
	for _, c := range []struct{ label, more, warning string }{
		{"example.com/asg", "", "a and b differ in the label example.com/asg; add --balancing-ignore-label=example.com/asg"},
		{"example.com/asg", "--balancing-label=team", "differ in the label team; --balancing-label must"},
		{"example.com/asg", "--balancing-ignore-label=example.com/asg", ""},
		{"eks.amazonaws.com/nodegroup", "", ""},
	} {
		f, err := Parse(fixture.Scenario(t, fmt.Sprintf(`
cloud: aws
duration: 1m
groups: [{name: a, size: 1, zone: a, labels: {%[1]s: a}}, {name: b, size: 1, zone: b, labels: {%[1]s: b}}]
autoscaler: {args: [--balance-similar-node-groups, %s]}`, c.label, c.more)))
		require.NoError(t, err)
		if c.warning == "" {
			assert.Empty(t, f.Warnings)
		} else {
			require.Len(t, f.Warnings, 1)
			assert.Contains(t, f.Warnings[0].Message, c.warning)
		}
	}
}
