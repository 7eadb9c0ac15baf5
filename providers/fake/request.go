package fake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/world"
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
	// asked holds the groups of which it has asked a change. Its operations share that.
	asked map[*world.Group]bool
	// doom is set if a fault lets it change nothing, and fails its operations.
	doom *doom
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

// Server returns the member of any group that has that ID. The group is nil if there is none.
func (r *Request) Server(id string) (*Group, Server) {
	for _, g := range r.Groups() {
		if s, found := g.Server(id); found {
			return g, s
		}
	}
	return nil, Server{}
}

// Switch returns the value of one of Spec.Switches: a choice, true or false, or what time.ParseDuration reads.
func (r *Request) Switch(name string) string {
	spec := r.cloud.spec
	i := slices.IndexFunc(spec.Switches, func(s Switch) bool { return s.Name == name })
	if i < 0 {
		r.stop("it reads the switch %q, which Spec.Switches lacks", name)
		return ""
	}
	return r.cloud.w.Model.Choice(catalog.Switch{Name: spec.Name + "." + name, Default: spec.Switches[i].Default})
}

func (r *Request) stop(format string, args ...any) {
	r.mistake = cmp.Or(r.mistake, fmt.Errorf(format, args...))
}

// mayWrite reports whether it may change a group.
func (r *Request) mayWrite() bool { return r.isWrite("changes a group") && r.doom == nil }

func (r *Request) isWrite(deed string) bool {
	if !r.writes {
		r.stop("it %s, which only the Serve of a route that writes may do", deed)
	}
	return r.writes
}
