package simtest

import (
	"fmt"
	"testing"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/load/scenariopath"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/scenarios"
)

// Parse reads one scenario from YAML, for a generator of your own or for explore.Options.Around.
// It takes a *testing.T or a *rapid.T, and ends the test on a mistake.
func Parse(t interface {
	Helper()
	Fatal(args ...any)
}, text string) *scenarios.Scenario {
	t.Helper()
	loaded, _, err := scenariofile.Load("scenario", []byte(text), registry.Catalog())
	if err == nil && len(loaded) != 1 {
		err = fmt.Errorf("the text holds %d scenarios, not one", len(loaded))
	}
	if err != nil {
		t.Fatal(err)
	}
	return loaded[0]
}

func load(t *testing.T, path string) []*scenarios.Scenario {
	t.Helper()
	all, warnings, err := scenariopath.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, warning := range warnings {
		t.Log(warning)
	}
	return all
}
