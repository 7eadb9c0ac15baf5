//go:build linux && (amd64 || arm64)

package tracee

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// programLink leads from Dir to the program. The length of its real path would move the program's heap, and with
// that its collections and the order of its goroutines. So it is started by this name, and told no other.
const programLink = "program"

func (p *Process) linkProgram() error {
	err := os.Symlink(p.config.Path, filepath.Join(p.config.Dir, programLink))
	if errors.Is(err, fs.ErrExist) {
		return nil // An earlier life made it.
	}
	return err
}

// readLink answers os.Executable, and leaves any other link to the kernel.
func (p *Process) readLink(t *thread) error {
	const own = "/proc/self/exe\x00"
	var asked [len(own)]byte
	if readable := p.read(t.arg(1), asked[:]) == nil; !readable || string(asked[:]) != own {
		return nil
	}
	buffer, path := t.arg(2), inDir(programLink)
	path = path[:min(uint64(len(path)), t.arg(3))]
	t.answer(int64(len(path)))
	return p.write(buffer, []byte(path))
}

// workingDir hides where the machine keeps its temporary files, for the same reason.
func (p *Process) workingDir(t *thread) error {
	buffer, path := t.arg(0), strings.TrimSuffix(inDir(""), "/")+"\x00"
	if t.arg(1) < uint64(len(path)) {
		t.fail(unix.ERANGE)
		return nil
	}
	t.answer(int64(len(path)))
	return p.write(buffer, []byte(path))
}
