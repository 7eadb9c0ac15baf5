// Package defect names the mistakes that the reference autoscaler can be made to repeat. Search for
// a constant to find its branch.
package defect

import (
	"slices"

	"github.com/simrun/simrun/scenarios"
)

// The defects, which All describes.
const (
	BatchKeepsMarks      = "clusterapi-batch-keeps-marks"
	BatchRedundantResize = "clusterapi-batch-redundant-resize"
	DeleteTwice          = "clusterapi-delete-twice"
	SingleZone           = "gce-single-zone"
	EmptyID              = "magnum-empty-id"
)

// All is sorted by name.
var All = []scenarios.Defect{
	{
		Name: BatchKeepsMarks, Cloud: scenarios.ClusterAPI,
		Summary: "A failure midway through a batch leaves the earlier Machines marked for deletion.",
		Source:  "https://github.com/kubernetes/autoscaler/pull/10197",
	},
	{
		Name: BatchRedundantResize, Cloud: scenarios.ClusterAPI,
		Summary: "Shrinks a pool without Machines once per node, forgets them, and fails if one more write of the same size does.",
		Source:  "https://github.com/kubernetes/autoscaler/pull/10197",
	},
	{
		Name: DeleteTwice, Cloud: scenarios.ClusterAPI,
		Summary: "Lowers the count for a Machine that is already being deleted.",
		Source:  "https://bugzilla.redhat.com/show_bug.cgi?id=1804738",
	},
	{
		Name: SingleZone, Cloud: scenarios.GCE,
		Summary: "Looks for instance groups in its own zone only.",
		Source:  "https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.27.5/cluster-autoscaler/cloudprovider/gce/gce_manager.go",
	},
	{
		Name: EmptyID, Cloud: scenarios.Magnum,
		Summary: "Sends an empty id for a server that has gone, and lowers the count again while it is still listed.",
		Source:  "https://github.com/kubernetes/autoscaler/issues/7776",
	},
}

// Set holds the defects that are switched on.
type Set []string

// Has reports whether a defect is switched on.
func (s Set) Has(name string) bool { return slices.Contains(s, name) }
