package invariants

import (
	"github.com/simrun/simrun/internal/judge"
	"github.com/simrun/simrun/internal/world"
)

// Change is one thing that happened in a run. Names that do not apply to it are empty.
type Change struct {
	Kind  ChangeKind
	Cause Cause
	// Node is a name such as workers-0. A pod's change has the Group and the Node that it is bound to.
	Group, Node   string
	Workload, Pod string
	// From and To are set on TargetChanged and WorkloadScaled.
	From, To int
}

// ChangeKind sorts changes. Later releases may add kinds.
type ChangeKind string

// The kinds of change.
const (
	GroupCreated  ChangeKind = "groupCreated"
	GroupDeleted  ChangeKind = "groupDeleted"
	TargetChanged ChangeKind = "targetChanged"

	ServerLaunched ChangeKind = "serverLaunched"
	// ServerDeleting is the start of an orderly removal. ServerGone is the end of any.
	ServerDeleting ChangeKind = "serverDeleting"
	ServerGone     ChangeKind = "serverGone"

	NodeRegistered ChangeKind = "nodeRegistered"
	// NodeChanged is any other change to a Node, its marks, or its server's power or membership.
	NodeChanged ChangeKind = "nodeChanged"
	NodeRemoved ChangeKind = "nodeRemoved"

	WorkloadScaled ChangeKind = "workloadScaled"
	PodCreated     ChangeKind = "podCreated"
	PodBound       ChangeKind = "podBound"
	// PodEvicted is the start of a pod's end through the Eviction API, and PodTerminating of any other.
	PodEvicted     ChangeKind = "podEvicted"
	PodTerminating ChangeKind = "podTerminating"
	PodGone        ChangeKind = "podGone"
)

// Cause is who set a change off, however much later it came.
type Cause struct {
	Actor Actor
	// Op and Request are the autoscaler's request, as in aws.SetDesiredCapacity and "workers desired=5".
	Op, Request string
	// Verb and Line are those of the scenario's step.
	Verb string
	Line int
}

// Actor is one of those that can set a change off.
type Actor string

// The actors. The cloud includes Kubernetes' own controllers.
const (
	Autoscaler Actor = "autoscaler"
	Scenario   Actor = "scenario"
	Cloud      Actor = "cloud"
)

var publicKinds = map[world.Kind]ChangeKind{
	world.GroupCreated:    GroupCreated,
	world.GroupDeleted:    GroupDeleted,
	world.TargetChanged:   TargetChanged,
	world.ServerLaunched:  ServerLaunched,
	world.DeletionBegan:   ServerDeleting,
	world.ServerDestroyed: ServerGone,
	world.NodeRegistered:  NodeRegistered,
	world.NodeChanged:     NodeChanged,
	world.ServerMarked:    NodeChanged,
	world.ServerStopped:   NodeChanged,
	world.ServerStarted:   NodeChanged,
	world.ServerAttached:  NodeChanged,
	world.ServerUnlisted:  NodeChanged,
	world.NodeRemoved:     NodeRemoved,
	world.WorkloadScaled:  WorkloadScaled,
	world.PodCreated:      PodCreated,
	world.PodBound:        PodBound,
	world.PodTerminating:  PodTerminating,
	world.PodRemoved:      PodGone,
}

// publicChange has no Kind for an entry of the ledger that only the built-in checks need.
func publicChange(c *judge.Change) Change {
	change := Change{Kind: publicKinds[c.Kind], Cause: Cause{Actor: Actor(c.Cause.Actor.String())}, From: c.From, To: c.To}
	if r := c.Cause.Request; r != nil {
		change.Cause.Op, change.Cause.Request = r.Op.Name, r.Summary
	}
	if s := c.Cause.Step; s != nil {
		change.Cause.Verb, change.Cause.Line = s.Verb(), s.Line
	}
	if c.Group != nil {
		change.Group = c.Group.Name
	}
	if c.Server != nil {
		change.Node = c.Server.Name
	}
	if c.Workload != nil {
		change.Workload = c.Workload.Name
	}
	if p := c.Pod; p != nil {
		change.Pod = p.Name
		if p.Node != nil {
			change.Node = p.Node.Server.Name
		}
		if p.Evicted && c.Kind == world.PodTerminating {
			change.Kind = PodEvicted
		}
	}
	return change
}
