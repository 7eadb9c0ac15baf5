package azure

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// The provisioning states of a set and of a VM.
const (
	creating  = "Creating"
	updating  = "Updating"
	succeeded = "Succeeded"
	failed    = "Failed"
	deleting  = "Deleting"
)

// provisionTime is how long a new VM is Creating. It is at most half of its group's bootTime.
const provisionTime = time.Minute

// scaleSet never replaces a VM of its own accord. Its capacity is its group's Target.
type scaleSet struct {
	*world.Group
	// vms is in order of creation.
	vms    []*vm
	nextID int
	etag   int
	// latest is the operation of its last write, or nil.
	latest *operation
}

type vm struct {
	set  *scaleSet
	id   int
	zone string
	// server is nil if it got no machine.
	server *world.Server
	state  string
	// hidden is set if no list shows it, and uncounted if the capacity leaves it out.
	hidden, uncounted bool
	// waiters are told when it has left the state Creating or Deleting.
	waiters []func()
}

func (set *scaleSet) resourceID() string { return computePath + "/virtualMachineScaleSets/" + set.Name }

func (v *vm) resourceID() string {
	return v.set.resourceID() + "/virtualMachines/" + strconv.Itoa(v.id)
}

func (v *vm) computerName() string {
	prefix := strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(v.set.Name))
	return fmt.Sprintf("%.50s-vmss%06s", prefix, strconv.FormatInt(int64(v.id), 36))
}

// label is its name in a trace.
func (v *vm) label() string {
	if v.server == nil {
		return "(no machine)"
	}
	return v.server.Name
}

func (v *vm) settle(state string) {
	v.state = state
	waiters := v.waiters
	v.waiters = nil
	for _, waiter := range waiters {
		waiter()
	}
}

// counted returns the VMs that make up the capacity.
func (set *scaleSet) counted() []*vm {
	return slices.DeleteFunc(slices.Clone(set.vms), func(v *vm) bool { return v.state == deleting || v.uncounted })
}

func (set *scaleSet) findVM(id string) *vm {
	if i := slices.IndexFunc(set.vms, func(v *vm) bool { return strconv.Itoa(v.id) == id && !v.hidden }); i >= 0 {
		return set.vms[i]
	}
	return nil
}

// zonesFor spreads n more VMs evenly.
func (set *scaleSet) zonesFor(n int) (zones []string) {
	members := set.membersByZone()
	for range n {
		zone := slices.MinFunc(set.Spec.Zones, func(a, b string) int { return members[a] - members[b] })
		members[zone]++
		zones = append(zones, zone)
	}
	return zones
}

func (set *scaleSet) membersByZone() map[string]int {
	members := map[string]int{}
	for _, v := range set.counted() {
		members[v.zone]++
	}
	return members
}

func (c *backend) addVM(set *scaleSet, zone string) *vm {
	v := &vm{set: set, id: set.nextID, zone: zone, state: creating}
	set.nextID++
	set.vms = append(set.vms, v)
	return v
}

func (c *backend) identity(v *vm) world.Identity {
	return world.Identity{
		ID: v.set.Name + "_" + strconv.Itoa(v.id), NodeName: v.computerName(), ProviderID: "azure://" + v.resourceID(),
		SystemUUID: c.w.UUID("azure/vm/" + v.resourceID()),
		Labels: map[string]string{
			wellknown.InstanceTypeLabel: skuOf(v.set.Spec), "topology.kubernetes.io/region": Location,
			diskZoneLabel: c.w.CloudZone(v.zone),
		},
	}
}

func (c *backend) CreateGroup(g *world.Group) {
	set := &scaleSet{Group: g, etag: 1}
	c.sets, c.byGroup[g] = append(c.sets, set), set
	g.StopsOnReclaim = g.Spec.Spot && c.model.Choice(evictionPolicy) == "deallocate"
	zones := set.zonesFor(g.Target)
	if !g.First {
		c.allocate(set, zones, c.admit(set, zones))
		return
	}
	for _, zone := range zones {
		v := c.addVM(set, zone)
		v.server, v.state = c.w.AddFirstServer(g, zone, c.identity(v)), succeeded
		c.byServer[v.server] = v
	}
}

// admit asks for a machine in each of the zones. A quota refuses them all.
func (c *backend) admit(set *scaleSet, zones []string) []world.Refusal {
	refusals := make([]world.Refusal, len(zones))
	for _, zone := range set.Spec.Zones {
		var places []int
		for i := range zones {
			if zones[i] == zone {
				places = append(places, i)
			}
		}
		if len(places) == 0 {
			continue
		}
		switch c.w.Admit(set.Group, zone, len(places)) {
		case "":
		case scenarios.Quota:
			return slices.Repeat([]world.Refusal{scenarios.Quota}, len(zones))
		default:
			// An allocation can succeed in part.
			for _, i := range places {
				refusals[i] = c.w.Admit(set.Group, zone, 1)
			}
		}
	}
	return refusals
}

// allocate adds a VM in each of the zones, for which the target has been raised.
func (c *backend) allocate(set *scaleSet, zones []string, refusals []world.Refusal) (added []*vm) {
	for i, zone := range zones {
		v := c.addVM(set, zone)
		added = append(added, v)
		if refusals[i] != "" {
			c.w.As(world.Cause{}, func() { c.w.After(c.model.Duration(failureLag), func() { c.failToAllocate(v) }) })
			continue
		}
		v.server = c.w.Launch(set.Group, zone, c.identity(v))
		c.byServer[v.server] = v
		c.w.After(min(provisionTime, set.Spec.BootTime/2), func() {
			if v.state == creating {
				v.settle(succeeded)
			}
		})
	}
	return added
}

func (c *backend) failToAllocate(v *vm) {
	if v.state != creating {
		return
	}
	leaves := c.model.Choice(stockoutLeaves)
	v.hidden, v.uncounted = leaves == leavesCapacity ||
		leaves == leavesNothing, leaves == leavesUncountedVMs ||
		leaves == leavesNothing
	if v.uncounted {
		c.w.SetTarget(v.set.Group, v.set.Target-1)
	}
	v.settle(failed)
}

// inOrderOfRemoval evens out the zones first, and knows nothing of Kubernetes.
func (c *backend) inOrderOfRemoval(set *scaleSet, n int) (victims []*vm) {
	rest, members := set.counted(), set.membersByZone()
	world.Arrange(c.w, rest, cmp.Or(set.Spec.Victim, scenarios.Newest), "azure/scale-in/"+set.Name)
	spare := func(v *vm) bool { return v.server == nil && (v.hidden || c.model.Bool(scaleInPrefersFailed)) }
	for range n {
		i := slices.IndexFunc(rest, spare)
		if i < 0 {
			i = slices.Index(rest, slices.MaxFunc(rest, func(a, b *vm) int { return members[a.zone] - members[b.zone] }))
		}
		members[rest[i].zone]--
		victims, rest = append(victims, rest[i]), slices.Delete(rest, i, i+1)
	}
	return victims
}

// remove deletes VMs, and lowers the capacity by those that count in it.
func (c *backend) remove(set *scaleSet, victims []*vm) {
	target := set.Target
	for _, v := range victims {
		if !v.uncounted {
			target--
		}
	}
	c.w.SetTarget(set.Group, target)
	for _, v := range victims {
		c.terminate(v, world.Removal{Shrink: true})
	}
}

func (c *backend) terminate(v *vm, how world.Removal) {
	v.settle(deleting)
	if v.server == nil {
		c.w.After(c.model.Duration(failureLag), func() { c.forget(v) })
	} else {
		c.w.Terminate(v.server, how, func() { c.forget(v) })
	}
}

func (c *backend) forget(v *vm) {
	set := v.set
	set.vms = slices.DeleteFunc(set.vms, func(other *vm) bool { return other == v })
	delete(c.byServer, v.server)
	v.settle(deleting)
	c.dropIfDeleted(set)
}

func (c *backend) dropIfDeleted(set *scaleSet) {
	if set.Deleted && len(set.vms) == 0 {
		c.sets = slices.DeleteFunc(c.sets, func(other *scaleSet) bool { return other == set })
	}
}

// setCapacity returns the VMs that it adds or removes. A quota refuses it, and nothing changes.
func (c *backend) setCapacity(set *scaleSet, capacity int) (changed []*vm, overQuota bool) {
	if capacity <= set.Target {
		changed = c.inOrderOfRemoval(set, set.Target-capacity)
		c.remove(set, changed)
		return changed, false
	}
	zones := set.zonesFor(capacity - set.Target)
	refusals := c.admit(set, zones)
	if refusals[0] == scenarios.Quota {
		return nil, true
	}
	c.w.SetTarget(set.Group, capacity)
	return c.allocate(set, zones, refusals), false
}

func (c *backend) Resize(g *world.Group, size, _, _ int) {
	c.byGroup[g].etag++
	c.setCapacity(c.byGroup[g], size)
}

func (c *backend) DeleteGroup(g *world.Group) {
	set := c.byGroup[g]
	c.w.DeleteGroup(g)
	for _, v := range slices.Clone(set.vms) {
		if v.state != deleting {
			c.terminate(v, world.Removal{Shrink: true})
		}
	}
	c.dropIfDeleted(set)
}

// Rollout replaces one VM at a time under a new id, and gives each its time to boot.
func (c *backend) Rollout(g *world.Group, done func()) {
	cloud.ReplaceInTurn(g, done, func(s *world.Server, next func()) {
		v := c.byServer[s]
		c.w.As(world.Cause{}, func() {
			c.terminate(v, world.Removal{})
			zones := []string{v.zone}
			c.allocate(v.set, zones, c.admit(v.set, zones))
		})
		c.w.After(g.Spec.BootTime, next)
	})
}

// observe lowers the capacity for a VM that is deleted by hand, or evicted under the policy Delete.
func (c *backend) observe(change *world.Change) {
	v := c.byServer[change.Server]
	if change.Kind != world.ServerDestroyed || v == nil || v.state == deleting {
		return
	}
	c.w.After(0, func() {
		if v.state == deleting {
			return
		}
		c.noteDeletion(v.set)
		v.settle(deleting)
		c.w.BeginDelete(v.server, world.Removal{})
		c.w.SetTarget(v.set.Group, v.set.Target-1)
		c.w.Unlist(v.server)
		c.forget(v)
	})
}

func (c *backend) noteDeletion(set *scaleSet) {
	if c.model.Bool(deletesRaiseETag) {
		set.etag++
	}
}
