package differential

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
)

var (
	historySeed = flag.Uint64("history.seed", 1, "generate the histories for kube-controller-manager from this seed")
	generated   = flag.Int("history.count", 16, "play this many generated histories beside the scripted ones")
)

const (
	// reaction is how long a real controller gets to act. It is less than a Job's back-off, which must not pass for none.
	reaction = 8 * time.Second
	// calm is for how long both sides must then stay alike.
	calm = 500 * time.Millisecond
	// The real controllers race with each other, so simrun need only match one of so many plays.
	plays = 3
	// atOnce is how many histories share the real cluster at a time.
	atOnce = 8
)

// Each history is played to simrun and to the real controllers and scheduler, which must agree after every move.
func TestHistoriesAgainstRealControllers(t *testing.T) {
	server := startServer(t)
	client := startScheduler(t, server, false).client
	launch(
		t,
		filepath.Join(os.Getenv("SIMRUN_KUBE_BIN"), "kube-controller-manager"),
		"--kubeconfig="+server.kubeconfig(t),
		"--secure-port=0",
		"--leader-elect=false",
		"--kube-api-qps=1000",
		"--kube-api-burst=1000",
		"--node-monitor-period=1s",
		"--node-monitor-grace-period="+monitorGrace.String(),
		"--controllers=replicaset,deployment,statefulset,daemonset,job,disruption,nodelifecycle,taint-eviction-controller,podgc",
	)
	// This one waits for them to start, and keeps a Ready node in the cluster.
	first := newStage(t.Context(), client, "first", 1)
	_ = web("Deployment", "v1", "replicas: 1,").make(first) // It has no answers to compare.
	if err := first.agree(time.Now(), patience); err != nil {
		t.Fatal(err)
	}

	histories := slices.Clone(scripted)
	// Those that wait come first, so that the others fill their time.
	slices.Reverse(histories)
	for serial := range *generated {
		histories = append(histories, drawHistory(*historySeed, serial))
	}
	var all sync.WaitGroup
	turns := make(chan struct{}, atOnce)
	for _, h := range histories {
		turns <- struct{}{}
		all.Go(func() {
			defer func() { <-turns }()
			t.Run(h.name, func(t *testing.T) {
				for play := range plays {
					err := h.play(t.Context(), client, fmt.Sprint(h.name, "-", play))
					if err == nil {
						return
					}
					t.Log(err)
				}
				t.Fail()
			})
		})
	}
	all.Wait()
}

func (h history) play(ctx context.Context, client *kubernetes.Clientset, name string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := newStage(ctx, client, name, h.nodes)
	var story []string
	// due is when the real side should have come as far as simrun.
	var due time.Time
	for _, m := range h.moves {
		story = append(story, strings.Join(strings.Fields(m.name), " "))
		before, limit := s.digest(s.fake, s.pods(s.fake)), reaction
		if m.takes == 0 {
			due = time.Now()
		} else {
			// A real controller may look only every 20 seconds.
			due, limit = due.Add(m.takes), reaction+20*time.Second
		}
		err := m.make(s)
		if early := due.Add(-m.takes/5 - 2*heartbeat); err == nil && m.takes > 0 {
			err = s.stays(before, early)
		}
		if err == nil {
			err = s.agree(due, limit)
		}
		if err != nil {
			return fmt.Errorf("after\n  %s\n%w", strings.Join(story, "\n  "), err)
		}
	}
	return nil
}

// stays checks that the real side does not act well before simrun does.
func (s *stage) stays(before string, until time.Time) error {
	time.Sleep(time.Until(until))
	if theirs := s.digest(s.real, s.pods(s.real)); theirs != before && time.Since(until) < heartbeat {
		return fmt.Errorf("Kubernetes was quicker than simrun to come to\n%s", theirs)
	}
	return nil
}

// agree waits until some time has come, and the real side has come to rest in simrun's state.
func (s *stage) agree(due time.Time, limit time.Duration) error {
	ours, alikeSince, wasAlike := s.digest(s.fake, s.pods(s.fake)), time.Now(), false
	for ; ; time.Sleep(calm / 3) {
		pods := s.pods(s.real)
		theirs, now := s.digest(s.real, pods), time.Now()
		// A look that comes late proves nothing, even if it finds both sides alike.
		late := now.Sub(due) > limit && (theirs != ours || !wasAlike)
		wasAlike = theirs == ours
		switch started := s.kubelets.start(pods); {
		case late:
			return fmt.Errorf("simrun has\n%s\nand %s later Kubernetes has\n%s", ours, now.Sub(due).Round(time.Second), theirs)
		case theirs != ours || started:
			alikeSince = now
		case now.Sub(alikeSince) >= calm && now.After(due):
			return nil
		}
	}
}
