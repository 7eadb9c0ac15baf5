package world

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
)

// AdmitBarePod returns the revision of a pod that a client creates and no controller replaces.
// Cluster.CreateBarePod then puts it in the cluster.
func (w *World) AdmitBarePod(pod *corev1.Pod) (*Revision, error) {
	spec := manifest.WorkloadOf(pod)
	spec.Template.Spec.NodeName = ""
	w.Manifests.Problems = nil
	w.Manifests.Time(spec)
	w.Manifests.Admit(spec)
	// Nobody would read a warning here, so it counts as a mistake.
	if problems := w.Manifests.Problems; len(problems) > 0 {
		return nil, errors.New(problems[0].Message)
	}
	if all := slices.Concat(w.requested, spec.ExtendedResources()); len(sets.New(all...)) > catalog.MaxRequestedResources {
		return nil, fmt.Errorf("pods can ask for at most %d kinds of extended resource", catalog.MaxRequestedResources)
	}
	return w.NewRevision(spec), nil
}
