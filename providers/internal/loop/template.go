package loop

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// templates returns what the group's new nodes would look like, and whether that is only a guess.
func (g *group) templates(ctx context.Context) (nodes []*corev1.Node, guessed bool, err error) {
	nodes, err = g.Templates(ctx)
	if err != nil || len(nodes) > 0 && nodes[0].Annotations[RoughTemplate] == "" {
		return nodes, false, err
	}
	if g.sample == nil {
		return nodes, true, nil
	}
	if len(nodes) == 0 {
		return []*corev1.Node{g.sample}, false, nil
	}
	nodes = slices.Clone(nodes)
	for i, rough := range nodes {
		nodes[i] = &corev1.Node{ObjectMeta: rough.ObjectMeta, Spec: g.sample.Spec, Status: g.sample.Status}
	}
	return nodes, false, nil
}

// learnFrom keeps only what every node has had, so that an edit of one is not taken for the group's.
func (g *group) learnFrom(n *corev1.Node) {
	if g.sample == nil {
		g.sample = &corev1.Node{Spec: corev1.NodeSpec{Taints: slices.Clone(n.Spec.Taints)}}
		g.sample.Labels = maps.Clone(n.Labels)
	}
	g.sample.Status.Allocatable = n.Status.Allocatable
	maps.DeleteFunc(g.sample.Labels, func(key, value string) bool { return key == corev1.LabelHostname || n.Labels[key] != value })
	g.sample.Spec.Taints = slices.DeleteFunc(g.sample.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key == markKey || strings.HasPrefix(t.Key, "node.kubernetes.io/") || strings.HasPrefix(t.Key, "node.cloudprovider.kubernetes.io/") ||
			!slices.ContainsFunc(n.Spec.Taints, func(other corev1.Taint) bool { return t.MatchTaint(&other) })
	})
}
