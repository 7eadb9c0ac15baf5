package images

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/simrun/simrun/internal/output/atomicfile"
)

var errNoArchive = errors.New("it is not an image archive: make one with docker save, podman save or crane pull")

func pullArchive(_ context.Context, path string, _ io.Writer) (Image, error) {
	image, tag, cleanUp, err := openArchive(path)
	defer cleanUp()
	if err != nil {
		return Image{}, err
	}
	// The configuration holds the digest of every layer.
	digest, err := image.ConfigName()
	if err != nil {
		return Image{}, err
	}
	program, err := cached(digest, func(path string) error { return extractProgram(image, path) })
	return Image{Path: program, Version: taggedVersion(tag)}, err
}

func openArchive(path string) (image v1.Image, tag string, cleanUp func(), err error) {
	cleanUp = func() {}
	open := func() (io.ReadCloser, error) { return openTar(path) }
	if manifest, err := tarball.LoadManifest(open); err == nil {
		if len(manifest) != 1 {
			return nil, "", cleanUp, errors.New("it must hold exactly one image")
		}
		if tags := manifest[0].RepoTags; len(tags) > 0 {
			tag = tags[0]
		}
		image, err = tarball.Image(open, nil)
		return image, tag, cleanUp, err
	}
	if file, err := os.Stat(path); err == nil && !file.IsDir() {
		dir, err := os.MkdirTemp("", "simrun-image-")
		if err != nil {
			return nil, "", cleanUp, err
		}
		cleanUp = func() { os.RemoveAll(dir) }
		if err := unpack(path, dir); err != nil {
			return nil, "", cleanUp, err
		}
		path = dir
	}
	index, err := layout.ImageIndexFromPath(path)
	if err != nil {
		return nil, "", cleanUp, errNoArchive
	}
	image, tag, err = pickImage(index)
	return image, tag, cleanUp, err
}

// pickImage returns the first image for our platform, and the name that it was saved under.
func pickImage(index v1.ImageIndex) (v1.Image, string, error) {
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, "", err
	}
	for _, entry := range manifest.Manifests {
		tag := entry.Annotations["org.opencontainers.image.ref.name"]
		switch {
		case entry.MediaType.IsIndex():
			index, err = index.ImageIndex(entry.Digest)
			if err != nil {
				return nil, "", err
			}
			image, _, err := pickImage(index)
			return image, tag, err
		case entry.Platform == nil || entry.Platform.Satisfies(platform):
			image, err := index.Image(entry.Digest)
			return image, tag, err
		}
	}
	return nil, "", fmt.Errorf("it has no image for %s", platform)
}

// openTar opens a tar file that may be compressed.
func openTar(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if plain, err := gzip.NewReader(bufio.NewReader(file)); err == nil {
		return struct {
			io.Reader
			io.Closer
		}{plain, file}, nil
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// unpack writes an archive's regular files under dir, and nowhere else.
func unpack(path, dir string) error {
	stream, err := openTar(path)
	if err != nil {
		return err
	}
	defer stream.Close()
	for archive := tar.NewReader(stream); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errNoArchive
		}
		if header.Typeflag != tar.TypeReg || !filepath.IsLocal(header.Name) {
			continue
		}
		if err := atomicfile.WriteProgram(filepath.Join(dir, header.Name), archive); err != nil {
			return err
		}
	}
}
