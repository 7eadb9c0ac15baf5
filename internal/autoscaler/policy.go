package autoscaler

import (
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
)

// Policy is how an autoscaler is configured to treat one group. It is all that the invariants know
// of the autoscaler. The zero value reads its bounds from the cloud and covers every pod.
type Policy struct {
	// Unmanaged is set if neither its flags nor its discovery cover the group.
	Unmanaged bool
	// Bounds are those that it is configured with. The cloud's own apply as well.
	Bounds *Bounds
	// Covers reports whether it would grow the group for this workload. Nil covers all.
	Covers func(*manifest.Workload) bool
	// Expendable reports whether it may remove a node without evicting this workload's pods, and
	// Unevictable whether they keep it from removing one. Nil is false for all.
	Expendable, Unevictable func(*manifest.Workload) bool
	// PodOptedOut reports whether it has been told never to evict this workload's pods. Nil is false.
	PodOptedOut func(*manifest.Workload) bool
	// Limits hold for the whole cluster, and so are the same in every group's policy.
	Limits []Limit
	// Halts reports whether it stops all work while so many of so many nodes are unready. Nil is never.
	Halts func(unready, nodes int) bool
	// Retry is how long it may take to try a failed read again, and Backoff a failed growth.
	Retry, Backoff time.Duration
	// DryRun is set if it is told to change nothing.
	DryRun bool

	// ScaleUpDelay is how long it leaves a new pod pending before it acts.
	ScaleUpDelay time.Duration
	// PodDelay is how much longer it leaves this workload's pods pending. Nil is 0.
	PodDelay func(*manifest.Workload) time.Duration
	// NotFromZero is set if it does not grow a group that has no working node.
	NotFromZero bool
	// ScaleUpAbove is the utilization, from 0 to 1, past which it adds spare room. 0 is none.
	ScaleUpAbove float64
	// KeepsMinimum is set if it is meant to raise a target that is below the minimum, even with no demand.
	KeepsMinimum bool
	// JoinTimeout is how long it waits for a server to join before it gives up on it.
	JoinTimeout time.Duration

	// ForcesOutFailed is set if it may take a group below its minimum to remove a server that does not work.
	ForcesOutFailed bool

	// NoScaleDown is set if it cannot be expected to remove idle nodes, and KeepsNodes if it is told not to.
	NoScaleDown, KeepsNodes bool
	// QuietAfterGrowth is how long after growing any group it leaves this one's idle nodes alone.
	QuietAfterGrowth time.Duration
	// ScaleDownBelow is the utilization under which it shrinks the group. 0 is unknown.
	ScaleDownBelow float64
	// NodeBusyAbove is the utilization from which it keeps a single node. 0 is none.
	NodeBusyAbove float64
	// ScaleDownDelay is the sum of its waits before it starts to remove an idle node.
	ScaleDownDelay time.Duration
	// MarkGrace is how long it may keep a node marked while it drains or waits.
	MarkGrace time.Duration
	// HardGrace is how long after marking a node it may remove it with pods still there. 0 is never.
	HardGrace time.Duration
	// Marks are the taints that it puts on the nodes that it is about to remove.
	Marks catalog.Marks
	// MarkEvicts is set if it is told to give its mark the effect NoExecute, which heeds no budget.
	MarkEvicts bool
	// OptedOut reports whether a node's annotations exempt it from removal. Nil exempts none.
	OptedOut func(annotations map[string]string) bool
	// HeedsNotices is set if it is told of the servers that the cloud is about to take back.
	HeedsNotices bool
	// MaxNodeAge is the age at which it replaces a node. 0 is never.
	MaxNodeAge time.Duration
}

// Bounds are the least and the greatest target of a group.
type Bounds = catalog.Range
