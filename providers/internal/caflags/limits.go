package caflags

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
)

// Limits returns the limits of the whole cluster that the flags set.
func (f *Flags) Limits() []autoscaler.Limit {
	nodes := catalog.Range{Max: cmp.Or(f.MaxNodesTotal, math.MaxInt)}
	limits := []autoscaler.Limit{
		{Unit: "nodes", Range: nodes, PerNode: func(autoscaler.NodeSize) float64 { return 1 }},
		// It counts a part of a core as a whole one.
		{
			Unit:    "cores",
			Range:   f.Cores,
			PerNode: func(n autoscaler.NodeSize) float64 { return math.Ceil(float64(n.CPU) / 1000) },
		},
		{
			Unit:    "GiB",
			Range:   f.MemoryGiB,
			PerNode: func(n autoscaler.NodeSize) float64 { return float64(n.Memory) / (1 << 30) },
		},
	}
	unset := func(l autoscaler.Limit) bool { return l.Range == catalog.Range{Max: math.MaxInt} }
	return append(slices.DeleteFunc(limits, unset), f.gpus...)
}

func (f *Flags) addGPULimit(_ int, value string) error {
	parts := strings.Split(value, ":")
	if len(parts) != 3 {
		return fmt.Errorf("%q is not TYPE:MIN:MAX", value)
	}
	amounts, err := catalog.ParseRange(parts[1], parts[2])
	perNode := func(n autoscaler.NodeSize) float64 {
		if n.Labels[f.provider.GPULabel] != parts[0] {
			return 0
		}
		return float64(n.GPUs)
	}
	f.gpus = append(f.gpus, autoscaler.Limit{Unit: parts[0] + " GPUs", Range: amounts, PerNode: perNode})
	return err
}
