// Package marks lists the taints by which the supported autoscalers choose a node for removal. Each
// autoscaler's policy names its own. The world and the invariants know only what the policy says.
package marks

import (
	"slices"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
)

// ClusterAutoscaler has the marks of cluster-autoscaler, which the reference uses too.
var ClusterAutoscaler = catalog.Marks{
	Taints:     []string{"ToBeDeletedByClusterAutoscaler"},
	SoftTaints: []string{"DeletionCandidateOfClusterAutoscaler"},
}

// Escalator has two marks. The second is set by an operator, to have a node removed as soon as it is empty.
var Escalator = catalog.Marks{Taints: []string{"atlassian.com/escalator", "atlassian.com/escalator-force"}}

// Karpenter has one mark.
var Karpenter = catalog.Marks{Taints: []string{karpenter.DisruptedTaint}}

// Any serves a run with no autoscaler, or with a program of which nothing is known.
var Any = catalog.Marks{
	Taints:     slices.Concat(ClusterAutoscaler.Taints, Escalator.Taints, Karpenter.Taints),
	SoftTaints: ClusterAutoscaler.SoftTaints,
}
