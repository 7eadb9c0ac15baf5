// Command simrun runs node autoscalers against simulated clouds, on a virtual clock.
package main

import "github.com/simrun/simrun/cmd/simrun/command"

func main() { command.Main() }
