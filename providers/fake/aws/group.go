package aws

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// autoScalingGroup is a group and the controller that keeps it at its desired capacity.
type autoScalingGroup struct {
	*world.Group
	cloud *backend
	tags  []tag
	// activities holds the latest, oldest first.
	activities []activity
	next       *world.Timer
	// retrying is set while next is the retry of a failed launch.
	retrying  bool
	refreshes []*refresh
	// successor is the instance that a rebalance has launched beyond the desired capacity, until it is in service.
	successor *instance
	// replacements are those that it has launched for spot instances at risk, until they are Ready.
	replacements []*instance
}

const keptActivities = 100

func (a *autoScalingGroup) delay(s catalog.Switch) time.Duration {
	return a.cloud.world.Model.Duration(s)
}

func (a *autoScalingGroup) identity(zone string, shape int) world.Identity {
	id := a.cloud.identity(a.Group, zone, shape)
	id.Labels = map[string]string{wellknown.InstanceTypeLabel: a.typeOf(shape), "topology.kubernetes.io/region": Region}
	return id
}

func (a *autoScalingGroup) adopt(s *world.Server) *instance {
	tags := map[string]string{"aws:autoscaling:groupName": a.Name}
	return a.cloud.adopt(s, &instance{group: a, image: amd64Image.id(0), subnet: a.subnet(s.Zone), tags: tags})
}

func (a *autoScalingGroup) setDesired(desired int) {
	if desired > a.Target {
		a.successor = nil // It is needed in its own right now.
	}
	a.cloud.world.SetTarget(a.Group, desired)
	a.wake()
}

// wake has the group look at its capacity soon.
func (a *autoScalingGroup) wake() {
	if a.next.Active() && !a.retrying {
		return
	}
	a.next.Stop()
	a.retrying = false
	a.after(a.delay(activityDelay))
}

func (a *autoScalingGroup) after(d time.Duration) {
	w := a.cloud.world
	w.As(world.Cause{}, func() { a.next = w.After(d, a.reconcile) })
}

func (a *autoScalingGroup) reconcile() {
	a.retrying = false
	if a.Deleted {
		return
	}
	for a.surplus() && !a.suspended(terminateProcess) {
		a.terminate(a.victim(), world.Removal{Shrink: true})
	}
	for a.Capacity < a.Target && !a.suspended(launchProcess) {
		if !a.launch() {
			a.retrying = true
			a.next.Stop()
			a.after(max(a.delay(launchRetry), time.Second))
			return
		}
	}
	a.continueRefresh()
	a.rebalance()
}

// surplus reports whether a lowered desired capacity is still unmet.
func (a *autoScalingGroup) surplus() bool {
	return a.excess() > 0 && slices.ContainsFunc(a.Servers, a.dispensable)
}

func (a *autoScalingGroup) excess() int {
	excess := a.Capacity - a.Target
	for _, early := range append(slices.Clip(a.replacements), a.successor) {
		if early != nil && early.State.Live {
			excess -= early.Shaped().Weight
		}
	}
	return excess
}

// dispensable reports whether the group would still have its desired capacity without a member.
func (a *autoScalingGroup) dispensable(s *world.Server) bool {
	return s.State.Live && s.Shaped().Weight <= a.excess()
}

// launch tries each zone in turn.
func (a *autoScalingGroup) launch() bool {
	zones, _ := a.ZonesByNeed()
	var message string
	for _, zone := range zones {
		launched, refusal := a.launchIn(zone)
		if launched != nil {
			return true
		}
		_, message = launchError(refusal, instanceType(a.Spec), naming.Zone(zone))
	}
	message += " Launching EC2 instance failed."
	a.record(activity{Description: "Launching a new EC2 instance.  Status Reason: " + message, StatusMessage: message})
	return false
}

// launchIn tries each of the group's types in turn.
func (a *autoScalingGroup) launchIn(zone string) (i *instance, refusal world.Refusal) {
	w := a.cloud.world
	for n, shape := range a.Shapes {
		refusal = w.AdmitShape(a.Group, shape, zone, 1)
		if refusal == "" {
			i = a.adopt(w.Launch(a.Group, zone, a.identity(zone, n)))
			a.record(
				activity{Description: "Launching a new EC2 instance: " + i.ID, unfinished: func() bool { return i.pending }},
			)
			break
		}
	}
	return i, refusal
}

func launchError(refusal world.Refusal, instanceType, zone string) (code, message string) {
	if refusal == world.NoAddresses {
		return "InsufficientFreeAddressesInSubnet", "There are not enough free addresses in the subnet of " + zone + "."
	}
	if refusal == scenarios.Quota {
		return "VcpuLimitExceeded", "You have requested more vCPU capacity than your current vCPU limit allows for the instance bucket that the specified instance type belongs to."
	}
	return "InsufficientInstanceCapacity", fmt.Sprintf(
		"We currently do not have sufficient %s capacity in the Availability Zone you requested (%s).",
		instanceType,
		zone,
	)
}

func (a *autoScalingGroup) record(act activity) activity {
	act.ActivityID, act.AutoScalingGroupName = a.cloud.newID("activity"), a.Name
	act.Cause = "The group's capacity differed from its desired capacity, or a user asked."
	act.StartTime = timestamp(a.cloud.world, a.cloud.world.Now())
	a.activities = append(a.activities[max(len(a.activities)-keptActivities+1, 0):], act)
	return act.now()
}

// victim is the termination policy: the fullest zone, then an outdated instance, then the group's own
// choice. It knows nothing of taints or pods.
func (a *autoScalingGroup) victim() *instance {
	w := a.cloud.world
	_, members := a.ZonesByNeed()
	candidates := a.Live()
	if a.surplus() {
		candidates = slices.DeleteFunc(candidates, func(s *world.Server) bool { return !a.dispensable(s) })
	}
	fullest := slices.MaxFunc(candidates, func(x, y *world.Server) int { return members[x.Zone] - members[y.Zone] }).Zone
	candidates = slices.DeleteFunc(candidates, func(s *world.Server) bool { return members[s.Zone] < members[fullest] })
	if a.Spec.Victim == "" && slices.ContainsFunc(candidates, a.outdated) {
		candidates = slices.DeleteFunc(candidates, func(s *world.Server) bool { return !a.outdated(s) })
	}
	var s *world.Server
	switch a.Spec.Victim {
	case scenarios.Oldest:
		s = candidates[0]
	case scenarios.Newest:
		s = candidates[len(candidates)-1]
	case scenarios.Random:
		s = candidates[w.Rand("aws/victim/"+a.Name).IntN(len(candidates))]
	default:
		// The default policy takes the instance nearest to its next billing hour.
		s = slices.MaxFunc(candidates, func(x, y *world.Server) int {
			return cmp.Compare((w.Now()-x.Launched)%time.Hour, (w.Now()-y.Launched)%time.Hour)
		})
	}
	return a.cloud.instances[s.ID]
}

func (a *autoScalingGroup) terminate(i *instance, how world.Removal) activity {
	w := a.cloud.world
	if !i.State.Deleting {
		how.Drains = a.drainLimit() > 0 && i.State.Running && i.Node != nil
		w.BeginDelete(i.Server, how)
		i.held = true
		proceed := func() {
			w.WhenReleased(i.Server, func() { i.held = false })
			w.Terminate(i.Server, how, nil)
		}
		if how.Drains {
			w.Drain(i.Node, a.drainLimit(), proceed)
		} else {
			proceed()
		}
	}
	unfinished := func() bool { return i.State.Member }
	return a.record(activity{Description: "Terminating EC2 instance: " + i.ID, unfinished: unfinished})
}

// drainLimit is for how long EKS's lifecycle hook drains a node of the group, or 0 if it has none.
func (a *autoScalingGroup) drainLimit() time.Duration {
	if !managedByEKS(a.Spec) {
		return 0
	}
	return a.delay(managedDrain)
}

// checkHealth replaces an instance that does not run. The EC2 check cannot see a silent kubelet.
func (a *autoScalingGroup) checkHealth(s *world.Server) {
	if s.State.Live && !s.State.Running && !a.suspended(healthProcess, replaceProcess, terminateProcess) {
		i := a.cloud.instances[s.ID]
		i.unhealthy = true
		// With a lowered target still unmet, this is the instance that the group gives up.
		a.terminate(i, world.Removal{Shrink: a.surplus()})
		a.wake()
	}
}

func (i *instance) lifecycleState() string {
	switch {
	case i.held:
		return "Terminating:Wait"
	case i.State.Deleting:
		return "Terminating"
	case i.pending:
		return "Pending"
	}
	return "InService"
}
