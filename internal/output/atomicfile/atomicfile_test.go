package atomicfile_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/output/atomicfile"
)

// assertAlone checks a file's text, and that nothing was left beside it.
func assertAlone(t *testing.T, path, want string) {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(data))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "folder", "file")
	require.NoError(t, atomicfile.WriteBytes(path, []byte("old")))
	broken := errors.New("broken")
	require.ErrorIs(t, atomicfile.Write(path, func(w io.Writer) error {
		// More than a buffer holds, so that some of it reaches the disk.
		_, err := w.Write(make([]byte, 1<<16))
		return errors.Join(err, broken)
	}), broken)
	assertAlone(t, path, "old")

	require.NoError(t, atomicfile.WriteBytes(path, []byte("new")))
	assertAlone(t, path, "new")
}

func TestAFileTakesItsNameOnlyOnceKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	f, err := atomicfile.Create(path)
	require.NoError(t, err)
	_, err = f.WriteString("text")
	require.NoError(t, err)
	assert.NoFileExists(t, path)
	require.NoError(t, f.Keep())
	f.Discard()
	assertAlone(t, path, "text")
}

func TestAFolderInTheWayIsAnErrorAndLeavesNoLitter(t *testing.T) {
	dir := t.TempDir()
	inside := filepath.Join(dir, "folder", "file")
	require.NoError(t, atomicfile.WriteBytes(inside, []byte("kept")))
	require.Error(t, atomicfile.WriteBytes(filepath.Dir(inside), nil))
	assertAlone(t, inside, "kept")
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestAProgramCanBeRun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its files have no such mode")
	}
	path := filepath.Join(t.TempDir(), "program")
	require.NoError(t, atomicfile.WriteProgram(path, strings.NewReader("code")))
	assertAlone(t, path, "code")
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o700), info.Mode())
}
