package adapter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"github.com/go-logr/logr/funcr"
	"k8s.io/klog/v2"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/internal/access"
)

// firstTransport is the default as packages saw it when they were initialized. apimachinery copies
// its dialer into the transports that providers build.
var firstTransport, _ = http.DefaultTransport.(*http.Transport)

var errBypass = errors.New("this client bypasses the simulation: give it adapter.Env's Transport or DialContext")

// globals is the process-wide state that providers depend on, taken over for one run.
type globals struct {
	kubeconfig, cloudConfig string
	filesErr                error
	life                    atomic.Pointer[life]
}

// life is where klog leads at present.
type life struct {
	log      io.Writer
	lastLine atomic.Value
	exit     func(error)
}

// isolate is called outside the bubble. sim restores the environment and klog's logger.
func (r *run) isolate(int64) (restore func()) {
	dir, err := os.MkdirTemp("", "simrun-adapter-")
	if err == nil {
		err = r.writeFiles(dir)
	}
	r.filesErr = err
	access.Setenv(r.cloud, r.kubeconfig, r.setup.Env...)

	transport, client, resolver, osExit := http.DefaultTransport, http.DefaultClient, net.DefaultResolver, klog.OsExit
	var dial func(context.Context, string, string) (net.Conn, error)
	if firstTransport != nil {
		dial = firstTransport.DialContext
	}
	net.DefaultResolver = refusingResolver()
	klog.SetLogger(funcr.New(func(_, line string) { r.log(line) }, funcr.Options{}))
	klog.OsExit = r.fatal
	return func() {
		http.DefaultTransport, http.DefaultClient, net.DefaultResolver, klog.OsExit = transport, client, resolver, osExit
		if firstTransport != nil {
			firstTransport.DialContext = dial
		}
		os.RemoveAll(dir)
	}
}

func (r *run) writeFiles(dir string) error {
	r.kubeconfig = filepath.Join(dir, "kubeconfig")
	err := os.WriteFile(r.kubeconfig, []byte(access.Kubeconfig), 0o600)
	if err == nil && r.setup.Config != "" {
		r.cloudConfig = filepath.Join(dir, "cloud.conf")
		err = os.WriteFile(r.cloudConfig, []byte(r.setup.Config), 0o600)
	}
	return err
}

// refusingResolver keeps a client with its own dialer from the real cloud, at whose host names
// the fakes answer.
func refusingResolver() *net.Resolver {
	resolver := &net.Resolver{
		PreferGo: true,
		Dial:     func(context.Context, string, string) (net.Conn, error) { return nil, errBypass },
	}
	// The first lookup makes channels that all later ones share, so it must not be a bubble's.
	_, _ = resolver.LookupHost(context.Background(), wellknown.KubernetesHost+".")
	return resolver
}

// connect points the defaults at a new life. A client that has kept the last one's stays dead.
func (g *globals) connect(env autoscaler.Env, exit func(error)) {
	g.life.Store(&life{log: env.Log, exit: exit})
	// Callers assert this type, and some clone it, which keeps only the dialers.
	transport := &http.Transport{DialContext: env.DialContext, DialTLSContext: env.DialContext}
	transport.RegisterProtocol("http", env.Transport)
	transport.RegisterProtocol("https", env.Transport)
	http.DefaultTransport, http.DefaultClient = transport, &http.Client{Transport: transport}
	if firstTransport != nil {
		firstTransport.DialContext = env.DialContext
	}
}

func (g *globals) log(line string) {
	if l := g.life.Load(); l != nil {
		l.lastLine.Store(line)
		fmt.Fprintln(l.log, line)
	}
}

// fatal ends the life, and not the test, on any goroutine that calls klog.Fatal.
func (g *globals) fatal(status int) {
	if l := g.life.Load(); l != nil {
		l.exit(fmt.Errorf("exit status %d: %v", status, l.lastLine.Load()))
	}
	runtime.Goexit()
}
