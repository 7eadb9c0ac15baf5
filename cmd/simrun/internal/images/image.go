// Package images takes the program out of a container image.
package images

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/schollz/progressbar/v3"

	"github.com/simrun/simrun/internal/prose"
)

// Image is the program of a container image, on disk.
type Image struct {
	Path string
	// Version is the image's tag, if that is a version.
	Version string
}

var platform = v1.Platform{OS: "linux", Architecture: runtime.GOARCH}

// Pull takes the program out of an image, and keeps it in the user's cache by digest. The image is a
// reference to a registry, or the path of an archive in Docker's or OCI's form. No daemon is needed.
// A download shows on progress, which may be nil.
func Pull(ctx context.Context, ref string, progress io.Writer) (Image, error) {
	pull := pullRemote
	if _, err := os.Stat(ref); err == nil {
		pull = pullArchive
	} else if looksLikeFile.MatchString(ref) {
		return Image{}, fmt.Errorf("image %s: no such file", ref)
	}
	image, err := pull(ctx, ref, progress)
	if err != nil {
		return Image{}, fmt.Errorf("image %s: %w", ref, err)
	}
	return image, nil
}

var looksLikeFile = regexp.MustCompile(`^\.{0,2}/|\.(tar|tar\.gz|tgz)$`)

func pullRemote(ctx context.Context, text string, progress io.Writer) (Image, error) {
	ref, err := name.ParseReference(text)
	if err != nil {
		return Image{}, errors.New(
			"it is neither a file nor a reference such as registry.example.com/autoscaling/cluster-autoscaler:v1.36.1",
		)
	}
	downloads := &meter{RoundTripper: remote.DefaultTransport}
	get := func() (*remote.Descriptor, error) {
		return remote.Get(ref, remote.WithContext(ctx), remote.WithPlatform(platform),
			remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithTransport(downloads))
	}
	// A pinned image that is in the cache needs no network.
	var found *remote.Descriptor
	digest, err := v1.NewHash(ref.Identifier())
	if err != nil {
		found, err = get()
		if err != nil {
			return Image{}, err
		}
		digest = found.Digest
	}
	path, err := cached(digest, func(path string) error {
		if found == nil {
			found, err = get()
			if err != nil {
				return err
			}
		}
		image, err := found.Image()
		if err != nil {
			return err
		}
		defer downloads.show(image, ref.Context().RepositoryStr(), progress)()
		return extractProgram(image, path)
	})
	return Image{Path: path, Version: taggedVersion(text)}, err
}

// cached returns where an image's program is kept, and has fill put it there if it is not yet.
func cached(digest v1.Hash, fill func(path string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is no folder to keep it in: %w", err)
	}
	path := filepath.Join(cache, "simrun", "images", digest.Algorithm+"-"+digest.Hex)
	// One digest can stand for several processors' images, whose machines may share a cache.
	if platform.Architecture != "amd64" {
		path += "-" + platform.Architecture
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, fill(path)
}

func taggedVersion(ref string) string {
	ref, _, _ = strings.Cut(ref, "@")
	return prose.Release(ref[strings.LastIndex(ref, ":")+1:])
}

// meter counts the bytes of layers as they arrive.
type meter struct {
	http.RoundTripper
	bar *progressbar.ProgressBar
}

func (m *meter) show(image v1.Image, title string, progress io.Writer) (done func()) {
	manifest, err := image.Manifest()
	if err != nil || progress == nil {
		return func() {}
	}
	total := manifest.Config.Size
	for _, layer := range manifest.Layers {
		total += layer.Size
	}
	m.bar = progressbar.NewOptions64(
		total,
		progressbar.OptionSetWriter(progress),
		progressbar.OptionSetDescription("pulling "+title),
		progressbar.OptionShowBytes(true),
		progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(200*time.Millisecond),
	)
	return func() {
		_ = m.bar.Exit()
		fmt.Fprintln(progress)
	}
}

func (m *meter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := m.RoundTripper.RoundTrip(request)
	if err == nil && m.bar != nil && response.StatusCode == http.StatusOK {
		response.Body = meteredBody{response.Body, m.bar}
	}
	return response, err
}

type meteredBody struct {
	io.ReadCloser
	bar *progressbar.ProgressBar
}

func (b meteredBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	_ = b.bar.Add(n) // A retry can take it past its total, which is no reason to fail.
	return n, err
}
