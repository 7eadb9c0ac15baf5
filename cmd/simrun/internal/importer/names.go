package importer

import (
	"regexp"
	"strconv"
	"strings"
)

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
