package karpenter

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// OverlayKind is the kind of a NodeOverlay.
const OverlayKind = "NodeOverlay"

// Kinds lists those that a scenario can hold.
var Kinds = []string{PoolKind, ClassKind, OverlayKind}

// NodeOverlay changes what Karpenter believes of the instance types that meet its requirements.
type NodeOverlay struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec              OverlaySpec `json:"spec"`
	Status            Status      `json:"status,omitzero"`
}

// OverlaySpec is the spec of a NodeOverlay.
type OverlaySpec struct {
	Requirements    []Requirement       `json:"requirements"`
	Price           string              `json:"price,omitempty"`
	PriceAdjustment string              `json:"priceAdjustment,omitempty"`
	Capacity        corev1.ResourceList `json:"capacity,omitempty"`
	Weight          int32               `json:"weight,omitempty"`
}

// Overlaid returns the price and the further resources of a node with these labels. The heaviest overlay
// that sets a thing decides it.
func Overlaid(
	overlays []*NodeOverlay,
	labels map[string]string,
	listed float64,
) (price float64, _ corev1.ResourceList) {
	price, capacity := listed, corev1.ResourceList{}
	for _, o := range slices.SortedFunc(slices.Values(overlays), func(a, b *NodeOverlay) int {
		return cmp.Or(cmp.Compare(a.Spec.Weight, b.Spec.Weight), cmp.Compare(a.Name, b.Name))
	}) {
		if !Meets(labels, o.Spec.Requirements) {
			continue
		}
		maps.Copy(capacity, o.Spec.Capacity)
		text, percent := strings.CutSuffix(cmp.Or(o.Spec.Price, o.Spec.PriceAdjustment), "%")
		switch amount, err := strconv.ParseFloat(text, 64); {
		case err != nil:
		case o.Spec.Price != "":
			price = amount
		case percent:
			price = listed * (1 + amount/100)
		default:
			price = listed + amount
		}
	}
	return max(price, 0), capacity
}
