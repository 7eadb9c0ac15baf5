package command

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
)

// TestPromisedGoAPI pins the names that the manual and its examples show, and the types that those lead to.
func TestPromisedGoAPI(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles every public package")
	}
	m := &shownAPI{pages: slices.Collect(maps.Values(manualsCode(t))), seen: map[types.Object]bool{}}
	m.words = sets.New(identifier.FindAllString(strings.Join(m.pages, "\n"), -1)...)
	const format = "{{.ImportPath}} {{.Name}} {{.Export}}"
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", format, module+"/...").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(listing)) {
		fields := strings.SplitN(strings.TrimSpace(line), " ", 3)
		// An example is there to be copied, and not imported.
		private := strings.Contains(fields[0], "/internal/") || strings.Contains(fields[0], "/examples/")
		if path := fields[0]; fields[1] != "main" && !private {
			open := func(string) (io.ReadCloser, error) { return os.Open(fields[2]) }
			pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path)
			require.NoError(t, err)
			m.addPackage(pkg)
		}
	}
	for _, line := range m.lines {
		assert.NotContains(t, line, "internal/", "an internal type is exported")
	}
	keeps(t, "api.txt", m.lines)
}

var (
	identifier = regexp.MustCompile(`\b[A-Z]\w*`)
	goCode     = regexp.MustCompile("(?s)```go\n.*?```|`[^`\n]+`")
)

// manualsCode returns the Go in each page that shows some, and in each file that a page offers as an example.
func manualsCode(t *testing.T) map[string]string {
	code := map[string]string{}
	for path, text := range manual(t) {
		if !strings.Contains(text, "```go") {
			continue
		}
		code[path] = strings.Join(goCode.FindAllString(text, -1), "\n")
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := filepath.Join(filepath.Dir(path), match[1])
			files, _ := filepath.Glob(filepath.Join(target, "*.go")) // The pattern is sound.
			if filepath.Ext(target) == ".go" {
				files = []string{target}
			}
			for _, file := range files {
				source, err := os.ReadFile(file)
				require.NoError(t, err)
				code[file] = string(source)
			}
		}
	}
	return code
}

// shownAPI gathers a line for each name that is shown.
type shownAPI struct {
	pages []string
	words sets.Set[string]
	seen  map[types.Object]bool
	lines []string
}

func (m *shownAPI) addPackage(pkg *types.Package) {
	// The manual offers each cloud's package whole, for the constants that its SDK needs.
	whole := strings.Contains(pkg.Path(), "/providers/fake/") && pkg.Scope().Lookup("Cloud") != nil
	for _, name := range pkg.Scope().Names() {
		qualified := regexp.MustCompile(`\b` + pkg.Name() + `\.` + name + `\b`)
		shows := func(page string) bool {
			return qualified.MatchString(page) || strings.Contains(page, "`"+name+"`") && strings.Contains(page, pkg.Name())
		}
		if object := pkg.Scope().Lookup(name); object.Exported() && (whole || slices.ContainsFunc(m.pages, shows)) {
			m.add(short(pkg)+"."+name, object)
		}
	}
}

func (m *shownAPI) add(name string, object types.Object) {
	if m.seen[object] {
		return
	}
	m.seen[object] = true
	switch object := object.(type) {
	case *types.Const:
		m.lines = append(m.lines, fmt.Sprintf("%s const %s", name, object.Val()))
	case *types.TypeName:
		m.lines = append(m.lines, name+" type")
		m.addMembers(name, object.Type())
	default:
		m.lines = append(m.lines, name+" "+typeText(object.Type()))
		m.follow(object.Type())
	}
}

func (m *shownAPI) addMembers(name string, t types.Type) {
	var members []types.Object
	if fields, isStruct := t.Underlying().(*types.Struct); isStruct {
		for field := range fields.Fields() {
			members = append(members, field)
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		members = append(members, method.Obj())
	}
	for _, member := range members {
		if member.Exported() && m.words.Has(member.Name()) {
			m.add(name+"."+member.Name(), member)
		}
	}
}

// follow adds the types of this module that a value of some type has or takes.
func (m *shownAPI) follow(t types.Type) {
	switch t := t.(type) {
	case *types.Named:
		if pkg := t.Obj().Pkg(); pkg != nil && strings.HasPrefix(pkg.Path(), module) {
			m.add(short(pkg)+"."+t.Obj().Name(), t.Obj())
		}
	case *types.Signature:
		for _, v := range slices.Concat(slices.Collect(t.Params().Variables()), slices.Collect(t.Results().Variables())) {
			m.follow(v.Type())
		}
	case interface{ Elem() types.Type }:
		m.follow(t.Elem())
	}
}

func short(pkg *types.Package) string { return strings.TrimPrefix(pkg.Path(), module+"/") }

var parameterName = regexp.MustCompile(`(\(|, )\w+ `)

// typeText leaves out the names of parameters, which no caller depends on.
func typeText(t types.Type) string {
	return parameterName.ReplaceAllString(types.TypeString(t, short), "$1")
}
