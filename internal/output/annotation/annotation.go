// Package annotation writes the lines that GitHub Actions shows beside a file.
package annotation

import (
	"fmt"
	"io"
	"strings"

	"github.com/simrun/simrun/internal/prose"
)

var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotation is one such line. Column is 0 for a whole line.
type Annotation struct {
	// Level is error, warning or notice.
	Level          string
	File           string
	Line, Column   int
	Title, Message string
}

// Write escapes every field, so that none can start another command.
func (a Annotation) Write(w io.Writer) error {
	place := fmt.Sprintf("file=%s,line=%d,", escapeProperty.Replace(prose.Printable(a.File)), a.Line)
	if a.Column > 0 {
		place += fmt.Sprintf("col=%d,", a.Column)
	}
	if a.File == "-" || strings.HasPrefix(a.File, "builtin:") {
		place = ""
	}
	title := escapeProperty.Replace(prose.Printable(a.Title))
	_, err := fmt.Fprintf(w, "::%s %stitle=%s::%s\n", a.Level, place, title, escapeMessage.Replace(a.Message))
	return err
}
