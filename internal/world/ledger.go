package world

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/scenarios"
)

// Actor is who set a change off.
type Actor uint8

// The actors. The cloud includes Kubernetes' own controllers, and the autoscaler the programs alongside it.
const (
	Cloud Actor = iota
	Scenario
	Autoscaler
)

func (a Actor) String() string { return [...]string{"cloud", "scenario", "autoscaler"}[a] }

// Cause is the origin of a change.
type Cause struct {
	Actor Actor
	// Request is set if the autoscaler's request led to it, and Step if a timeline step did.
	Request *Request
	Step    *scenarios.Step
	// Client says which program it was, if one was.
	Client *Client
}

// Request is one of the autoscaler's requests.
type Request struct {
	// Number counts the requests from 1, as they are sent.
	Number  int
	Client  *Client
	Op      catalog.Op
	Summary string
	Groups  []*Group
	// Ended is when the client had its answer or gave up, and Never until then.
	Sent, Ended time.Duration
	// InCall is set if it was sent during a call step.
	InCall bool
	// Precondition is set if the API lets a client make this write depend on what it last read.
	Precondition bool
	// Incidental is set on housekeeping, such as events and leases.
	Incidental bool

	// Advisory is set on a write that only tells people something, so that a client can do without it.
	Advisory bool
	// Sender returns the stack that sent it. It is nil if that is not known.
	Sender func() []source.Frame

	// The rest is known once it is Answered.
	Outcome string
	Failed  bool
	// Fault is the one that hit it, if any. FailedByFault is set if that made it fail, and Hung if it also
	// gets no answer. Delay is how late the answer is.
	Fault               *Fault
	FailedByFault, Hung bool
	Delay               time.Duration
	// NoRoom is set if a fault refused a launch that it asked for.
	NoRoom bool
	// Lacks is nil unless its roles forbade it, which counts as a fault.
	Lacks *manifest.Permission
}

// Kind sorts changes.
type Kind uint8

// The kinds of change, each with the fields of Change that it sets.
const (
	// GroupCreated, GroupDeleted: Group.
	GroupCreated Kind = iota
	GroupDeleted
	// TargetAsked and TargetChanged: Group, From, To. The first comes before the cloud may refuse.
	TargetAsked
	TargetChanged
	// BoundsChanged: Group, and the old minimum and maximum in From and To.
	BoundsChanged
	// LaunchRefused: Group, Text.
	LaunchRefused
	// GroupShown: Group. An answer to the autoscaler has shown it.
	GroupShown
	// PauseChanged: Group.
	PauseChanged
	// PoolChanged and PriceChanged: Group.
	PoolChanged
	PriceChanged
	// The changes of a NodeClaim: Group, NodeClaim.
	NodeClaimCreated
	NodeClaimLaunched
	NodeClaimChanged
	NodeClaimDisrupted
	NodeClaimDeleted
	NodeClaimRemoved

	// The changes of a fault: Fault. It fires each time that it changes something.
	FaultBegan
	FaultFired
	FaultEnded

	// From here to NodeRemoved: Group, Server, Was.
	ServerLaunched
	ServerAttached
	ServerStopped
	ServerStarted
	ReclaimNoticed
	// ServerMarked is for a mark or a choice that is not on the Node.
	ServerMarked
	// DeletionBegan also sets Removal.
	DeletionBegan
	ServerDestroyed
	ServerUnlisted
	// The three changes of a node also set Node, and Text if its State does not tell what happened.
	NodeRegistered
	NodeChanged
	NodeRemoved

	// WorkloadScaled: Workload, From, To, and Text if no step of its own says so. A new workload has one too.
	WorkloadScaled
	// RevisionChanged and RevisionRetired: Workload, Revision. It has become the newest, or is about to make or
	// delete pods; or it has gone.
	RevisionChanged
	RevisionRetired
	// JobFailed: Workload, Revision, and in Text why it gave up.
	JobFailed
	// ObjectsApplied sets nothing. A step has changed Manifests and Budgets.
	ObjectsApplied
	// The changes of a pod: Workload, Pod, and Group if it is bound.
	PodCreated
	PodUnschedulable
	PodBound
	// PodChanged is for a pod that starts or stops running, or being ready.
	PodChanged
	PodTerminating
	PodRemoved
	// ClaimChanged: Claim. It is created, or gets its volume.
	ClaimChanged

	// Requested and Answered: Request. What it changes comes between them.
	Requested
	Answered
	// Abandoned: Request. A fault held its answer up, and the client has stopped waiting.
	Abandoned
	// Misled: Request, Fault. Stale reads have made its answer show the past.
	Misled
	// EvictionRefused: Group, Node, Workload. A disruption budget has kept one of the node's pods.
	EvictionRefused
	// Said: About, Text. The autoscaler has written an Event.
	Said
	// StepFired: Text, and Group if it has one.
	StepFired
	// CallEnded: Step, Err. A call step has its outcome, after any retries.
	CallEnded
	// Exited and Crashed: Text, Stack, Pause. The autoscaler has ended of its own accord.
	Exited
	Crashed
	// Elected sets nothing. The client that is its cause has taken its program's lease.
	Elected
)

// Change is one entry of the ledger.
type Change struct {
	Kind  Kind
	Cause Cause

	Group     *Group
	Server    *Server
	Node      *Node
	Workload  *Workload
	Revision  *Revision
	Pod       *Pod
	Claim     *Claim
	NodeClaim *NodeClaim
	Request   *Request
	Step      *Step
	Fault     *Fault
	About     *corev1.ObjectReference

	From, To int
	// Relative is set on a TargetAsked whose request gave a difference, and not a size.
	Relative bool
	// Was is the server's state before the change.
	Was     State
	Removal Removal
	// Cut is set on the change with which a pod that served stops doing so, unless it finished or its
	// workload shrank.
	Cut bool
	// Pause is how long it will be until the autoscaler is started again.
	Pause time.Duration

	Text  string
	Stack string
	Err   error
}

// Observe has every later change passed to observer, as it happens. An observer must not change the
// world there and then: it can set an event for After(0).
func (w *World) Observe(observer func(*Change)) { w.observers = append(w.observers, observer) }

// Emit enters a change in the ledger, under the present cause.
func (w *World) Emit(c Change) {
	c.Cause = w.cause
	for _, observer := range w.observers {
		observer(&c)
	}
}
