// Command simrun-digitalocean is the whole of simrun, with DigitalOcean among its clouds.
package main

import (
	"github.com/simrun/simrun/cmd/simrun/command"
	"github.com/simrun/simrun/examples/digitalocean"
)

func main() { command.Main(digitalocean.Cloud) }
