package fake_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/providers/fake/internal/toy"
)

func callToy(t *testing.T, c *fake.Cluster, method, path string) toy.Pool {
	t.Helper()
	pool, err := toy.Call(t.Context(), c.HTTPClient(), method, path)
	require.NoError(t, err)
	return pool
}

func TestAnIncompleteSpecIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(*fake.Spec){
		"must be lower-case":         func(s *fake.Spec) { s.Name = "Toy" },
		"must have no scheme":        func(s *fake.Spec) { s.Hosts = []string{"https://toy.example"} },
		"needs Error and Identify":   func(s *fake.Spec) { s.Identify = nil },
		"must start with a method":   func(s *fake.Spec) { s.Routes[toy.Get].Pattern = "/{group}" },
		"two routes have the Op get": func(s *fake.Spec) { s.Routes[toy.Resize].Op = "get" },
		"conflicts with":             func(s *fake.Spec) { s.Routes[toy.Resize].Pattern = "GET /{other}" },
		"give it a When":             func(s *fake.Spec) { s.Routes[toy.Resize].Pattern = "GET /{group}" },
		"so it cannot fail later":    func(s *fake.Spec) { s.Routes[toy.Get].FailsLater = true },
		`did you mean "rollout"`:     func(s *fake.Spec) { s.Profile.Without = []string{"rolout"} },
		"a Form with a colon":        func(s *fake.Spec) { s.Profile.Discovery.Form = "tag" },
		"the Default of slow must":   func(s *fake.Spec) { s.Switches = []fake.Switch{{Name: "slow", Default: "yes"}} },
		"nothing to Repair":          func(s *fake.Spec) { s.Profile.NoTarget, s.Profile.Repair = true, time.Minute },
		"must be one of newest":      func(s *fake.Spec) { s.Profile.Victim = "tallest" },
	} {
		spec := toy.Spec()
		spoil(&spec)
		func() {
			defer func() { assert.Contains(t, fmt.Sprint(recover()), want) }()
			fake.Define(spec)
		}()
	}
}

func TestARoutesMistakeEndsTheRun(t *testing.T) {
	for want, serve := range map[string]func(*fake.Request) fake.Reply{
		"only the Serve of a route that writes": toy.OnPool(func(_ *fake.Request, g *fake.Group) bool {
			g.SetTarget(0)
			return true
		}),
		"it stores a value": func(r *fake.Request) fake.Reply {
			fake.Store(r, "", 1)
			return fake.JSON(http.StatusOK, "stored")
		},
		"it begins an operation": func(r *fake.Request) fake.Reply { return fake.JSON(http.StatusOK, r.Begin(0, nil)) },
		"Spec.Switches lacks":    func(r *fake.Request) fake.Reply { return fake.JSON(http.StatusOK, r.Switch("slow")) },
		"paging is not modelled": func(*fake.Request) fake.Reply { return fake.Unmodelled("paging") },
	} {
		spec := toy.Spec()
		spec.Routes[toy.Get].Serve = serve
		assert.Contains(t, failuresOf(t, func(tb testing.TB) {
			_, err := toy.Call(
				t.Context(),
				fake.Start(tb, fake.Define(spec), twoWorkers).HTTPClient(),
				http.MethodGet,
				"workers",
			)
			assert.Error(t, err)
		}), want)
	}
}

func TestTheProfileSaysWhoGoesAndWhatIsRepaired(t *testing.T) {
	for _, c := range []struct {
		profile fake.Profile
		step    string
		want    []string
	}{
		{fake.Profile{}, "resize: {size: 1}", []string{"vm-1"}},
		{fake.Profile{Victim: "oldest"}, "resize: {size: 1}", []string{"vm-2"}},
		{fake.Profile{}, "deleteServer: {node: oldest}", []string{"vm-2"}},
		{fake.Profile{Repair: time.Minute}, "deleteServer: {node: oldest}", []string{"vm-2", "vm-3"}},
		{fake.Profile{}, "rollout: {}", []string{"vm-3", "vm-4"}},
	} {
		spec := toy.Spec()
		spec.Profile = c.profile
		cluster := fake.Start(t, fake.Define(spec), twoWorkers)
		cluster.Apply(c.step)
		cluster.Advance(10 * time.Minute)
		pool := callToy(t, cluster, http.MethodGet, "workers")
		assert.Equal(t, c.want, pool.IDs, c.step)
		assert.Equal(t, len(c.want), pool.Target, c.step)
	}
}

func TestADefinedCloudsReadsCanBeStaleOrFalse(t *testing.T) {
	c := fake.Start(t, toy.Cloud(), twoWorkers)
	c.Apply("{optional: true, staleReads: {op: toy.get, lag: 1ms, for: 5m}}")
	c.Apply("{at: 1m, staleReads: {op: toy.get, lag: 5m, for: 2m}}")
	callToy(t, c, http.MethodGet, "workers")
	c.Advance(90 * time.Second)
	callToy(t, c, http.MethodPut, "workers/4")
	assert.Equal(t, 2, callToy(t, c, http.MethodGet, "workers").Target, "the longer lag wins")

	c.Advance(10 * time.Minute)
	c.Apply("apiFault: {op: toy.get, effect: falseRead, group: workers, size: 1, count: 1}")
	assert.Equal(t, 1, callToy(t, c, http.MethodGet, "workers").Target)
	assert.Equal(t, 4, callToy(t, c, http.MethodGet, "workers").Target)
}
