package gce

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// What a group is doing to an instance, and the states of a VM.
const (
	actionNone       = "NONE"
	actionCreating   = "CREATING"
	actionRecreating = "RECREATING"
	actionDeleting   = "DELETING"

	statusProvisioning = "PROVISIONING"
	statusStaging      = "STAGING"
	statusRunning      = "RUNNING"
	statusStopping     = "STOPPING"
	statusTerminated   = "TERMINATED"
)

// instance is a place in a group, which outlasts the VMs that fill it.
type instance struct {
	mig    *mig
	serial int
	name   string
	id     uint64
	// server is its latest VM, or nil before the first.
	server *world.Server
	action string
	// stage is the status of a VM that is still starting.
	stage   string
	failure *errorEntry
	gone    bool
	// listed is set once lists show it, and listedAction while they show an action that it has left.
	listed       bool
	listedAction string
	// step is the next event of its creation, and repair the group's next look at it.
	step, repair *world.Timer
	// onBooted is called once its next VM has had time to boot, or it is deleted.
	onBooted []func()
}

func (in *instance) exists() bool { return in.server != nil && in.server.State.Exists }

func (in *instance) detached() bool { return in.server != nil && in.server.Detached }

// status is empty while there is no VM.
func (in *instance) status() string {
	switch {
	case !in.exists():
		return ""
	case in.server.State.Deleting && !in.server.State.Running:
		return statusStopping
	case !in.server.State.Running:
		return statusTerminated
	case in.stage != "":
		return in.stage
	}
	return statusRunning
}

// label is its name in a trace, which must not depend on the one that a client made up.
func (in *instance) label() string {
	if in.server == nil {
		return "(no VM)"
	}
	return in.server.Name
}

func (c *backend) findInstance(zone, name string) *instance {
	if in := c.instances[zonalName{zone, name}]; in != nil && !in.gone && in.name == name {
		return in
	}
	return nil
}

func (c *backend) inventName(m *mig) string {
	for try := 0; ; try++ {
		name := m.baseName + "-" + c.suffix("gce/name/"+strconv.Itoa(try), len(c.instances), 4)
		if c.instances[zonalName{m.zone, name}] == nil {
			return name
		}
	}
}

func (c *backend) addInstance(m *mig, name string) *instance {
	c.serial++
	in := &instance{mig: m, serial: c.serial, name: name, action: actionCreating}
	m.instances = append(m.instances, in)
	c.instances[zonalName{m.zone, name}] = in
	return in
}

func (c *backend) identity(in *instance) world.Identity {
	m := in.mig
	if in.id == 0 || c.model.Choice(recreateKeeps) != "nameAndID" {
		in.id = c.numericID("gce/instance/"+m.Name, m.NextIndex)
	}
	id := strconv.FormatUint(in.id, 10)
	return world.Identity{
		ID:         id,
		NodeName:   in.name,
		ProviderID: "gce://" + Project + "/" + m.zone + "/" + in.name,
		SystemUUID: c.w.UUID("gce/instance/" + id),
		Labels: map[string]string{
			wellknown.InstanceTypeLabel:     m.machine.name(),
			"topology.kubernetes.io/region": Region,
			"topology.gke.io/zone":          m.zone,
		},
	}
}

func (c *backend) adopt(in *instance, s *world.Server) {
	delete(c.byServer, in.server)
	in.server, in.stage, in.failure = s, statusProvisioning, nil
	c.byServer[s] = in
}

func (c *backend) retryPeriod() time.Duration { return max(c.model.Duration(retryPeriod), time.Second) }

// launch gives an instance a VM, and tries without end.
func (c *backend) launch(in *instance) {
	g, zone := in.mig.Group, in.mig.Spec.Zones[0]
	if refusal := c.w.Admit(g, zone, 1); refusal != "" {
		if in.failure == nil {
			last := in.server
			c.w.After(c.model.Duration(errorLag), func() {
				if in.server == last {
					in.failure = c.launchError(in, refusal)
				}
			})
		} else {
			in.failure = c.launchError(in, refusal)
		}
		in.step = c.w.After(c.retryPeriod(), func() { c.launch(in) })
		return
	}
	c.adopt(in, c.w.Launch(g, zone, c.identity(in)))
	c.notify(in, g.Spec.BootTime)
	start := min(c.model.Duration(startTime), g.Spec.BootTime/2)
	in.step = c.w.After(start/2, func() {
		in.stage = statusStaging
		in.step = c.w.After(start-start/2, func() { in.action, in.stage = actionNone, "" })
	})
}

func (c *backend) notify(in *instance, after time.Duration) {
	for _, waiting := range in.onBooted {
		c.w.After(after, waiting)
	}
	in.onBooted = nil
}

func (c *backend) launchError(in *instance, refusal world.Refusal) *errorEntry {
	failed := "Instance '" + in.name + "' creation failed: "
	switch refusal {
	case scenarios.Quota:
		var cpus int64
		for _, m := range c.migs {
			cpus += m.machine.cpus * int64(m.Count.Servers)
		}
		return &errorEntry{
			"QUOTA_EXCEEDED",
			fmt.Sprintf("%sQuota 'CPUS' exceeded.  Limit: %d.0 in region %s.", failed, cpus, Region),
		}
	case world.ZoneDown:
		return &errorEntry{"INTERNAL_ERROR", failed + internalError}
	}
	return &errorEntry{"ZONE_RESOURCE_POOL_EXHAUSTED", failed + "The zone '" + zonePath(in.mig.zone) +
		"' does not have enough resources available to fulfill the request.  Try a different zone, or try again later."}
}

// observe has a group look at a VM that stops or vanishes behind its back.
func (c *backend) observe(change *world.Change) {
	if change.Kind != world.ServerStopped && change.Kind != world.ServerDestroyed || change.Server.State.Deleting {
		return
	}
	if in := c.byServer[change.Server]; in != nil && !in.repair.Active() {
		c.w.As(world.Cause{}, func() { in.repair = c.w.After(c.model.Duration(repairDelay), func() { c.repair(in) }) })
	}
}

func (c *backend) repair(in *instance) {
	switch s := in.server; {
	case s.State.Running || s.State.Deleting:
	case c.w.ZoneFault(s.Zone, world.ZoneOutage) != nil:
		// The group's own controller is down with its zone.
		in.repair = c.w.After(c.retryPeriod(), func() { c.repair(in) })
	default:
		c.recreate(in)
	}
}

// recreate replaces an instance's VM. The target stays as it is.
func (c *backend) recreate(in *instance) {
	in.step.Stop()
	in.action = actionRecreating
	relaunch := func() {
		if in.action == actionDeleting {
			c.forget(in)
			return
		}
		if c.model.Choice(recreateKeeps) == "nothing" {
			in.name = c.inventName(in.mig)
			c.instances[zonalName{in.mig.zone, in.name}] = in
		}
		c.launch(in)
	}
	if in.exists() {
		c.w.Terminate(in.server, world.Removal{}, relaunch)
		return
	}
	c.w.BeginDelete(in.server, world.Removal{})
	c.w.Unlist(in.server)
	relaunch()
}

// remove deletes an instance to meet a lowered target. It stays in its group at least until the next event.
func (c *backend) remove(in *instance) {
	in.step.Stop()
	in.listedAction, in.action = in.action, actionDeleting
	c.publish(func() { in.listedAction = "" })
	c.notify(in, 0)
	switch s := in.server; {
	case s == nil || !s.State.Member:
		c.w.After(c.model.Duration(operationTime), func() { c.forget(in) })
	case s.State.Deleting:
		// It was being recreated, and that ends with the old VM.
	default:
		c.w.Terminate(s, world.Removal{Shrink: true}, func() { c.forget(in) })
	}
}

func (c *backend) forget(in *instance) {
	m := in.mig
	in.gone = true
	delete(c.byServer, in.server)
	m.instances = slices.DeleteFunc(m.instances, func(other *instance) bool { return other == in })
	c.dropIfDeleted(m)
}
