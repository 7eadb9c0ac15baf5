package loop

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

// Provider is a cloud, in the shape of cluster-autoscaler's CloudProvider. The loop calls it from
// one goroutine.
type Provider interface {
	// Refresh reads the cloud. After an error, the groups that it could read are still usable.
	Refresh(context.Context) error
	// Groups returns the managed groups, always in the same order.
	Groups() []Group
}

// Tidier is a Provider whose failed or interrupted deletions can leave marks behind.
type Tidier interface {
	// Tidy removes the marks that the last Refresh found abandoned.
	Tidy(context.Context) error
}

// Group is a node group, in the shape of cluster-autoscaler's NodeGroup.
type Group interface {
	// ID is unique, and Name is what a call step calls the group.
	ID() string
	Name() string
	MinSize() int
	MaxSize() int
	TargetSize(context.Context) (int, error)
	Instances(context.Context) ([]Instance, error)
	// Template returns what a new node would look like, with no zone if it could start in several.
	// If it is nil, the loop copies the group's nodes.
	Template(context.Context) (*corev1.Node, error)

	IncreaseSize(ctx context.Context, delta int) error
	// DeleteNodes removes servers and lowers the target by as many. A server without a Node comes as
	// a stand-in that has no UID.
	DeleteNodes(context.Context, []*corev1.Node) error
	// DecreaseTargetSize gives up on n servers that have not started. n is positive.
	DecreaseTargetSize(ctx context.Context, n int) error
}

// RoughTemplate is the annotation of a template that has the right labels, but may lack taints and
// round its resources. The loop then takes those from the group's nodes.
const RoughTemplate = "simrun/rough-template"

// PartialTemplate is the annotation of a rough template that may also lack extended resources.
const PartialTemplate = "simrun/partial-template"

// FallbackTemplate is the annotation of a template that counts only until the group has had a node.
const FallbackTemplate = "simrun/fallback-template"

// Instance is a member of a group.
type Instance struct {
	// ID is its Node's provider id, or any unique text while it has no server.
	ID string
	// NodeName, if known, finds a Node that has lost its provider id.
	NodeName string
	State    State
	// Held is set while a request to remove it could cost another server.
	Held bool
	// Queued is set if it is held only by the members that are listed before it, and so can go with them.
	Queued bool
	// Weight is 0 in a group whose size counts servers.
	Weight int
}

// Units is how much of its group's size the instance fills.
func (i Instance) Units() int { return max(i.Weight, 1) }

// State is what the cloud says of an instance.
type State int

// The states of an instance.
const (
	Running State = iota
	Creating
	Failed
	Deleting
)

// Counter is a Group whose cloud counts its Ready Nodes. A list of Nodes that has fewer is stale.
type Counter interface{ ReadyNodes() int }
