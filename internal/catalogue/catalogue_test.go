package catalogue_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/catalogue"
	"github.com/simrun/simrun/scenarios"
)

func TestWhichPatternsCoverAnOperation(t *testing.T) {
	for _, c := range []struct {
		op        catalogue.Op
		match, no []string
	}{
		{
			catalogue.Op{Name: "aws.SetDesiredCapacity", Write: true, Cloud: true},
			[]string{"aws.SetDesiredCapacity", "*", "aws.*", "*Desired*", "a*Set*ity", "cloud.write", "cloud.*"},
			[]string{"", "aws.Set", "aws.write", "cloud.read", "kube.*", "*Capacity*Desired*", "aws.SetDesiredCapacity*y"},
		},
		{catalogue.Op{Name: "aws.AssumeRole"}, []string{"aws.*"}, []string{"cloud.read"}},
		{catalogue.Op{Name: "kube.nodes.watch"}, []string{"kube.nodes.read", "kube.*.read"}, []string{"kube.nodes.write", "cloud.read"}},
		{
			catalogue.Op{Name: "kube.machinepools/scale.patch", Write: true, Cloud: true},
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

func TestACloudGoesByAnyOfItsNames(t *testing.T) {
	for word, want := range map[string]string{"AWS": scenarios.AWS, "CAPI": scenarios.ClusterAPI, "gcp": scenarios.GCE, "openstack": scenarios.Magnum} {
		name, err := catalogue.CloudName(" " + word)
		require.NoError(t, err)
		assert.Equal(t, want, name)
	}
	_, err := catalogue.CloudName("Magnun")
	assert.EqualError(t, err, `unknown cloud "Magnun"; did you mean "magnum"?`)
}

func TestASwitchHasItsDefaultUntilItIsSet(t *testing.T) {
	on, lag := catalogue.Switch{Name: "a.on", Default: "true"}, catalogue.Switch{Name: "a.lag", Default: "1m"}
	var unset catalogue.Model
	assert.True(t, unset.Bool(on))
	assert.Equal(t, time.Minute, unset.Duration(lag))

	set := catalogue.Model{"a.on": "false", "a.lag": "0s"}
	assert.False(t, set.Bool(on))
	assert.Zero(t, set.Duration(lag))
}
