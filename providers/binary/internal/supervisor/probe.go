//go:build linux && (amd64 || arm64)

package supervisor

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/simrun/simrun/providers/binary/internal/tracee"
)

// probe is one request to the program's own endpoint.
type probe struct {
	fd   int
	open bool
}

func (p *probe) close() {
	if p.open {
		_ = unix.Shutdown(p.fd, unix.SHUT_RDWR)
		unix.Close(p.fd)
	}
	p.open = false
}

// Probe implements driver.Probed. A failure to connect leaves the probe closed.
func (s *program) Probe() {
	if s.life == nil || s.killed || s.wanted {
		return
	}
	folder, err := os.Open(s.dir)
	if err != nil {
		return
	}
	defer folder.Close()
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	s.life.probe = probe{fd, err == nil}
	request := fmt.Appendf(
		nil,
		"GET %s HTTP/1.1\r\nHost: localhost:%d\r\nUser-Agent: kube-probe\r\nConnection: close\r\n\r\n",
		s.spec.ProbePath,
		s.spec.ProbePort,
	)
	if err != nil || unix.Connect(fd, addressIn(folder, tracee.PortFile(s.spec.ProbePort))) != nil ||
		unix.Sendmsg(fd, request, nil, nil, unix.MSG_NOSIGNAL) != nil {
		s.life.probe.close()
	}
	s.sockets.stirred = true
}

// ProbeFailure implements driver.Probed.
func (s *program) ProbeFailure() string {
	if s.life == nil || !s.life.probe.open {
		return fmt.Sprintf("nothing listens on the port %d", s.spec.ProbePort)
	}
	defer s.life.probe.close()
	s.sockets.stirred = true
	// An error means that nothing has come.
	n, _ := unix.Read(s.life.probe.fd, s.sockets.buffer)
	answer, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(s.sockets.buffer[:max(n, 0)])), nil)
	if err != nil {
		return "it did not answer in time"
	}
	defer answer.Body.Close()
	if answer.StatusCode >= http.StatusOK && answer.StatusCode < http.StatusBadRequest {
		return ""
	}
	body, _ := io.ReadAll(io.LimitReader(answer.Body, 200)) // As much as has come will do.
	return strings.TrimSpace(answer.Status + " " + strings.Join(strings.Fields(string(body)), " "))
}
