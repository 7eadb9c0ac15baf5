// Package docs holds the pages of the manual that "simrun explain" quotes.
package docs

import (
	_ "embed" // For the pages.
	"strings"
)

var (
	//go:embed goals.md
	goals string
	//go:embed invariants.md
	invariants string
)

// Section returns the manual's text on a goal or an invariant, in Markdown, or "" if there is none.
func Section(name string) string {
	_, text, _ := strings.Cut(strings.ReplaceAll(goals+"\n##\n"+invariants, "\r\n", "\n"), "\n### "+name+"\n\n")
	text, _, _ = strings.Cut(text, "\n##")
	return text
}
