package fake_test

import (
	"context"
	"errors"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/examples/externalgrpc/provider"
	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/providers/adapter"
	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/providers/fake/internal/toy"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
	"github.com/simrun/simrun/sim/explore"
	"github.com/simrun/simrun/sim/simtest"
)

// particular is the toy with flags and settings of its own, and a route that lists every group's servers.
var particular = func() fake.Cloud {
	spec := toy.Spec()
	spec.Name, spec.Profile.ZonePrefix, spec.Profile.Without = "particular", "north-", []string{"stockout"}
	spec.Routes = append(spec.Routes, fake.Route{Op: "list", Pattern: "GET /all", Serve: func(r *fake.Request) fake.Reply {
		var pool toy.Pool
		for _, g := range r.Groups() {
			for _, s := range g.Servers() {
				pool.IDs = append(pool.IDs, s.ID)
			}
		}
		return fake.JSON(http.StatusOK, pool)
	}})
	spec.Profile.GroupID = func(g fake.GroupSpec) string { return g.Zones[0] + ":" + g.Name }
	spec.Profile.Discovery = fake.Discovery{Form: "pool:TAG", Parse: func(tag string) (fake.Selector, error) {
		return fake.Selector{Tags: map[string][]string{tag: nil}, Min: 1, Max: 7}, nil
	}}
	spec.Profile.Configure = func(groups []fake.GroupSpec) (fake.Setup, error) {
		if len(groups) > 2 {
			return fake.Setup{}, errors.New("two are the most")
		}
		cpu := groups[0].Template.Status.Capacity.Cpu().String()
		return fake.Setup{Env: []string{"FIRST_CPU=" + cpu}, CloudConfig: "last=" + groups[len(groups)-1].Name}, nil
	}
	return fake.Define(spec)
}()

func onParticular(t *testing.T, text string) *scenarios.Scenario {
	fake.Register(particular)
	return simtest.Parse(t, "cloud: particular\nduration: 15m\n"+text)
}

const twoGroups = "groups: [{name: a, size: 1, max: 3, cpu: 8}, {name: b, size: 0, max: 2, cloudTags: {mine: x}}]\n"

// groupless is a provider that finds no group.
type groupless struct{}

func (groupless) Refresh() error                   { return nil }
func (groupless) NodeGroups() []provider.NodeGroup { return nil }

func TestAProviderIsGivenWhatTheProfileDerivesFromTheGroups(t *testing.T) {
	var given []string
	adapted := adapter.New("particular", func(_ context.Context, env adapter.Env) (groupless, error) {
		config, err := os.ReadFile(env.CloudConfig)
		given = append(slices.Clone(env.Nodes), os.Getenv("FIRST_CPU"), string(config))
		return groupless{}, err
	})
	sim.Run(t.Context(), t, onParticular(t, twoGroups), adapted, sim.Options{})
	assert.Equal(t, []string{"0:3:north-a:a", "0:2:north-a:b", "8", "last=b"}, given)

	three := onParticular(t, "groups: [{name: a, size: 1}, {name: b, size: 1}, {name: c, size: 1}]")
	r := sim.Run(t.Context(), t, three, adapted, sim.Options{})
	assert.Equal(t, sim.Skipped, r.Status)
	assert.Equal(t, "particular cannot have these groups: two are the most", r.Reason)

	for flag, bounds := range map[string]autoscaler.Bounds{
		"--nodes=1:5:north-a:b":                 {Min: 1, Max: 5},
		"--node-group-auto-discovery=pool:mine": {Min: 1, Max: 7},
	} {
		sc := onParticular(t, twoGroups+"autoscaler: {args: ['"+flag+"']}")
		plan, err := autoscaler.PlanFor(adapted, sc)
		require.NoError(t, err)
		assert.True(t, plan.Policy(sc.Groups[0]).Unmanaged, flag)
		assert.Equal(t, &bounds, plan.Policy(sc.Groups[1]).Bounds, flag)
	}
	for flag, want := range map[string]string{
		"--nodes=1:5:b":                    `has no group "b"; it has north-a:a, north-a:b`,
		"--node-group-auto-discovery=mine": `"mine" is not pool:TAG`,
	} {
		sc := onParticular(t, twoGroups)
		sc.Autoscaler.Args = []string{flag}
		_, err := autoscaler.PlanFor(adapted, sc)
		assert.ErrorContains(t, err, want)
	}
}

func TestAListingOfServersDiscoversTheirGroups(t *testing.T) {
	for path, discovered := range map[string]bool{"all": true, "a": false} {
		adapted := adapter.New("particular", func(ctx context.Context, env adapter.Env) (groupless, error) {
			_, err := toy.Call(ctx, &http.Client{Transport: env.Transport}, http.MethodGet, path)
			return groupless{}, err
		})
		r := sim.Run(t.Context(), t, onParticular(t, twoGroups), adapted, sim.Options{})
		require.Contains(t, []sim.Status{sim.Passed, sim.Failed}, r.Status, r.Reason)
		assert.Equal(t, !discovered, slices.Contains(r.Violated(), "groups-discovered"), path)
	}
}

func TestAnExplorationLeavesOutTheVerbsThatTheCloudIsWithout(t *testing.T) {
	fake.Register(particular)
	generator := explore.Scenarios(explore.Options{Cloud: "particular"})
	var verbs strings.Builder
	for seed := range 100 {
		for _, step := range generator.Example(seed).Timeline {
			verbs.WriteString(step.Verb() + " ")
		}
	}
	assert.Contains(t, verbs.String(), "deleteServer")
	assert.NotContains(t, verbs.String(), "stockout")
}
