//go:build unix

package command

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/reports"
	"github.com/simrun/simrun/scenarios"
)

func TestMain(m *testing.M) {
	// Workers are this binary too, so they get it as well.
	inProcess[scenarios.KindCommand] = autoscaler.Planner(misbehaving)
	testscript.Main(m, map[string]func(){"simrun": func() { Main() }})
}

func TestScripts(t *testing.T) {
	// Under nohup the scripts' programs would inherit a hang-up that is ignored. One that is handled is reset for them.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", root)
			env.Setenv("DOCS", filepath.Join(root, "docs"))
			env.Setenv("SAVED", filepath.Join(root, "cmd", "simrun", "command", "testdata", "saved"))
			env.Setenv("KARPENTER", os.Getenv("SIMRUN_KARPENTER"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			return name == "karpenter" && os.Getenv("SIMRUN_KARPENTER") != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":      exits,
			"runs":       runs,
			"replay":     replay,
			"wellformed": wellformed,
			"examples":   examples,
			"await":      await,
			"released":   released,
			"tripwire":   tripwire,
			"change":     change,
			"action":     action,
			"documented": documented,
		},
	})
}

// exits CODE PROGRAM ARG... runs a program, which must exit with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err, failure := ts.Exec(args[1], args[2:]...), (*exec.ExitError)(nil); errors.As(err, &failure) {
		code = failure.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

func readReport(ts *testscript.TestScript, file string) reports.Report {
	var report reports.Report
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(file)), &report))
	return report
}

// runs FILE prints a line for each run of a JSON result, with nothing that depends on wall time.
func runs(ts *testscript.TestScript, _ bool, args []string) {
	for _, r := range readReport(ts, args[0]).Runs {
		fmt.Fprintln(ts.Stdout(), r.Status, r.Name, r.Seed, r.Autoscaler.Defects, r.TraceHash)
	}
}

// replay FILE gives the last run's replay command to a shell, and requires the same run of it.
func replay(ts *testscript.TestScript, _ bool, args []string) {
	all := readReport(ts, args[0]).Runs
	want := all[len(all)-1]
	_ = ts.Exec(
		"sh",
		"-c",
		strings.Replace(want.Reproduce, "simrun ", "simrun run --format json ", 1),
	) // It may well fail.
	got := readReport(ts, "stdout").Runs
	if len(got) != 1 || got[0].Name != want.Name || got[0].Status != want.Status || got[0].TraceHash != want.TraceHash {
		ts.Fatalf("%s gave other runs", want.Reproduce)
	}
}

// wellformed FILE requires XML.
func wellformed(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(xml.Unmarshal([]byte(ts.ReadFile(args[0])), new(struct{})))
}

// examples PAGE DIR saves each YAML block of a page of the manual.
func examples(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.Mkdir(ts.MkAbs(args[1]), 0o700))
	for i, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(ts.ReadFile(args[0]), -1) {
		ts.Check(os.WriteFile(ts.MkAbs(fmt.Sprintf("%s/%d.yaml", args[1], i)), []byte(block[1]), 0o600))
	}
}

func eventually(ts *testscript.TestScript, what string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting until %s", what)
		}
	}
}

// await FILE waits until a worker that holds the file's lock has written to it.
func await(ts *testscript.TestScript, _ bool, args []string) {
	eventually(ts, "the file is written", func() bool {
		info, err := os.Stat(ts.MkAbs(args[0]))
		return err == nil && info.Size() > 0
	})
}

// released FILE waits until that worker has ended, which frees the lock.
func released(ts *testscript.TestScript, _ bool, args []string) {
	f, err := os.Open(ts.MkAbs(args[0]))
	ts.Check(err)
	defer f.Close()
	eventually(
		ts,
		"the worker has ended",
		func() bool { return syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil },
	)
}

// tripwire VARIABLE sets the variable to a local URL, and fails the script if anything connects to it.
func tripwire(ts *testscript.TestScript, _ bool, args []string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ts.Check(err)
	var tripped atomic.Bool
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			tripped.Store(true)
			conn.Close()
		}
	}()
	ts.Setenv(args[0], "http://"+listener.Addr().String())
	ts.Defer(func() {
		listener.Close()
		if tripped.Load() {
			ts.Fatalf("something connected to $%s", args[0])
		}
	})
}
