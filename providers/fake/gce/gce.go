// Package gce is an in-memory Compute Engine: zonal managed instance groups across one region,
// and the metadata service.
package gce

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
	// zones maps the region's zones to the scenario's names for them, which are empty where it has no group.
	zones map[string]string
	// migs holds the groups that exist, sorted by name.
	migs      []*mig
	byGroup   map[*world.Group]*mig
	templates map[string]*mig
	// instances holds the latest instance to have had each name, deleted or not.
	instances map[zonalName]*instance
	byServer  map[*world.Server]*instance
	// abandoned holds the instances that have left their groups.
	abandoned  []*instance
	operations map[zonalName]*operation
	// requests holds operations by the requestId that started them.
	requests map[string]*operation
	// serial numbers instances in order of creation.
	serial int
}

type zonalName struct{ zone, name string }

func newBackend(w *world.World, _ *apiserver.API) *backend {
	c := &backend{
		w: w, model: w.Model, zones: map[string]string{},
		byGroup: map[*world.Group]*mig{}, templates: map[string]*mig{},
		instances: map[zonalName]*instance{}, byServer: map[*world.Server]*instance{},
		operations: map[zonalName]*operation{}, requests: map[string]*operation{},
	}
	for _, zone := range []string{"a", "b", "c", "f"} {
		c.zones[naming.Zone(zone)] = ""
	}
	for _, g := range w.Scenario.AllGroups() {
		c.zones[naming.Zone(g.Zones[0])] = g.Zones[0]
	}
	w.Observe(c.observe)
	return c
}

func (c *backend) Services() []gateway.Service {
	return []gateway.Service{metadataService{c}, computeService{c}}
}

func (c *backend) findMIG(zone, name string) *mig {
	for _, m := range slices.Backward(c.migs) {
		if m.Name == name && m.zone == zone {
			return m
		}
	}
	return nil
}

func (c *backend) migsIn(zone string) []*mig {
	return slices.DeleteFunc(slices.Clone(c.migs), func(m *mig) bool { return m.zone != zone })
}

func (c *backend) addMIG(m *mig) {
	c.migs = append(c.migs, m)
	slices.SortStableFunc(c.migs, func(a, b *mig) int { return strings.Compare(a.Name, b.Name) })
	c.byGroup[m.Group], c.templates[m.template()] = m, m
}

// suffix returns n characters of the kind that Compute Engine puts in the names it makes up.
func (c *backend) suffix(key string, serial, n int) string {
	const alphabet = "bcdfghjklmnpqrstvwxz0123456789"
	hash, text := c.w.Hash(key, serial), make([]byte, n)
	for i := range text {
		text[i] = alphabet[hash%uint64(len(alphabet))]
		hash /= uint64(len(alphabet))
	}
	return string(text)
}

// numericID returns an id in the range of real ones.
func (c *backend) numericID(key string, serial int) uint64 { return c.w.Hash(key, serial)>>1 | 1<<60 }
