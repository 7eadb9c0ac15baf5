package scenariofile

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkLoad measures files at the format's limits, sound and unsound.
func BenchmarkLoad(b *testing.B) {
	lines := func(n int, format string) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	filled := func(head, unit string) string { return base + head + strings.Repeat(unit, (MaxFileSize-200)/len(unit)) }
	groups := base + lines(maxGroups-1, "  - {name: g%d, size: 1}\n")
	for name, text := range map[string]string{
		"small":           clean,
		"most steps":      groups + "timeline:\n" + lines(maxSteps, "- {at: %dms, rollout: {group: g1}}\n"),
		"unknown keys":    base + lines(300_000, "k%d: 1\n"),
		"unknown nodes":   groups + "timeline: [&s {at: 0, deleteNode: {node: x-1}}" + strings.Repeat(",*s", maxSteps-1) + "]",
		"most values":     base + "tags: [" + strings.Repeat("a,", maxValues-100) + "]",
		"long list":       filled("tags: [", "a,") + "]",
		"long mapping":    filled("model: {", "a,") + "}",
		"empty documents": filled("", "---\n"),
		"tags":            filled("description: a", "!a"),
		"anchor chain":    base + "tags: [&a a" + strings.Repeat(", &b [*a], &a [*b]", 200_000) + "]",
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _, _ = Load("bench.yaml", []byte(text), testCatalog())
			}
		})
	}
}
