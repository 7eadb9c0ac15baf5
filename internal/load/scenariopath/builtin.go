package scenariopath

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/scenarios"
)

// Builtin starts the path of the built-in corpus, and the name of each of its files.
const Builtin = "builtin:"

// ForKarpenter is the part of the corpus that only Karpenter can run, which Builtin alone leaves out.
const ForKarpenter = Builtin + scenarios.KindKarpenter

// readBuiltin returns the corpus, or its part with this name: a folder, a file or a scenario.
func readBuiltin(name string) ([]File, error) {
	paths, err := fs.Glob(scenarios.Corpus(), "*/*.yaml")
	if err != nil {
		return nil, err
	}
	var all, matched []File
	var names []string
	for _, file := range paths {
		data, err := fs.ReadFile(scenarios.Corpus(), file)
		if err != nil {
			return nil, err
		}
		base := strings.TrimSuffix(path.Base(file), ".yaml")
		f := File{Name: Builtin + base, Data: data}
		all, names = append(all, f), append(names, base, path.Dir(file))
		if name == "" && Builtin+path.Dir(file) != ForKarpenter || name == path.Dir(file) || name == base {
			matched = append(matched, f)
		}
	}
	if len(matched) > 0 {
		return matched, nil
	}
	for _, f := range all {
		loaded, _, _ := scenariofile.Load(f.Name, f.Data, registry.Catalog()) // A file that does not load offers no names.
		for _, sc := range loaded {
			names = append(names, sc.Name)
			if sc.Name == name {
				f.only = name
				return []File{f}, nil
			}
		}
	}
	hint := `"simrun list scenarios" has them all`
	if prose.Nearest(name, names) != "" {
		hint = prose.Suggest(name, names)
	} else if i := slices.IndexFunc(names, func(n string) bool { return strings.Contains(n, name) }); i >= 0 {
		hint = prose.Suggest(names[i], names)
	}
	return nil, fmt.Errorf("there is no built-in scenario %q; %s", name, hint)
}
