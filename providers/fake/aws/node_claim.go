package aws

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func (c *backend) claimWritten(old, o *apiserver.Custom) {
	if p := c.pools[o.Labels[karpenter.PoolLabel]]; old == nil && p != nil {
		created := c.world.Now()
		if !c.world.Started() {
			created = c.world.Instant(o.CreationTimestamp.Time)
		}
		c.claims[o.Name] = c.world.AddNodeClaim(p.Group, o.Name, created)
	}
	if claim := c.claims[o.Name]; claim != nil {
		c.world.EditNodeClaim(claim, c.stateOf(o))
	}
}

func (c *backend) claimRemoved(o *apiserver.Custom) {
	if claim := c.claims[o.Name]; claim != nil {
		c.world.RemoveNodeClaim(claim)
	}
}

func (c *backend) stateOf(o *apiserver.Custom) world.NodeClaimState {
	var claim karpenter.NodeClaim
	_ = o.Decode(&claim) // A field that it cannot read stays empty.
	conditions := claim.Status.Conditions
	state := world.NodeClaimState{
		Initialized: meta.IsStatusConditionTrue(conditions, "Initialized"),
		Drifted:     meta.IsStatusConditionTrue(conditions, "Drifted"),
		Deleting:    o.DeletionTimestamp != nil,
		ExpireAfter: karpenter.Duration(claim.Spec.ExpireAfter),
		Grace:       karpenter.Duration(claim.Spec.TerminationGracePeriod),
		ForcedAt:    world.Never,
	}
	if m := c.instances[path.Base(claim.Status.ProviderID)]; m != nil {
		state.Server = m.Server
	}
	if why := meta.FindStatusCondition(conditions, "DisruptionReason"); why != nil && why.Status == metav1.ConditionTrue {
		state.Disruption = why.Reason
	}
	if at, err := time.Parse(time.RFC3339, o.Annotations[karpenter.TerminatesAt]); err == nil {
		state.ForcedAt = c.world.Instant(at)
	}
	return state
}

// foundMachine adds a first node as Karpenter would have left it: launched, registered and initialized.
func (c *backend) foundMachine(p *pool, like scenarios.FirstNodes) {
	w, class, spec := c.world, c.classOf(p), p.object.Spec.Template.Spec
	shape, zone := findShape(p.Pool.Shapes, like.InstanceType, like.Spot), like.Zone
	id := c.identity(p.Group, zone, shape.Index)
	id.Labels, id.Taints = w.MachineLabels(p.Group, shape, zone), p.Pool.Taints
	id.Labels[karpenter.RegisteredLabel], id.Labels[karpenter.InitializedLabel] = "true", "true"
	id.Annotations = p.object.Spec.Template.Metadata.Annotations
	subnets := c.subnetsOf(class)
	m := c.adopt(w.AddFirstServer(p.Group, zone, id), &instance{
		image:          c.imageFor(class, findType(c.offered(), shape.InstanceType)),
		subnet:         subnets[max(slices.IndexFunc(subnets, func(s subnet) bool { return s.zone == zone }), 0)].ID,
		securityGroups: securityGroupsOf(class),
		tags: map[string]string{
			karpenter.PoolLabel: p.Name, karpenter.ClassLabel: class.Name, eksClusterTag: wellknown.Cluster,
			"kubernetes.io/cluster/" + wellknown.Cluster: "owned",
		},
	})

	claim := &karpenter.NodeClaim{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Name: claimName(m), Labels: w.MachineLabels(p.Group, shape, zone), Annotations: id.Annotations,
		Finalizers:      []string{karpenter.Finalizer},
		OwnerReferences: []metav1.OwnerReference{ownerReference(poolResource.Kind, c.poolObjects.Get("", p.Name))},
	}}
	allocatable := manifest.ResourceList(shape.CPU, shape.Memory, shape.Resources)
	capacity := maps.Clone(allocatable)
	maps.Copy(capacity, shape.Capacity)
	claim.Status = karpenter.ClaimStatus{
		ProviderID: m.ProviderID, NodeName: m.NodeName, ImageID: m.image, Capacity: capacity, Allocatable: allocatable,
	}
	for _, name := range []string{"Launched", "Registered", "Initialized", string(corev1.NodeReady)} {
		claim.Status.Conditions = append(claim.Status.Conditions, metav1.Condition{
			Type: name, Reason: name, Status: metav1.ConditionTrue, ObservedGeneration: 1,
			LastTransitionTime: c.world.Timestamp(m.Launched),
		})
	}
	c.found(c.claimObjects, apiserver.CustomOf(claim), m.Launched)
	c.api.AdoptNode(m.Node, ownerReference(claimResource.Kind, c.claimObjects.Get("", claim.Name)), karpenter.Finalizer)
}

// claimName cannot be that of a claim whose name is generated, which ends in five characters.
func claimName(m *instance) string { return m.Group.Name + "-first-" + strconv.Itoa(m.Index) }

func ownerReference(kind string, owner *apiserver.Custom) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: karpenter.Group + "/v1", Kind: kind, Name: owner.Name, UID: owner.UID, BlockOwnerDeletion: new(true),
	}
}
