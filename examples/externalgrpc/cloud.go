// Package externalgrpc is a worked example of a provider that lives outside cluster-autoscaler's tree. This package
// is the fake of Acme, a made-up cloud whose API has one path. Package provider is the code under test.
package externalgrpc

import (
	"net/http"
	"strconv"

	"github.com/simrun/simrun/examples/externalgrpc/provider"
	"github.com/simrun/simrun/providers/fake"
)

// Cloud is the fake. Every call is a GET that names its action in the query, and is answered with all pools.
var Cloud = fake.Define(fake.Spec{
	Name:  "acme",
	Hosts: []string{provider.Host},
	Routes: []fake.Route{
		{Op: "ListPools", Pattern: "GET /", When: fake.Query("Action", "ListPools"), Serve: listPools},
		write("SetSize", setSize),
		write("RemoveServer", removeServer),
	},
	Error: func(status int, _, message string) fake.Reply { return fake.JSON(status, message) },
	Identify: func(l fake.Launch) fake.Identity {
		id := "vm-" + strconv.Itoa(l.Serial)
		return fake.Identity{ID: id, NodeName: id, ProviderID: provider.Scheme + id}
	},
	Profile: fake.Profile{Bounds: true, DeclaresGroups: true},
})

func write(action string, serve func(*fake.Request, *fake.Group) fake.Reply) fake.Route {
	pool := func(r *fake.Request) string { return r.URL.Query().Get("Pool") }
	return fake.Route{
		Op: action, Pattern: "GET /", When: fake.Query("Action", action), Writes: true, Group: pool,
		Serve: func(r *fake.Request) fake.Reply {
			if g := r.Group(pool(r)); g != nil {
				return serve(r, g)
			}
			return fake.JSON(http.StatusNotFound, "no such pool")
		},
	}
}

func listPools(r *fake.Request) fake.Reply {
	pools := []provider.Pool{}
	for _, g := range r.Groups() {
		pool := provider.Pool{Name: g.Name(), Autoscaled: g.Managed(), Size: g.Target(), Template: g.Template()}
		pool.Min, pool.Max = g.Bounds()
		for _, s := range g.Servers() {
			pool.Servers = append(pool.Servers, provider.Server{ID: s.ID, State: string(s.State)})
		}
		pools = append(pools, pool)
	}
	return fake.JSON(http.StatusOK, pools)
}

func setSize(r *fake.Request, g *fake.Group) fake.Reply {
	size, err := strconv.Atoi(r.URL.Query().Get("Size"))
	if err != nil {
		return fake.JSON(http.StatusBadRequest, err.Error())
	}
	g.Ask(size)
	if minimum, maximum := g.Bounds(); size < minimum || size > maximum {
		return fake.JSON(http.StatusBadRequest, "the size is out of bounds")
	}
	g.SetTarget(size)
	return listPools(r)
}

func removeServer(r *fake.Request, g *fake.Group) fake.Reply {
	s, found := g.Server(r.URL.Query().Get("Server"))
	if !found {
		return fake.JSON(http.StatusNotFound, "no such server")
	}
	g.Remove(s.ID)
	return listPools(r)
}
