package command

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/simrun/simrun/cmd/simrun/internal/container"
	"github.com/simrun/simrun/internal/prose"
)

// system is a variable so that a test can be a Mac.
var system = runtime.GOOS

// publishedImage is set by make dist, for a release that has one.
var publishedImage string

// needsContainer reports whether a binary can run only in simrun's image, which lacks another program's clouds.
func needsContainer() bool { return system == "darwin" && programName == "simrun" }

// offerContainer refuses the command line, and shows the one that does the same in a container.
func (c *choice) offerContainer(w io.Writer, args []string) error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	run := container.Run{
		Engine: "docker", Image: publishedImage, UID: os.Getuid(), GID: os.Getgid(),
		Dir: dir, Args: args, Pulls: len(c.images) > 0,
	}
	if !installed("docker") && installed("podman") {
		run.Engine = "podman"
	}
	fmt.Fprintln(w, "simrun: --binary and --image need Linux's ptrace, so on a Mac simrun runs them in a container.")
	if len(c.binaries) > 0 {
		fmt.Fprintf(w, "The program must be built for linux/%s.\n", runtime.GOARCH)
	}
	if run.Image == "" {
		run.Image = "simrun"
		fmt.Fprintf(w, "Build the image once, in a clone of simrun:\n\n  %s build -t simrun .\n\n", run.Engine)
	}
	words := run.Command()
	for i, word := range words {
		words[i] = shellQuote(word)
	}
	fmt.Fprintf(w, "Run:\n\n  %s\n", prose.Printable(strings.Join(words, " ")))
	return exit{code: exitBadInput}
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
