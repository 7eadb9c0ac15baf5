//go:build unix

package main

import (
	"path/filepath"

	"github.com/google/renameio/v2"
)

type replacement = renameio.PendingFile

func newReplacement(path string) (*replacement, error) {
	return renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666))
}
