package fake_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/providers/fake/internal/toy"
)

// routed is the toy with one more route, at /do/{group}.
func routed(spec fake.Spec, route fake.Route) fake.Spec {
	route.Op, route.Pattern = "do"+strconv.Itoa(len(spec.Routes)), "GET /do/{group}"
	spec.Routes = append(spec.Routes, route)
	return spec
}

func serving(act func(*fake.Request, *fake.Group)) func(*fake.Request) fake.Reply {
	return toy.OnPool(func(r *fake.Request, g *fake.Group) bool {
		act(r, g)
		return true
	})
}

func TestRoutesThatShareAPatternGoByQueryOrHeader(t *testing.T) {
	resize := func(to int) func(*fake.Request) fake.Reply {
		return serving(func(_ *fake.Request, g *fake.Group) { g.SetTarget(to) })
	}
	spec := routed(toy.Spec(), fake.Route{When: fake.Query("action", "grow"), Writes: true, Serve: resize(4)})
	spec = routed(spec, fake.Route{When: fake.Header("Action", "shrink"), Writes: true, Serve: resize(1)})
	spec = routed(spec, fake.Route{Serve: serving(func(*fake.Request, *fake.Group) {})})
	c := fake.Start(t, fake.Define(spec), twoWorkers)
	assert.Equal(t, 2, callToy(t, c, http.MethodGet, "do/workers?action=other").Target)
	assert.Equal(t, 4, callToy(t, c, http.MethodGet, "do/workers?action=grow").Target)

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://toy.example/do/workers", nil)
	require.NoError(t, err)
	request.Header.Set("Action", "shrink")
	response, err := c.HTTPClient().Do(request)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())

	c.Apply("apiFault: {op: cloud.write, effect: error}")
	_, err = toy.Call(t.Context(), c.HTTPClient(), http.MethodGet, "do/workers?action=grow")
	assert.ErrorContains(t, err, "500", "a GET that writes is a write")
	assert.Equal(t, 1, callToy(t, c, http.MethodGet, "do/workers").Target)
}

func TestWithNoTargetEachServerIsLaunchedOrRefusedOnce(t *testing.T) {
	var refusal fake.Refusal
	spec := routed(toy.Spec(), fake.Route{Writes: true, Serve: serving(func(r *fake.Request, g *fake.Group) {
		_, refusal = g.Launch(fake.Order{Zone: r.URL.Query().Get("zone")})
	})})
	spec.Profile.NoTarget = true
	c := fake.Start(t, fake.Define(spec), "groups: [{name: workers, size: 2, zones: [a, b]}]")
	assert.Equal(t, []string{"vm-1", "vm-2", "vm-3"}, callToy(t, c, http.MethodGet, "do/workers").IDs)
	assert.Empty(t, refusal)

	c.Apply("stockout: {zone: b, reason: quota, for: 5m}")
	assert.Equal(t, 3, callToy(t, c, http.MethodGet, "do/workers?zone=b").Target)
	assert.Equal(t, fake.NoQuota, refusal)
	assert.Equal(t, 4, callToy(t, c, http.MethodGet, "do/workers").Target, "the other zone has room")

	c.Apply("stockout: {zone: a, for: 5m}")
	c.Apply("resize: {size: 6}")
	c.Advance(time.Hour)
	assert.Equal(t, 4, callToy(t, c, http.MethodGet, "workers").Target)
	assert.Equal(t, 4, nodeCount(t, c))

	assert.Contains(t, failuresOf(t, func(tb testing.TB) {
		_, err := toy.Call(t.Context(), fake.Start(tb, fake.Define(spec), twoWorkers).HTTPClient(), "PUT", "workers/3")
		assert.Error(t, err)
	}), "it set a target on a cloud with NoTarget")
}

func TestAnOperationTakesItsTimeAndCanFailLater(t *testing.T) {
	var seen fake.Operation
	spec := routed(toy.Spec(), fake.Route{
		When: fake.Query("action", "grow"), Writes: true, FailsLater: true,
		Serve: serving(func(r *fake.Request, _ *fake.Group) {
			takes, _ := time.ParseDuration(r.Switch("growTime"))
			op := r.Begin(takes, func(r *fake.Request) string {
				_, refusal := r.Group("workers").Launch(fake.Order{})
				return string(refusal)
			})
			fake.Store(r, "", op.ID)
		}),
	})
	spec = routed(spec, fake.Route{Serve: serving(func(r *fake.Request, _ *fake.Group) {
		seen, _ = r.Operation(fake.Load[int](r, ""))
	})})
	spec.Switches = []fake.Switch{{Name: "growTime", Default: "1s"}}
	on := fake.Define(spec)
	c := fake.Start(t, on, twoWorkers+"model: {toy.growTime: 1m}")
	grow := func() (target int) {
		callToy(t, c, http.MethodGet, "do/workers?action=grow")
		c.Advance(59 * time.Second)
		callToy(t, c, http.MethodGet, "do/workers")
		assert.True(t, seen.Running())
		c.Advance(time.Second)
		target = callToy(t, c, http.MethodGet, "do/workers").Target
		assert.Equal(t, time.Minute, seen.Ended.Sub(seen.Started))
		return target
	}
	assert.Equal(t, 3, grow())
	assert.False(t, seen.Failed)

	c.Apply("apiFault: {op: cloud.write, effect: failLater, code: unlucky, count: 1}")
	assert.Equal(t, 3, grow())
	assert.True(t, seen.Failed)
	assert.Equal(t, "unlucky", seen.Code)

	c.Apply("stockout: {for: 5m}")
	assert.Equal(t, 3, grow())
	assert.True(t, seen.Failed)
	assert.Equal(t, "capacity", seen.Code)

	callToy(t, fake.Start(t, on, twoWorkers), http.MethodGet, "do/workers")
	assert.Zero(t, seen, "another run shares nothing")
}

func TestAVerbThatTheCloudIsWithoutIsRefused(t *testing.T) {
	spec := toy.Spec()
	spec.Profile.Without = []string{"rollout"}
	assert.Contains(t, failuresOf(t, func(tb testing.TB) {
		fake.Start(tb, fake.Define(spec), twoWorkers).Apply("rollout: {}")
	}), "rollout cannot happen on toy")
}
