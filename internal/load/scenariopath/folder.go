package scenariopath

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/simrun/simrun/internal/load/scenariofile"
)

func readFolder(root string) (files []File, err error) {
	// The trailing separator makes the walk enter a root that is a symbolic link.
	start := root + string(filepath.Separator)
	err = filepath.WalkDir(start, func(name string, entry fs.DirEntry, err error) error {
		// Hidden folders hold such things as workflows, and a mounted ConfigMap's second copy.
		hidden := name != start && strings.HasPrefix(filepath.Base(name), ".")
		extension := strings.ToLower(filepath.Ext(name))
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case hidden || entry.IsDir() || !slices.Contains(scenariofile.Extensions, extension):
			return nil
		}
		data, err := scenariofile.ReadFile(name)
		if isScenario(data, extension == ".json") {
			files = append(files, File{Name: name, Data: data})
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s holds no scenario in a .yaml, .yml or .json file", root)
	}
	return files, err
}

var (
	yamlKey = regexp.MustCompile(`(?m)^["']?(\w+)["']? *:`)
	// ownKeys are those that every scenario has, and companionKeys those of the files that one can name.
	ownKeys       = []string{"cloud", "duration", "groups"}
	companionKeys = []string{"node_groups", "apiVersion", "kind"}
)

// isScenario tells a scenario from the other files of its folder. Any YAML that is not plainly
// something else counts, so that a broken scenario is refused and not passed over. Most JSON is
// something else, such as a result.
func isScenario(data []byte, isJSON bool) bool {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	var keys []string
	if isJSON {
		keys = jsonKeys(text)
	} else {
		for _, match := range yamlKey.FindAllSubmatch(text, 100) {
			keys = append(keys, string(match[1]))
		}
	}
	hasOneOf := func(wanted []string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(wanted, key) })
	}
	return hasOneOf(ownKeys) || !isJSON && !hasOneOf(companionKeys)
}

// jsonKeys returns an object's own keys, up to its first mistake.
func jsonKeys(text []byte) (keys []string) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for {
		token, _ := decoder.Token()
		key, ok := token.(string)
		if !ok {
			return keys
		}
		keys = append(keys, key)
		if decoder.Decode(new(json.RawMessage)) != nil {
			return keys
		}
	}
}
