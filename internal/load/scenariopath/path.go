// Package scenariopath finds the scenario files that a path names, alike for the command and for go test.
package scenariopath

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/scenarios"
)

// File is the content of one scenario file.
type File struct {
	Name string
	Data []byte
	// only, if set, is the one scenario that was asked for.
	only string
}

// Wants reports whether one of the file's scenarios was asked for.
func (f File) Wants(sc *scenarios.Scenario) bool { return f.only == "" || f.only == sc.Name }

// Reader reads what paths name: a file, a folder with its subfolders, builtin: or builtin:NAME.
type Reader struct {
	// Stdin, if set, is what the path - stands for.
	Stdin io.Reader
	// Commands are other words that a missing path may be a slip for.
	Commands []string
}

// Read returns each file once, in order.
func (r Reader) Read(paths ...string) ([]File, error) {
	var all []File
	seen := map[[2]string]bool{}
	for _, path := range paths {
		files, err := r.read(path)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			if key := [2]string{filepath.Clean(f.Name), f.only}; !seen[key] && !seen[[2]string{key[0], ""}] {
				seen[key], all = true, append(all, f)
			}
		}
	}
	return all, nil
}

func (r Reader) read(path string) ([]File, error) {
	if name, ok := strings.CutPrefix(path, Builtin); ok {
		return readBuiltin(name)
	}
	if path == "-" && r.Stdin != nil {
		data, err := scenariofile.Read(r.Stdin)
		return []File{{Name: path, Data: data}}, err
	}
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, NotFound(path, slices.Concat(r.Commands, []string{Builtin})...)
	case err != nil:
		return nil, err
	case info.IsDir():
		return readFolder(path)
	}
	data, err := scenariofile.ReadFile(path)
	return []File{{Name: path, Data: data}}, err
}

// Load returns the scenarios that a path names, and their warnings.
func Load(path string) (all []*scenarios.Scenario, warnings []scenariofile.Diagnostic, err error) {
	files, err := Reader{}.Read(path)
	if err != nil {
		return nil, nil, err
	}
	for _, f := range files {
		loaded, said, err := scenariofile.Load(f.Name, f.Data, registry.Catalog())
		if err != nil {
			return nil, nil, err
		}
		warnings = append(warnings, said...)
		all = append(all, slices.DeleteFunc(loaded, func(sc *scenarios.Scenario) bool { return !f.Wants(sc) })...)
	}
	return all, warnings, nil
}

// NotFound is the error of a missing path. It suggests a file beside it, or one of the other words.
func NotFound(path string, others ...string) error {
	entries, _ := os.ReadDir(filepath.Dir(path)) // Without them there is only no suggestion.
	dir, base := filepath.Split(path)
	if dir != "" {
		others = nil
	}
	for _, entry := range entries {
		others = append(others, entry.Name())
	}
	if near := prose.Nearest(base, others); near != "" {
		return fmt.Errorf("%s: no such file or folder; did you mean %q?", path, near)
	}
	return fmt.Errorf("%s: no such file or folder", path)
}
