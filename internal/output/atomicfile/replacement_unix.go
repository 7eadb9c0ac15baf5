//go:build unix

package atomicfile

import (
	"io/fs"
	"path/filepath"

	"github.com/google/renameio/v2"
)

type replacement = renameio.PendingFile

func newReplacement(path string, mode fs.FileMode) (*replacement, error) {
	return renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(mode))
}
