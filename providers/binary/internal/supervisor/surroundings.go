//go:build linux && amd64

package supervisor

import (
	"os"
	"path/filepath"

	"github.com/simrun/simrun/providers/binary/internal/proxy"
)

// The program's certificate authority, and the way to the harness, in Dir.
const (
	authorityFile = "ca.pem"
	socketFile    = "harness"
)

func (s Spec) environment() []string {
	return append([]string{
		// With one processor and no preemption, only the supervisor decides which thread runs.
		"GOMAXPROCS=1",
		"GODEBUG=asyncpreemptoff=1,netdns=go",
		"TZ=UTC",
		"HOME=" + Dir,
		"TMPDIR=" + Dir,
		"HTTP_PROXY=http://" + Address,
		"HTTPS_PROXY=http://" + Address,
		"SSL_CERT_FILE=" + Dir + "/" + authorityFile,
		"SSL_CERT_DIR=" + Dir + "/no-certificates",
	}, s.Env...)
}

func (s *supervisor) writeFiles(authority *proxy.Authority) error {
	for name, content := range s.spec.Files {
		if err := os.WriteFile(filepath.Join(s.dir, name), content, 0o600); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(s.dir, authorityFile), authority.PEM(), 0o600)
}
