// Package gce is an in-memory Compute Engine: zonal managed instance groups across one region,
// and the metadata service.
package gce

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/catalogue"
	"github.com/simrun/simrun/internal/fake"
	"github.com/simrun/simrun/internal/site"
	"github.com/simrun/simrun/internal/wire"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

const namePattern = `[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?`

var (
	validName = regexp.MustCompile(`^` + namePattern + `$`)
	// Clients find a zone's region by cutting at the last hyphen.
	validZone = regexp.MustCompile(`^` + site.GCERegion + `-[a-z0-9]+$`)
)

// Describe says what a scenario can ask of this cloud.
func Describe() catalogue.Cloud {
	return catalogue.Cloud{
		Name: scenarios.GCE, Ops: operations(), Switches: switches(),
		Patchable: []string{scenarios.ObjectNode}, Detaches: true, Check: check,
	}
}

func check(sc *scenarios.Scenario) (problems []catalogue.Problem) {
	refuse := func(path, format string, args ...any) {
		problems = append(problems, catalogue.Problem{Path: path, Message: fmt.Sprintf(format, args...)})
	}
	spellings := map[string]string{}
	fake.EachGroup(sc, func(path string, g scenarios.Group) {
		if !validName.MatchString(g.Name) {
			refuse(path+".name", `gce refuses the group name %q; use lower-case letters, digits and "-", and start with a letter`, g.Name)
		}
		for _, zone := range g.Zones {
			full := site.Zone(scenarios.GCE, zone)
			switch earlier, seen := spellings[full]; {
			case !validZone.MatchString(full):
				refuse(path+".zones", "the zone %q is not in %s, the region of gce; write a zone such as a or %[2]s-a", zone, site.GCERegion)
			case seen && earlier != zone:
				refuse(path+".zones", "%q and %q are the same zone on gce; spell it one way", earlier, zone)
			default:
				spellings[full] = zone
			}
		}
	})
	return problems
}

type cloud struct {
	w     *world.World
	model catalogue.Model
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

// New returns the cloud of a world that has no groups yet.
func New(w *world.World) fake.Cloud {
	c := &cloud{
		w: w, model: w.Model, zones: map[string]string{},
		byGroup: map[*world.Group]*mig{}, templates: map[string]*mig{},
		instances: map[zonalName]*instance{}, byServer: map[*world.Server]*instance{},
		operations: map[zonalName]*operation{}, requests: map[string]*operation{},
	}
	for _, zone := range []string{"a", "b", "c", "f"} {
		c.zones[site.Zone(scenarios.GCE, zone)] = ""
	}
	for _, g := range w.Scenario.AllGroups() {
		c.zones[site.Zone(scenarios.GCE, g.Zones[0])] = g.Zones[0]
	}
	w.Observe(c.observe)
	return c
}

func (c *cloud) Services() []wire.Service {
	return []wire.Service{metadataService{c}, computeService{c}}
}

func (c *cloud) findMIG(zone, name string) *mig {
	for _, m := range slices.Backward(c.migs) {
		if m.Name == name && m.zone == zone {
			return m
		}
	}
	return nil
}

func (c *cloud) migsIn(zone string) []*mig {
	return slices.DeleteFunc(slices.Clone(c.migs), func(m *mig) bool { return m.zone != zone })
}

func (c *cloud) addMIG(m *mig) {
	c.migs = append(c.migs, m)
	slices.SortStableFunc(c.migs, func(a, b *mig) int { return strings.Compare(a.Name, b.Name) })
	c.byGroup[m.Group], c.templates[m.template()] = m, m
}

// suffix returns n characters of the kind that Compute Engine puts in the names it makes up.
func (c *cloud) suffix(key string, serial, n int) string {
	const alphabet = "bcdfghjklmnpqrstvwxz0123456789"
	hash, text := c.w.Hash(key, serial), make([]byte, n)
	for i := range text {
		text[i] = alphabet[hash%uint64(len(alphabet))]
		hash /= uint64(len(alphabet))
	}
	return string(text)
}

// numericID returns an id in the range of real ones.
func (c *cloud) numericID(key string, serial int) uint64 { return c.w.Hash(key, serial)>>1 | 1<<60 }
