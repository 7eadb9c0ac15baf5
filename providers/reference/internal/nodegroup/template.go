package nodegroup

import (
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/internal/loop"
)

// Template describes a group's new nodes in the words that clouds use for that.
type Template struct {
	// CPU and Memory are quantities. If either is empty, the cloud has no template.
	CPU, Memory string
	// Resources holds the quantities of extended resources, and of pods if that is not the default.
	Resources, Labels map[string]string
	// Taints are KEY[=VALUE]:EFFECT.
	Taints []string
	// Zones may be empty if Labels has the only zone.
	Zones []string
	// Rough is set if the cloud cannot tell the taints, or what the kubelet and the kernel reserve.
	Rough bool
	// Partial is set if it cannot tell all extended resources either.
	Partial bool
}

// Node returns the template as a node, which has a zone only if there is just one.
func (t Template) Node() (*corev1.Node, error) {
	if t.CPU == "" || t.Memory == "" {
		return nil, nil
	}
	node := &corev1.Node{}
	node.Labels = map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	maps.Copy(node.Labels, t.Labels)
	if t.Partial {
		node.Annotations = map[string]string{loop.RoughTemplate: "true", loop.PartialTemplate: "true"}
	} else if t.Rough {
		node.Annotations = map[string]string{loop.RoughTemplate: "true"}
	}
	cpu, err := resource.ParseQuantity(t.CPU)
	if err != nil {
		return nil, fmt.Errorf("cpu %q: %w", t.CPU, err)
	}
	memory, err := resource.ParseQuantity(t.Memory)
	if err != nil {
		return nil, fmt.Errorf("memory %q: %w", t.Memory, err)
	}
	node.Status.Allocatable = corev1.ResourceList{
		corev1.ResourceCPU:    cpu,
		corev1.ResourceMemory: memory,
		corev1.ResourcePods:   *resource.NewQuantity(wellknown.MaxPods, resource.DecimalSI),
	}
	for name, amount := range t.Resources {
		if node.Status.Allocatable[corev1.ResourceName(name)], err = resource.ParseQuantity(amount); err != nil {
			return nil, fmt.Errorf("%s %q: %w", name, amount, err)
		}
	}
	for _, taint := range t.Taints {
		pair, effect, _ := strings.Cut(taint, ":")
		key, value, _ := strings.Cut(pair, "=")
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	if len(t.Zones) == 1 {
		node.Labels[corev1.LabelTopologyZone] = t.Zones[0]
	}
	return node, nil
}

// List splits a,b,c.
func List(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

// Pairs reads k=v,k=v.
func Pairs(text string) map[string]string {
	pairs := map[string]string{}
	for _, pair := range List(text) {
		key, value, _ := strings.Cut(pair, "=")
		pairs[key] = value
	}
	return pairs
}
