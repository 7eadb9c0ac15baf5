// Package codemap leads from a program's instructions to its source, and from its own lines to their
// instructions.
package codemap

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"sync"

	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/providers/binary/internal/linetable"
)

// sender is the last function that a request passes on the goroutine that made it. Its second
// argument points to a struct that begins with the *http.Request.
const sender = "net/http.(*persistConn).roundTrip"

// dumper also passes a request to sender, on a connection that leads nowhere.
const dumper = "net/http/httputil.DumpRequestOut"

// Map is the map of one program. Many goroutines may use it.
type Map struct {
	// Sender is the first instruction of the function that hands a request to a connection.
	Sender uint64

	// dumper is the first instruction of that function, or 0 if the program lacks it.
	dumper  uint64
	table   *linetable.Table
	program source.Program
	// packages holds the import path of each of the program's own folders, and placed those import paths.
	packages map[string]string
	placed   map[string]bool
	lines    func() lines
}

// lines holds the program's own code, and the instructions at which a thread comes to a line of it.
type lines struct {
	code source.Code
	// addresses are sorted, and indexes holds the line of each.
	addresses []uint64
	indexes   []int
}

// Open reads a program's map.
func Open(file string, program source.Program) (*Map, error) {
	table, err := linetable.Open(file)
	if err != nil {
		return nil, err
	}
	m := &Map{table: table, program: program, packages: map[string]string{}, placed: map[string]bool{}}
	m.lines = sync.OnceValue(m.findLines)
	for f := range table.Functions() {
		name := f.Name()
		switch name {
		case sender:
			m.Sender = f.Entry
		case dumper:
			m.dumper = f.Entry
		}
		if importPath := m.importPath(name); source.Enclosing(name) == name && program.Owns(importPath) {
			// Wrappers that the compiler makes have no file.
			if folder := path.Dir(f.File()); folder != "." {
				m.packages[folder], m.placed[importPath] = importPath, true
			}
		}
	}
	if m.Sender == 0 {
		return nil, errors.New("it has no " + sender + ", at which requests are traced")
	}
	return m, nil
}

func (m *Map) importPath(qualified string) string {
	importPath, _ := source.Split(qualified)
	if importPath == "main" {
		return m.program.Main
	}
	return importPath
}

// frame goes by the file where it can: a closure that was inlined is named after the package that took it in.
func (m *Map) frame(p linetable.Position) source.Frame {
	importPath, known := m.packages[path.Dir(p.File)]
	// Only a package that has no code but what was inlined has no known folder.
	if named := m.importPath(p.Function); !known && !m.placed[named] && source.Enclosing(p.Function) == p.Function {
		importPath = named
	}
	_, function := source.Split(p.Function)
	return source.Frame{Function: function, File: importPath + "/" + path.Base(p.File), Line: p.Line}
}

// Frames turns a stack's return addresses into its calls, the inlined ones too.
func (m *Map) Frames(returns []uint64) (frames []source.Frame) {
	for _, address := range returns {
		// A return address is the instruction after the call.
		if f, found := m.table.Find(address - 1); found {
			for _, p := range f.Positions(address - 1) {
				frames = append(frames, m.frame(p))
			}
		}
	}
	return frames
}

// Dumps reports whether a stack that has reached Sender only writes its request down, and sends nothing.
func (m *Map) Dumps(returns []uint64) bool {
	return m.dumper != 0 && slices.ContainsFunc(returns, func(address uint64) bool {
		f, found := m.table.Find(address - 1)
		return found && f.Entry == m.dumper
	})
}

// Code lists the program's own functions.
func (m *Map) Code() source.Code { return m.lines().code }

// Breakpoints returns the instructions of the program's own lines, but for those in skip, in order.
// Indexes holds the line of each.
func (m *Map) Breakpoints(skip []int) (addresses []uint64, indexes []int) {
	skipped, all := make(map[int]bool, len(skip)), m.lines()
	for _, index := range skip {
		skipped[index] = true
	}
	for i, index := range all.indexes {
		if !skipped[index] {
			addresses, indexes = append(addresses, all.addresses[i]), append(indexes, index)
		}
	}
	return addresses, indexes
}

// initializer matches the code that sets a package up. Every run reaches it, so it tells nothing.
var initializer = regexp.MustCompile(`^[^.]+\.(init|map\.init|glob)(\.|$)`)

type line struct {
	file   string
	number int
}

func (m *Map) findLines() (found lines) {
	var lineAt []line
	functionOf := map[line]string{}
	for f := range m.table.Functions() {
		if !m.program.Owns(m.importPath(f.Name())) {
			continue
		}
		for _, stretch := range f.Stretches() {
			frame := m.frame(stretch.Position)
			if path.Ext(frame.File) != ".go" || !m.program.Owns(frame.Package()) || initializer.MatchString(frame.Function) {
				continue
			}
			at, name := line{frame.File, frame.Line}, source.Enclosing(frame.Function)
			// An inlined closure's name has its host's in front, so the shortest is the true one.
			if other := functionOf[at]; other == "" || len(name) < len(other) {
				functionOf[at] = name
			}
			found.addresses, lineAt = append(found.addresses, stretch.Address), append(lineAt, at)
		}
	}
	found.code = functions(functionOf)
	indexOf := map[line]int{}
	for _, f := range found.code {
		for _, number := range f.Lines {
			indexOf[line{f.File, number}] = len(indexOf)
		}
	}
	for _, at := range lineAt {
		found.indexes = append(found.indexes, indexOf[at])
	}
	return found
}

// functions gathers lines by the function that they are in.
func functions(functionOf map[line]string) (code source.Code) {
	places := map[[2]string]int{}
	for _, at := range slices.SortedFunc(maps.Keys(functionOf), func(a, b line) int {
		return cmp.Or(cmp.Compare(a.file, b.file), a.number-b.number)
	}) {
		key := [2]string{at.file, functionOf[at]}
		if _, seen := places[key]; !seen {
			places[key], code = len(code), append(code, source.Function{Name: functionOf[at], File: at.file})
		}
		code[places[key]].Lines = append(code[places[key]].Lines, at.number)
	}
	return code
}
