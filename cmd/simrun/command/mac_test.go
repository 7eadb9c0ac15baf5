package command

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAMacIsGivenACommandThatKeepsEachArgument(t *testing.T) {
	args := []string{"it's $HOME.yaml", "--image", "./missing.tar", "--", "--expander=a b;c"}
	given := os.Args
	system, os.Args = "darwin", append([]string{"simrun"}, args...)
	t.Cleanup(func() { system, os.Args, publishedImage = runtime.GOOS, given, "" })
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "podman"), []byte("#!/bin/sh\nprintf '%s\\n' \"$@\"\n"), 0o700))
	t.Setenv("PATH", bin)
	offer := func() string {
		var printed strings.Builder
		require.Equal(
			t,
			exit{code: exitBadInput},
			(&choice{images: []string{"./missing.tar"}}).resolve(t.Context(), &printed),
		)
		return printed.String()
	}
	assert.Contains(t, offer(), "podman build -t simrun .")

	publishedImage = "example.invalid/simrun:v1"
	before, command, _ := strings.Cut(offer(), "Run:\n")
	assert.NotContains(t, before, "build")
	passed, err := exec.Command("/bin/sh", "-c", command).Output()
	require.NoError(t, err)
	assert.Contains(t, string(passed), "\n--cap-add=SYS_PTRACE\n")
	_, after, _ := strings.Cut(string(passed), "\n"+publishedImage+"\n")
	assert.Equal(t, strings.Join(args, "\n")+"\n", after)
}
