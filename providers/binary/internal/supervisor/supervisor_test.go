//go:build linux && (amd64 || arm64)

package supervisor_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/providers/binary/internal/supervisor"
	"github.com/simrun/simrun/providers/binary/internal/tracee"
)

// probe is a static build of testdata/probe, and probeWithC one that is linked to the C library.
var probe, probeWithC string

// superviseArg makes the test binary a supervisor that a test can kill.
const superviseArg = "supervise"

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == superviseArg {
		probe = os.Args[2]
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		fmt.Println(supervisor.Run(ctx, &toyEngine{end: time.Hour}, spec("spin", os.Args[3])))
		return
	}
	// An emulated machine has no compiler, and is given the programs.
	probe, probeWithC = os.Getenv("SIMRUN_PROBE"), os.Getenv("SIMRUN_PROBE_WITH_C")
	if probe != "" {
		m.Run()
		return
	}
	dir, err := os.MkdirTemp("", "probe-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	probe, probeWithC = filepath.Join(dir, "static"), filepath.Join(dir, "dynamic")
	for path, env := range map[string][]string{probe: {"CGO_ENABLED=0"}, probeWithC: nil} {
		build := exec.Command("go", "build", "-o", path, "./testdata/probe")
		build.Env = append(os.Environ(), env...)
		if out, err := build.CombinedOutput(); err != nil {
			panic(string(out))
		}
	}
	m.Run()
}

func spec(args ...string) supervisor.Spec {
	return supervisor.Spec{Path: probe, Args: append([]string{"probe"}, args...), Seed: 1, GoVersion: runtime.Version()}
}

func turn(t *testing.T, engine *toyEngine, spec supervisor.Spec) error {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	return supervisor.Run(ctx, engine, spec)
}

func run(t *testing.T, spec supervisor.Spec) *toyEngine {
	t.Helper()
	engine := &toyEngine{end: 100 * time.Hour}
	require.NoError(t, turn(t, engine, spec))
	return engine
}

func TestTheClockAndTheLogAreVirtual(t *testing.T) {
	e := run(t, spec("sleep"))
	require.Equal(t, []string{"2000-01-01T00:00:00Z", "2000-01-02T00:00:00Z", "2000-01-03T00:00:00Z"}, e.lines)
	assert.InDelta(t, 48*3600, e.times[2].Seconds(), 0.01)
}

func TestASystemCallThatSleepsHoldsUpNoTimer(t *testing.T) {
	e := run(t, spec("block in a system call"))
	require.Equal(t, []string{"timer", "system call"}, e.lines)
	assert.InDelta(t, 60, e.times[0].Seconds(), 0.1)
}

func TestALongComputationMeetsItsTimeoutAtTheSameStepEachTime(t *testing.T) {
	s := spec("search until a timeout")
	s.Pace = tracee.Pace{Free: 10000, Every: 1000, Pause: time.Second}
	e := run(t, s)
	require.Len(t, e.lines, 1)
	assert.InDelta(t, 61, e.times[0].Seconds(), 2)
	assert.Equal(t, e.lines, run(t, s).lines)
}

func TestTheSeedDecidesEverything(t *testing.T) {
	older := spec("chaos")
	older.GoVersion = "go1.21"
	dynamic := spec("chaos")
	dynamic.Path = probeWithC
	for name, s := range map[string]supervisor.Spec{"static": spec("chaos"), "dynamic": dynamic, "virtual cycle counter": older} {
		t.Run(name, func(t *testing.T) {
			if s.Path == "" {
				t.Skip("skipped: SIMRUN_PROBE is set without SIMRUN_PROBE_WITH_C")
			}
			t.Parallel()
			first := run(t, s)
			require.Empty(t, first.exits)
			require.Len(t, first.lines, 90)
			assert.True(t, strings.HasSuffix(first.lines[0], " 201"), first.lines[0])
			for range 3 {
				require.Equal(t, first.lines, run(t, s).lines)
			}
			s.Seed++
			assert.NotEqual(t, first.lines, run(t, s).lines)
		})
	}
}

func TestMoreBytesThanASocketHolds(t *testing.T) {
	e := run(t, spec("large"))
	require.Len(t, e.lines, 3002)
	assert.Equal(t, []string{"201 http://cloud.invalid/echo true", "201 https://cloud.invalid/echo true"}, e.lines[:2])
	assert.Equal(t, fmt.Sprintf("%01000d", 2999), e.lines[3001])
}

func TestAStreamArrivesOnTimeUntilTheClientLeaves(t *testing.T) {
	e := run(t, spec("stream"))
	require.Equal(t, []string{"minute 1", "minute 2"}, e.lines)
	assert.InDelta(t, 120, e.times[1].Seconds(), 0.01)
	require.Len(t, e.cancelled, 1)
	assert.InDelta(t, 150, e.cancelled[0].Seconds(), 0.01)
}

func TestAResetBreaksTheConnection(t *testing.T) {
	assert.Equal(t, []string{`Post "http://cloud.invalid/reset": EOF`}, run(t, spec("reset")).lines)
}

func TestOnlyTheHarnessCanBeReached(t *testing.T) {
	other, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer other.Close()
	local, err := net.Listen("unix", filepath.Join(t.TempDir(), "s"))
	require.NoError(t, err)
	defer local.Close()

	e := run(t, spec("dial", other.Addr().String(), local.Addr().String()))
	require.Len(t, e.lines, 5)
	assert.Contains(t, e.lines[0], "simrun: refused a connection to "+other.Addr().String())
	assert.Contains(t, e.lines[1], "connection refused")
	assert.Contains(t, e.lines[2], "socket: permission denied")
	assert.Contains(t, e.lines[3], "socket: permission denied")
	assert.Contains(t, e.lines[4], "operation not permitted", "it starts no other process")

	assert.Equal(
		t,
		[]string{"serving"},
		run(t, spec("listen", other.Addr().String())).lines,
		"a port in use is no obstacle",
	)
}

func TestNoEnvironmentIsInherited(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "the-users-own")
	s := spec("environment")
	s.Env = []string{"GIVEN=yes"}
	seen := run(t, s).lines[0]
	assert.Contains(t, seen, "GIVEN=yes")
	assert.NotContains(t, seen, "the-users-own")
	assert.NotContains(t, seen, "PATH=")
}

func TestHowItEnded(t *testing.T) {
	assert.Equal(t, []driver.Exit{{Message: "exit status 255: no such group"}}, run(t, spec("exit")).exits)
	assert.Equal(t, []driver.Exit{{Crash: true, Message: "killed by SIGKILL"}}, run(t, spec("signal")).exits)

	exits := run(t, spec("panic")).exits
	require.Len(t, exits, 1)
	assert.True(t, exits[0].Crash)
	assert.Equal(t, "panic: runtime error: invalid memory address or nil pointer dereference", exits[0].Message)
	assert.Contains(t, exits[0].Stack, "probe/main.go:")

	s := spec("exit")
	s.Refusal = func(exit driver.Exit) error { return errors.New(exit.Message) }
	assert.EqualError(t, turn(t, &toyEngine{end: time.Hour}, s), "exit status 255: no such group")
}

func TestARestartBeginsAgainAtTheEnginesTime(t *testing.T) {
	e := &toyEngine{end: 30 * time.Hour}
	e.at(time.Hour, func() { e.process.Kill() })
	e.at(26*time.Hour, func() { e.process.Start() })
	e.at(27*time.Hour, func() { e.process.Kill(); e.process.Start() })
	require.NoError(t, turn(t, e, spec("sleep")))
	assert.Equal(t, []string{"2000-01-01T00:00:00Z", "2000-01-02T02:00:00Z", "2000-01-02T03:00:00Z"}, e.lines)
	assert.Empty(t, e.exits)
}

// spinning waits for the probe to say who it is, and returns its entry in /proc.
func spinning(pidFile string) string {
	for range 3000 {
		if pid, _ := os.ReadFile(pidFile); len(pid) > 0 {
			return "/proc/" + string(pid)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return ""
}

func TestAProgramThatNeverWaitsEndsWithTheContext(t *testing.T) {
	pidFile := filepath.Join(t.TempDir(), "pid")
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		spinning(pidFile)
		cancel()
	}()
	e := &toyEngine{end: time.Hour}
	require.ErrorIs(t, supervisor.Run(ctx, e, spec("spin", pidFile)), context.Canceled)
	assert.Empty(t, e.exits, "the harness's own kill is no crash")
	require.FileExists(t, pidFile)
	assert.NoDirExists(t, spinning(pidFile))
}

func TestAProgramThatNeverWaitsIsReported(t *testing.T) {
	s := spec("spin", filepath.Join(t.TempDir(), "pid"))
	s.Patience = 50 * time.Millisecond
	assert.ErrorContains(t, turn(t, &toyEngine{end: time.Hour}, s), "busy loop")
}

// forbidding runs the probe from a thread on which a system call is refused, as a container may.
// The thread ends with its goroutine.
func forbidding(t *testing.T, call uint32, errno unix.Errno, engine *toyEngine, spec supervisor.Spec) error {
	rules := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: call, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(errno)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	filter := unix.SockFprog{Len: uint16(len(rules)), Filter: &rules[0]}
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		assert.NoError(t, unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
		_, _, errno := unix.RawSyscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&filter)))
		assert.Zero(t, errno)
		done <- turn(t, engine, spec)
	}()
	return <-done
}

func TestSaysHowToAllowPtrace(t *testing.T) {
	for errno, want := range map[unix.Errno]string{unix.EPERM: "--cap-add=SYS_PTRACE", unix.ENOSYS: "emulated"} {
		assert.ErrorContains(t, forbidding(t, unix.SYS_PTRACE, errno, &toyEngine{end: time.Hour}, spec("sleep")), want)
	}
}

func TestRepeatsWhereAddressesStayRandom(t *testing.T) {
	e := &toyEngine{end: time.Hour}
	require.NoError(t, forbidding(t, unix.SYS_PERSONALITY, unix.EPERM, e, spec("chaos")))
	assert.Equal(t, run(t, spec("chaos")).lines, e.lines)
}

func TestTheProgramDiesWithAKilledSupervisor(t *testing.T) {
	dir := t.TempDir()
	parent := exec.Command(os.Args[0], superviseArg, probe, filepath.Join(dir, "pid"))
	parent.Env = append(os.Environ(), "TMPDIR="+dir)
	require.NoError(t, parent.Start())
	child := spinning(filepath.Join(dir, "pid"))
	// A process that has died has no executable, even if nobody has reaped it.
	alive := func() bool { _, err := os.Readlink(child + "/exe"); return err == nil }
	assert.True(t, alive())
	require.NoError(t, parent.Process.Kill())
	_ = parent.Wait()
	assert.Eventually(t, func() bool { return !alive() }, 30*time.Second, 10*time.Millisecond)
}

func (*toyEngine) Panicked(driver.Exit) {}
