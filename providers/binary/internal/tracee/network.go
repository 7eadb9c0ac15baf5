//go:build linux && (amd64 || arm64)

package tracee

import (
	"encoding/binary"
	"net/netip"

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
	p.config.Dialing(to)
	if to != p.config.Harness {
		t.fail(unix.ECONNREFUSED)
		return nil
	}
	t.setArg(1, sharedAddress+socketNameAt)
	t.setArg(2, uint64(2+len(inDir(p.config.Socket))+1))
	return nil
}

// bind lets the program believe that it has any port, and gives it the one that is probed.
func (p *Process) bind(t *thread) error {
	var head [4]byte
	if err := p.read(t.arg(1), head[:]); err != nil {
		return err
	}
	if binary.BigEndian.Uint16(head[2:]) != p.config.ListenPort || p.listener != 0 {
		t.answer(0)
		return nil
	}
	p.listener = int32(t.arg(0))
	t.setArg(1, sharedAddress+listenNameAt)
	t.setArg(2, uint64(2+len(inDir(p.config.ListenSocket))+1))
	return nil
}

func (p *Process) isListener(t *thread) bool { return p.listener != 0 && int32(t.arg(0)) == p.listener }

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
