// Package defect names the mistakes that the reference autoscaler can be made to repeat. Search for
// a constant to find its branch.
package defect

import (
	"fmt"
	"slices"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// The defects, which All describes.
const (
	ShrinksToCount       = "aws-shrinks-to-count"
	CachedCapacity       = "azure-cached-capacity"
	DoubleDecrement      = "azure-double-decrement"
	RemembersStrangers   = "azure-remembers-strangers"
	UnknownCapacity      = "azure-unknown-capacity"
	BatchKeepsMarks      = "clusterapi-batch-keeps-marks"
	BatchRedundantResize = "clusterapi-batch-redundant-resize"
	CachedReplicas       = "clusterapi-cached-replicas"
	DeleteTwice          = "clusterapi-delete-twice"
	IgnoresPause         = "clusterapi-ignores-pause"
	NilGroup             = "clusterapi-nil-group"
	PollsScale           = "clusterapi-polls-scale"
	StuckAboveMax        = "clusterapi-stuck-above-max"
	DeletesPods          = "deletes-pods"
	EvictsUnmarked       = "evicts-unmarked"
	FirstPage            = "gce-first-page"
	SingleZone           = "gce-single-zone"
	IgnoresOptOuts       = "ignores-opt-outs"
	KeepsMarks           = "keeps-marks-under-demand"
	EmptyID              = "magnum-empty-id"
	NoSecondLook         = "no-second-look"
	StopsAtError         = "stops-at-error"
	StopsAtStranger      = "stops-at-stranger"
)

// faq is the source of the defects that break one of cluster-autoscaler's rules, and repeat no incident.
const faq = "https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/FAQ.md"

// All is sorted by name.
var All = []scenarios.Defect{
	{
		Name: ShrinksToCount, Cloud: scenarios.AWS,
		Summary: "Gives up on missing instances by setting the desired capacity to those that exist, whatever the minimum.",
		Source:  "https://github.com/kubernetes/autoscaler/issues/9043",
	},
	{
		Name: CachedCapacity, Cloud: scenarios.Azure,
		Summary: "Trusts for 5 minutes what it last read of a set, so two deletes both find it above its minimum.",
		Source:  "https://github.com/kubernetes/autoscaler/pull/4685",
	},
	{
		Name:    DoubleDecrement,
		Cloud:   scenarios.Azure,
		Summary: "Lowers its own idea of the capacity for each failed VM that it deletes, though the capacity never counted them.",
		Source:  "https://github.com/kubernetes/autoscaler/pull/4130",
	},
	{
		Name: RemembersStrangers, Cloud: scenarios.Azure,
		Summary: "Takes a Node that no list showed at first for a stranger ever after, and ends each scan at it.",
		Source:  "https://github.com/kubernetes/autoscaler/issues/2538",
	},
	{
		Name: UnknownCapacity, Cloud: scenarios.Azure,
		Summary: "Takes a capacity that it could not read for -1, and grows the set from there.",
		Source:  "https://github.com/kubernetes/autoscaler/issues/3240",
	},
	{
		Name: BatchKeepsMarks, Cloud: scenarios.ClusterAPI,
		Summary: "A failure midway through a batch leaves the earlier Machines marked for deletion.",
		Source:  "https://github.com/kubernetes/autoscaler/pull/10197",
	},
	{
		Name:    BatchRedundantResize,
		Cloud:   scenarios.ClusterAPI,
		Summary: "Shrinks a pool without Machines once per node, forgets them, and fails if one more write of the same size does.",
		Source:  "https://github.com/kubernetes/autoscaler/pull/10197",
	},
	{
		Name: CachedReplicas, Cloud: scenarios.ClusterAPI,
		Summary: "Each removal of a batch lowers the same remembered count, so only one Machine goes.",
		Source:  "https://github.com/kubernetes/autoscaler/issues/3104",
	},
	{
		Name: DeleteTwice, Cloud: scenarios.ClusterAPI,
		Summary: "Lowers the count for a Machine that is already being deleted.",
		Source:  "https://bugzilla.redhat.com/show_bug.cgi?id=1804738",
	},
	{
		Name: IgnoresPause, Cloud: scenarios.ClusterAPI,
		Summary: "Drains and resizes a group that has the pause annotation.",
		Source:  "https://github.com/kubernetes/autoscaler/issues/9345",
	},
	{
		Name: NilGroup, Cloud: scenarios.ClusterAPI,
		Summary: "Dereferences a group that has been deleted.",
		Source:  "https://github.com/kubernetes/autoscaler/issues/9277",
	},
	{
		Name: PollsScale, Cloud: scenarios.ClusterAPI,
		Summary: "Reads the scale subresource in every scan.",
		Source:  "https://github.com/kubernetes/autoscaler/issues/5025",
	},
	{
		Name: StuckAboveMax, Cloud: scenarios.ClusterAPI,
		Summary: "Refuses a step down that would still leave the group above its maximum.",
		Source:  "https://github.com/kubernetes/autoscaler/issues/9395",
	},
	{Name: DeletesPods, Summary: "Drains a node by deleting its pods, whatever their budgets say.", Source: faq},
	{Name: EvictsUnmarked, Summary: "Evicts an idle node's pods without marking it, so that they come back.", Source: faq},
	{
		Name: FirstPage, Cloud: scenarios.GCE,
		Summary: "Reads only the first page of a group's instances.",
		Source:  "https://github.com/kubernetes/autoscaler/pull/6376",
	},
	{
		Name:    SingleZone,
		Cloud:   scenarios.GCE,
		Summary: "Looks for instance groups in its own zone only.",
		Source:  "https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.27.5/cluster-autoscaler/cloudprovider/gce/gce_manager.go",
	},
	{Name: IgnoresOptOuts, Summary: "Removes the nodes, and evicts the pods, that have opted out.", Source: faq},
	{
		Name:    KeepsMarks,
		Summary: "Keeps its marks on nodes that pending pods need.",
		Source:  "https://github.com/atlassian/escalator/issues/107",
	},
	{
		Name: EmptyID, Cloud: scenarios.Magnum,
		Summary: "Sends an empty id for a server that has gone, and lowers the count again while it is still listed.",
		Source:  "https://github.com/kubernetes/autoscaler/issues/7776",
	},
	{
		Name:    NoSecondLook,
		Summary: "Deletes a node that was empty before it was marked, without looking again.",
		Source:  "https://github.com/kubernetes/autoscaler/issues/5790",
	},
	{
		Name:    StopsAtError,
		Summary: "Scales no group while one of them cannot be read.",
		Source:  "https://github.com/kubernetes/autoscaler/pull/5853",
	},
	{
		Name:    StopsAtStranger,
		Summary: "Scales no group while some node is in none of them.",
		Source:  "https://github.com/kubernetes/autoscaler/issues/2281",
	},
}

// Set holds the defects that are switched on.
type Set []string

// Has reports whether a defect is switched on.
func (s Set) Has(name string) bool { return slices.Contains(s, name) }

// Check returns a *autoscaler.Misconfigured if the set names a defect that there is not.
func (s Set) Check() error {
	for i, name := range s {
		if !slices.ContainsFunc(All, func(d scenarios.Defect) bool { return d.Name == name }) {
			return &autoscaler.Misconfigured{Problems: []catalog.Problem{{
				Path:    fmt.Sprintf("autoscaler.defects[%d]", i),
				Message: fmt.Sprintf("the reference has no defect %q: see simrun list defects", name),
			}}}
		}
	}
	return nil
}
