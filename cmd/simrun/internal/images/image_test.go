package images_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/cmd/simrun/internal/images"
)

// layer maps paths to content. Content that begins with -> is a symbolic link.
type layer map[string]string

func image(t *testing.T, arch string, config v1.Config, layers ...layer) v1.Image {
	t.Helper()
	built, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch, Config: config})
	require.NoError(t, err)
	for _, files := range layers {
		var content bytes.Buffer
		archive := tar.NewWriter(&content)
		for path, text := range files {
			if target, isLink := strings.CutPrefix(text, "->"); isLink {
				require.NoError(t, archive.WriteHeader(&tar.Header{Name: path, Typeflag: tar.TypeSymlink, Linkname: target}))
				continue
			}
			require.NoError(t, archive.WriteHeader(&tar.Header{Name: path, Mode: 0o755, Size: int64(len(text))}))
			_, err := io.WriteString(archive, text)
			require.NoError(t, err)
		}
		require.NoError(t, archive.Close())
		l, err := tarball.LayerFromOpener(
			func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content.Bytes())), nil },
		)
		require.NoError(t, err)
		built, err = mutate.AppendLayers(built, l)
		require.NoError(t, err)
	}
	return built
}

const native = runtime.GOARCH

var foreign = map[string]string{"amd64": "arm64", "arm64": "amd64"}[native]

func twoPlatforms(t *testing.T) v1.ImageIndex {
	var index v1.ImageIndex = empty.Index
	for _, arch := range []string{foreign, native} {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add:        image(t, arch, v1.Config{Cmd: []string{"/autoscaler"}}, layer{"autoscaler": "for " + arch}),
			Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}},
		})
	}
	return index
}

// emptyHome gives the test its own cache, and keeps the user's registry logins out of it.
func emptyHome(t *testing.T) {
	home := t.TempDir()
	for _, variable := range []string{"HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "LocalAppData", "DOCKER_CONFIG"} {
		t.Setenv(variable, home)
	}
}

func requireProgram(t *testing.T, ref, content, version string) {
	t.Helper()
	pulled, err := images.Pull(t.Context(), ref, nil)
	require.NoError(t, err)
	got, err := os.ReadFile(pulled.Path)
	require.NoError(t, err)
	assert.Equal(t, content, string(got))
	assert.Equal(t, version, pulled.Version)
}

func TestPullFromARegistry(t *testing.T) {
	emptyHome(t)
	var blobs atomic.Int32
	var corrupt atomic.Bool
	inner := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || !strings.Contains(r.URL.Path, "/blobs/") {
			inner.ServeHTTP(w, r)
			return
		}
		blobs.Add(1)
		answer := httptest.NewRecorder()
		inner.ServeHTTP(answer, r)
		body := bytes.Clone(answer.Body.Bytes())
		if corrupt.Load() && body[0] != '{' {
			body[4]++ // The time in a gzip header, which only the digest protects.
		}
		_, _ = w.Write(body)
	}))
	defer server.Close()
	repository := strings.TrimPrefix(server.URL, "http://") + "/autoscaling/cluster-autoscaler"
	tag, err := name.NewTag(repository + ":v1.36.1")
	require.NoError(t, err)
	index := twoPlatforms(t)
	require.NoError(t, remote.WriteIndex(tag, index))

	corrupt.Store(true)
	_, err = images.Pull(t.Context(), tag.String(), nil)
	require.ErrorContains(t, err, "checksum")
	corrupt.Store(false)

	var progress strings.Builder
	_, err = images.Pull(t.Context(), tag.String(), &progress)
	require.NoError(t, err)
	assert.Contains(t, progress.String(), "pulling autoscaling/cluster-autoscaler")
	assert.Contains(t, progress.String(), "100%")

	blobs.Store(0)
	requireProgram(t, tag.String(), "for "+native, "1.36.1")
	assert.Zero(t, blobs.Load(), "it is in the cache")

	require.NoError(t, remote.Write(tag, image(t, native, v1.Config{Cmd: []string{"/a"}}, layer{"a": "moved"})))
	requireProgram(t, tag.String(), "moved", "1.36.1")

	_, err = images.Pull(t.Context(), repository+":v0", nil)
	assert.ErrorContains(t, err, "MANIFEST_UNKNOWN")

	server.Close()
	digest, err := index.Digest()
	require.NoError(t, err)
	requireProgram(t, repository+"@"+digest.String(), "for "+native, "")
	requireProgram(t, tag.String()+"@"+digest.String(), "for "+native, "1.36.1")
}

func saved(t *testing.T, built v1.Image) string {
	path := filepath.Join(t.TempDir(), "image.tar")
	require.NoError(t, tarball.WriteToFile(path, name.MustParseReference("example.invalid/escalator:v1.16.2"), built))
	return path
}

func TestFindsWhatAContainerWouldRun(t *testing.T) {
	emptyHome(t)
	for what, built := range map[string]v1.Image{
		"the entrypoint, from the top layer": image(t, native, v1.Config{Entrypoint: []string{"/a"}, Cmd: []string{"/b"}},
			layer{"a": "old", "b": "argument"}, layer{"./a": "program"}),
		"in the working directory": image(t, native, v1.Config{Cmd: []string{"./main"}, WorkingDir: "/app"},
			layer{"main": "other", "app/main": "program"}),
		"on the path, through links": image(t, native, v1.Config{Cmd: []string{"run"}, Env: []string{"PATH=/sbin:/bin"}},
			layer{"bin": "->usr/bin", "usr/bin/run": "->../lib/real", "usr/lib/real": "program"}),
	} {
		t.Run(what, func(t *testing.T) { requireProgram(t, saved(t, built), "program", "1.16.2") })
	}
}

func TestPullAnOCILayout(t *testing.T) {
	dir := t.TempDir()
	folder, err := layout.Write(dir, empty.Index)
	require.NoError(t, err)
	require.NoError(
		t,
		folder.AppendIndex(
			twoPlatforms(t),
			layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": "v1.2.3"}),
		),
	)
	emptyHome(t)
	requireProgram(t, dir, "for "+native, "1.2.3")

	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	archive := tar.NewWriter(compressed)
	require.NoError(t, archive.AddFS(os.DirFS(dir)))
	require.NoError(t, archive.Close())
	require.NoError(t, compressed.Close())
	path := filepath.Join(t.TempDir(), "image.tar.gz")
	require.NoError(t, os.WriteFile(path, packed.Bytes(), 0o600))
	emptyHome(t)
	requireProgram(t, path, "for "+native, "1.2.3")
}

func TestPullRefuses(t *testing.T) {
	emptyHome(t)
	command := v1.Config{Cmd: []string{"/a"}}
	for _, tc := range []struct{ ref, want string }{
		{"missing.tar", "no such file"},
		{"Not A Reference", "neither a file nor a reference"},
		{"image_test.go", "not an image archive"},
		{saved(t, image(t, foreign, command, layer{"a": "x"})), "built for linux/" + foreign},
		{saved(t, image(t, native, v1.Config{}, layer{"a": "x"})), "no entrypoint"},
		{saved(t, image(t, native, command, layer{"a": "x"}, layer{".wh.a": ""})), "/a, is not in it"},
		{saved(t, image(t, native, command, layer{"a": "->b", "b": "->a"})), "/a, is not in it"},
	} {
		_, err := images.Pull(t.Context(), tc.ref, nil)
		assert.ErrorContains(t, err, tc.want)
	}
}
