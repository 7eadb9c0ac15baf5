//go:build linux && (amd64 || arm64)

package tracee

import (
	"encoding/binary"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

const firstLocalPort = 32768

// inDir gives a path that is short, and the same in every run, wherever the directory is.
func inDir(name string) string { return "/proc/self/cwd/" + name }

// socket turns a request for a TCP socket into one for a Unix socket, and refuses any other.
func socket(t *thread) {
	family, kind := int32(t.arg(0)), t.arg(1)&^(unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
	if family != unix.AF_INET && family != unix.AF_INET6 || kind != unix.SOCK_STREAM {
		t.fail(unix.EACCES)
		return
	}
	t.setArg(0, unix.AF_UNIX)
	t.setArg(2, 0)
}

func (p *Process) connect(t *thread) error {
	var raw [unix.SizeofSockaddrInet6]byte
	if err := p.read(t.arg(1), raw[:min(uint64(uint32(t.arg(2))), uint64(len(raw)))]); err != nil {
		return err
	}
	var address netip.Addr
	switch binary.NativeEndian.Uint16(raw[:]) {
	case unix.AF_INET:
		address = netip.AddrFrom4([4]byte(raw[4:]))
	case unix.AF_INET6:
		address = netip.AddrFrom16([16]byte(raw[8:])).Unmap()
	}
	to := netip.AddrPortFrom(address, binary.BigEndian.Uint16(raw[2:]))
	if address.IsLoopback() && slices.Contains(p.config.Reaches, to.Port()) {
		// The other program has not bound its port yet, or has ended.
		if _, err := os.Stat(filepath.Join(p.config.Dir, PortFile(to.Port()))); err != nil {
			t.fail(unix.ECONNREFUSED)
		} else {
			p.redirect(t, PortFile(to.Port()))
		}
		return nil
	}
	p.config.Dialing(to)
	if to != p.config.Harness {
		t.fail(unix.ECONNREFUSED)
		return nil
	}
	p.redirect(t, p.config.Socket)
	return nil
}

// PortFile names the Unix socket that stands for a port.
func PortFile(port uint16) string { return "port-" + strconv.Itoa(int(port)) }

// redirect gives a call the address of a Unix socket in Dir. Its thread goes on before any other can change that.
func (p *Process) redirect(t *thread, name string) {
	binary.NativeEndian.PutUint16(p.shared[socketNameAt:], unix.AF_UNIX)
	length := 2 + copy(p.shared[socketNameAt+2:], inDir(name)+"\x00")
	t.setArg(1, sharedAddress+socketNameAt)
	t.setArg(2, uint64(length))
}

// bind lets the program believe that it has any port, and gives it those on which it is reached.
func (p *Process) bind(t *thread) error {
	var head [4]byte
	if err := p.read(t.arg(1), head[:]); err != nil {
		return err
	}
	port := binary.BigEndian.Uint16(head[2:])
	if !slices.Contains(p.config.Listens, port) || p.listeners[port] != 0 {
		t.answer(0)
		return nil
	}
	p.listeners[port] = int32(t.arg(0))
	p.redirect(t, PortFile(port))
	return nil
}

func (p *Process) isListener(t *thread) bool {
	return slices.ContainsFunc(p.config.Listens, func(port uint16) bool {
		return p.listeners[port] != 0 && p.listeners[port] == int32(t.arg(0))
	})
}

// accept has the kernel take the connection, and names its peer as if it were TCP.
func (p *Process) accept(t *thread) error {
	if !p.isListener(t) {
		t.fail(unix.EAGAIN)
		return nil
	}
	if t.arg(1) == 0 {
		return nil
	}
	err := p.writeName(t, firstLocalPort)
	t.setArg(1, 0)
	t.setArg(2, 0)
	return err
}

// socketName answers getsockname or getpeername as if the socket were TCP.
func (p *Process) socketName(t *thread, port uint16) error {
	t.answer(0)
	return p.writeName(t, port)
}

// writeName fills in the address and its length that a call's second and third arguments point to.
func (p *Process) writeName(t *thread, port uint16) error {
	var room [4]byte
	if err := p.read(t.arg(2), room[:]); err != nil {
		return err
	}
	var name [unix.SizeofSockaddrInet4]byte
	binary.NativeEndian.PutUint16(name[:], unix.AF_INET)
	binary.BigEndian.PutUint16(name[2:], port)
	copy(name[4:], p.config.Harness.Addr().AsSlice())
	if err := p.write(t.arg(1), name[:min(binary.NativeEndian.Uint32(room[:]), uint32(len(name)))]); err != nil {
		return err
	}
	return p.write(t.arg(2), binary.NativeEndian.AppendUint32(nil, uint32(len(name))))
}
