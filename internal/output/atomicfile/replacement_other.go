//go:build !unix

package atomicfile

import (
	"io/fs"
	"os"
	"path/filepath"
)

// replacement stands in for renameio, which has no Windows build.
type replacement struct {
	*os.File
	path string
}

func newReplacement(path string, _ fs.FileMode) (*replacement, error) {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path))
	return &replacement{file, path}, err
}

func (r *replacement) CloseAtomicallyReplace() error {
	if err := r.Close(); err != nil {
		return err
	}
	return os.Rename(r.Name(), r.path)
}

func (r *replacement) Cleanup() error {
	r.Close()
	return os.Remove(r.Name())
}
