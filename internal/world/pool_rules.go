package world

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/simrun/simrun/internal/load/manifest"
)

// PoolUsage adds up what a pool's limits count of some servers.
func PoolUsage(servers []*Server) corev1.ResourceList {
	total := corev1.ResourceList{"nodes": *resource.NewQuantity(int64(len(servers)), resource.DecimalSI)}
	for _, s := range servers {
		size := manifest.ResourceList(0, 0, s.Shaped().Resources)
		maps.Copy(size, s.Shaped().Capacity)
		for name, amount := range size {
			amount = amount.DeepCopy()
			amount.Add(total[name])
			total[name] = amount
		}
	}
	return total
}

// LimitPassed names the first of the pool's limits that one more server would pass, or returns "".
func (p *Pool) LimitPassed(used corev1.ResourceList, more *Server) corev1.ResourceName {
	if len(p.Limits) == 0 {
		return ""
	}
	total := PoolUsage([]*Server{more})
	for _, name := range slices.Sorted(maps.Keys(p.Limits)) {
		amount := total[name]
		amount.Add(used[name])
		if amount.Cmp(p.Limits[name]) > 0 {
			return name
		}
	}
	return ""
}

// HasDrifted reports whether a launched claim says that it has drifted, or no longer matches its edited pool.
func (w *World) HasDrifted(c *NodeClaim) bool {
	p, s := c.Group.Pool, c.Server
	// A claim from the moment of an edit may have been made from either template.
	edited := p.Before != nil && c.Created < p.Since &&
		(c.Template != p.Template || !p.Admits(w.MachineLabels(c.Group, s.Shaped(), s.Zone)))
	return c.Drifted || edited
}
