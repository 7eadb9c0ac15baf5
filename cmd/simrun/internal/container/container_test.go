package container_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/cmd/simrun/internal/container"
)

func TestEachFolderThatTheArgumentsNameIsMountedOnce(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	for _, file := range []string{"work/sub/a.yaml", "work-2/b.yaml", "bin/ca", "results/old", "a:b,c/d.yaml"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, file)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, file), nil, 0o600))
	}
	require.NoError(t, os.Symlink("../bin/ca", filepath.Join(root, "work/link")))
	const work = "-v @/work:@/work"
	for args, mounts := range map[string]string{
		"sub/a.yaml builtin:aws --image example.invalid/ca:v1": work,
		"../work-2/b.yaml @/work-2":                            work + " -v @/work-2:@/work-2",
		"--binary=@/bin/ca":                                    "-v @/bin:@/bin " + work,
		"--binary link":                                        "-v @/bin:@/bin " + work,
		"--out @/results/new/deeper":                           "-v @/results:@/results " + work,
		"--match /no-such-folder/ -- --config=@/bin/ca":        work,
		"..":              "-v @:@",
		"../a:b,c/d.yaml": `--mount type=bind,"source=@/a:b,c","target=@/a:b,c" ` + work,
	} {
		words := func(text string) []string {
			all := strings.Fields(text)
			for i := range all {
				all[i] = strings.ReplaceAll(all[i], "@", root)
			}
			return all
		}
		run := container.Run{Engine: "docker", Image: "simrun", UID: 501, GID: 20, Dir: root + "/work", Args: words(args)}
		want := "docker run --rm -i --cap-add=SYS_PTRACE --user=501:20 " + mounts + " -w @/work simrun " + args
		assert.Equal(t, words(want), run.Command())
	}
}

func TestWhatOnlySomeRunsNeed(t *testing.T) {
	run := container.Run{Engine: "podman", Image: "simrun", Dir: t.TempDir(), Args: []string{"/tmp"}, Pulls: true}
	assert.Subset(t, run.Command(), []string{"--userns=keep-id", "TMPDIR=/dev/shm", "simrun-cache:/cache"})
}
