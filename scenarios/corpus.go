package scenarios

import (
	"embed"
	"io/fs"
)

//go:embed corpus
var corpus embed.FS

// Corpus returns the built-in scenario files, as CLOUD/NAME.yaml.
func Corpus() fs.FS {
	files, err := fs.Sub(corpus, "corpus")
	if err != nil {
		panic(err)
	}
	return files
}
