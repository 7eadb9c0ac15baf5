package simtest

import (
	"path/filepath"
	"regexp"
	"testing"
)

var unsafeInName = regexp.MustCompile(`[^\w-]+`)

func fileName(text string) string { return unsafeInName.ReplaceAllString(text, "_") }

// testdata returns a path of this test's own.
func testdata(t *testing.T, folder string) string {
	return filepath.Join("testdata", folder, fileName(t.Name()))
}
