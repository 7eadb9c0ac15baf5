package aws

import (
	"slices"

	"github.com/simrun/simrun/internal/world"
)

// lackingZone returns a zone that has at least two instances fewer than another and can launch one
// more, or "" if the group is not to be rebalanced.
func (a *autoScalingGroup) lackingZone() string {
	w := a.cloud.world
	if a.Deleted || !w.Model.Bool(rebalance) || a.suspended(rebalanceProcess, launchProcess, terminateProcess) {
		return ""
	}
	zones, members := a.ZonesByNeed()
	for _, zone := range zones {
		if members[zones[len(zones)-1]]-members[zone] > 1 && w.CanLaunch(a.Group, zone) {
			return zone
		}
	}
	return ""
}

// rebalance launches one instance beyond the desired capacity. Once that is in service, which is
// before its Node is Ready, it terminates one in the fullest zone.
func (a *autoScalingGroup) rebalance() {
	w, zone := a.cloud.world, a.lackingZone()
	if zone == "" || a.successor != nil || len(a.refreshes) > 0 {
		return
	}
	// lackingZone has seen that some type can be launched there.
	successor, _ := a.launchIn(zone)
	a.successor = successor
	w.After(min(a.delay(pendingTime), a.Spec.BootTime), func() {
		if a.successor == successor && successor.State.Live && a.Capacity > a.Target {
			a.terminate(a.victim(), world.Removal{})
		}
		if a.successor == successor {
			a.successor = nil
		}
		a.wake()
	})
}

// replaceEarly is capacity rebalancing, which EKS turns on for its spot groups. It launches an instance beyond the
// desired capacity, and ends the one at risk once that is Ready.
func (a *autoScalingGroup) replaceEarly(atRisk *instance) {
	w := a.cloud.world
	if !managedByEKS(a.Spec) || a.suspended(launchProcess, terminateProcess) {
		return
	}
	replacement, _ := a.launchIn(atRisk.Zone)
	if replacement == nil {
		return
	}
	a.replacements = append(a.replacements, replacement)
	w.After(a.Spec.BootTime, func() {
		a.replacements = slices.DeleteFunc(a.replacements, func(i *instance) bool { return i == replacement })
		if atRisk.State.Live && a.Capacity > a.Target {
			a.terminate(atRisk, world.Removal{})
		}
		a.wake()
	})
}
