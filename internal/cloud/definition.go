package cloud

import (
	"reflect"
	"slices"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Builder makes a cloud for a world that has no group yet. It may add resources to the Kubernetes API.
type Builder func(*world.World, *apiserver.API) Cloud

// Definition is all that simrun knows of one kind of cloud.
type Definition struct {
	catalog.Cloud
	New Builder
}

// Define joins a cloud's profile to its fake. What steps can do to it follows from the fake's methods.
func Define[Fake Cloud](profile catalog.Cloud, build func(*world.World, *apiserver.API) Fake) *Definition {
	fake := reflect.TypeFor[Fake]()
	profile.Detaches = fake.Implements(reflect.TypeFor[Detacher]())
	profile.Notifies = fake.Implements(reflect.TypeFor[Notifier]())
	profile.Pools = fake.Implements(reflect.TypeFor[Pooler]())
	profile.Patchable = []string{scenarios.ObjectNode}
	if fake.Implements(reflect.TypeFor[Patcher]()) {
		profile.Patchable = append(profile.Patchable, scenarios.ObjectMachine, scenarios.ObjectGroup)
	}
	return &Definition{profile, func(w *world.World, api *apiserver.API) Cloud { return build(w, api) }}
}

// Defined holds a Definition. Its method is unexported so that fake.Cloud, which embeds it, promises
// other modules nothing.
type Defined interface{ definition() *Definition }

func (d *Definition) definition() *Definition { return d }

// Of returns a cloud's definition, with the operations and switches of Kubernetes among its own.
func Of(defined Defined) Definition {
	d := *defined.definition()
	d.Ops = slices.Concat(d.Ops, apiserver.Ops())
	d.Switches = slices.Concat(d.Switches, cluster.Switches(), apiserver.Switches())
	return d
}
