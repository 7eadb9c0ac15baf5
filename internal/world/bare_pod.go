package world

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
)

// AdmitBarePod returns the workload of a pod that a client creates and no controller replaces.
// Cluster.CreateBarePod then puts it in the cluster.
func (w *World) AdmitBarePod(pod *corev1.Pod) (*Workload, error) {
	spec := manifest.WorkloadOf(pod)
	spec.Template.Spec.NodeName = ""
	w.Manifests.Problems = nil
	w.Manifests.Time(spec)
	w.Manifests.Admit(spec)
	// Nobody would read a warning here, so it counts as a mistake.
	if problems := w.Manifests.Problems; len(problems) > 0 {
		return nil, errors.New(problems[0].Message)
	}
	known := len(w.requested)
	w.noteRequests(spec)
	if len(w.requested) > catalog.MaxRequestedResources {
		w.requested = w.requested[:known]
		return nil, fmt.Errorf("pods can ask for at most %d kinds of extended resource", catalog.MaxRequestedResources)
	}
	for _, g := range w.Groups {
		for _, s := range g.Shapes {
			w.measure(s)
		}
	}
	return w.NewWorkload(spec), nil
}

func (w *World) noteRequests(spec *manifest.Workload) {
	for _, name := range spec.ExtendedResources() {
		if !slices.Contains(w.requested, name) {
			w.requested = append(w.requested, name)
		}
	}
}
