//go:build unix

package command

import (
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"
)

// change OLD NEW... writes head.yaml, which is base.yaml with those texts replaced.
func change(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile("base.yaml")
	for i := 0; i < len(args); i += 2 {
		if !strings.Contains(text, args[i]) {
			ts.Fatalf("base.yaml has no %q", args[i])
		}
		text = strings.Replace(text, args[i], args[i+1], 1)
	}
	ts.Check(os.WriteFile(ts.MkAbs("head.yaml"), []byte(text), 0o600))
}

// action FILE saves the command of the GitHub Action's last step.
func action(ts *testscript.TestScript, _ bool, args []string) {
	var written struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(ts.Getenv("ROOT")+"/action.yml")), &written))
	steps := written.Runs.Steps
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(steps[len(steps)-1].Run), 0o600))
}

// documented PAGE COMMAND requires that the last program printed each line that a page shows under a command.
func documented(ts *testscript.TestScript, _ bool, args []string) {
	_, block, found := strings.Cut(ts.ReadFile(args[0]), "\n$ "+args[1]+"\n")
	block, _, _ = strings.Cut(block, "```")
	if !found || block == "" {
		ts.Fatalf("%s does not show %s", args[0], args[1])
	}
	for line := range strings.Lines(block) {
		if !strings.Contains(ts.ReadFile("stdout"), line) {
			ts.Fatalf("%s shows a line that was not printed: %s", args[0], line)
		}
	}
}
