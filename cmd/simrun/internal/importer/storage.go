package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// localClass stands in for the class of a volume that lies on one real node.
const localClass = "local-to-a-node"

// storage holds a dump's claims by NAMESPACE/NAME, and the rest by name.
type storage struct {
	claims  map[string]*corev1.PersistentVolumeClaim
	volumes map[string]*corev1.PersistentVolume
	classes map[string]*storagev1.StorageClass
	// attachLimits holds the lowest limit of each node.
	attachLimits map[string]int
}

func (s *storage) addClaim(c *corev1.PersistentVolumeClaim) {
	meta := metav1.ObjectMeta{Name: c.Name, Namespace: cmp.Or(c.Namespace, metav1.NamespaceDefault)}
	s.claims[meta.Namespace+"/"+meta.Name] = &corev1.PersistentVolumeClaim{
		ObjectMeta: meta,
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: c.Spec.AccessModes, StorageClassName: c.Spec.StorageClassName, VolumeName: c.Spec.VolumeName,
		},
	}
}

// addVolume leaves out the volume's handle and attributes, which name real things.
func (s *storage) addVolume(v *corev1.PersistentVolume) {
	kept := &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{NodeAffinity: v.Spec.NodeAffinity}}
	kept.Name, kept.Labels = v.Name, only(v.Labels, corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone)
	if v.Spec.CSI != nil {
		kept.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: v.Spec.CSI.Driver, VolumeHandle: v.Name}
	}
	s.volumes[v.Name] = kept
}

func (s *storage) addClass(c *storagev1.StorageClass) {
	s.classes[c.Name] = &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{
			Name:        c.Name,
			Annotations: only(c.Annotations, "storageclass.kubernetes.io/is-default-class"),
		},
		Provisioner:       c.Provisioner,
		VolumeBindingMode: c.VolumeBindingMode,
		AllowedTopologies: c.AllowedTopologies,
	}
}

func (s *storage) addLimits(n *storagev1.CSINode) {
	for _, driver := range n.Spec.Drivers {
		if a := driver.Allocatable; a != nil && a.Count != nil && *a.Count > 0 {
			s.attachLimits[n.Name] = min(cmp.Or(s.attachLimits[n.Name], int(*a.Count)), int(*a.Count))
		}
	}
}

// claimTemplates gives a StatefulSet's new pods claims like those of its first.
func (im *importer) claimTemplates(like *likePods) (all []corev1.PersistentVolumeClaim) {
	for _, name := range like.claims {
		template := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if first := im.claims[like.namespace+"/"+name+"-"+like.owner+"-0"]; first != nil {
			im.fitClaim(first, like)
			template.Spec.AccessModes = first.Spec.AccessModes
			if class := first.Spec.StorageClassName; class != nil && im.classes[*class] != nil {
				template.Spec.StorageClassName = class
			}
		}
		all = append(all, template)
	}
	return all
}

// findStorage returns the claims that some pod uses, with their volumes and the classes.
func (im *importer) findStorage() (all []metav1.Object) {
	seen := map[string]bool{}
	for _, key := range sortedKeys(im.pods) {
		like := im.pods[key]
		for _, name := range like.claimNames() {
			id := like.namespace + "/" + name
			if seen[id] {
				continue
			}
			seen[id] = true
			claim := cmp.Or(im.claims[id], &corev1.PersistentVolumeClaim{
				ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: like.namespace},
			})
			im.fitClaim(claim, like)
			all = append(all, claim)
			if volume := im.volumes[claim.Spec.VolumeName]; volume != nil {
				all = append(all, volume)
			}
		}
	}
	if len(all) == 0 {
		return nil
	}
	if len(im.attachLimits) == 0 {
		im.notes.add("no CSINode was given, so a node takes any number of volumes; set attachLimit")
	}
	for _, name := range sortedKeys(im.classes) {
		all = append(all, im.classes[name])
	}
	return all
}

func (like *likePods) claimNames() (names []string) {
	for _, v := range like.template.Spec.Volumes {
		if v.PersistentVolumeClaim != nil {
			names = append(names, v.PersistentVolumeClaim.ClaimName)
		}
	}
	for _, name := range like.claims {
		for ordinal := range like.replicas {
			names = append(names, name+"-"+like.owner+"-"+strconv.Itoa(ordinal))
		}
	}
	return names
}

// fitClaim has a volume made anew, wherever its pod starts, if the real one is unknown or lies on one node.
func (im *importer) fitClaim(claim *corev1.PersistentVolumeClaim, like *likePods) {
	spec, volume := &claim.Spec, im.volumes[claim.Spec.VolumeName]
	switch {
	case volume != nil && !tiedToANode(volume):
	case volume != nil:
		im.classes[localClass] = &storagev1.StorageClass{
			ObjectMeta:  metav1.ObjectMeta{Name: localClass},
			Provisioner: localClass, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
		}
		spec.VolumeName, spec.StorageClassName = "", new(localClass)
	case spec.StorageClassName == nil || im.classes[*spec.StorageClassName] == nil:
		spec.StorageClassName = nil
		fallthrough
	case spec.VolumeName != "":
		im.notes.add("volumes that were not given are made anew, in the zone where their pod starts", like.String())
		spec.VolumeName = ""
	}
}

func tiedToANode(v *corev1.PersistentVolume) bool {
	required := cmp.Or(cmp.Or(v.Spec.NodeAffinity, &corev1.VolumeNodeAffinity{}).Required, &corev1.NodeSelector{})
	return slices.ContainsFunc(required.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return len(term.MatchFields) > 0 ||
			slices.ContainsFunc(term.MatchExpressions, func(r corev1.NodeSelectorRequirement) bool {
				return r.Key == corev1.LabelHostname || strings.HasSuffix(r.Key, "/node") || strings.HasSuffix(r.Key, "/nodename")
			})
	})
}
