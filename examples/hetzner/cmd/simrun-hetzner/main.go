// Command simrun-hetzner is the whole of simrun, with Hetzner among its clouds.
package main

import (
	"github.com/simrun/simrun/cmd/simrun/command"
	"github.com/simrun/simrun/examples/hetzner"
)

func main() { command.Main(hetzner.Cloud) }
