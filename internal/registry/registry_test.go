package registry_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/catalogue"
	"github.com/simrun/simrun/internal/fake/gce"
	"github.com/simrun/simrun/internal/fake/magnum"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/scenariofile"
)

func TestEveryCloudThatHasANameIsBuiltIn(t *testing.T) {
	var names []string
	for _, cloud := range registry.Catalogue().Clouds {
		names = append(names, cloud.Name)
	}
	assert.Equal(t, catalogue.CloudNames, names)
}

func TestAnAssertionsMistakeIsToldWithTheOthers(t *testing.T) {
	_, _, err := scenariofile.Load("test.yaml", []byte(`
cloud: aws
duration: 1h
groups: [{name: workers, size: 4}]
sed: 2
assert: [always: groups.workers.redy > 0, {}]`), registry.Catalogue())
	require.ErrorContains(t, err, `did you mean "seed"?`)
	require.ErrorContains(t, err, `did you mean "ready"?`)
	require.NotContains(t, err.Error(), "Syntax error")
}

func page(t *testing.T, name string) string {
	text, err := os.ReadFile("../../docs/clouds/" + name + ".md")
	require.NoError(t, err)
	return string(text)
}

func TestTheManualHasEverySwitchWithItsDefault(t *testing.T) {
	for _, cloud := range registry.Catalogue().Clouds {
		text := page(t, cloud.Name) + page(t, "kubernetes")
		for _, s := range cloud.Switches {
			row := regexp.MustCompile("`" + regexp.QuoteMeta(s.Name) + "` \\| `?" + regexp.QuoteMeta(s.Default) + "[` ]")
			assert.True(t, row.MatchString(text), "the manual lacks %s, with its default %s", s.Name, s.Default)
		}
	}
}

// The other clouds' pages leave this to "simrun list ops".
func TestTheManualHasEveryOperationOfGCEAndMagnum(t *testing.T) {
	for _, cloud := range []catalogue.Cloud{gce.Describe(), magnum.Describe()} {
		for _, op := range cloud.Ops {
			assert.Contains(t, page(t, cloud.Name), "`"+op.Name+"`")
		}
	}
}
