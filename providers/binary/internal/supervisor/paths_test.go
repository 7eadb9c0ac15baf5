//go:build linux && (amd64 || arm64)

package supervisor_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProgramCannotTellWhereItIsKept(t *testing.T) {
	data, err := os.ReadFile(probe)
	require.NoError(t, err)
	copied := spec("whereabouts")
	copied.Path = filepath.Join(t.TempDir(), "another-name-of-another-length")
	require.NoError(t, os.WriteFile(copied.Path, data, 0o700))
	want := []string{"/proc/self/cwd/program /proc/self/cwd program true"}
	assert.Equal(t, want, run(t, spec("whereabouts")).lines)
	assert.Equal(t, want, run(t, copied).lines)
}
