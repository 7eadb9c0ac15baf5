package gce

import (
	"fmt"
	"net/http"
	"time"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
)

// longestWait is when a call to wait gives up and reports the operation as it stands.
const longestWait = 2 * time.Minute

// operation is the receipt for a change. DONE says that the change is scheduled, not that VMs exist.
type operation struct {
	id           uint64
	name, kind   string
	mig          *mig
	began, until time.Duration
	running      *world.Timer
	// failure is why it ends without having changed anything, or nil.
	failure *errorEntry
}

type operationBody struct {
	resource
	Zone          string `json:"zone"`
	OperationType string `json:"operationType"`
	TargetLink    string `json:"targetLink"`
	TargetID      uint64 `json:"targetId,string"`
	Status        string `json:"status"`
	Progress      int    `json:"progress"`
	InsertTime    string `json:"insertTime"`
	EndTime       string `json:"endTime,omitempty"`

	Error               *operationErrors `json:"error,omitempty"`
	HTTPErrorStatusCode int              `json:"httpErrorStatusCode,omitempty"`
}

type operationErrors struct {
	Errors []errorEntry `json:"errors"`
}

func (c *backend) beginOperation(r request, m *mig, verb string, failure *errorEntry) gateway.Response {
	serial, takes := len(c.operations), c.model.Duration(operationTime)
	op := &operation{
		id: c.numericID("gce/operation", serial), kind: "compute.instanceGroupManagers." + verb, mig: m,
		name:    fmt.Sprintf("operation-%d-%08x", c.w.Time(c.w.Now()).UnixMilli(), serial),
		failure: failure, began: c.w.Now(), until: c.w.Now() + takes,
		// An event, though it does nothing, tells the gateway that an answer has changed.
		running: c.w.After(takes, func() {}),
	}
	c.operations[zonalName{m.zone, op.name}] = op
	if id := r.query.Get("requestId"); id != "" {
		c.requests[id] = op
	}
	return op.response()
}

func (op *operation) response() gateway.Response {
	m := op.mig
	body := operationBody{
		resource: resource{
			Kind:     "compute#operation",
			ID:       op.id,
			Name:     op.name,
			SelfLink: zonalLink(m.zone, "operations", op.name),
		},
		Zone:          linkRoot + zonePath(m.zone),
		OperationType: op.kind,
		TargetLink:    zonalLink(m.zone, "instanceGroupManagers", m.Name),
		TargetID:      m.id,
		Status:        "RUNNING",
		InsertTime:    timestamp(op.mig.w, op.began),
	}
	if !op.running.Active() {
		body.Status, body.Progress, body.EndTime = "DONE", 100, timestamp(op.mig.w, op.until)
		if op.failure != nil {
			body.Error, body.HTTPErrorStatusCode = &operationErrors{[]errorEntry{*op.failure}}, http.StatusServiceUnavailable
		}
	}
	return showing(body)
}

func (c *backend) onOperation(r request, serve func(*operation) gateway.Response) (*gateway.Call, error) {
	op := c.operations[zonalName{r.zone, r.name}]
	if op == nil {
		call := callOn(nil, r.name)
		call.Apply = func() gateway.Response { return notFound(zonePath(r.zone) + "/operations/" + r.name) }
		return call, nil
	}
	call := callOn(op.mig, r.name)
	call.Apply = func() gateway.Response { return serve(op) }
	return call, nil
}

func (c *backend) getOperation(r request) (*gateway.Call, error) {
	return c.onOperation(r, (*operation).response)
}

func (c *backend) waitForOperation(r request) (*gateway.Call, error) {
	return c.onOperation(r, func(op *operation) gateway.Response {
		if !op.running.Active() {
			return op.response()
		}
		return gateway.Response{Later: func(reply func(gateway.Response)) {
			c.w.After(min(op.until-c.w.Now(), longestWait), func() { reply(op.response()) })
		}}
	})
}
