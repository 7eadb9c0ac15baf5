package scenariofile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func namespaceJSON(name string) string {
	return "{\n  \"kind\": \"Namespace\",\n  \"metadata\": {\"name\": \"" + name + "\", \"labels\": {\"a\\/b\": \"c\"}}\n}\n"
}

func namespaceYAML(name string) string {
	return "kind: Namespace\nmetadata:\n  name: " + name + "\n  labels:\n    a/b: c\n"
}

func TestObjectsAreReadAsToolsPrintThem(t *testing.T) {
	one, two := namespaceYAML("one"), namespaceYAML("two")
	want, _, err := loadWith(t, one+"---\n"+two)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"a chart from a registry": "Pulled: r.example.com/web:1\nDigest: sha256:00\n---\n{}\n---\n" + one + "    a/b: c\n---\n" + two,
		"jq's objects":            namespaceJSON("one") + namespaceJSON("two"),
		"objects on one line":     strings.ReplaceAll(namespaceJSON("one")+namespaceJSON("two"), "\n", ""),
		"jq's list":               "[" + namespaceJSON("one") + "," + namespaceJSON("two") + "]",
		"a warning above JSON":    "Warning: v1 X is deprecated: use Y\n" + namespaceJSON("one") + namespaceJSON("two"),
	} {
		got, warnings, err := loadWith(t, text)
		require.NoError(t, err, name)
		assert.Equal(t, want.Objects, got.Objects, name)
		assert.Empty(t, warnings, name)
	}
}

func TestObjectsThatCannotBeReadSayWhy(t *testing.T) {
	one := namespaceYAML("one")
	for text, want := range map[string]string{
		one + "    a/b: d\n":                        `a.yaml:6:5: duplicate key "a/b"`,
		one + namespaceYAML("two"):                  `a.yaml:6:1: duplicate key "kind", first given on line 1; put a line of --- between objects`,
		"Error from server (Forbidden): no\n" + one: "a.yaml:1:1: this is an error of the tool",
		namespaceJSON("one") + namespaceJSON("Two"): "a.yaml:7:",
		`["eks-workers", "eks-gpu"]`:                "as aws --query prints",
	} {
		_, _, err := loadWith(t, text)
		assert.ErrorContains(t, err, want)
	}
}

func TestObjectsTakesAFolderOrAPattern(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "[odd]")
	for name, text := range map[string]string{
		"s.yaml": base, "m/a.yaml": namespaceYAML("a"), "m/deep/b.json": namespaceJSON("b"), "m/empty.yml": "# off\n",
		"m/.old/c.yaml": namespaceYAML("c"), "m/NOTES.txt": "thanks",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for item, want := range map[string]string{"m": "a b", ".": "a b", "m/*.yaml": "a", "m/*/*.json": "b", "m/x*": ""} {
		loaded, _, err := Load(filepath.Join(dir, "s.yaml"), []byte(base+"objects: ['"+item+"']"), testCatalog())
		if want == "" {
			require.ErrorContains(t, err, "holds no .yaml, .yml or .json file")
			continue
		}
		require.NoError(t, err, item)
		var names []string
		for _, o := range loaded[0].Objects {
			names = append(names, o.Metadata.Name)
		}
		assert.Equal(t, want, strings.Join(names, " "), item)
	}
}
