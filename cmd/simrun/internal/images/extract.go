package images

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/simrun/simrun/internal/output/atomicfile"
)

// extractProgram writes the file that a container of the image would run.
func extractProgram(image v1.Image, target string) error {
	config, err := image.ConfigFile()
	if err != nil {
		return err
	}
	if built := config.Platform(); built != nil && !built.Satisfies(platform) {
		return fmt.Errorf("it is built for %s, and an emulated program cannot be traced: get the one for %s",
			built, platform)
	}
	command := slices.Concat(config.Config.Entrypoint, config.Config.Cmd)
	if len(command) == 0 {
		return errors.New("it has no entrypoint or command: copy the program out, and give it with --binary")
	}

	// Links may lead back to an earlier entry, so the file system is kept rather than fetched twice.
	flat, err := os.CreateTemp(filepath.Dir(target), "layers-")
	if err != nil {
		return err
	}
	defer os.Remove(flat.Name())
	defer flat.Close()
	layers := mutate.Extract(image)
	defer layers.Close()
	if _, err := io.Copy(flat, layers); err != nil {
		return err
	}
	files, err := indexTar(flat)
	if err != nil {
		return err
	}
	for _, candidate := range searchPath(command[0], config.Config) {
		if content := files.open(candidate); content != nil {
			return atomicfile.WriteProgram(target, content)
		}
	}
	return fmt.Errorf("its command, %s, is not in it", command[0])
}

func searchPath(program string, config v1.Config) (candidates []string) {
	if path.IsAbs(program) {
		return []string{program}
	} else if strings.Contains(program, "/") {
		return []string{path.Join("/", config.WorkingDir, program)}
	}
	dirs := "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	for _, variable := range config.Env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			dirs = value
		}
	}
	for dir := range strings.SplitSeq(dirs, ":") {
		candidates = append(candidates, path.Join("/", dir, program))
	}
	return candidates
}

// fileSystem maps an image's absolute paths to their content, or to where they link.
type fileSystem struct {
	files map[string]*io.SectionReader
	links map[string]string
}

func indexTar(flat *os.File) (fileSystem, error) {
	fs := fileSystem{files: map[string]*io.SectionReader{}, links: map[string]string{}}
	cursor := io.NewSectionReader(flat, 0, 1<<62)
	for archive := tar.NewReader(cursor); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return fs, nil
		} else if err != nil {
			return fs, err
		}
		name := path.Join("/", header.Name)
		switch {
		case header.Typeflag == tar.TypeReg:
			start, _ := cursor.Seek(0, io.SeekCurrent)
			fs.files[name] = io.NewSectionReader(flat, start, header.Size)
		case header.Typeflag == tar.TypeSymlink && !path.IsAbs(header.Linkname):
			fs.links[name] = path.Join(path.Dir(name), header.Linkname)
		case header.Typeflag == tar.TypeSymlink, header.Typeflag == tar.TypeLink:
			fs.links[name] = path.Join("/", header.Linkname)
		}
	}
}

// open follows links within the image, and returns nil if they lead to no file.
func (fs fileSystem) open(name string) *io.SectionReader {
	const mostLinks = 40
	name = path.Clean(name)
	for range mostLinks {
		if content := fs.files[name]; content != nil {
			return content
		}
		link := name
		for link != "/" && fs.links[link] == "" {
			link = path.Dir(link)
		}
		if link == "/" {
			break
		}
		name = path.Join(fs.links[link], strings.TrimPrefix(name, link))
	}
	return nil
}
