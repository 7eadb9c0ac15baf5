package provider

import (
	"context"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
)

const service = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/"

// NewServer returns a server of the protocol that cluster-autoscaler's --cloud-provider=externalgrpc speaks.
func NewServer(p *Provider) *grpc.Server {
	handle := func(_ any, stream grpc.ServerStream) error {
		var request message
		if err := stream.RecvMsg(&request); err != nil {
			return err
		}
		in, err := request.parse()
		if err != nil {
			return status.Error(codes.InvalidArgument, err.Error())
		}
		method, _ := grpc.MethodFromServerStream(stream)
		answer, err := p.serve(stream.Context(), strings.TrimPrefix(method, service), in)
		if err != nil {
			return err
		}
		return stream.SendMsg(&answer)
	}
	return grpc.NewServer(grpc.ForceServerCodec(codec{}), grpc.UnknownServiceHandler(handle))
}

func (p *Provider) serve(ctx context.Context, method string, in fields) (out message, _ error) {
	switch method {
	case "Refresh":
		return nil, p.Refresh(ctx)
	case "Cleanup", "GPULabel", "GetAvailableGPUTypes":
		return nil, nil
	case "NodeGroups":
		for _, g := range p.NodeGroups() {
			out = out.nested(1, g.describe())
		}
		return out, nil
	case "NodeGroupForNode":
		node, err := nodeOf(in.one(1))
		if err != nil {
			return nil, err
		}
		for _, g := range p.NodeGroups() {
			if _, found := g.server(node.Spec.ProviderID); found {
				return out.nested(1, g.describe()), nil
			}
		}
		return nil, nil
	}
	call, known := groupCalls[method]
	if !known {
		return nil, status.Error(codes.Unimplemented, method)
	}
	id := string(in.one(call.id))
	for _, g := range p.NodeGroups() {
		if g.Id() == id {
			return call.serve(ctx, g, in)
		}
	}
	return nil, status.Errorf(codes.NotFound, "there is no node group %q", id)
}

func (g NodeGroup) describe() message {
	return message{}.nested(1, []byte(g.Id())).number(2, g.MinSize()).number(3, g.MaxSize())
}

func nodeOf(m message) (*corev1.Node, error) {
	f, err := m.parse()
	if err != nil {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	return &corev1.Node{Spec: corev1.NodeSpec{ProviderID: string(f.one(1))}}, nil
}

// groupCalls holds the methods that are about one group, each with the field that has the group's id.
var groupCalls = map[string]struct {
	id    protowire.Number
	serve func(context.Context, NodeGroup, fields) (message, error)
}{
	"NodeGroupTargetSize": {1, func(_ context.Context, g NodeGroup, _ fields) (message, error) {
		size, err := g.TargetSize()
		return message{}.number(1, size), err
	}},
	"NodeGroupIncreaseSize": {2, func(ctx context.Context, g NodeGroup, in fields) (message, error) {
		return nil, g.IncreaseSize(ctx, in.numbers[1])
	}},
	"NodeGroupDecreaseTargetSize": {2, func(ctx context.Context, g NodeGroup, in fields) (message, error) {
		return nil, g.DecreaseTargetSize(ctx, in.numbers[1])
	}},
	"NodeGroupDeleteNodes": {2, func(ctx context.Context, g NodeGroup, in fields) (message, error) {
		var nodes []*corev1.Node
		for _, m := range in.nested[1] {
			node, err := nodeOf(m)
			if err != nil {
				return nil, err
			}
			nodes = append(nodes, node)
		}
		return nil, g.DeleteNodes(ctx, nodes)
	}},
	"NodeGroupNodes": {1, func(_ context.Context, g NodeGroup, _ fields) (out message, _ error) {
		instances, err := g.Nodes()
		for _, i := range instances {
			out = out.nested(1, message{}.nested(1, []byte(i.Id)).nested(2, message{}.number(1, i.Status.State)))
		}
		return out, err
	}},
	"NodeGroupTemplateNodeInfo": {1, func(_ context.Context, g NodeGroup, _ fields) (message, error) {
		info, err := g.TemplateNodeInfo()
		if err != nil {
			return nil, err
		}
		node, err := info.Node().Marshal()
		return message{}.nested(2, node), err
	}},
}
