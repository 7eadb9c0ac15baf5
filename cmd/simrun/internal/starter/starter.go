// Package starter writes a first scenario: a commented one for a cloud, or one imported from what
// kubectl says of a real cluster.
package starter

import (
	_ "embed"
	"strings"
)

//go:embed starter.yaml
var starter string

// ForCloud returns a small scenario whose comments explain it.
func ForCloud(cloud string) []byte { return []byte(strings.Replace(starter, "CLOUD", cloud, 1)) }
