// Package document writes the JSON files that simrun saves.
package document

import (
	"encoding/json"
	"io"
)

// Version is that of every such file. Keys may be added within it.
const Version = 1

// Write writes a document that people may read too.
func Write[Document any](w io.Writer, d Document) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(d)
}

// OrEmpty keeps a list from being written as null.
func OrEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
