// Package argv reads the arguments of a program whose flags simrun does not parse.
package argv

import "strings"

// FlagName returns an argument without its dashes and its value.
func FlagName(arg string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name
}
