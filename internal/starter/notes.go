package starter

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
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

// names hands out names that are valid on every cloud, each once.
type names map[string]bool

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// take returns the first of the choices that is free, or else the last with a number.
func (taken names) take(choices ...string) string {
	const longest = 50
	for n := 1; ; n++ {
		name := notInName.ReplaceAllString(strings.ToLower(choices[min(n, len(choices))-1]), "-")
		name = strings.Trim(name[:min(len(name), longest)], "-")
		if name == "" || name[0] < 'a' {
			name = "x" + name
		}
		if n > len(choices) {
			name += "-" + strconv.Itoa(n-len(choices)+1)
		}
		if !taken[name] {
			taken[name] = true
			return name
		}
	}
}
