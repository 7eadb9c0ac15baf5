//go:build unix

package workers

import (
	"os"
	"os/exec"
	"syscall"
)

func startWithPipes(cmd *exec.Cmd, requests, messages *os.File) error {
	cmd.ExtraFiles = []*os.File{requests, messages}
	// In a group of its own, it does not take a terminal's Ctrl-C for a crash.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd.Start()
}

func keepPipesFromChildren() {
	syscall.CloseOnExec(requestsFD)
	syscall.CloseOnExec(messagesFD)
}
