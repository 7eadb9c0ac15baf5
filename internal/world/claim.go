package world

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// Claim is a PersistentVolumeClaim. It outlives the pods that use it.
type Claim struct {
	*corev1.PersistentVolumeClaim
	// Volume is nil until it is bound.
	Volume *corev1.PersistentVolume
	// Class is nil for a claim that only a ready-made volume can meet.
	Class *storagev1.StorageClass
}
