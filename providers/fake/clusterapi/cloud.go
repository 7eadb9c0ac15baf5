// Package clusterapi is an in-memory Cluster API: its resources, which the Kubernetes fake serves,
// its controllers, and an infrastructure provider.
package clusterapi

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
)

type backend struct {
	world     *cluster.Cluster
	model     catalog.Model
	resources resources

	deployments, sets, pools apiserver.Store[*scalable]
	machines                 apiserver.Store[*machine]
	templates, providerPools apiserver.Store[*providerObject]

	// These are by the object's name, and keep those that have gone, for reports.
	groups    map[string]*group
	ownedSets map[string]*machineSet
	members   map[string]*member
	byServer  map[*world.Server]*member
	// named holds the generated names, and uids counts the objects made.
	named map[string]bool
	uids  int
}

func newBackend(w *world.World, api *apiserver.API) *backend {
	c := &backend{
		world: api.Cluster, model: w.Model, resources: newResources(w.Model.Choice(version)),
		groups: map[string]*group{}, ownedSets: map[string]*machineSet{}, members: map[string]*member{},
		byServer: map[*world.Server]*member{}, named: map[string]bool{},
	}
	c.deployments = apiserver.Register(api, c.resources.deployments, c.scalableRules())
	c.sets = apiserver.Register(api, c.resources.sets, c.scalableRules())
	c.pools = apiserver.Register(api, c.resources.pools, c.scalableRules())
	c.machines = apiserver.Register(api, c.resources.machines, c.machineRules())
	c.templates = apiserver.Register(api, c.resources.templates, apiserver.Rules[*providerObject]{})
	c.providerPools = apiserver.Register(api, c.resources.providerPools, apiserver.Rules[*providerObject]{})
	w.Observe(c.observe)
	return c
}

func (c *backend) observe(change *world.Change) {
	if change.Server == nil {
		return
	}
	m := c.byServer[change.Server]
	if m == nil {
		return
	}
	switch state := m.server.State; {
	case change.Kind == world.DeletionBegan:
		m.deletedBy = change.Cause
	case change.Kind == world.ServerDestroyed && !state.Deleting:
		c.world.After(c.model.Duration(lostServerDelay), m.noticeLoss)
	case state.Registered != change.Was.Registered || state.Ready != change.Was.Ready:
		m.wake()
	}
}

// Services returns none: the Kubernetes API is the only one.
func (c *backend) Services() []gateway.Service { return nil }

func (c *backend) Resize(wg *world.Group, size, minimum, maximum int) {
	g := c.groups[wg.Name]
	c.world.SetBounds(wg, minimum, maximum)
	g.store.Edit(Namespace, g.Name, func(o *scalable) {
		if wg.Spec.Managed {
			o.Annotations = with(o.Annotations, minAnnotation, strconv.Itoa(minimum), maxAnnotation, strconv.Itoa(maximum))
		}
		o.scale(size)
	})
	g.written(g.object())
}

func (c *backend) Patch(wg *world.Group, s *world.Server, merge json.RawMessage) (changed bool, err error) {
	if s == nil {
		g := c.groups[wg.Name]
		return g.store.Merge(Namespace, g.Name, merge, c.admitScalable)
	}
	m := c.byServer[s]
	if m == nil {
		return false, nil
	}
	// A step may play the provider, and so write the status.
	return c.machines.Merge(Namespace, m.name, merge, func(old, proposed *machine) field.ErrorList {
		status := proposed.Status
		problems := admitMachine(old, proposed)
		proposed.Status = status
		if c.v1beta2() && status.failure != (failure{}) {
			problems = append(
				problems,
				field.Forbidden(field.NewPath("status"), "in v1beta2 a failure goes under status.deprecated.v1beta1"),
			)
		}
		return problems
	})
}

func (c *backend) v1beta2() bool { return c.resources.machines.Version == v1beta2 }

// wake has a controller run after its delay, unless it is about to.
func (c *backend) wake(timer **world.Timer, delay time.Duration, reconcile func()) {
	if !(*timer).Active() {
		c.world.As(world.Cause{}, func() { *timer = c.world.After(delay, reconcile) })
	}
}

const suffixLength = 5

// generateName adds a suffix as Kubernetes does. Names so sort in an order that depends on the seed.
func (c *backend) generateName(prefix string) string {
	const alphabet = "bcdfghjklmnpqrstvwxz2456789"
	random := c.world.Rand("clusterapi/names/" + prefix)
	for {
		name := []byte(prefix + "-")
		for range suffixLength {
			name = append(name, alphabet[random.IntN(len(alphabet))])
		}
		if !c.named[string(name)] {
			c.named[string(name)] = true
			return string(name)
		}
	}
}

func (c *backend) newMeta(name string, created time.Duration, labels map[string]string) metav1.ObjectMeta {
	c.uids++
	return metav1.ObjectMeta{
		Name: name, Namespace: Namespace, UID: types.UID(c.world.UUID("clusterapi/" + strconv.Itoa(c.uids))),
		Generation: 1, CreationTimestamp: c.world.Timestamp(created), Labels: labels,
	}
}

func (c *backend) providerReference(kind, name string) reference {
	if c.v1beta2() {
		return reference{APIGroup: providerGroup, Kind: kind, Name: name}
	}
	return reference{APIVersion: providerGroup + "/" + v1beta1, Kind: kind, Name: name}
}

func (c *backend) ownedBy(kind string, owner *scalable) []metav1.OwnerReference {
	return []metav1.OwnerReference{{
		APIVersion: apiGroup + "/" + c.resources.machines.Version, Kind: kind, Name: owner.Name, UID: owner.UID,
		Controller: new(true), BlockOwnerDeletion: new(true),
	}}
}

// with returns a copy of a map with more keys and values.
func with(m map[string]string, keysAndValues ...string) map[string]string {
	extended := make(map[string]string, len(m)+len(keysAndValues)/2)
	maps.Copy(extended, m)
	for pair := range slices.Chunk(keysAndValues, 2) {
		extended[pair[0]] = pair[1]
	}
	return extended
}

func annotated(o metav1.Object, key string) bool {
	_, has := o.GetAnnotations()[key]
	return has
}
