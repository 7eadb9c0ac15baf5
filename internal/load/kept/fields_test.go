package kept

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/load/manifest"
)

// reachable returns the structs that a manifest can fill, by package and name.
func reachable() map[string]reflect.Type {
	found := map[string]reflect.Type{}
	var visit func(reflect.Type)
	visit = func(t reflect.Type) {
		for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct || reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
			return
		}
		found[t.PkgPath()+"."+t.Name()] = t
		for f := range t.Fields() {
			if key := keyOf(f.Tag); key == "" && f.Name != "TypeMeta" || isRead(t.Name(), key) {
				visit(f.Type)
			}
		}
	}
	for _, kind := range manifest.Kinds {
		visit(kind.Type)
	}
	return found
}

func TestEveryStructThatIsKeptIsListed(t *testing.T) {
	for _, found := range reachable() {
		_, listed := read[found.Name()]
		assert.True(t, listed || found.Name() == "" || slices.Contains(readWhole, found.Name()),
			"say in fields.go which fields of %s a run reads", found)
	}
}

// runPackages are those that act on a scenario's objects.
var runPackages = []string{
	"internal/load/manifest", "internal/world", "internal/cluster", "internal/engine", "internal/judge",
	"internal/karpenter", "invariants", "providers/internal/caflags", "providers/internal/karpenterconf",
	"providers/internal/loop",
}

// listedPackage is what go list tells.
type listedPackage struct {
	ImportPath, Dir, Export string
	GoFiles                 []string
	DepOnly                 bool
}

// TestARunReadsNoFieldThatIsDropped finds, in the source, each field of a manifest that is read.
func TestARunReadsNoFieldThatIsDropped(t *testing.T) {
	if testing.Short() {
		t.Skip("it type-checks the source")
	}
	arguments := []string{"list", "-export", "-deps", "-json=ImportPath,Dir,Export,GoFiles,DepOnly"}
	for _, name := range runPackages {
		arguments = append(arguments, "../../../"+name)
	}
	output, err := exec.CommandContext(t.Context(), "go", arguments...).Output()
	require.NoError(t, err)
	files, exports, structs, reads := token.NewFileSet(), map[string]string{}, reachable(), 0
	config := types.Config{Importer: importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path])
	})}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p listedPackage
		require.NoError(t, decoder.Decode(&p))
		exports[p.ImportPath] = p.Export
		if p.DepOnly {
			continue
		}
		for at, selection := range fieldsReadBy(t, p, files, config) {
			owner, field := declaration(selection)
			// An API server sets the status, and most of the metadata.
			key := keyOf(field)
			if structs[owner] == nil || key == "" || key == "status" || key == "metadata" ||
				structs[owner].Name() == "ObjectMeta" {
				continue
			}
			reads++
			assert.True(t, isRead(structs[owner].Name(), key), "%s reads %s of %s, which is dropped; add it to fields.go",
				files.Position(at.Pos()), key, structs[owner].Name())
		}
	}
	assert.Greater(t, reads, 200)
}

// fieldsReadBy leaves out the fields that are only assigned to.
func fieldsReadBy(
	t *testing.T, p listedPackage, files *token.FileSet, config types.Config,
) map[*ast.SelectorExpr]*types.Selection {
	var parsed []*ast.File
	for _, name := range p.GoFiles {
		file, err := parser.ParseFile(files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		parsed = append(parsed, file)
	}
	info := &types.Info{Selections: map[*ast.SelectorExpr]*types.Selection{}}
	_, err := config.Check(p.ImportPath, files, parsed, info)
	require.NoError(t, err)
	for _, file := range parsed {
		for n := range ast.Preorder(file) {
			if assignment, ok := n.(*ast.AssignStmt); ok {
				for _, target := range assignment.Lhs {
					selector, _ := target.(*ast.SelectorExpr)
					delete(info.Selections, selector)
				}
			}
		}
	}
	return info.Selections
}

// declaration returns the struct that declares a selected field, and the field's tag.
func declaration(selection *types.Selection) (owner string, tag reflect.StructTag) {
	if selection.Kind() != types.FieldVal {
		return "", ""
	}
	holder := selection.Recv()
	for _, i := range selection.Index() {
		if pointer, ok := holder.Underlying().(*types.Pointer); ok {
			holder = pointer.Elem()
		}
		fields := holder.Underlying().(*types.Struct)
		owner, tag, holder = types.Unalias(holder).String(), reflect.StructTag(fields.Tag(i)), fields.Field(i).Type()
	}
	return owner, tag
}
