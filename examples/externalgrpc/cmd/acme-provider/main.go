// Command acme-provider serves Acme's provider to cluster-autoscaler. It is an ordinary program: its HTTP client
// heeds HTTPS_PROXY, which leads it to the fake.
package main

import (
	"flag"
	"log"
	"net"
	"net/http"

	"github.com/simrun/simrun/examples/externalgrpc/provider"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8086", "the `address` on which to serve gRPC")
	flag.Parse()
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(provider.NewServer(provider.New(http.DefaultClient)).Serve(listener))
}
