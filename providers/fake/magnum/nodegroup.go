package magnum

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
)

const (
	masterName    = "default-master"
	masterRole    = "master"
	bystanderRole = "bystander"
	// syncPeriod is how often Magnum copies a stack's status.
	syncPeriod = 10 * time.Second
	// rolloutRetry is how long an operator waits to try a failed step of a rollout again.
	rolloutRetry = 5 * time.Minute
)

// status is the state of a stack or a resource in Heat, which Magnum copies.
type status struct{ action, state string }

const (
	actionCreate = "CREATE"
	actionUpdate = "UPDATE"
	actionDelete = "DELETE"

	inProgress = "IN_PROGRESS"
	complete   = "COMPLETE"
	failed     = "FAILED"
)

func (s status) String() string { return s.action + "_" + s.state }

// nodeGroup is a Magnum node group together with the Heat resource group behind it.
type nodeGroup struct {
	*world.Group
	id                 int
	uuid, role, flavor string
	// stack holds the resource kube_minions, which is memberStack.
	stack, memberStack *stack
	// members is sorted by index.
	members []*member
	// skipped holds the indices that a resize has named. They never return.
	skipped map[int]bool

	// heat is the status of the stacks, and magnum the copy of it.
	heat, magnum             status
	heatReason, magnumReason string
	updated                  time.Duration
	sync                     *world.Timer
	// touching runs while an update passes over the members that it leaves alone.
	touching *world.Timer
	// onSettled is called when an update has ended, well or not.
	onSettled []func()
}

// listed reports whether Magnum still knows the group.
func (ng *nodeGroup) listed() bool { return ng.magnum != status{actionDelete, complete} }

// inWorld returns what a call that names or shows the group tells the gateway.
func (ng *nodeGroup) inWorld() []*world.Group {
	if ng == nil || ng.role == masterRole {
		return nil
	}
	return []*world.Group{ng.Group}
}

func (c *backend) addNodeGroup(g *world.Group, role string) *nodeGroup {
	id := len(c.groups) + 1
	key := "magnum/nodegroup/" + strconv.Itoa(id)
	ng := &nodeGroup{
		Group: g, id: id, uuid: c.w.UUID(key), role: role, flavor: c.w.UUID(key + "/flavor"), skipped: map[int]bool{},
		heat: status{actionCreate, complete}, magnum: status{actionCreate, complete},
	}
	ng.updated = ng.Created
	hostSafe := strings.NewReplacer("_", "-", ".", "-").Replace(strings.ToLower(g.Name[:min(len(g.Name), 9)]))
	ng.stack = c.addStack(wellknown.Cluster+"-"+hostSafe, key, ng, nil)
	ng.memberStack = c.addStack(ng.stack.name+"-"+membersResource, key+"/members", ng, nil)
	c.groups = append(c.groups, ng)
	c.byGroup[g] = ng
	return ng
}

// findNodeGroup looks a group up by name or UUID.
func (c *backend) findNodeGroup(ref string) *nodeGroup {
	for _, ng := range slices.Backward(c.groups) {
		if ng.listed() && (ng.Name == ref || ng.uuid == ref) {
			return ng
		}
	}
	return nil
}

func (c *backend) CreateGroup(g *world.Group) {
	role := cmp.Or(roleOf(g.Spec), bystanderRole)
	ng := c.addNodeGroup(g, role)
	if !g.First {
		c.begin(ng, actionCreate)
		c.fill(ng)
		c.settle(ng)
		return
	}
	for index := range g.Target {
		m := c.addMember(ng, index)
		c.adopt(m, c.w.AddFirstServer(g, g.Spec.Zones[0], c.identity(m)))
		m.phase, m.mapped, m.created = built, true, m.server.Launched
	}
}

// Resize keeps the count within the bounds, since Magnum refuses any edit that would leave it outside.
func (c *backend) Resize(g *world.Group, size, minimum, maximum int) {
	c.w.SetBounds(g, minimum, maximum)
	size = min(max(size, minimum), maximum)
	if size != g.Target {
		c.update(c.byGroup[g], size, nil)
	}
}

func (c *backend) DeleteGroup(g *world.Group) {
	ng := c.byGroup[g]
	c.w.DeleteGroup(g)
	c.begin(ng, actionDelete)
	for _, m := range ng.members {
		c.remove(m, world.Removal{Shrink: true})
	}
	c.settle(ng)
}

// Rollout does what an operator does on Magnum: it names each member in a resize to the same count.
func (c *backend) Rollout(g *world.Group, done func()) {
	ng := c.byGroup[g]
	old := slices.DeleteFunc(slices.Clone(ng.members), func(m *member) bool { return m.server == nil })
	var next func()
	step := func(named ...*member) {
		ng.onSettled = append(ng.onSettled, next)
		c.w.As(world.Cause{}, func() { c.update(ng, g.Target, named) })
	}
	retried := false
	next = func() {
		old = slices.DeleteFunc(old, (*member).leaving)
		switch {
		case g.Deleted:
			done()
		case ng.heat.state == inProgress:
			ng.onSettled = append(ng.onSettled, next)
		case len(old) == 0:
			done()
		case ng.heat.state == complete || !slices.ContainsFunc(ng.members, (*member).refused):
			step(old[0])
		case !retried:
			// Going on while Nova refuses replacements would empty the group.
			retried = true
			c.w.After(rolloutRetry, next)
		default:
			retried = false
			step()
		}
	}
	next()
}

// conduct is the conductor's part of a resize, of which the caller hears nothing.
func (c *backend) conduct(ng *nodeGroup, count int, toRemove []string) {
	switch {
	case ng.Deleted:
	case ng.heat.state == inProgress && c.model.Choice(overlappingResize) == "fails":
		ng.magnum = status{actionUpdate, failed}
		ng.magnumReason = "Stack " + ng.stack.name + " already has an action (" + ng.heat.action + ") in progress."
	default:
		var named []*member
		for _, entry := range toRemove {
			if m := ng.resolve(entry); m != nil {
				named = append(named, m)
				if m.server != nil {
					c.w.Choose(m.server)
				}
			}
		}
		c.update(ng, count, named)
	}
}

// resolve returns the member with that index or that exact entry in refs_map, or nil.
func (ng *nodeGroup) resolve(entry string) *member {
	for _, m := range ng.members {
		if !m.leaving() && (m.name == entry || m.ref() == entry) {
			return m
		}
	}
	return nil
}

// update is a stack update. The new members are the lowest count indices that were never named.
func (c *backend) update(ng *nodeGroup, count int, named []*member) {
	how := world.Removal{Shrink: count < ng.Target}
	for _, m := range named {
		ng.skipped[m.index] = true
	}
	c.w.SetTarget(ng.Group, count)
	c.begin(ng, actionUpdate)
	wanted := ng.wanted()
	var kept []*member
	for _, m := range ng.members {
		if _, stays := slices.BinarySearch(wanted, m.index); stays && !m.leaving() {
			kept = append(kept, m)
		} else {
			c.remove(m, how)
		}
	}
	touchTime := c.model.Duration(memberUpdateTime)
	for _, m := range kept {
		if m.phase == broken || touchTime > 0 {
			m.action, m.updated = actionUpdate, c.w.Now()
		}
		if m.phase == broken {
			c.build(m)
		}
	}
	if touchTime > 0 {
		ng.touching.Stop()
		ng.touching = c.w.After(touchTime, func() { c.settle(ng) })
	}
	c.fill(ng)
	c.settle(ng)
}

// wanted returns the indices that the stack's template holds, in order.
func (ng *nodeGroup) wanted() []int {
	indices := make([]int, 0, ng.Target)
	for index := 0; len(indices) < ng.Target; index++ {
		if !ng.skipped[index] {
			indices = append(indices, index)
		}
	}
	return indices
}

// fill creates the missing members. An index whose last member is still being deleted must wait.
func (c *backend) fill(ng *nodeGroup) {
	for _, index := range ng.wanted() {
		if _, taken := ng.position(index); !taken {
			c.build(c.addMember(ng, index))
		}
	}
}

func (ng *nodeGroup) position(index int) (int, bool) {
	return slices.BinarySearchFunc(ng.members, index, func(m *member, index int) int { return m.index - index })
}

func (c *backend) begin(ng *nodeGroup, action string) {
	ng.heat, ng.heatReason = status{action, inProgress}, "Stack "+action+" started"
	ng.magnum, ng.magnumReason, ng.updated = ng.heat, "", c.w.Now()
}

// settle ends the stack's action once no member is busy.
func (c *backend) settle(ng *nodeGroup) {
	if ng.heat.state != inProgress || ng.touching.Active() || slices.ContainsFunc(ng.members, (*member).busy) {
		return
	}
	ng.heat.state, ng.heatReason = complete, "Stack "+ng.heat.action+" completed successfully"
	if i := slices.IndexFunc(ng.members, func(m *member) bool { return m.phase != built }); i >= 0 {
		ng.heat.state, ng.heatReason = failed, "Resource "+ng.heat.action+" failed: "+ng.members[i].reason
	}
	if !ng.sync.Active() {
		ng.sync = c.w.After(syncPeriod-c.w.Now()%syncPeriod, func() { ng.magnum, ng.magnumReason = ng.heat, ng.heatReason })
	}
	for _, waiting := range ng.onSettled {
		c.w.After(0, waiting)
	}
	ng.onSettled = nil
}
