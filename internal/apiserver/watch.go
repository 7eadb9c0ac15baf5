package apiserver

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
)

const (
	// timeoutStep undoes client-go's jitter, which picks a timeout from one step up to two.
	timeoutStep = 300
	// defaultTimeout is the shortest that a real server picks, in seconds.
	defaultTimeout = 1800
	// dropSpacing parts dropped watches, so that their clients draw their backoffs in a fixed order.
	dropSpacing = 20 * time.Millisecond
)

type watcher struct {
	*listOptions
	table  *table
	format format
	stream *gateway.Stream
	// seen is the version that the client would resume from.
	seen    uint64
	timeout *world.Timer
	// events and shows hold what is yet to be sent.
	events [][]byte
	shows  []*world.Group
	// typed is scratch space for an object with its kind.
	typed []byte
}

func (q *request) prepareWatch() (action, error) {
	o, err := q.listOptions()
	if err != nil {
		return nil, err
	}
	seconds, err := q.number("timeoutSeconds")
	if err != nil {
		return nil, err
	}
	if seconds == 0 {
		seconds = defaultTimeout
	} else if seconds >= timeoutStep {
		seconds = min(seconds-seconds%timeoutStep, 1<<32)
	}
	return func() (gateway.Response, error) {
		return gateway.Response{Status: http.StatusOK, Header: watchHeaders[q.format], Stream: func(stream *gateway.Stream) {
			w := &watcher{listOptions: o, table: q.table, format: q.format, stream: stream, seen: o.version}
			w.open(time.Duration(seconds) * time.Second)
		}}, nil
	}, nil
}

func (w *watcher) open(timeout time.Duration) {
	t := w.table
	streamsList := w.SendInitialEvents != nil && *w.SendInitialEvents
	switch {
	case streamsList && w.version > t.api.version:
		w.fail(versionTooLarge(w.version, t.api.version))
		return
	case streamsList || w.version == 0 && w.SendInitialEvents == nil:
		for _, r := range t.at(t.latest) {
			if w.selector.matches(r) {
				w.add("ADDED", r)
			}
			r.forget()
		}
		// A client resumes from the last event, which is not the latest of those just sent.
		w.seen = 0
		if streamsList && w.AllowWatchBookmarks {
			w.bookmark(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		}
		if chunk, shows := w.take(); chunk != nil {
			w.stream.Send(chunk, shows...)
		}
	case w.version == 0:
	case w.version < t.oldest:
		w.fail(apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", w.version, t.oldest)))
		return
	default:
		for _, c := range t.since(w.version) {
			w.notice(c)
			w.flush(c.at)
			c.forget()
		}
	}
	t.watchers = append(t.watchers, w)
	t.api.after(timeout, &w.timeout, w.expire)
}

// after sets an event that is nobody's doing.
func (a *API) after(d time.Duration, timer **world.Timer, run func()) {
	a.world.As(world.Cause{}, func() { *timer = a.world.After(d, run) })
}

func (w *watcher) expire() {
	t := w.table
	t.watchers = slices.DeleteFunc(t.watchers, func(other *watcher) bool { return other == w })
	if w.AllowWatchBookmarks && w.seen < t.latest {
		w.bookmark(nil)
		w.flush(t.api.world.Now())
	}
	w.stream.Close()
}

func (t *table) broadcast(c change) {
	for _, w := range t.watchers {
		if !w.stream.Closed() && c.after.version > w.version {
			w.notice(c)
			w.flush(c.at)
		}
	}
}

// notice adds the event for a change. An object that enters or leaves the selection is added or deleted.
func (w *watcher) notice(c change) {
	was, is := w.selector.matches(c.before), !c.removed && w.selector.matches(c.after)
	switch {
	case is && was:
		w.add("MODIFIED", c.after)
	case is:
		w.add("ADDED", c.after)
	case was && c.removed:
		w.add("DELETED", c.after)
	case was:
		w.add(
			"DELETED",
			&revision{version: c.after.version, build: func() Object { return w.table.rules.clone(c.before.object()) }},
		)
	}
}

func (w *watcher) add(eventType string, r *revision) {
	w.queue(eventType, r.encode(w.format))
	w.shows = append(w.shows, w.table.shows(r)...)
	w.seen = r.version
}

func (w *watcher) queue(eventType string, object []byte) {
	w.typed = w.format.appendTyped(w.typed[:0], w.table.apiVersion, w.table.Kind, object)
	w.events = append(w.events, w.format.event(eventType, w.typed))
}

func (w *watcher) bookmark(annotations map[string]string) {
	t := w.table
	w.seen = max(t.latest, w.version)
	o := t.rules.empty()
	o.SetResourceVersion(formatVersion(w.seen))
	o.SetAnnotations(annotations)
	w.queue("BOOKMARK", w.format.marshal(o))
}

func (w *watcher) fail(err error) {
	w.stream.Send(w.format.event("ERROR", w.format.refuse(err).Body))
	w.stream.Close()
}

func (w *watcher) flush(happened time.Duration) {
	if chunk, shows := w.take(); chunk != nil {
		w.stream.SendNews(happened, chunk, shows...)
	}
}

// take returns what is yet to be sent, or nil.
func (w *watcher) take() (chunk []byte, shows []*world.Group) {
	if len(w.events) == 1 {
		chunk = w.events[0]
	} else if len(w.events) > 1 {
		chunk = slices.Concat(w.events...)
	}
	shows = w.shows
	w.events, w.shows = nil, nil
	return chunk, shows
}

// DropWatches ends the watches of a resource, or of all for "*", and forgets its history, so that a
// client that resumes gets 410 Gone. Unless of is nil, it ends only those of some clients.
func (a *API) DropWatches(resource string, of []*world.Client) (dropped int) {
	for _, t := range a.tables {
		if resource != "*" && resource != t.Name {
			continue
		}
		t.oldest, t.history = t.advance(), nil
		t.watchers = slices.DeleteFunc(t.watchers, func(w *watcher) bool {
			if of != nil && !slices.Contains(of, w.stream.Client()) {
				return false
			}
			w.timeout.Stop()
			if !w.stream.Closed() {
				a.after(time.Duration(dropped)*dropSpacing, &w.timeout, w.stream.Close)
				dropped++
			}
			return true
		})
	}
	return dropped
}
