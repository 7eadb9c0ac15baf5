// Package command is the simrun command, for a program that adds clouds of its own to it.
package command

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/simrun/simrun/cmd/simrun/internal/workers"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/providers/fake"
)

const module = "github.com/simrun/simrun"

// The exit codes.
const (
	exitFailed      = 1
	exitBadInput    = 2
	exitHarness     = 3
	exitInterrupted = 130
	// exitClosedPipe is what a shell reports of a program that SIGPIPE ends.
	exitClosedPipe = 141
)

// exit ends the program with a code. Any other error is bad input.
type exit struct {
	code int
	// message is empty if the output has already told why.
	message string
}

func (e exit) Error() string { return e.message }

func unwritten(err error) exit {
	if errors.Is(err, syscall.EPIPE) {
		return exit{code: exitClosedPipe}
	}
	return exit{exitHarness, "could not write the results: " + err.Error()}
}

// programName starts the commands that replay a run. A program with further clouds must replay its own runs.
var programName = "simrun"

// Main runs the command line, with these clouds beside the built-in ones. It ends the program if the
// command fails. Call it first in main: the workers that play the runs are this same program, started again.
func Main(clouds ...fake.Cloud) {
	for _, cloud := range clouds {
		fake.Register(cloud)
		programName = os.Args[0]
	}
	workers.Serve(autoscalerFor)

	ctx := handleSignals()
	began := time.Now()
	cmd, err := rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return
	}
	end := exit{exitBadInput, err.Error()}
	if errors.Is(err, syscall.EPIPE) {
		end = unwritten(err)
	}
	errors.As(err, &end)
	if ctx.Err() != nil {
		end = exit{exitInterrupted, "interrupted"}
	}
	if end.message != "" {
		fmt.Fprintln(os.Stderr, "simrun:", prose.Printable(end.message))
	}
	if out := cmd.Flag("out"); out != nil && end.code == exitBadInput {
		warnOfOldResult(os.Stderr, out.Value.String(), began)
	}
	os.Exit(end.code)
}

func rootCommand() *cobra.Command {
	root := runCommand()
	root.Use = "simrun [run] PATH... [flags] [-- AUTOSCALER FLAGS]"
	root.Long = "simrun tells you what a node autoscaler does to a cluster when the cloud misbehaves.\n\n" + root.Long
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = version()
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(explainFlag)
	root.AddCommand(
		runCommand(),
		drillCommand(),
		sweepCommand(),
		gateCommand(),
		exploreCommand(),
		shrinkCommand(),
		mergeCommand(),
		validateCommand(),
		initCommand(),
		compareCommand(),
		listCommand(),
		explainCommand(),
		schemaCommand(),
		&cobra.Command{
			Use: "version", Short: "Print the version", Args: cobra.NoArgs,
			Run: func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), version()) },
		},
	)
	addCompletions(root)
	return root
}

func explainFlag(cmd *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	if hint := prose.Suggest("--"+unknown.GetSpecifiedName(), names); strings.HasSuffix(hint, "?") {
		return fmt.Errorf("%w; %s", err, hint)
	}
	return fmt.Errorf(`%w; see --help, and put the autoscaler's own flags after "--"`, err)
}

func version() string {
	return fmt.Sprintf("simrun %s %s %s/%s", release(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func release() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
