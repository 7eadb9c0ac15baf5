package loop

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/simrun/simrun/providers/internal/caflags"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// template returns what the group's new nodes would look like, which may be nil, and whether that
// is only a guess.
func (g *group) template(ctx context.Context) (node *corev1.Node, guessed bool, err error) {
	node, err = g.Template(ctx)
	switch {
	case node != nil && g.sample != nil && node.Annotations[FallbackTemplate] != "":
		return g.sample, false, nil
	case err != nil || node != nil && node.Annotations[RoughTemplate] == "":
		return node, false, err
	case g.sample == nil:
		return node, true, nil
	case node == nil:
		return g.sample, false, nil
	}
	return &corev1.Node{ObjectMeta: node.ObjectMeta, Spec: g.sample.Spec, Status: g.sample.Status}, false, nil
}

// withDaemons returns a new node with its DaemonSets' pods on it. If its zone is open, it has those
// of every zone.
func withDaemons(template *corev1.Node, daemons []appsv1.DaemonSet) *bin {
	b := newBin(template, nil)
	for i := range daemons {
		spec := daemons[i].Spec.Template.Spec
		if template.Labels[corev1.LabelTopologyZone] == "" {
			spec.NodeSelector = maps.Clone(spec.NodeSelector)
			delete(spec.NodeSelector, corev1.LabelTopologyZone)
		}
		if r := request(&spec); b.takes(&spec, r) {
			b.add(r)
		}
	}
	return &b
}

// learnFrom keeps only what every node has had, so that an edit of one is not taken for the group's.
func (g *group) learnFrom(n *corev1.Node, flags *caflags.Flags) {
	if g.sample == nil {
		g.sample = &corev1.Node{Spec: corev1.NodeSpec{Taints: slices.Clone(n.Spec.Taints)}}
		g.sample.Labels = maps.Clone(n.Labels)
	}
	// A node that is starting may lack its devices.
	if len(n.Status.Allocatable) >= len(g.sample.Status.Allocatable) {
		g.sample.Status.Allocatable = n.Status.Allocatable
	}
	maps.DeleteFunc(
		g.sample.Labels,
		func(key, value string) bool { return key == corev1.LabelHostname || n.Labels[key] != value },
	)
	g.sample.Spec.Taints = slices.DeleteFunc(g.sample.Spec.Taints, func(t corev1.Taint) bool {
		return tellsState(t) || flags.StartupTaint(t.Key) ||
			!slices.ContainsFunc(n.Spec.Taints, func(other corev1.Taint) bool { return t.MatchTaint(&other) })
	})
}

func tellsState(t corev1.Taint) bool {
	return t.Key == markKey || strings.HasPrefix(t.Key, "node.kubernetes.io/") ||
		strings.HasPrefix(t.Key, "node.cloudprovider.kubernetes.io/")
}

// lacks reports whether the node has a taint that a new one would not, or not yet all of its resources.
func (n *node) lacks(promised *bin) bool {
	for name := range promised.size.extended {
		if _, has := n.Status.Allocatable[name]; !has {
			return true
		}
	}
	return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool {
		return hard(&t) && !tellsState(t) &&
			!slices.ContainsFunc(promised.node.Spec.Taints, func(other corev1.Taint) bool { return t.MatchTaint(&other) })
	})
}
