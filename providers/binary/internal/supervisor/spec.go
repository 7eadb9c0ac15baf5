// Package supervisor turns an engine for programs that run as other processes: it moves bytes between them and the
// engine until all are still, then moves the clock to whichever is due first. Only one runs at a time.
package supervisor

import (
	"regexp"
	"strings"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/providers/binary/internal/codemap"
	"github.com/simrun/simrun/providers/binary/internal/tracee"
)

const (
	// Address is where the program finds the harness. No real port is opened: inside the program,
	// this address leads to the run's own Unix socket.
	Address = "127.0.0.1:3128"
	// Dir is the program's private directory, by a name that is the same in every run.
	Dir = "/proc/self/cwd"
)

// Spec says what to run.
type Spec struct {
	// Client is its number in the engine.
	Client   int
	Hostname string
	Path     string
	// Args begins with the program's name.
	Args []string
	// Env is added to what the clock and the proxy need. Nothing is inherited.
	Env []string
	// Files are written to Dir. One with an absolute name can be opened by that name too. AuthorityAt, if not
	// empty, names one more, which holds the certificate that the harness is known by.
	Files       map[string][]byte
	AuthorityAt string
	// Ports are those on which the other programs reach it.
	Ports []uint16
	Seed  int64
	// GoVersion is that of the toolchain that built the program, such as go1.21.8.
	GoVersion string
	// In Options, Patience is how long the program may compute without waiting, by default two minutes.
	driver.Options
	Pace tracee.Pace
	// Map is needed for the options Callers and Lines.
	Map *codemap.Map

	// ProbePort, unless it is 0, is one more on which it really listens, for a probe of ProbePath.
	ProbePort uint16
	ProbePath string
	// VersionIn returns the program's version, if a line of its log tells it. It may be nil.
	VersionIn func(line string) string
	// PanicIn returns the panic that a line of its log says it has survived. It may be nil.
	PanicIn func(line string) (driver.Exit, bool)
	// Shorten restates a line of its log for people, or returns "" to drop it. It may be nil.
	Shorten func(line string) string
	// Refusal, if set, makes an error of the run when the program exits before its first request.
	// No scenario can have caused that: it did not accept its flags.
	Refusal func(driver.Exit) error
}

// The program's certificate authority and the way to the harness, in Dir.
const (
	authorityFile = "ca.pem"
	socketFile    = "harness"
)

// Reserves reports whether the supervisor needs a name in Dir for itself.
func Reserves(name string) bool {
	first, _, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	return reserved.MatchString(first)
}

var reserved = regexp.MustCompile(`^(ca\.pem|harness|no-certificates|program|port-\d+)$`)

// Environment is all that the program is given.
func (s Spec) Environment() []string {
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
