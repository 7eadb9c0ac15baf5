// Package docs holds the page of the manual that "simrun explain" quotes.
package docs

import (
	_ "embed" // For the page.
	"strings"
)

//go:embed invariants.md
var invariants string

// Invariant returns the manual's text on an invariant, in Markdown, or "" if there is none.
func Invariant(name string) string {
	_, text, _ := strings.Cut(strings.ReplaceAll(invariants, "\r\n", "\n"), "\n### "+name+"\n\n")
	text, _, _ = strings.Cut(text, "\n##")
	return text
}
