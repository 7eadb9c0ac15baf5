package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// notes holds what could not be carried over, each with the things that it is true of.
type notes map[string]map[string]bool

func (n *notes) add(what string, of ...string) {
	if *n == nil {
		*n = notes{}
	}
	if (*n)[what] == nil {
		(*n)[what] = map[string]bool{}
	}
	for _, name := range of {
		(*n)[what][name] = true
	}
}

func (n *notes) lines() (lines []string) {
	const shown = 5
	for _, what := range sortedKeys(*n) {
		switch names := sortedKeys((*n)[what]); {
		case len(names) > shown:
			lines = append(lines, fmt.Sprintf("%s: %s and %d more", what, strings.Join(names[:shown], ", "), len(names)-shown))
		case len(names) > 0:
			lines = append(lines, what+": "+strings.Join(names, ", "))
		default:
			lines = append(lines, what)
		}
	}
	return lines
}

func sortedKeys[K ~string, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
