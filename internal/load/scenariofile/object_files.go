package scenariofile

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/load/chatter"
)

// objectFiles reads the documents of the file, the folder or the pattern that an item of objects names.
func (l *loader) objectFiles(item *node) (documents []*node) {
	l.pasted = true
	defer func() { l.pasted = false }()
	paths, err := expand(item)
	switch {
	case err != nil:
		l.reject(item, "objects: %v", err)
		return nil
	case paths == nil:
		documents = l.documents(item, "objects")
	case len(paths) == 0:
		l.reject(item, "objects: %s holds no .yaml, .yml or .json file", includedPath(item))
	}
	for _, path := range paths {
		found, _ := l.readOnce(item, "objects", path)
		documents = append(documents, found...)
	}
	// A template that is switched off may leave an empty mapping.
	empty := func(n *node) bool { return n.kind == mapping && len(n.entries) == 0 }
	return slices.DeleteFunc(slices.Clone(documents), empty)
}

// expand returns nil for the name of one file. It passes over hidden files, and the one that the item is in.
func expand(item *node) (paths []string, err error) {
	roots := []string{includedPath(item)}
	pattern := strings.ContainsAny(item.text, "*?[")
	if info, err := os.Stat(roots[0]); err == nil && !info.IsDir() || err != nil && !pattern {
		return nil, nil
	} else if err != nil {
		// The scenario's own folder is no part of the pattern.
		literal := strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(item.file)
		roots, err = filepath.Glob(includedPath(&node{position: position{file: literal}, text: item.text}))
		if err != nil {
			return nil, err
		}
	}
	own, _ := os.Stat(item.file) // Standard input has none.
	paths = []string{}
	for _, root := range roots {
		if info, err := os.Stat(root); err == nil && info.IsDir() {
			root += string(filepath.Separator) // So the walk enters a symbolic link.
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			hidden := path != root && strings.HasPrefix(filepath.Base(path), ".")
			if err == nil && hidden && entry.IsDir() {
				return filepath.SkipDir
			}
			if info, err := os.Stat(path); err == nil && !hidden && !info.IsDir() && !os.SameFile(info, own) &&
				slices.Contains(Extensions, strings.ToLower(filepath.Ext(path))) {
				paths = append(paths, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// withoutChatter blanks the lines that a tool printed beside its documents.
func (l *loader) withoutChatter(file, text string) (_ string, ok bool) {
	lines := bytes.Split([]byte(text), []byte("\n"))
	for i, line := range lines {
		if idle, err := chatter.Is(line); err != nil {
			l.fail(position{file, i + 1, 1}, "%v", err)
			return "", false
		} else if idle {
			lines[i] = nil
		}
	}
	return string(bytes.Join(lines, []byte("\n"))), true
}

// jsonAsYAML returns one JSON value, or several in a row, as so many YAML documents. Each keeps its line, if it
// starts one. Any other text is returned as it is.
func jsonAsYAML(text string) string {
	decoder := json.NewDecoder(strings.NewReader(text))
	var documents strings.Builder
	for end := 0; strings.TrimSpace(text[end:]) != ""; end = int(decoder.InputOffset()) {
		var value json.RawMessage
		if decoder.Decode(&value) != nil || value[0] != '{' && value[0] != '[' {
			return text
		}
		gap := text[end : int(decoder.InputOffset())-len(value)]
		if end > 0 {
			gap = strings.Repeat("\n", max(strings.Count(gap, "\n"), 1)) + "--- "
		}
		documents.WriteString(gap + jsonEscape.ReplaceAllStringFunc(string(value), unescapeForYAML))
	}
	return documents.String()
}
