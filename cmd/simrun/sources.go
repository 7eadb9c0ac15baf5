package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/simrun/simrun/scenarios"
)

const builtin = "builtin:"

// source is the content of one scenario file.
type source struct {
	name string
	data []byte
	// only, if set, is the one scenario that was asked for.
	only string
	// found is set if the file was in a folder, rather than named.
	found bool
}

// readSources reads what the paths name, each file once, in order.
func readSources(paths []string, stdin io.Reader, commands []string) ([]source, error) {
	var all []source
	seen := map[[2]string]bool{}
	for _, p := range paths {
		var sources []source
		var err error
		switch name, isBuiltin := strings.CutPrefix(p, builtin); {
		case p == "-":
			sources = []source{{name: p}}
			sources[0].data, err = scenarios.Read(stdin)
		case isBuiltin:
			sources, err = readBuiltin(name)
		default:
			sources, err = readPath(p, commands)
		}
		if err != nil {
			return nil, err
		}
		for _, s := range sources {
			if key := [2]string{filepath.Clean(s.name), s.only}; !seen[key] && !seen[[2]string{key[0], ""}] {
				seen[key], all = true, append(all, s)
			}
		}
	}
	return all, nil
}

func readPath(root string, commands []string) ([]source, error) {
	info, err := os.Stat(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, notFound(root, commands)
	} else if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		data, err := readFile(root)
		return []source{{name: root, data: data}}, err
	}
	var sources []source
	// The trailing separator makes the walk enter a root that is a symbolic link.
	start := root + string(filepath.Separator)
	err = filepath.WalkDir(start, func(name string, entry fs.DirEntry, err error) error {
		// Hidden folders hold such things as workflows, and a mounted ConfigMap's second copy.
		hidden := name != start && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case hidden || entry.IsDir() || !slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name))):
			return nil
		}
		data, err := readFile(name)
		sources = append(sources, source{name: name, data: data, found: true})
		return err
	})
	if err == nil && len(sources) == 0 {
		err = fmt.Errorf("%s holds no .yaml or .yml file", root)
	}
	return sources, err
}

func readFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return scenarios.Read(f)
}

func notFound(name string, commands []string) error {
	near := slices.Concat(commands, []string{builtin})
	entries, _ := os.ReadDir(filepath.Dir(name)) // Without them there is only no suggestion.
	dir, base := filepath.Split(name)
	if dir != "" {
		near = nil
	}
	for _, entry := range entries {
		near = append(near, entry.Name())
	}
	if hint := scenarios.Suggest(base, near); strings.HasSuffix(hint, "?") {
		return fmt.Errorf("%s: no such file or folder; %s", name, hint)
	}
	return fmt.Errorf("%s: no such file or folder", name)
}

// readBuiltin returns the whole corpus, or its part with this name: a cloud, a file or a scenario.
func readBuiltin(name string) ([]source, error) {
	files, err := fs.Glob(scenarios.Corpus(), "*/*.yaml")
	if err != nil {
		return nil, err
	}
	var all, matched []source
	var names []string
	for _, file := range files {
		data, err := fs.ReadFile(scenarios.Corpus(), file)
		if err != nil {
			return nil, err
		}
		base := strings.TrimSuffix(path.Base(file), ".yaml")
		s := source{name: builtin + base, data: data}
		all, names = append(all, s), append(names, base, path.Dir(file))
		if name == "" || name == path.Dir(file) || name == base {
			matched = append(matched, s)
		}
	}
	if len(matched) > 0 {
		return matched, nil
	}
	cat := catalogue()
	for _, s := range all {
		loaded, _, _ := scenarios.Load(s.name, s.data, cat) // A file that does not load offers no names.
		for _, sc := range loaded {
			if names = append(names, sc.Name); sc.Name == name {
				s.only = name
				return []source{s}, nil
			}
		}
	}
	hint := scenarios.Suggest(name, names)
	if !strings.HasSuffix(hint, "?") {
		hint = `"simrun list scenarios" has them all`
	}
	return nil, fmt.Errorf("there is no built-in scenario %q; %s", name, hint)
}
