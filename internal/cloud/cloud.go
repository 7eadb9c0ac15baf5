// Package cloud says what the engine needs of an in-memory cloud.
package cloud

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// Cloud is one fake cloud. It translates its protocol to the world and back, and plays the cloud's
// own controller. It learns of servers that stop or vanish behind its back by observing the world.
type Cloud interface {
	// Services returns its APIs, other than Kubernetes'.
	Services() []gateway.Service
	// CreateGroup brings a new group to its target: at once with World.AddFirstServer if the group is First,
	// else by launching.
	CreateGroup(*world.Group)
	// Resize is an operator's edit. New bounds may exclude the size: the cloud does what it really does.
	Resize(g *world.Group, size, minimum, maximum int)
	// DeleteGroup calls World.DeleteGroup and removes the servers.
	DeleteGroup(*world.Group)
	// Rollout replaces every present server, one at a time, then calls done.
	Rollout(g *world.Group, done func())
}

// Patcher is a Cloud with objects of its own that a patch step can change.
type Patcher interface {
	// Patch applies a JSON merge patch to the cloud's object for a server, or for the group if s is nil.
	Patch(g *world.Group, s *world.Server, merge json.RawMessage) (changed bool, err error)
}

// Pooler is a Cloud that can have pools.
type Pooler interface {
	// PatchPool applies a JSON merge patch to a pool's object.
	PatchPool(g *world.Group, merge json.RawMessage) (changed bool, err error)
	SetPrice(scenarios.SetPrice) (changed bool)
}

// Notifier is a Cloud that gives news of its servers and images.
type Notifier interface {
	// ScheduleRetirement announces when a server will end. The engine ends it.
	ScheduleRetirement(s *world.Server, at time.Duration)
	// RecommendRebalance announces that a spot server is at a higher risk of being taken back.
	RecommendRebalance(*world.Server)
	ReleaseImage()
}

// Detacher is a Cloud whose servers can leave their group and run on.
type Detacher interface {
	// Detach is an operator's removal of a running member. It calls World.Detach.
	Detach(*world.Server)
}

// ErrTooLarge ends a run whose autoscaler asks for a size that the real service might grant, and
// that would cost too much memory here.
var ErrTooLarge = fmt.Errorf("a group of more than %d servers is not modelled", catalog.MaxNodes)

// TooLarge is the answer to such a request.
func TooLarge() gateway.Response { return gateway.Response{Unknown: ErrTooLarge} }

// EachGroup visits the first groups and those that the timeline creates, each with its path in the file.
func EachGroup(sc *scenarios.Scenario, visit func(path string, g scenarios.Group)) {
	for i, g := range sc.Groups {
		visit(fmt.Sprintf("groups[%d]", i), g)
	}
	for i, step := range sc.Timeline {
		if step.CreateGroup != nil {
			visit(fmt.Sprintf("timeline[%d].createGroup", i), *step.CreateGroup)
		}
	}
}

// NodeText writes a template's labels and taints as cluster-autoscaler reads them from a cloud: k=v,k=v
// and k=v:Effect,k=v:Effect.
func NodeText(node world.NodeSpec) (labels, taints string) {
	var pairs, effects []string
	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		pairs = append(pairs, key+"="+node.Labels[key])
	}
	for _, t := range node.Taints {
		effects = append(effects, t.Key+"="+t.Value+":"+t.Effect)
	}
	return strings.Join(pairs, ","), strings.Join(effects, ",")
}
