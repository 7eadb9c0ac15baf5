package fake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// Request is what a route serves, and its only way to the simulation.
type Request struct {
	URL    *url.URL
	Header http.Header
	Body   []byte

	cloud   *controller
	matched *http.Request
	writes  bool
	handles []*Group
	// mistake, if set, ends the run.
	mistake error
}

// Reply is a route's answer. A Status of 0 is 200.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte

	mistake error
}

// JSON returns a reply with a JSON body.
func JSON[Body any](status int, body Body) Reply {
	data, err := json.Marshal(body)
	return Reply{Status: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: data, mistake: err}
}

// Unmodelled ends the run with an error. Return it where you do not know what the real service does:
// a guess could pass a harmful run, or raise a false alarm.
func Unmodelled(what string) Reply { return Reply{mistake: fmt.Errorf("%s is not modelled", what)} }

// PathValue returns what a wildcard of the route's pattern matched.
func (r *Request) PathValue(name string) string { return r.matched.PathValue(name) }

// Now is the time on the virtual clock.
func (r *Request) Now() time.Time { return r.cloud.w.Time(r.cloud.w.Now()) }

// Groups returns the groups that exist, oldest first.
func (r *Request) Groups() []*Group {
	if r.handles == nil {
		for _, g := range r.cloud.w.Groups {
			if !g.Deleted {
				r.handles = append(r.handles, &Group{request: r, group: g})
			}
		}
	}
	return append([]*Group(nil), r.handles...)
}

// Group returns the group of that name, or nil.
func (r *Request) Group(name string) *Group {
	for _, g := range r.Groups() {
		if g.Name() == name {
			return g
		}
	}
	return nil
}

func (r *Request) stop(format string, args ...any) {
	r.mistake = cmp.Or(r.mistake, fmt.Errorf(format, args...))
}

func (r *Request) mayWrite() bool {
	if !r.writes {
		r.stop("it changes a group, which only the Serve of a route that writes may do")
	}
	return r.writes
}
