package simtest

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// catalogue lists no defects, since importing the reference would compile its SDKs.
var catalogue = sync.OnceValue(func() scenarios.Catalogue {
	c := sim.Catalogue()
	c.Kinds = append(c.Kinds, scenarios.KindReference, scenarios.KindEscalator, scenarios.KindClusterAutoscaler, scenarios.KindCommand)
	return c
})

// Parse reads one scenario from YAML, for a generator of your own or for explore.Options.Around.
// It takes a *testing.T or a *rapid.T, and ends the test on a mistake.
func Parse(t interface {
	Helper()
	Fatal(args ...any)
}, text string) *scenarios.Scenario {
	t.Helper()
	loaded, _, err := scenarios.Load("scenario", []byte(text), catalogue())
	if err == nil && len(loaded) != 1 {
		err = fmt.Errorf("the text holds %d scenarios, not one", len(loaded))
	}
	if err != nil {
		t.Fatal(err)
	}
	return loaded[0]
}

const builtin = "builtin:"

func load(t *testing.T, root string) (all []*scenarios.Scenario) {
	t.Helper()
	list, read := filesAt, os.ReadFile
	if strings.HasPrefix(root, builtin) {
		list, read = builtinFiles, func(name string) ([]byte, error) {
			return fs.ReadFile(scenarios.Corpus(), strings.TrimPrefix(name, builtin))
		}
	}
	files, err := list(root)
	if err != nil {
		t.Fatal(err)
	}
	if len(files) == 0 {
		t.Fatalf("%s holds no scenario", root)
	}
	for _, file := range files {
		data, err := read(file)
		if err != nil {
			t.Fatal(err)
		}
		loaded, warnings, err := scenarios.Load(file, data, catalogue())
		if err != nil {
			t.Fatal(err)
		}
		for _, warning := range warnings {
			t.Log(warning)
		}
		all = append(all, loaded...)
	}
	return all
}

func filesAt(root string) (files []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, err
	}
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != "." && strings.HasPrefix(path.Base(name), "."); {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name))):
			files = append(files, filepath.Join(root, name))
		}
		return nil
	})
	return files, err
}

func builtinFiles(root string) (files []string, err error) {
	all, err := fs.Glob(scenarios.Corpus(), "*/*.yaml")
	for _, file := range all {
		names := []string{"", path.Dir(file), strings.TrimSuffix(path.Base(file), ".yaml")}
		if slices.Contains(names, strings.TrimPrefix(root, builtin)) {
			files = append(files, builtin+file)
		}
	}
	return files, err
}
