// Package gateway is the gateway between the autoscaler and the fakes: the one place where requests are
// ordered, delayed, failed and recorded.
package gateway

import (
	"net/http"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/world"
)

// Service is one fake API.
type Service interface {
	// Serves reports whether the request is addressed to this service, by its host and path.
	Serves(*driver.Request) bool
	// Parse finds the operation, and changes nothing. An error means that the fake does not know the
	// request, and ends the run: a request that the real service would refuse is a Call that refuses.
	Parse(*driver.Request) (*Call, error)
	// Fail returns the real service's answer for a failure.
	Fail(*Call, Failure) Response
}

// Call is a parsed request.
type Call struct {
	Op catalog.Op
	// Groups are those that it names, itself or through their servers. A plain listing names none.
	Groups []*world.Group
	// Zone is the scenario's name for the zone of a zonal call.
	Zone string
	// Summary gives the fields that matter, for people and for the trace hash, as in
	// `workers node_count=4 nodes_to_remove=[""]`. It calls servers GROUP-N and sorts what is a set.
	Summary string
	// Identity tells a read from others that have the same Summary. It is mostly empty.
	Identity string
	// Precondition is set if the API lets a client make this write depend on what it last read.
	Precondition bool
	// Incidental is set on housekeeping, such as events, leases and tokens. Stories and the trace
	// hash leave it out.
	Incidental bool
	// Advisory is set on a write that only tells people something, so that a client can do without it.
	Advisory bool
	// Apply serves it, a little after Parse, so it must look things up afresh. For a read it must
	// change nothing, since the gateway calls it again to remember the past. A write that asks for a
	// target calls World.Ask before it validates.
	Apply func() Response
	// FailLater, on a write whose outcome comes in an operation, accepts it, changes nothing, and has the
	// operation fail. The code is empty for the service's usual one.
	FailLater func(code string) Response
	// Forbid, if set, returns what a service account lacks for it and the refusal, or else nil.
	Forbid func(account string) (lacks *manifest.Permission, refusal Response)
}

// Response is an answer.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// Note adds to the status in a trace, such as an error's code. It is hashed for a write.
	Note string
	// Shows holds the groups whose name or size the body shows.
	Shows []*world.Group
	// Mentions holds those of which it shows only the servers. A stream has none.
	Mentions []*world.Group
	// Boundless is set if it leaves out the bounds of Shows, which the cloud has.
	Boundless bool
	// Stream, if set, is called in place of sending Body, right after Apply.
	Stream func(*Stream)
	// Later, if set, stands for the whole answer. It is called right after Apply, and calls reply once.
	Later func(reply func(Response))
	// Unknown, if set, ends the run: on a closer look, the fake does not know the request.
	Unknown error
}

// Failure is a fault's effect on one call.
type Failure struct {
	// Effect is scenarios.EffectError, EffectThrottle or EffectConflict.
	Effect string
	// Status and Code are zero for the service's usual ones. An error is a 500 with no Retry-After.
	Status int
	Code   string
}

// Reply returns a Response with a body.
func Reply(status int, contentType string, body []byte) Response {
	return Response{Status: status, Header: http.Header{"Content-Type": {contentType}}, Body: body}
}
