package command

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/simrun/simrun/scenarios"
)

const readme, trackRecord = "../../../README.md", "../../../docs/track-record.md"

func TestEachKnownBugHasOneClassAndItsEvidence(t *testing.T) {
	for _, sc := range wholeCorpus() {
		for _, known := range sc.Known {
			assert.Len(t, classesOf(sc), 1, sc.Name)
			assert.True(t, len(known.SeenOn) > 0 || known.Autoscaler == scenarios.KindReference, sc.Name)
		}
		if slices.Contains(sc.Tags, "incident") {
			assert.NotEmpty(t, sc.Source, sc.Name)
		}
		if slices.Contains(sc.Tags, "found") {
			assert.Empty(t, sc.Source, "%s has a report, so it is not new", sc.Name)
			assert.Len(t, sc.Known, 1, sc.Name)
		}
	}
}

// reportedAgainst tells from a report's address which autoscaler it is about.
func reportedAgainst(source string) string {
	for _, kind := range []string{scenarios.KindEscalator, scenarios.KindKarpenter} {
		if strings.Contains(source, kind) {
			return kind
		}
	}
	return scenarios.KindClusterAutoscaler
}

func TestTheManualsCountsFollowFromTheTags(t *testing.T) {
	tagged, foundIn := map[string][]string{}, map[string]int{}
	reports, failing, upstream := sets.New[string](), sets.New[string](), sets.New[string]()
	for _, sc := range wholeCorpus() {
		for _, class := range classesOf(sc) {
			tagged[class] = append(tagged[class], sc.Name)
		}
		if slices.Contains(sc.Tags, "found") {
			foundIn[sc.Known[0].Autoscaler]++
		}
		if !slices.Contains(sc.Tags, "incident") {
			continue
		}
		reports.Insert(sc.Source)
		if len(sc.Known)+len(sc.Catches) > 0 {
			failing.Insert(sc.Source)
		}
		if slices.ContainsFunc(sc.Known, func(k scenarios.Known) bool { return k.Autoscaler == reportedAgainst(sc.Source) }) {
			upstream.Insert(sc.Source)
		}
	}
	assert.Len(t, foundIn, 2, "the manual names two autoscalers")
	pages := manual(t)
	for _, page := range []string{readme, trackRecord} {
		assert.Contains(t, pages[page], fmt.Sprintf("has found %d new bugs: %d in cluster-autoscaler and %d in Escalator.",
			len(tagged["found"]), foundIn[scenarios.KindClusterAutoscaler], foundIn[scenarios.KindEscalator]))
		assert.Contains(t, pages[page], fmt.Sprintf(
			"Of %d reported incidents, %d have a scenario that fails, %d of them on real upstream code.",
			len(reports), len(failing), len(upstream)))
	}
	for _, class := range bugClasses {
		assert.Contains(t, pages[trackRecord], fmt.Sprintf("| `%s` | %d |", class, len(tagged[class])))
	}
	_, newBugs, _ := strings.Cut(pages[trackRecord], "## New bugs")
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(.*?)`").FindAllStringSubmatch(newBugs, -1) {
		listed = append(listed, row[1])
	}
	assert.ElementsMatch(t, tagged["found"], listed)
}
