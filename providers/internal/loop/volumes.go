package loop

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	volumehelpers "k8s.io/component-helpers/storage/volume"
)

// storage is what ties pods with volumes to some nodes.
type storage struct {
	// claims goes by NAMESPACE/NAME, and limits by the name of a node.
	claims  map[string]*corev1.PersistentVolumeClaim
	volumes map[string]*corev1.PersistentVolume
	classes map[string]*storagev1.StorageClass
	limits  map[string]int
}

func claimsOf(pod *corev1.Pod) (names []string) {
	for i := range pod.Spec.Volumes {
		if source := pod.Spec.Volumes[i].PersistentVolumeClaim; source != nil {
			names = append(names, pod.Namespace+"/"+source.ClaimName)
		}
	}
	return names
}

func (k *kube) readStorage(ctx context.Context) (storage, error) {
	claims, claimsErr := k.core.PersistentVolumeClaims(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	volumes, volumesErr := k.core.PersistentVolumes().List(ctx, metav1.ListOptions{})
	classes, classesErr := k.storage.StorageClasses().List(ctx, metav1.ListOptions{})
	nodes, nodesErr := k.storage.CSINodes().List(ctx, metav1.ListOptions{})
	if err := errors.Join(claimsErr, volumesErr, classesErr, nodesErr); err != nil {
		return storage{}, err
	}
	s := storage{
		claims: map[string]*corev1.PersistentVolumeClaim{}, volumes: map[string]*corev1.PersistentVolume{},
		classes: map[string]*storagev1.StorageClass{}, limits: map[string]int{},
	}
	for i, claim := range claims.Items {
		s.claims[claim.Namespace+"/"+claim.Name] = &claims.Items[i]
	}
	for i, volume := range volumes.Items {
		s.volumes[volume.Name] = &volumes.Items[i]
	}
	for i, class := range classes.Items {
		s.classes[class.Name] = &classes.Items[i]
	}
	for _, n := range nodes.Items {
		for _, driver := range n.Spec.Drivers {
			if driver.Allocatable != nil && driver.Allocatable.Count != nil {
				s.limits[n.Name] = int(*driver.Allocatable.Count)
			}
		}
	}
	return s, nil
}

// volumeTests counts every volume against a node's limit, whatever its driver.
func (l *layout) volumeTests(pod *corev1.Pod) (f filter) {
	s, names := &l.cluster.storage, claimsOf(pod)
	for _, name := range names {
		f = append(f, func(n *corev1.Node) bool { return s.reachable(s.claims[name], n) })
	}
	if len(names) == 0 || len(s.limits) == 0 {
		return f
	}
	attached := map[*corev1.Node]int{}
	for _, r := range l.residents {
		attached[r.node] += len(claimsOf(r.pod))
	}
	return append(
		f,
		func(n *corev1.Node) bool { return s.limits[n.Name] == 0 || attached[n]+len(names) <= s.limits[n.Name] },
	)
}

func (s *storage) reachable(claim *corev1.PersistentVolumeClaim, n *corev1.Node) bool {
	if claim == nil {
		return false
	}
	open := undecided(n, corev1.LabelTopologyZone)
	if volume := s.volumes[claim.Spec.VolumeName]; volume != nil {
		return open || volumehelpers.CheckNodeAffinity(volume, n.Labels) == nil
	}
	class := s.classes[volumehelpers.GetPersistentVolumeClaimClass(claim)]
	if class == nil || *class.VolumeBindingMode != storagev1.VolumeBindingWaitForFirstConsumer {
		return false
	}
	return open || len(class.AllowedTopologies) == 0 ||
		slices.ContainsFunc(class.AllowedTopologies, func(term corev1.TopologySelectorTerm) bool {
			return !slices.ContainsFunc(term.MatchLabelExpressions, func(r corev1.TopologySelectorLabelRequirement) bool {
				return !slices.Contains(r.Values, n.Labels[r.Key])
			})
		})
}
