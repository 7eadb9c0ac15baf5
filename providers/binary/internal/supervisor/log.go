//go:build linux && (amd64 || arm64)

package supervisor

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/simrun/simrun/internal/autoscaler/driver"
)

const (
	longestLine  = 1 << 20
	longestStack = 200 // lines
	// largestLogFile is the size past which the file is emptied, once it has been read.
	largestLogFile = 1 << 20
	// crashStatus is what Go's runtime exits with after a panic or a fatal error.
	crashStatus = 2
)

// logFile takes the program's output. A pipe would fill while the supervisor waits for the program.
type logFile struct {
	file    *os.File
	fd      int
	offset  int64
	buffer  []byte
	partial []byte

	// What is needed to say why the program ended.
	last, fatal string
	stack       []string
}

func newLogFile() (*logFile, error) {
	fd, err := unix.MemfdCreate("simrun-log", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_APPEND); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return &logFile{file: os.NewFile(uintptr(fd), "log"), fd: fd, buffer: make([]byte, 64<<10)}, nil
}

// read returns the new lines. Once the program has ended, the last needs no newline.
func (l *logFile) read(ended bool) (lines []string, err error) {
	for n := len(l.buffer); n == len(l.buffer); {
		n, err = unix.Pread(l.fd, l.buffer, l.offset)
		if err != nil {
			return nil, err
		}
		l.offset += int64(n)
		for piece := range bytes.Lines(l.buffer[:n]) {
			l.partial = append(l.partial, piece...)
			if piece[len(piece)-1] == '\n' || len(l.partial) > longestLine {
				lines = append(lines, l.endLine())
			}
		}
	}
	if ended && len(l.partial) > 0 {
		lines = append(lines, l.endLine())
	}
	if l.offset > largestLogFile {
		l.offset = 0
		err = unix.Ftruncate(l.fd, 0)
	}
	return lines, err
}

func (l *logFile) endLine() string {
	line := string(bytes.TrimRight(l.partial, "\r\n"))
	l.partial = l.partial[:0]
	switch {
	case strings.HasPrefix(line, "panic: "),
		strings.HasPrefix(line, "fatal error: "),
		strings.HasPrefix(line, "SIG") && signalReport.MatchString(line):
		l.stack = []string{line}
	case l.stack != nil && len(l.stack) < longestStack:
		l.stack = append(l.stack, line)
	}
	if strings.HasPrefix(line, "F") && klogHeader.MatchString(line) {
		l.fatal = line
	}
	if strings.TrimSpace(line) != "" {
		l.last = line
	}
	return line
}

var (
	// klogHeader holds the process id, which no two runs share.
	klogHeader   = regexp.MustCompile(`^[IWEF]\d{4} [\d:.]+ +\d+ \S+\] `)
	signalReport = regexp.MustCompile(`^SIG[A-Z]+: `)
)

// exit describes the program's end. The status is negative if a signal ended it.
func (l *logFile) exit(status int, signal unix.Signal) driver.Exit {
	switch {
	case status < 0:
		return driver.Exit{Crash: true, Message: "killed by " + unix.SignalName(signal), Stack: strings.Join(l.stack, "\n")}
	case status == crashStatus && l.stack != nil:
		return driver.Exit{Crash: true, Message: l.stack[0], Stack: strings.Join(l.stack, "\n")}
	}
	message, reason := fmt.Sprintf("exit status %d", status), l.last
	if l.fatal != "" {
		reason = l.fatal // klog may follow it with every goroutine's stack.
	}
	if reason != "" {
		message += ": " + klogHeader.ReplaceAllString(reason, "")
	}
	return driver.Exit{Message: message}
}
