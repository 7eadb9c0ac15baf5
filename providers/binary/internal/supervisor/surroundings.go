//go:build linux && (amd64 || arm64)

package supervisor

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/simrun/simrun/providers/binary/internal/proxy"
	"github.com/simrun/simrun/providers/binary/internal/tracee"
)

func (s *program) writeFiles(authority *proxy.Authority) error {
	files := map[string][]byte{authorityFile: authority.PEM()}
	maps.Copy(files, s.spec.Files)
	if s.spec.AuthorityAt != "" {
		files[s.spec.AuthorityAt] = authority.PEM()
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(s.dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, files[name], 0o600); err != nil {
			return err
		}
		if filepath.IsAbs(name) {
			s.mounts = append(s.mounts, name)
		}
	}
	return nil
}

// listens returns the ports on which the program really listens.
func (s *program) listens() []uint16 {
	if s.spec.ProbePort == 0 {
		return s.spec.Ports
	}
	return append(slices.Clip(s.spec.Ports), s.spec.ProbePort)
}

// linkTo leads the program to another's ports, but for any that it has itself.
func (s *program) linkTo(other *program) error {
	for _, port := range other.spec.Ports {
		s.reaches = append(s.reaches, port)
		if name := tracee.PortFile(port); !slices.Contains(s.listens(), port) {
			if err := os.Symlink(filepath.Join(other.dir, name), filepath.Join(s.dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
