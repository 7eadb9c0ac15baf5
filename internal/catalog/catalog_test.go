package catalog_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

func TestWhichPatternsCoverAnOperation(t *testing.T) {
	for _, c := range []struct {
		op        catalog.Op
		match, no []string
	}{
		{
			catalog.Op{Name: "aws.SetDesiredCapacity", Write: true, Cloud: true},
			[]string{"aws.SetDesiredCapacity", "*", "aws.*", "*Desired*", "a*Set*ity", "cloud.write", "cloud.*"},
			[]string{"", "aws.Set", "aws.write", "cloud.read", "kube.*", "*Capacity*Desired*", "aws.SetDesiredCapacity*y"},
		},
		{catalog.Op{Name: "aws.AssumeRole"}, []string{"aws.*"}, []string{"cloud.read"}},
		{catalog.Op{Name: "kube.nodes.watch"}, []string{"kube.nodes.read", "kube.*.read"}, []string{"kube.nodes.write", "cloud.read"}},
		{
			catalog.Op{Name: "kube.machinepools/scale.patch", Write: true, Cloud: true},
			[]string{"kube.*.patch", "kube.machinepools/scale.write", "cloud.write"}, []string{"kube.machinepools.write"},
		},
	} {
		for _, pattern := range c.match {
			assert.True(t, c.op.Matches(pattern), "%s on %s", pattern, c.op.Name)
		}
		for _, pattern := range c.no {
			assert.False(t, c.op.Matches(pattern), "%s on %s", pattern, c.op.Name)
		}
	}
}

func TestASwitchHasItsDefaultUntilItIsSet(t *testing.T) {
	on, lag := catalog.Switch{Name: "a.on", Default: "true"}, catalog.Switch{Name: "a.lag", Default: "1m"}
	unset := catalog.ModelOf(&scenarios.Scenario{})
	assert.True(t, unset.Bool(on))
	assert.Equal(t, time.Minute, unset.Duration(lag))

	set := catalog.ModelOf(&scenarios.Scenario{Model: map[string]string{"a.on": "false", "a.lag": "0s"}})
	assert.False(t, set.Bool(on))
	assert.Zero(t, set.Duration(lag))
}
