package simtest

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/renameio/v2/maybe"
)

var unsafeInName = regexp.MustCompile(`[^\w-]+`)

func fileName(text string) string { return unsafeInName.ReplaceAllString(text, "_") }

// testdata returns a path of this test's own.
func testdata(t *testing.T, folder string) string {
	return filepath.Join("testdata", folder, fileName(t.Name()))
}

func save(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return maybe.WriteFile(path, data, 0o666)
}
