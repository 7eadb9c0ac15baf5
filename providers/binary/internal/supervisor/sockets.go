//go:build linux && (amd64 || arm64)

package supervisor

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/simrun/simrun/providers/binary/internal/proxy"
)

// sockets are the harness's ends of the program's connections. They stay out of Go's poller, which
// would move bytes at times of its own choosing.
type sockets struct {
	listener, epoll int
	newConn         func() *proxy.Conn
	// conns are in the order in which they were made.
	conns    []*conn
	byFD     map[int32]*conn
	made     int
	expected bool
	// stirred is set if the program may be waiting for room that a read has made.
	stirred bool
	err     error
	events  []unix.EpollEvent
	buffer  []byte
}

type conn struct {
	*proxy.Conn
	fd, ordinal int
}

func listen(dir string, newConn func() *proxy.Conn) (*sockets, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	s := &sockets{newConn: newConn, byFD: map[int32]*conn{}, buffer: make([]byte, 64<<10), epoll: -1}
	s.listener, err = unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	s.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	address := addressIn(folder, socketFile)
	if err := errors.Join(err, unix.Bind(s.listener, address), unix.Listen(s.listener, 1)); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// addressIn goes by the open folder, since a socket's path is limited to about a hundred bytes.
func addressIn(folder *os.File, name string) *unix.SockaddrUnix {
	return &unix.SockaddrUnix{Name: "/proc/self/fd/" + strconv.Itoa(int(folder.Fd())) + "/" + name}
}

// expect makes room for a connection that is about to be made.
func (s *sockets) expect() {
	s.accept()
	s.expected = true
}

func (s *sockets) accept() {
	if !s.expected {
		return
	}
	s.expected = false
	fd, _, err := unix.Accept4(s.listener, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
	if err == nil {
		s.made++
		c := &conn{Conn: s.newConn(), fd: fd, ordinal: s.made}
		s.conns = append(s.conns, c)
		s.byFD[int32(fd)] = c
		err = unix.EpollCtl(s.epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)})
	}
	if err != nil && !errors.Is(err, unix.EAGAIN) {
		s.err = err
	}
}

// readable returns the connections that the program has written to or closed, oldest first.
func (s *sockets) readable() ([]*conn, error) {
	s.accept()
	if s.err != nil || len(s.conns) == 0 {
		return nil, s.err
	}
	s.events = slices.Grow(s.events[:0], len(s.conns))[:len(s.conns)]
	// With no timeout, no signal interrupts it.
	n, err := unix.EpollWait(s.epoll, s.events, 0)
	if err != nil {
		return nil, err
	}
	var ready []*conn
	for _, event := range s.events[:n] {
		ready = append(ready, s.byFD[event.Fd])
	}
	slices.SortFunc(ready, func(a, b *conn) int { return cmp.Compare(a.ordinal, b.ordinal) })
	return ready, nil
}

// receive reads all that the program has sent on a connection.
func (s *sockets) receive(c *conn) error {
	for {
		n, err := unix.Read(c.fd, s.buffer)
		if errors.Is(err, unix.EAGAIN) {
			s.stirred = s.stirred || !c.Answering()
			return nil
		}
		if n <= 0 {
			c.Hangup()
			s.drop(c)
			return nil
		}
		if err := c.Receive(s.buffer[:n]); err != nil {
			c.Hangup()
			return err
		}
	}
}

// flush sends what the sockets have room for, and reports whether the program may notice a change.
func (s *sockets) flush() bool {
	for i := 0; i < len(s.conns); i++ {
		c := s.conns[i]
		if c.Out.Len() > 0 {
			// An error means that it is full, or that the program has gone, which a read will tell.
			if n, _ := unix.SendmsgN(c.fd, c.Out.Bytes(), nil, nil, unix.MSG_NOSIGNAL); n > 0 {
				c.Out.Next(n)
				s.stirred = true
			}
		}
		if c.Finished() && c.Out.Len() == 0 {
			c.Hangup()
			s.drop(c)
			s.stirred = true
			i--
		}
	}
	stirred := s.stirred
	s.stirred = false
	return stirred
}

func (s *sockets) drop(c *conn) {
	c.Close()
	// Closing alone would not do while another run's new child holds a copy of the descriptor.
	_ = unix.EpollCtl(s.epoll, unix.EPOLL_CTL_DEL, c.fd, nil)
	_ = unix.Shutdown(c.fd, unix.SHUT_RDWR)
	unix.Close(c.fd)
	delete(s.byFD, int32(c.fd))
	s.conns = slices.DeleteFunc(s.conns, func(other *conn) bool { return other == c })
}

func (s *sockets) dropAll() {
	for s.accept(); len(s.conns) > 0; {
		s.drop(s.conns[0])
	}
}

func (s *sockets) close() {
	unix.Close(s.listener)
	unix.Close(s.epoll)
}
