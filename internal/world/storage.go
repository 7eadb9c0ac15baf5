package world

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/simrun/simrun/internal/load/manifest"
)

// Storage holds the claims, and the volumes that no claim has taken.
type Storage struct {
	claims map[types.NamespacedName]*Claim
	spare  []*corev1.PersistentVolume
}

// Claim is a PersistentVolumeClaim. It outlives the pods that use it.
type Claim struct {
	*corev1.PersistentVolumeClaim
	// Volume is nil until it is bound.
	Volume *corev1.PersistentVolume
	// class is nil for a claim that only a ready-made volume can meet.
	class *storagev1.StorageClass
	// users counts the pods that have it and a node, trials included. pods holds the real ones, oldest first.
	users int
	pods  []*Pod
}

func (wl *Workload) claimCount() int {
	n := len(wl.ClaimTemplates)
	for i := range wl.Template.Spec.Volumes {
		n += one(wl.Template.Spec.Volumes[i].PersistentVolumeClaim != nil)
	}
	return n
}

func (w *World) startStorage() {
	w.Storage = Storage{claims: map[types.NamespacedName]*Claim{}, spare: slices.Clone(w.Cluster.Volumes)}
	// The claims that name their volume go first, so that no other takes it.
	for _, named := range []bool{true, false} {
		for _, claim := range w.Cluster.Claims {
			if named == (claim.Spec.VolumeName != "") {
				w.newClaim(claim)
			}
		}
	}
}

func (w *World) claimsOf(p *Pod) (claims []*Claim) {
	wl := p.Workload
	find := func(name string) *Claim {
		return w.Storage.claims[types.NamespacedName{Namespace: wl.Namespace, Name: name}]
	}
	for _, template := range wl.ClaimTemplates {
		template.Name, template.Namespace = template.Name+"-"+p.Name, wl.Namespace
		if find(template.Name) == nil {
			w.newClaim(&template)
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

func (w *World) newClaim(object *corev1.PersistentVolumeClaim) {
	c := &Claim{
		PersistentVolumeClaim: object,
		class:                 w.Cluster.StorageClass(volumehelpers.GetPersistentVolumeClaimClass(object)),
	}
	w.Storage.claims[types.NamespacedName{Namespace: c.Namespace, Name: c.Name}] = c
	reserved := slices.IndexFunc(w.Storage.spare, func(v *corev1.PersistentVolume) bool {
		ref := v.Spec.ClaimRef
		return v.Name == c.Spec.VolumeName || ref != nil && ref.Namespace == c.Namespace && ref.Name == c.Name
	})
	switch {
	case reserved >= 0:
		w.give(c, w.Storage.spare[reserved])
	case !c.awaitsPod():
		w.bindAtOnce(c)
	}
	if c.Volume == nil {
		w.Emit(Change{Kind: ClaimChanged, Claim: c})
	}
}

func (c *Claim) awaitsPod() bool {
	return c.class != nil && *c.class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
}

// bindAtOnce meets a claim before any pod has a say, and so in any zone that its class allows.
func (w *World) bindAtOnce(c *Claim) {
	if v := w.spareFor(c, nil); v != nil {
		w.give(c, v)
		return
	}
	var places []*Node
	for _, g := range w.Groups {
		places = append(
			places,
			slices.DeleteFunc(slices.Clone(w.NewNodes(g)), func(n *Node) bool { return !c.canBeMadeOn(n) })...)
	}
	if len(places) > 0 {
		w.give(c, w.provision(c, places[w.Hash("volume/"+c.Namespace+"/"+c.Name, 0)%uint64(len(places))]))
	}
}

// spareFor returns the smallest ready-made volume that meets a claim on a node, which may be nil for
// any. It passes over those that are taken.
func (w *World) spareFor(c *Claim, n *Node, taken ...*corev1.PersistentVolume) (best *corev1.PersistentVolume) {
	for _, v := range w.Storage.spare {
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

func reaches(n *Node, v *corev1.PersistentVolume) bool {
	return volumehelpers.CheckNodeAffinity(v, n.Labels) == nil
}

func (c *Claim) canBeMadeOn(n *Node) bool {
	if c.class == nil || c.class.Provisioner == volumehelpers.NotSupportedProvisioner {
		return false
	}
	allowed := &corev1.NodeSelector{}
	for _, term := range c.class.AllowedTopologies {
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

func (w *World) provision(c *Claim, n *Node) *corev1.PersistentVolume {
	v := &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{
		AccessModes: c.Spec.AccessModes, Capacity: c.Spec.Resources.Requests, StorageClassName: c.class.Name,
	}}
	v.Name = "pvc-" + w.UUID("claim/"+c.Namespace+"/"+c.Name)
	v.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: c.class.Provisioner, VolumeHandle: v.Name}
	if key := manifest.TopologyOf(c.class.Provisioner); key != "" {
		v.Spec.NodeAffinity = manifest.TiedTo(key, n.Labels[key])
	}
	return v
}

func (w *World) give(c *Claim, v *corev1.PersistentVolume) {
	c.Volume = v
	w.Storage.spare = slices.DeleteFunc(w.Storage.spare, func(other *corev1.PersistentVolume) bool { return other == v })
	w.Emit(Change{Kind: ClaimChanged, Claim: c})
}

// bindClaims gives volumes to the claims of a pod that has just got its node.
func (w *World) bindClaims(p *Pod) {
	for _, c := range p.Claims {
		c.pods = append(c.pods, p)
		if c.Volume != nil {
			continue
		}
		if v := w.spareFor(c, p.Node); v != nil {
			w.give(c, v)
		} else if c.canBeMadeOn(p.Node) {
			w.give(c, w.provision(c, p.Node))
		}
	}
}

// releaseClaims starts the pods that waited for the volumes of one that has gone.
func (w *World) releaseClaims(gone *Pod) {
	for _, c := range gone.Claims {
		c.pods = without(c.pods, gone)
		for _, p := range c.pods {
			if !p.Started && !p.Terminating && p.Node.Server.kubelet.heard {
				w.startPod(p)
				w.touchPod(p, PodChanged)
			}
		}
	}
}

// awaitsVolume reports whether another node still has a disk of the pod's attached. The scheduler does not look at that.
func (p *Pod) awaitsVolume() bool {
	return slices.ContainsFunc(p.Claims, func(c *Claim) bool {
		return c.attachedBy() != "" && !slices.Contains(c.Spec.AccessModes, corev1.ReadWriteMany) &&
			!slices.Contains(c.Spec.AccessModes, corev1.ReadOnlyMany) && c.pods[0].Node != p.Node
	})
}

// attachedBy names the driver that attaches the claim's volume to a node, or is "" if none does.
func (c *Claim) attachedBy() (driver string) {
	if c.Volume != nil {
		driver = cmp.Or(c.Volume.Spec.CSI, &corev1.CSIPersistentVolumeSource{}).Driver
	} else if c.class != nil {
		driver = c.class.Provisioner
	}
	if manifest.TopologyOf(driver) != corev1.LabelTopologyZone {
		return ""
	}
	return driver
}

// reachesVolumes applies the scheduler's rules for volumes.
func (w *World) reachesVolumes(p *Pod, n *Node) bool {
	added := map[string]int{}
	var taken []*corev1.PersistentVolume
	for _, c := range p.Claims {
		if c.Volume == nil {
			spare := w.spareFor(c, n, taken...)
			if !c.awaitsPod() || spare == nil && !c.canBeMadeOn(n) {
				return false
			}
			taken = append(taken, spare)
		}
		switch {
		case c.users > 0 && slices.Contains(c.Spec.AccessModes, corev1.ReadWriteOncePod),
			c.Volume != nil && !reaches(n, c.Volume):
			return false
		case n.claims[c] == 0 && c.attachedBy() != "":
			added[c.attachedBy()]++
		}
	}
	limit := n.Server.Group.Spec.AttachLimit
	for driver, attached := range added {
		for c := range n.claims {
			attached += one(c.attachedBy() == driver)
		}
		if limit > 0 && attached > limit {
			return false
		}
	}
	return true
}
