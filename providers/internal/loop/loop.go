// Package loop is the decision loop of the reference autoscaler. It knows Kubernetes and no cloud.
//
// It is written to hold every invariant under every fault, and to act the same way in every run:
// one goroutine decides, nothing depends on a map's order, and every request has a deadline.
package loop

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/providers/internal/caflags"
)

const (
	// RequestTimeout bounds one request. It is not round, so that it never ties with a fault's delay.
	RequestTimeout = 29*time.Second + 500*time.Millisecond
	// actionTimeout bounds a change together with the reads that it rests on, which so stay fresh.
	actionTimeout = 52*time.Second + 500*time.Millisecond
	// With no news from Kubernetes, it looks every idlePeriod, or every busyPeriod while it waits
	// for the cloud. That keeps a quiet hour cheap.
	idlePeriod = 7 * time.Minute
	busyPeriod = time.Minute
	// drainPeriod is the longest pause between scans while it removes a node.
	drainPeriod = 10 * time.Second
)

// Config is one life of the autoscaler.
type Config struct {
	Flags    *caflags.Flags
	Provider Provider
	// Transport reaches the Kubernetes API.
	Transport http.RoundTripper
	Log       io.Writer
	Calls     <-chan autoscaler.Call
	// CallsOnly is set if it is to decide nothing.
	CallsOnly bool
	Mistakes  Mistakes
}

// Mistakes are the reference's defects that lie in the loop, and so apply on every cloud.
type Mistakes struct {
	DeletesPods, EvictsUnmarked, IgnoresOptOuts             bool
	KeepsMarks, NoSecondLook, StopsAtError, StopsAtStranger bool
	RemembersStrangers                                      bool
}

type loop struct {
	Config
	kube *kube
	// groups follows the provider's order.
	groups []*group
	// idle holds, by Node UID, since when each node has been underused.
	idle map[string]time.Time
	// spared holds, by name, the nodes whose drain failed, and until when they are left alone.
	spared map[string]time.Time
	// quiet is the last reading of the cluster, if nothing has happened in it and no news has come since.
	quiet *cluster
	// due is the latest time for the next scan.
	due      time.Time
	draining bool
	// strangers holds the Nodes that were once in no group. Only a mistake uses it.
	strangers map[string]bool
}

// Run runs the autoscaler until ctx ends. It outlasts every failure of a service.
func Run(ctx context.Context, config Config) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	kube, err := newKube(config.Transport)
	if err != nil {
		return err
	}
	l := &loop{Config: config, kube: kube, spared: map[string]time.Time{}, strangers: map[string]bool{}}
	for ctx.Err() == nil {
		if kube.news.take() {
			l.quiet, l.due = nil, time.Time{}
		}
		if !time.Now().Before(l.due) {
			l.due = time.Now().Add(idlePeriod)
			l.scan(ctx)
		}
		pause := l.Flags.ScanInterval
		if l.draining {
			pause = min(pause, drainPeriod)
		}
		l.serveCalls(ctx, pause)
	}
	return nil
}

func (l *loop) scan(ctx context.Context) {
	tidier, tidies := l.Provider.(Tidier)
	if l.CallsOnly && !tidies {
		return
	}
	if !l.check("read the cloud", l.Provider.Refresh(ctx)) && l.Mistakes.StopsAtError {
		return
	}
	if tidies {
		l.check("remove abandoned marks", tidier.Tidy(ctx))
	}
	if l.CallsOnly {
		return
	}
	// The cluster is read second, so that a slow cloud does not age it.
	c := l.quiet
	if c == nil || time.Since(c.readAt) > 2*idlePeriod {
		var err error
		c, err = l.kube.read(ctx)
		if !l.check("read the cluster", err) {
			return
		}
	}
	l.quiet = nil
	if l.check("watch the cluster", l.kube.watch(ctx, c)) && c.quiet() {
		l.quiet = c
	}
	l.survey(ctx, c)
	if slices.ContainsFunc(c.nodes, l.stopsAt) {
		return
	}
	for _, g := range l.groups {
		l.removeDuds(ctx, c, g)
		l.restoreMinimum(ctx, c, g)
	}
	l.scaleUp(ctx, c)
	l.scaleDown(ctx, c)
}

func (l *loop) stopsAt(n *node) bool {
	if l.Mistakes.RemembersStrangers && n.member == nil {
		l.strangers[n.Name] = true
	}
	return l.Mistakes.StopsAtStranger && n.member == nil || l.strangers[n.Name]
}

// serveCalls takes call steps for the length of a pause.
func (l *loop) serveCalls(ctx context.Context, pause time.Duration) {
	end := time.Now().Add(pause)
	for ctx.Err() == nil {
		// A timer that is already due would race with a waiting call.
		timer := time.NewTimer(max(time.Until(end), time.Millisecond))
		select {
		case <-ctx.Done():
			timer.Stop()
		case <-timer.C:
			return
		case call := <-l.Calls:
			timer.Stop()
			call.Do(func() error { return l.call(ctx, call) })
			l.lookAgainIn(busyPeriod)
		}
	}
}

func (l *loop) call(ctx context.Context, call autoscaler.Call) error {
	unread := l.Provider.Refresh(ctx)
	ctx, cancel := context.WithTimeout(ctx, actionTimeout)
	defer cancel()
	for _, g := range l.Provider.Groups() {
		switch {
		case g.Name() != call.Group:
		case call.IncreaseSize > 0:
			return g.IncreaseSize(ctx, call.IncreaseSize)
		case call.DecreaseTargetSize > 0:
			return g.DecreaseTargetSize(ctx, call.DecreaseTargetSize)
		default:
			return g.DeleteNodes(ctx, call.DeleteNodes)
		}
	}
	if unread != nil {
		return unread
	}
	return fmt.Errorf("%s is not a managed group", call.Group)
}

// check logs a failure and has it retried soon. It reports whether all went well.
func (l *loop) check(what string, err error) bool {
	if err != nil {
		l.logf("cannot %s: %v", what, err)
		l.quiet = nil
		l.lookAgainIn(busyPeriod)
	}
	return err == nil
}

// reached reports whether t has come, and if not has a scan made then.
func (l *loop) reached(t time.Time) bool {
	wait := time.Until(t)
	if wait > 0 {
		l.lookAgainIn(wait)
	}
	return wait <= 0
}

func (l *loop) lookAgainIn(d time.Duration) {
	if t := time.Now().Add(d); t.Before(l.due) {
		l.due = t
	}
}

func (l *loop) logf(format string, args ...any) { fmt.Fprintf(l.Log, format+"\n", args...) }

// Heeds reports whether a flag of cluster-autoscaler's has any effect here.
func Heeds(flag caflags.Flag) bool {
	switch flag.Name {
	case "expander":
		return flag.Value == "priority"
	case "cloud-provider",
		"cores-total",
		"enforce-node-group-min-size",
		"expendable-pods-priority-cutoff",
		"gpu-total",
		"ignore-taint",
		"max-graceful-termination-sec",
		"max-node-provision-time",
		"max-nodes-total",
		"max-pod-eviction-time",
		"memory-total",
		"min-replica-count",
		"new-pod-scale-up-delay",
		"node-delete-delay-after-taint",
		"node-group-auto-discovery",
		"nodes",
		"scale-down-delay-after-add",
		"scale-down-enabled",
		"scale-down-unneeded-time",
		"scale-down-unready-enabled",
		"scale-down-unready-time",
		"scale-down-utilization-threshold",
		"scale-up-from-zero",
		"scan-interval",
		"skip-nodes-with-custom-controller-pods",
		"skip-nodes-with-local-storage",
		"startup-taint",
		"startup-taint-prefix":
		return true
	}
	return false
}
