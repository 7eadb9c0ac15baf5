//go:build linux && (amd64 || arm64)

package supervisor

import (
	"os"
	"path/filepath"

	"github.com/simrun/simrun/providers/binary/internal/proxy"
)

func (s *supervisor) writeFiles(authority *proxy.Authority) error {
	for name, content := range s.spec.Files {
		if err := os.WriteFile(filepath.Join(s.dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(s.dir, authorityFile), authority.PEM(), 0o600)
}
