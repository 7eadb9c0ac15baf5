// Command simrun-acme is the whole of simrun, with Acme among its clouds.
package main

import (
	"github.com/simrun/simrun/cmd/simrun/command"
	"github.com/simrun/simrun/examples/externalgrpc"
)

func main() { command.Main(externalgrpc.Cloud) }
