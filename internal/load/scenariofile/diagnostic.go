package scenariofile

import (
	"fmt"
	"strings"
)

// Diagnostic is a mistake in a file, or a warning about it. Line and Column count from 1.
type Diagnostic struct {
	File    string
	Line    int
	Column  int
	Message string
	Warning bool
}

// String returns the diagnostic in the form that editors follow.
func (d Diagnostic) String() string {
	severity := ""
	if d.Warning {
		severity = "warning: "
	}
	// At the start of a line, GitHub's runner would take such a name for a command.
	if strings.HasPrefix(strings.TrimSpace(d.File), "::") {
		d.File = "./" + d.File
	}
	return fmt.Sprintf("%s:%d:%d: %s%s", d.File, d.Line, d.Column, severity, d.Message)
}

// Mistakes is the error that Load returns: everything that is wrong with a file, in its order.
type Mistakes []Diagnostic

func (m Mistakes) Error() string {
	lines := make([]string, len(m))
	for i, d := range m {
		lines[i] = d.String()
	}
	return strings.Join(lines, "\n")
}
