// Package container words the command that runs simrun in its own image, on a system that cannot trace a binary.
package container

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Run is one command line of simrun's, and where it was given.
type Run struct {
	// Engine is docker or podman, and Image is simrun's own.
	Engine, Image string
	UID, GID      int
	Dir           string
	Args          []string
	// Pulls keeps the programs of pulled images from one container to the next.
	Pulls bool
}

// Command returns the words of the same run in a container. Each folder is mounted at its own path, so that the
// arguments need no change, and the paths that simrun prints hold outside too.
func (r Run) Command() []string {
	words := []string{r.Engine, "run", "--rm", "-i", "--cap-add=SYS_PTRACE", fmt.Sprintf("--user=%d:%d", r.UID, r.GID)}
	if r.Engine == "podman" {
		words = append(words, "--userns=keep-id")
	}
	dir := followLinks(r.Dir)
	for _, folder := range folders(dir, r.Args) {
		words = append(words, mount(folder)...)
		if folder == "/tmp" {
			// A folder that a Mac shares cannot hold the run's sockets.
			words = append(words, "-e", "TMPDIR=/dev/shm")
		}
	}
	if r.Pulls {
		words = append(words, "-v", "simrun-cache:/cache", "-e", "XDG_CACHE_HOME=/cache")
	}
	return slices.Concat(words, []string{"-w", dir, r.Image}, r.Args)
}

func mount(folder string) []string {
	if !strings.Contains(folder, ":") {
		return []string{"-v", folder + ":" + folder}
	}
	var fields strings.Builder
	_ = csv.NewWriter(&fields).WriteAll([][]string{{"type=bind", "source=" + folder, "target=" + folder}})
	return []string{"--mount", strings.TrimSuffix(fields.String(), "\n")}
}

// folders returns the outermost of the folders that the arguments lead to. A file brings its whole folder, since a
// scenario may name its neighbours.
func folders(dir string, args []string) []string {
	all := []string{dir}
	for _, arg := range args {
		if arg == "--" {
			break // The rest are the autoscaler's, and name its own pod's files.
		}
		if strings.HasPrefix(arg, "-") {
			_, arg, _ = strings.Cut(arg, "=")
		}
		if !filepath.IsAbs(arg) {
			arg = filepath.Join(dir, arg)
		}
		all = append(all, nearestFolder(arg), nearestFolder(followLinks(arg)))
	}
	all = slices.DeleteFunc(all, func(folder string) bool { return folder == "/" })
	slices.Sort(all)
	var outermost []string
	for _, folder := range all {
		if !slices.ContainsFunc(outermost, func(outer string) bool { return strings.HasPrefix(folder+"/", outer+"/") }) {
			outermost = append(outermost, folder)
		}
	}
	return outermost
}

// nearestFolder also serves an output that does not exist yet.
func nearestFolder(path string) string {
	for path = filepath.Clean(path); path != "/"; path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			break
		}
	}
	return path
}

func followLinks(path string) string {
	if followed, err := filepath.EvalSymlinks(path); err == nil {
		return followed
	}
	return path
}
