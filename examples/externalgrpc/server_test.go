package externalgrpc_test

import (
	"context"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/simrun/simrun/examples/externalgrpc"
	"github.com/simrun/simrun/examples/externalgrpc/provider"
	"github.com/simrun/simrun/providers/fake"
)

func TestTheServerSpeaksTheProtocol(t *testing.T) {
	cluster := fake.Start(t, externalgrpc.Cloud, "groups: [{name: a, size: 1, min: 1, max: 5}]")
	listener, server := bufconn.Listen(1<<16), provider.NewServer(provider.New(cluster.HTTPClient()))
	go func() { _ = server.Serve(listener) }() // Stop ends it.
	defer server.Stop()
	conn, err := grpc.NewClient("passthrough:provider", grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return listener.DialContext(ctx) }))
	require.NoError(t, err)
	defer conn.Close()

	// Each message is written out as it is on the wire.
	const group, first, second = "\x0a\x07\x0a\x01a\x10\x01\x18\x05", "\x0a\x0bacme://vm-1", "\x0a\x0bacme://vm-2"
	const minusOne = "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
	for _, call := range []struct {
		method, request, answer string
		code                    codes.Code
	}{
		{method: "Refresh"},
		{method: "NodeGroups", answer: group},
		{method: "NodeGroupForNode", request: "\x0a\x0d" + first, answer: group},
		{method: "NodeGroupForNode", request: "\x0a\x0d" + second},
		{method: "NodeGroupIncreaseSize", request: "\x08\x01\x12\x01a"},
		{method: "NodeGroupTargetSize", request: "\x0a\x01a", answer: "\x08\x02"},
		{method: "NodeGroupDecreaseTargetSize", request: "\x08" + minusOne + "\x12\x01a", code: codes.Unknown},
		{method: "NodeGroupDeleteNodes", request: "\x0a\x0d" + first + "\x12\x01a"},
		{method: "NodeGroupTargetSize", request: "\x0a\x01a", answer: "\x08\x01"},
		{
			method: "NodeGroupNodes", request: "\x0a\x01a",
			answer: "\x0a\x11" + first + "\x12\x02\x08\x03" + "\x0a\x11" + second + "\x12\x02\x08\x02",
		},
		{method: "NodeGroupNodes", request: "\x0a\x01b", code: codes.NotFound},
		{method: "NodeGroupNodes", request: "\x0a\x05b", code: codes.InvalidArgument},
		{method: "NodeGroupGetOptions", request: "\x0a\x01a", code: codes.Unimplemented},
	} {
		// An empty message keeps every field as an unknown one.
		var request, answer emptypb.Empty
		request.ProtoReflect().SetUnknown([]byte(call.request))
		const service = "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/"
		err := conn.Invoke(t.Context(), service+call.method, &request, &answer)
		assert.Equal(t, call.code, status.Code(err), "%s: %v", call.method, err)
		assert.Equal(t, call.answer, string(answer.ProtoReflect().GetUnknown()), call.method)
	}
}
