// Package toy is the smallest cloud that fake.Define takes, for the tests of that interface.
package toy

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	"github.com/simrun/simrun/providers/fake"
)

// Pool is the answer to every request that succeeds.
type Pool struct {
	Target, Min, Max int
	IDs              []string
}

// Scheme comes before a server's ID in its provider id.
const Scheme = "toy://"

// The places of the routes in Spec.
const (
	Get = iota
	Resize
	Remove
)

// Cloud returns the cloud as it should be.
func Cloud() fake.Cloud { return fake.Define(Spec()) }

// Spec returns a fresh copy, which a test may break.
func Spec() fake.Spec {
	return fake.Spec{
		Name: "toy", Hosts: []string{"toy.example"}, Profile: fake.Profile{Bounds: true, MultiZone: true},
		Routes: []fake.Route{
			Get:    {Op: "get", Pattern: "GET /{group}", Serve: OnPool(func(*fake.Request, *fake.Group) bool { return true })},
			Resize: {Op: "resize", Pattern: "PUT /{group}/{size}", Serve: OnPool(resize)},
			Remove: {Op: "remove", Pattern: "DELETE /{group}/{server}", Serve: OnPool(remove)},
		},
		Error: func(status int, _, message string) fake.Reply { return fake.JSON(status, message) },
		Identify: func(l fake.Launch) fake.Identity {
			id := "vm-" + strconv.Itoa(l.Serial)
			return fake.Identity{ID: id, NodeName: id, ProviderID: Scheme + id}
		},
	}
}

// OnPool makes a route of an action that reports whether it grants the request.
func OnPool(act func(*fake.Request, *fake.Group) bool) func(*fake.Request) fake.Reply {
	return func(r *fake.Request) fake.Reply {
		g := r.Group(r.PathValue("group"))
		if g == nil || !act(r, g) {
			return fake.Reply{Status: http.StatusBadRequest}
		}
		pool := Pool{Target: g.Target()}
		pool.Min, pool.Max = g.Bounds()
		for _, s := range g.Servers() {
			pool.IDs = append(pool.IDs, s.ID)
		}
		return fake.JSON(http.StatusOK, pool)
	}
}

// Size is the target that a resize asks for.
func Size(r *fake.Request) int {
	size, _ := strconv.Atoi(r.PathValue("size"))
	return size
}

func resize(r *fake.Request, g *fake.Group) bool {
	g.Ask(Size(r))
	if _, maximum := g.Bounds(); Size(r) > maximum {
		return false
	}
	g.SetTarget(Size(r))
	return true
}

func remove(r *fake.Request, g *fake.Group) bool {
	g.Remove(r.PathValue("server"))
	return true
}

// Call is the cloud's whole SDK.
func Call(ctx context.Context, c *http.Client, method, path string) (pool Pool, err error) {
	request, err := http.NewRequestWithContext(ctx, method, "https://toy.example/"+path, nil)
	if err != nil {
		return pool, err
	}
	response, err := c.Do(request)
	if err != nil {
		return pool, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return pool, errors.New(response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&pool)
	return pool, err
}
