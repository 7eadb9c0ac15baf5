//go:build linux && (amd64 || arm64)

package tracee

import (
	"encoding/binary"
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

// followMount takes the first slash off a path that is mounted, so that it is looked up under Dir.
func (p *Process) followMount(t *thread) {
	for _, mount := range p.config.Mounts {
		asked := make([]byte, len(mount)+1)
		if p.read(t.arg(1), asked) == nil && string(asked) == mount+"\x00" {
			t.setArg(1, t.arg(1)+1)
			return
		}
	}
}

// systemName hides the machine's own name. Replicas tell themselves apart by theirs.
func (p *Process) systemName(t *thread) error {
	var name unix.Utsname
	if err := unix.Uname(&name); err != nil {
		return err
	}
	clear(name.Nodename[:])
	copy(name.Nodename[:len(name.Nodename)-1], p.config.Hostname)
	buffer := t.arg(0)
	t.answer(0)
	data, _ := binary.Append(nil, binary.NativeEndian, name) // It is all arrays of bytes.
	return p.write(buffer, data)
}
