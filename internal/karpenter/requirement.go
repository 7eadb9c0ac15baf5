package karpenter

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Requirement limits the values of one label of a pool's nodes.
type Requirement struct {
	Key       string   `json:"key"`
	Operator  string   `json:"operator"`
	Values    []string `json:"values,omitempty"`
	MinValues int32    `json:"minValues,omitempty"`
}

// In requires one of the values.
func In(key string, values ...string) Requirement {
	return Requirement{Key: key, Operator: "In", Values: values}
}

// ofMachine reports whether the label's value follows from what is launched. Karpenter picks any other's.
func (r Requirement) ofMachine() bool {
	return strings.HasPrefix(r.Key, AWSGroup+"/") && r.Key != tenancyLabel || slices.Contains([]string{
		CapacityTypeLabel, corev1.LabelInstanceTypeStable, corev1.LabelArchStable, corev1.LabelOSStable,
		corev1.LabelTopologyZone, corev1.LabelTopologyRegion, ZoneIDLabel,
	}, r.Key)
}

// ZoneIDLabel holds the id of a node's zone, such as use1-az1.
const ZoneIDLabel = "topology.k8s.aws/zone-id"

const tenancyLabel = AWSGroup + "/instance-tenancy"

// OfType reports whether the instance type alone decides the label's value.
func (r Requirement) OfType() bool {
	return r.ofMachine() && !r.OfZone() && r.Key != CapacityTypeLabel && r.Key != ClassLabel
}

// OfZone reports whether the zone decides the label's value.
func (r Requirement) OfZone() bool { return r.Key == corev1.LabelTopologyZone || r.Key == ZoneIDLabel }

// Meets reports whether labels meet all the requirements.
func Meets(labels map[string]string, requirements []Requirement) bool {
	return !slices.ContainsFunc(requirements, func(r Requirement) bool { return !r.Matches(labels) })
}

// Matches reports whether labels meet the requirement.
func (r Requirement) Matches(labels map[string]string) bool {
	value, has := labels[r.Key]
	switch r.Operator {
	case "In":
		return has && slices.Contains(r.Values, value)
	case "NotIn":
		return !has || !slices.Contains(r.Values, value)
	case "Exists", "DoesNotExist":
		return has == (r.Operator == "Exists")
	}
	n, err := strconv.Atoi(value)
	bound, boundErr := strconv.Atoi(strings.Join(r.Values, ","))
	return err == nil && boundErr == nil && (n > bound && strings.HasPrefix(r.Operator, "Gt") ||
		n < bound && strings.HasPrefix(r.Operator, "Lt") || n == bound && strings.HasSuffix(r.Operator, "te"))
}

// Admits reports whether the requirements allow for a machine with these labels.
func (s ClaimSpec) Admits(labels map[string]string) bool {
	return !slices.ContainsFunc(s.Requirements, func(r Requirement) bool { return r.ofMachine() && !r.Matches(labels) })
}

// NodeLabels returns the labels that the pool gives its nodes. Where a requirement leaves a choice, it is the first.
func (p *NodePool) NodeLabels() map[string]string {
	labels := map[string]string{
		PoolLabel: p.Name, ClassLabel: p.Spec.Template.Spec.NodeClassRef.Name, tenancyLabel: "default",
	}
	for _, r := range p.Spec.Template.Spec.Requirements {
		if !r.ofMachine() && r.Operator == "In" && len(r.Values) > 0 {
			labels[r.Key] = r.Values[0]
		}
	}
	for key, value := range p.Spec.Template.Metadata.Labels {
		labels[key] = value
	}
	return labels
}
