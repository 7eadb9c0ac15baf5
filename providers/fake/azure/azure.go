// Package azure is an in-memory Azure: uniform virtual machine scale sets in one resource group, and
// the login service. It answers the autorest clients and the newer azcore ones.
package azure

import (
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
)

type backend struct {
	w     *world.World
	model catalog.Model
	// sets holds those that exist, in order of creation.
	sets       []*scaleSet
	byGroup    map[*world.Group]*scaleSet
	byServer   map[*world.Server]*vm
	operations map[string]*operation
}

func newBackend(w *world.World, _ *apiserver.API) *backend {
	c := &backend{
		w: w, model: w.Model, byGroup: map[*world.Group]*scaleSet{}, byServer: map[*world.Server]*vm{},
		operations: map[string]*operation{},
	}
	w.Observe(c.observe)
	return c
}

func (c *backend) Services() []gateway.Service {
	return []gateway.Service{loginService{c}, computeService{c}}
}

// findSet ignores case, as Azure does in the names of resources.
func (c *backend) findSet(name string) *scaleSet {
	for _, set := range slices.Backward(c.sets) {
		if strings.EqualFold(set.Name, name) {
			return set
		}
	}
	return nil
}
