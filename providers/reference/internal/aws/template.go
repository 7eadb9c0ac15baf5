package aws

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/aws/aws-sdk-go/aws"
	"github.com/aws/aws-sdk-go/service/eks"
	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/nodegroup"
)

func (g *group) Template(ctx context.Context) (*corev1.Node, error) {
	t := nodegroup.Template{
		Labels:    map[string]string{},
		Resources: map[string]string{},
		Zones:     aws.StringValueSlice(g.last.AvailabilityZones),
	}
	managed := &eks.DescribeNodegroupInput{}
	for _, tag := range g.last.Tags {
		path, _ := strings.CutPrefix(aws.StringValue(tag.Key), "k8s.io/cluster-autoscaler/node-template/")
		kind, key, _ := strings.Cut(path, "/")
		switch value := aws.StringValue(tag.Value); {
		case kind == "label":
			t.Labels[key] = value
		case kind == "taint":
			t.Taints = append(t.Taints, key+"="+value)
		case path == "resources/cpu":
			t.CPU = value
		case path == "resources/memory":
			t.Memory = value
		case kind == "resources":
			t.Resources[key] = value
		case path == "eks:cluster-name":
			managed.ClusterName = &value
		case path == "eks:nodegroup-name":
			managed.NodegroupName = &value
		}
	}
	if len(t.Zones) == 1 {
		// The storage driver will give the node this label too.
		t.Labels["topology.ebs.csi.aws.com/zone"] = t.Zones[0]
	}
	// Tags that someone wrote by hand may leave things out, which the first node will show.
	sketchy := t.Labels[wellknown.GroupLabel] == "" || t.CPU == "" || t.Memory == ""
	if managed.ClusterName != nil && managed.NodegroupName != nil {
		if err := g.askEKS(ctx, managed, &t); err != nil {
			return nil, err
		}
	}
	if sketchy {
		t.CPU, t.Memory, t.Partial = cmp.Or(t.CPU, "1024"), cmp.Or(t.Memory, "16Ti"), true
	}
	node, err := t.Node()
	if sketchy && err == nil {
		node.Annotations[loop.FallbackTemplate] = "true"
	}
	return node, err
}

var effects = map[string]corev1.TaintEffect{
	eks.TaintEffectNoSchedule:       corev1.TaintEffectNoSchedule,
	eks.TaintEffectNoExecute:        corev1.TaintEffectNoExecute,
	eks.TaintEffectPreferNoSchedule: corev1.TaintEffectPreferNoSchedule,
}

func (g *group) askEKS(ctx context.Context, input *eks.DescribeNodegroupInput, t *nodegroup.Template) error {
	found, err := g.eks.DescribeNodegroupWithContext(ctx, input)
	if err != nil {
		return err
	}
	n := found.Nodegroup
	maps.Copy(t.Labels, aws.StringValueMap(n.Labels))
	t.Labels["eks.amazonaws.com/nodegroup"] = aws.StringValue(n.NodegroupName)
	t.Labels["eks.amazonaws.com/capacityType"] = aws.StringValue(n.CapacityType)
	if len(n.InstanceTypes) > 0 {
		t.Labels[wellknown.InstanceTypeLabel] = *n.InstanceTypes[0]
	}
	for _, taint := range n.Taints {
		t.Taints = append(t.Taints, fmt.Sprintf("%s=%s:%s", *taint.Key, aws.StringValue(taint.Value), effects[*taint.Effect]))
	}
	return nil
}
