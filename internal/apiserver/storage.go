package apiserver

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	volumehelpers "k8s.io/component-helpers/storage/volume"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
)

// storageMirror keeps the claims, the volumes and the limit of each node.
type storageMirror struct {
	api      *API
	claims   Store[*corev1.PersistentVolumeClaim]
	volumes  Store[*corev1.PersistentVolume]
	csiNodes Store[*storagev1.CSINode]
}

func newStorageMirror(a *API) *storageMirror {
	const group = storagev1.GroupName
	m := &storageMirror{
		api: a,
		claims: readOnly[corev1.PersistentVolumeClaim](
			a,
			"",
			"persistentvolumeclaims",
			"PersistentVolumeClaim",
			namespaced,
		),
		volumes:  readOnly[corev1.PersistentVolume](a, "", "persistentvolumes", "PersistentVolume", clusterScoped),
		csiNodes: readOnly[storagev1.CSINode](a, group, "csinodes", "CSINode", clusterScoped),
	}
	classes := readOnly[storagev1.StorageClass](a, group, "storageclasses", "StorageClass", clusterScoped)
	show(a, &a.world.Manifests.StorageClasses, func(class *storagev1.StorageClass) {
		o := *class
		o.ObjectMeta = a.preloadedMeta("storageclass", o.ObjectMeta)
		classes.Put(&o)
	})
	show(a, &a.world.Manifests.Volumes, func(volume *corev1.PersistentVolume) {
		o := *volume
		o.ObjectMeta, o.Status.Phase = a.preloadedMeta("volume", o.ObjectMeta), corev1.VolumeAvailable
		m.volumes.Put(&o)
	})
	return m
}

func (m *storageMirror) syncClaim(c *world.Claim) {
	claim := c.DeepCopy()
	claim.TypeMeta, claim.ObjectMeta = metav1.TypeMeta{}, m.api.preloadedMeta("claim", claim.ObjectMeta)
	// A pasted claim may still say which node of its own cluster it was made for.
	claim.Annotations, claim.Status = nil, corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending}
	if c.Volume != nil {
		volume := *c.Volume
		volume.ObjectMeta, volume.Status.Phase = m.api.preloadedMeta("volume", volume.ObjectMeta), corev1.VolumeBound
		volume.Spec.ClaimRef = &corev1.ObjectReference{
			APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID,
		}
		m.volumes.Put(&volume)
		claim.Annotations = map[string]string{volumehelpers.AnnBindCompleted: "yes"}
		claim.Spec.VolumeName, claim.Status.Phase = volume.Name, corev1.ClaimBound
	}
	m.claims.Put(claim)
}

// syncCSINode gives every node a CSINode, as its kubelet does. It states the attach limit, if there is one.
func (m *storageMirror) syncCSINode(n *world.Node) {
	limit := n.Server.Group.Spec.AttachLimit
	if n.Removed {
		m.csiNodes.Remove("", n.Name)
		return
	}
	o := &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{
		Name: n.Name, UID: uid(m.api.world, "csinode", "", n.UID), CreationTimestamp: m.api.world.Timestamp(n.Created),
	}}
	for _, driver := range m.api.world.Manifests.Drivers() {
		if manifest.TopologyOf(driver) == corev1.LabelTopologyZone {
			installed := storagev1.CSINodeDriver{Name: driver, NodeID: n.Server.ID}
			if limit > 0 {
				installed.Allocatable = &storagev1.VolumeNodeResources{Count: new(int32(limit))}
			}
			o.Spec.Drivers = append(o.Spec.Drivers, installed)
		}
	}
	m.csiNodes.Put(o)
}
