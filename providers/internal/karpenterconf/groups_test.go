package karpenterconf_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/internal/karpenterconf"
	"github.com/simrun/simrun/scenarios"
)

func TestAPlainGroupKeepsItsRoomAndItsPrice(t *testing.T) {
	sc := fixture.Scenario(t, `
cloud: aws
duration: 1h
groups:
  - {name: small, size: 1, max: 3, cpu: 3920m, memory: 15000Mi, instanceType: m5.xlarge, price: 0.2, resources: {pods: 30}}
  - {name: large, size: 1, cpu: 8, instanceType: m5.xlarge, spot: true}
  - {name: arm, size: 1, labels: {kubernetes.io/arch: arm64}}
  - {name: other, size: 1, managed: false}
`)
	translated, _, err := karpenterconf.SettingsOf(sc.Autoscaler).Translate(sc)
	require.NoError(t, err)
	assert.Empty(t, sc.Objects, "the written scenario is left as it is")
	aws, _ := registry.Find(scenarios.AWS)
	w := faketest.New(translated, aws).World
	for i, g := range w.Groups {
		written, shape := sc.Groups[i], g.Servers[0].Shaped()
		assert.Equal(t, written.Managed, g.Pool != nil, g.Name)
		assert.Equal(t, written.CPU, shape.CPU, g.Name)
		assert.Equal(t, written.Memory, shape.Memory, g.Name)
		assert.Equal(t, written.Price, shape.Price, g.Name)
		assert.Equal(t, written.Spot, shape.Spot, g.Name)
	}
	assert.Equal(t, 30, w.Groups[0].Servers[0].Shaped().Allocatable.Pods)
	assert.Equal(t, w.Groups[0].Servers[0].Shaped().Capacity.Cpu().Value()*3, w.Groups[0].Pool.Limits.Cpu().Value())
}

func TestWhatAPoolCannotDoIsSkipped(t *testing.T) {
	sc := fixture.Scenario(
		t,
		"{cloud: aws, duration: 1h, groups: [{name: g, size: 1}], timeline: [{at: 1m, rollout: {}}]}",
	)
	_, _, err := karpenterconf.SettingsOf(sc.Autoscaler).Translate(sc)
	assert.ErrorContains(t, err, "its rollout step needs a group with a target")
}

func TestSettingsKeepOnlyWhatIsKarpentersAndCannotLeadAway(t *testing.T) {
	s := karpenterconf.SettingsOf(scenarios.Autoscaler{
		Kind: scenarios.KindReference, Args: []string{"--expander=priority", "--cluster-name=real", "--interruption-queue=q"},
		Env: map[string]string{"CLUSTER_ENDPOINT": "https://real.example", "DISABLE_LEADER_ELECTION": "false"},
	})
	assert.Equal(t, []string{"--interruption-queue=q"}, s.Args)
	assert.Equal(t, []string{"--expander=priority"}, s.IgnoredArgs)
	assert.NotContains(t, s.Env, "CLUSTER_ENDPOINT")
	assert.Equal(t, "false", s.Env["DISABLE_LEADER_ELECTION"])
	assert.True(t, s.Policy(scenarios.Group{}).HeedsNotices)
}
