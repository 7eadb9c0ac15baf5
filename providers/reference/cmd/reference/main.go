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
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/program"
)

func main() {
	if err := run(os.Getenv("SIMRUN_CLOUD"), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "reference:", err)
		os.Exit(1)
	}
}

func run(cloud string, args []string) error {
	if cloud == "" {
		return fmt.Errorf("it runs only in a simulation: simrun --binary %s SCENARIO", os.Args[0])
	}
	flags, err := caflags.ParseArgs(cloud, args)
	if err != nil {
		return err
	}
	var defects defect.Set
	for _, flag := range flags.Given {
		if flag.Name == "defect" {
			defects = append(defects, flag.Value)
		}
	}
	if err := defects.Check(); err != nil {
		return err
	}
	if len(flags.Nodes) == 0 && len(flags.Discovery) == 0 {
		for group := range strings.FieldsSeq(os.Getenv("SIMRUN_GROUPS")) {
			args = append(args, "--nodes="+group)
		}
		flags, err = caflags.ParseArgs(cloud, args)
		if err != nil {
			return err
		}
	}
	return program.Run(
		context.Background(),
		loop.Config{Flags: flags, Transport: http.DefaultTransport, Log: os.Stderr},
		defects,
	)
}
