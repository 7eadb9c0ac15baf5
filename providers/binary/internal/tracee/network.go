//go:build linux && amd64

package tracee

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"
)

const firstLocalPort = 32768

// socketPath is short, and the same in every run, wherever the directory is.
func (p *Process) socketPath() string { return "/proc/self/cwd/" + p.config.Socket }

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
	t.setArg(2, uint64(2+len(p.socketPath())+1))
	return nil
}

// socketName answers getsockname or getpeername as if the socket were TCP.
func (p *Process) socketName(t *thread, port uint16) error {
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
	t.answer(0)
	return p.write(t.arg(2), binary.NativeEndian.AppendUint32(nil, uint32(len(name))))
}
