package autoscaler

import (
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// Limit is the least and the most of something that the whole cluster may have.
type Limit struct {
	// Unit follows an amount, as in "cores".
	Unit string
	catalog.Range
	// PerNode is how much of it one node has.
	PerNode func(NodeSize) float64
}

// NodeSize is what limits count of a node.
type NodeSize struct {
	CPU    scenarios.MilliCPU
	Memory scenarios.Bytes
	GPUs   int
	Labels map[string]string
}

// GPUResource is the extended resource that a limit of GPUs counts.
const GPUResource = "nvidia.com/gpu"

// SizeOf returns the size of a group's nodes.
func SizeOf(g scenarios.Group) NodeSize {
	return NodeSize{CPU: g.CPU, Memory: g.Memory, GPUs: g.Resources[GPUResource], Labels: g.Labels}
}
