// Command caller stands in for cluster-autoscaler: it asks a gRPC server for one more node in the group a.
package main

import (
	"context"
	"log"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
)

func main() {
	time.Sleep(time.Minute)
	conn, err := grpc.NewClient("passthrough:///127.0.0.1:8086", grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	for _, call := range [][2]string{{"Refresh", ""}, {"NodeGroupIncreaseSize", "\x08\x01\x12\x01a"}} {
		var request, answer emptypb.Empty
		request.ProtoReflect().SetUnknown([]byte(call[1]))
		method := "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/" + call[0]
		if err := conn.Invoke(context.Background(), method, &request, &answer); err != nil {
			log.Fatal(err)
		}
	}
	time.Sleep(time.Hour)
}
