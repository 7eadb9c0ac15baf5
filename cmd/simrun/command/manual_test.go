package command

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/docs"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/sim"
)

func manual(t *testing.T) map[string]string {
	pages := map[string]string{}
	for _, pattern := range []string{"../../../README.md", "../../../docs/*.md", "../../../docs/*/*.md"} {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			pages[path] = string(text)
		}
	}
	return pages
}

var (
	link       = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInLinks = regexp.MustCompile(`[^\w -]`)
)

func anchors(page string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(notInLinks.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages := manual(t)
	for path, text := range pages {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(path), match[1])
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, path)
			assert.True(t, match[2] == "" || slices.Contains(anchors(pages[target]), match[2]), "%s: %s", path, match[0])
		}
	}
}

func TestEachGoalAndInvariantIsExplained(t *testing.T) {
	for _, goal := range vocabulary().Goals {
		assert.True(t, strings.HasPrefix(docs.Section(goal.Name), goal.Promise+"\n"), goal.Name)
	}
	for _, invariant := range vocabulary().Invariants {
		assert.True(t, strings.HasPrefix(docs.Section(invariant.Name), invariant.Promise+"\n"), invariant.Name)
	}
}

func TestTheReadmesFindingIsWhatSimrunPrints(t *testing.T) {
	_, shown, _ := strings.Cut(manual(t)["../../../README.md"], "```console\n$ simrun builtin:")
	shown, _, _ = strings.Cut(shown, "```")
	name, shown, _ := strings.Cut(shown, " --strict\n")
	sc := fixture.Corpus(t, name)[0]
	var printed strings.Builder
	require.NoError(
		t,
		reports.Text{}.Run(&printed, sim.Run(t.Context(), t, sc, inProcess[sc.Autoscaler.Kind], sim.Options{Strict: true})),
	)
	require.NotEmpty(t, shown)
	for line := range strings.Lines(shown) {
		// A test's binary does not record the versions of its modules, so it has no link.
		if !strings.Contains(line, "source: https://") {
			assert.Contains(t, printed.String(), line)
		}
	}
}

func TestTheManualNamesEveryVerb(t *testing.T) {
	page := manual(t)["../../../docs/scenarios.md"]
	for _, verb := range scenariofile.Verbs() {
		assert.Contains(t, page, "`"+verb.Name+"`")
	}
}
