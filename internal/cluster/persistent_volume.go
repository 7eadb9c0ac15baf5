package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
)

// storage holds the claims, and the volumes that no claim has taken.
type storage struct {
	uses   map[*world.Claim]*claimUse
	claims map[types.NamespacedName]*world.Claim
	spare  []*corev1.PersistentVolume
}

// claimUse is who uses a claim.
type claimUse struct {
	// users counts the pods that have it and a node, trials included. pods holds the real ones, oldest first.
	users int
	pods  []*world.Pod
	// mountedOn is a node that still has its volume though its pod has gone, until detach.
	mountedOn *world.Node
	detach    *world.Timer
}

func (cl *Cluster) useOf(c *world.Claim) *claimUse { return cl.storage.uses[c] }

func claimCount(r *world.Revision) int {
	n := len(r.ClaimTemplates)
	for i := range r.Template.Spec.Volumes {
		n += one(r.Template.Spec.Volumes[i].PersistentVolumeClaim != nil)
	}
	return n
}

func (cl *Cluster) startStorage() {
	cl.storage = storage{uses: map[*world.Claim]*claimUse{}, claims: map[types.NamespacedName]*world.Claim{}}
	cl.addStorage(cl.Manifests.Volumes, cl.Manifests.Claims)
}

func (cl *Cluster) addStorage(volumes []*corev1.PersistentVolume, claims []*corev1.PersistentVolumeClaim) {
	cl.storage.spare = append(cl.storage.spare, volumes...)
	// The claims that name their volume go first, so that no other takes it.
	for _, named := range []bool{true, false} {
		for _, claim := range claims {
			made := cl.storage.claims[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}] != nil
			if !made && named == (claim.Spec.VolumeName != "") {
				cl.newClaim(claim)
			}
		}
	}
	if len(volumes) > 0 && cl.Pending > 0 {
		cl.wakeScheduler()
	}
}

func (cl *Cluster) claimsOf(p *world.Pod) (claims []*world.Claim) {
	wl := p.Revision
	find := func(name string) *world.Claim {
		return cl.storage.claims[types.NamespacedName{Namespace: wl.Namespace, Name: name}]
	}
	for _, template := range wl.ClaimTemplates {
		template.Name, template.Namespace = template.Name+"-"+p.Name, wl.Namespace
		if find(template.Name) == nil {
			cl.newClaim(&template)
		}
		claims = append(claims, find(template.Name))
	}
	for i := range wl.Template.Spec.Volumes {
		if source := wl.Template.Spec.Volumes[i].PersistentVolumeClaim; source != nil {
			claims = append(claims, find(source.ClaimName))
		}
	}
	return claims
}

func (cl *Cluster) newClaim(object *corev1.PersistentVolumeClaim) {
	c := &world.Claim{
		PersistentVolumeClaim: object,
		Class:                 cl.Manifests.StorageClass(volumehelpers.GetPersistentVolumeClaimClass(object)),
	}
	cl.storage.claims[types.NamespacedName{Namespace: c.Namespace, Name: c.Name}] = c
	cl.storage.uses[c] = &claimUse{}
	reserved := slices.IndexFunc(cl.storage.spare, func(v *corev1.PersistentVolume) bool {
		ref := v.Spec.ClaimRef
		return v.Name == c.Spec.VolumeName || ref != nil && ref.Namespace == c.Namespace && ref.Name == c.Name
	})
	switch {
	case reserved >= 0:
		cl.give(c, cl.storage.spare[reserved])
	case !awaitsPod(c):
		cl.bindAtOnce(c)
	}
	if c.Volume == nil {
		cl.Emit(world.Change{Kind: world.ClaimChanged, Claim: c})
	}
}

func awaitsPod(c *world.Claim) bool {
	return c.Class != nil && *c.Class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

// bindAtOnce meets a claim before any pod has a say, and so in any zone that its class allows.
func (cl *Cluster) bindAtOnce(c *world.Claim) {
	if v := cl.spareFor(c, nil); v != nil {
		cl.give(c, v)
		return
	}
	var places []*world.Node
	for _, g := range cl.Groups {
		places = append(
			places,
			slices.DeleteFunc(slices.Clone(cl.NewNodes(g)), func(n *world.Node) bool { return !canBeMadeOn(c, n) })...)
	}
	if len(places) > 0 {
		cl.give(c, cl.provision(c, places[cl.Hash("volume/"+c.Namespace+"/"+c.Name, 0)%uint64(len(places))]))
	}
}

// spareFor returns the smallest ready-made volume that meets a claim on a node, which may be nil for
// any. It passes over those that are taken.
func (cl *Cluster) spareFor(c *world.Claim, n *world.Node, taken ...*corev1.PersistentVolume) *corev1.PersistentVolume {
	var best *corev1.PersistentVolume
	for _, v := range cl.storage.spare {
		size := v.Spec.Capacity.Storage()
		if v.Spec.ClaimRef == nil && !slices.Contains(taken, v) &&
			volumehelpers.CheckAccessModes(c.PersistentVolumeClaim, v) &&
			volumehelpers.GetPersistentVolumeClass(v) == volumehelpers.GetPersistentVolumeClaimClass(c.PersistentVolumeClaim) &&
			!volumehelpers.CheckVolumeModeMismatches(&c.Spec, &v.Spec) &&
			size.Cmp(*c.Spec.Resources.Requests.Storage()) >= 0 &&
			(c.Spec.Selector == nil || parsed(c.Spec.Selector).Matches(labels.Set(v.Labels))) &&
			(n == nil || reaches(n, v)) &&
			(best == nil || size.Cmp(*best.Spec.Capacity.Storage()) < 0) {
			best = v
		}
	}
	return best
}

func reaches(n *world.Node, v *corev1.PersistentVolume) bool {
	return volumehelpers.CheckNodeAffinity(v, n.Labels) == nil
}

func canBeMadeOn(c *world.Claim, n *world.Node) bool {
	if c.Class == nil || c.Class.Provisioner == volumehelpers.NotSupportedProvisioner {
		return false
	}
	allowed := &corev1.NodeSelector{}
	for _, term := range c.Class.AllowedTopologies {
		var all []corev1.NodeSelectorRequirement
		for _, r := range term.MatchLabelExpressions {
			all = append(all, corev1.NodeSelectorRequirement{Key: r.Key, Operator: corev1.NodeSelectorOpIn, Values: r.Values})
		}
		allowed.NodeSelectorTerms = append(allowed.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchExpressions: all})
	}
	// A malformed term allows nothing.
	matches, _ := corev1helpers.MatchNodeSelectorTerms(
		&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: n.Labels}},
		allowed,
	)
	return matches || len(allowed.NodeSelectorTerms) == 0
}

func (cl *Cluster) provision(c *world.Claim, n *world.Node) *corev1.PersistentVolume {
	v := &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{
		AccessModes: c.Spec.AccessModes, Capacity: c.Spec.Resources.Requests, StorageClassName: c.Class.Name,
	}}
	v.Name = "pvc-" + cl.UUID("claim/"+c.Namespace+"/"+c.Name)
	v.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: c.Class.Provisioner, VolumeHandle: v.Name}
	if key := manifest.TopologyOf(c.Class.Provisioner); key != "" {
		v.Spec.NodeAffinity = manifest.TiedTo(key, n.Labels[key])
	}
	return v
}

func (cl *Cluster) give(c *world.Claim, v *corev1.PersistentVolume) {
	c.Volume = v
	cl.storage.spare = slices.DeleteFunc(cl.storage.spare, func(other *corev1.PersistentVolume) bool { return other == v })
	cl.Emit(world.Change{Kind: world.ClaimChanged, Claim: c})
}

// bindClaims gives volumes to the claims of a pod that has just got its node.
func (cl *Cluster) bindClaims(p *world.Pod) {
	for _, c := range p.Claims {
		cl.useOf(c).pods = append(cl.useOf(c).pods, p)
		if c.Volume != nil {
			continue
		}
		if v := cl.spareFor(c, p.Node); v != nil {
			cl.give(c, v)
		} else if canBeMadeOn(c, p.Node) {
			cl.give(c, cl.provision(c, p.Node))
		}
	}
}
