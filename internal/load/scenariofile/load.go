// Package scenariofile reads, checks and writes scenario files.
package scenariofile

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// MaxFileSize is the most bytes that Load takes, before and after it expands aliases.
const MaxFileSize = 4 << 20

const (
	maxDepth      = 100
	maxValues     = 12 * maxSteps
	maxGroups     = 1_000
	maxPods       = 300_000
	maxSteps      = 100_000
	maxAssertions = 1_000
	maxFirings    = 1_000_000
	maxDuration   = 400 * day
	maxMistakes   = 200

	day = 24 * time.Hour
)

// Load reads every scenario of a file, and fills in their defaults. The file's name gives the
// default name, and the folder that paths are relative to. The diagnostics are warnings. The error
// is a Mistakes.
func Load(file string, data []byte, cat catalog.Catalog) ([]*scenarios.Scenario, []Diagnostic, error) {
	return (&loader{}).load(file, data, cat)
}

func (l *loader) load(file string, data []byte, cat catalog.Catalog) ([]*scenarios.Scenario, []Diagnostic, error) {
	var loaded []*scenarios.Scenario
	names := map[string]bool{}
	documents := l.parse(file, data)
	for i, root := range documents {
		before := l.failures
		sc := &scenarios.Scenario{File: file}
		if l.edit != nil {
			l.edit(root)
		}
		l.notePrograms(root)
		l.decode(root, reflect.ValueOf(sc).Elem(), field{key: "the scenario"})
		if root.kind != mapping {
			continue
		}
		if sc.Name == "" {
			sc.Name = defaultName(file, i)
		}
		v := &validator{loader: l, root: root, sc: sc, cat: cat}
		if names[sc.Name] {
			v.refuse("name", "there is already a scenario named %q in this file", sc.Name)
		}
		names[sc.Name] = true
		if l.full() {
			break
		}
		v.scenario()
		if l.failures == before && !root.flawed {
			v.deeperChecks()
		} else if !root.flawed && !l.full() {
			v.flagsAlone()
		}
		loaded = append(loaded, sc)
	}
	if len(documents) == 0 && l.failures == 0 {
		l.fail(position{file, 1, 1}, "the file holds no scenario; one needs at least cloud, duration and groups")
	}
	slices.SortStableFunc(l.warnings, inFileOrder)
	if l.failures == 0 {
		return loaded, l.warnings, nil
	}
	slices.SortStableFunc(l.mistakes, inFileOrder)
	if more := l.failures - len(l.mistakes); more > 0 {
		last := l.mistakes[len(l.mistakes)-1]
		last.Message = fmt.Sprintf("and at least %d more mistakes", more)
		l.mistakes = append(l.mistakes, last)
	}
	return nil, l.warnings, l.mistakes
}

// Read reads enough of r for Load to take it, or to refuse it as too large.
func Read(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, MaxFileSize+1)) }

func readRegularFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return ReadFile(path)
}

// ReadFile is Read for a file.
func ReadFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return Read(f)
}

// Extensions are those of a scenario file.
var Extensions = []string{".yaml", ".yml", ".json"}

func defaultName(file string, document int) string {
	name := strings.TrimPrefix(filepath.Base(file), "builtin:")
	if extension := filepath.Ext(name); slices.Contains(Extensions, strings.ToLower(extension)) {
		name = cmp.Or(strings.TrimSuffix(name, extension), name)
	}
	if file == "-" {
		name = "stdin"
	}
	if document > 0 {
		name += fmt.Sprintf("#%d", document+1)
	}
	return name
}

func inFileOrder(a, b Diagnostic) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}

// loader collects what is wrong with one file.
type loader struct {
	mistakes Mistakes
	warnings []Diagnostic
	failures int
	// complaints also counts the mistakes that were not worth a message.
	complaints int
	// muted is set while decoding the value of a misspelt key, whose meaning is only a guess.
	muted bool
	// pasted is set while reading a file of objects, which a tool has written.
	pasted bool
	// included holds the documents that were named by path, so that each is read once.
	included map[string][]*node
	// edit, if set, may change each document before it is read.
	edit func(root *node)
	// column is that of the curve that is being read.
	column string
	// forRoles is set if a program has a service account. Otherwise roles are passed over.
	forRoles bool
	// forCommand is set if a program is of the kind command. customKinds then holds the kinds
	// that its objects define, each with whether it has namespaces.
	forCommand  bool
	customKinds map[groupKind]bool
}

func (l *loader) fail(at position, format string, args ...any) {
	l.complaints++
	if l.muted {
		return
	}
	if l.full() {
		l.failures++
		return
	}
	d := Diagnostic{File: at.file, Line: at.line, Column: at.column, Message: fmt.Sprintf(format, args...)}
	// An alias brings the loader to the same place again.
	if !slices.Contains(l.mistakes, d) {
		l.failures++
		l.mistakes = append(l.mistakes, d)
	}
}

// note gives a warning, once.
func (l *loader) note(at position, format string, args ...any) {
	d := Diagnostic{at.file, at.line, at.column, fmt.Sprintf(format, args...), true}
	if len(l.warnings) < maxMistakes && !slices.Contains(l.warnings, d) {
		l.warnings = append(l.warnings, d)
	}
}

// reject reports a value once, so that nothing more is said of it.
func (l *loader) reject(n *node, format string, args ...any) {
	if !n.rejected {
		l.fail(n.position, format, args...)
	}
	n.rejected = true
}

// full reports whether the file is so wrong that looking further would only cost time.
func (l *loader) full() bool {
	return len(l.mistakes) >= maxMistakes || len(l.mistakes) > 0 && l.complaints > 10*maxMistakes
}

// suggest skips the search once its result would not be shown.
func (l *loader) suggest(word string, valid []string) string {
	if l.full() {
		return ""
	}
	return prose.Suggest(word, valid)
}
