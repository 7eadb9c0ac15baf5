// Command reference is the reference autoscaler as a plain program, for simrun --binary. It shows
// what an autoscaler of the kind command needs: Go's default transport, and its environment.
//
// It takes cluster-autoscaler's flags, and --defect=NAME to repeat a known mistake.
package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/providers/reference"
)

func main() {
	if err := run(os.Getenv("SIMRUN_CLOUD"), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "reference:", err)
		os.Exit(1)
	}
}

func run(cloud string, given []string) error {
	if cloud == "" {
		return fmt.Errorf("it runs only in a simulation: simrun --binary %s SCENARIO", os.Args[0])
	}
	flags, err := caflags.ParseArgs(cloud, given)
	if err != nil {
		return err
	}
	args := []string{"--cloud-provider=" + cloud}
	var defects []string
	for _, flag := range flags.Given {
		if flag.Name == "defect" {
			defects = append(defects, flag.Value)
		} else {
			args = append(args, flag.String())
		}
	}
	if len(flags.Nodes) == 0 && len(flags.Discovery) == 0 {
		for group := range strings.FieldsSeq(os.Getenv("SIMRUN_GROUPS")) {
			args = append(args, "--nodes="+group)
		}
	}
	return reference.Run(context.Background(), args, defects, http.DefaultTransport, os.Stderr)
}
