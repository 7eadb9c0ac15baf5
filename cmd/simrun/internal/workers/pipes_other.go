//go:build !unix

package workers

import (
	"errors"
	"os"
	"os/exec"
)

func startWithPipes(*exec.Cmd, *os.File, *os.File) error {
	return errors.New("the command runs scenarios only on Linux and macOS; use WSL, or the simtest package under go test")
}

func keepPipesFromChildren() {}
