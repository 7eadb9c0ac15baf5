package azure

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

// The states of an operation, beside succeeded and failed.
const (
	inProgress = "InProgress"
	canceled   = "Canceled"
)

const preempted = "OperationPreempted"

// operation is the progress of one write.
type operation struct {
	id      string
	set     *scaleSet
	began   time.Duration
	status  string
	problem *problem
}

type operationBody struct {
	Name      string   `json:"name"`
	StartTime string   `json:"startTime"`
	Status    string   `json:"status"`
	Error     *problem `json:"error,omitempty"`
}

// begin starts an operation. One that is still running ends as cancelled, though its work goes on.
func (c *backend) begin(set *scaleSet) *operation {
	if set.latest != nil {
		set.latest.end(preempted)
	}
	id := c.w.UUID("azure/operation/" + strconv.Itoa(len(c.operations)))
	set.latest = &operation{id: id, set: set, began: c.w.Now(), status: inProgress}
	c.operations[id] = set.latest
	return set.latest
}

// end takes the code of a failure, or "".
func (op *operation) end(code string) {
	switch {
	case op.status != inProgress:
	case code == "":
		op.status = succeeded
	case code == preempted:
		op.status, op.problem = canceled, &problem{code, "Operation execution has been preempted by a more recent operation."}
	default:
		op.status, op.problem = failed, &problem{code, "The operation on " + op.set.Name + " has failed."}
	}
}

// await ends an operation once its VMs have been created or deleted.
func (c *backend) await(op *operation, vms []*vm) {
	left, code := len(vms), ""
	for _, v := range vms {
		v.waiters = append(v.waiters, func() {
			if v.state == failed {
				code = "ZonalAllocationFailed"
			}
			left--
			if left == 0 {
				op.end(code)
			}
		})
	}
	if len(vms) == 0 {
		c.w.After(time.Second, func() { op.end("") })
	}
}

func (c *backend) doom(op *operation, code string) {
	c.w.After(c.model.Duration(failureLag), func() { op.end(cmp.Or(code, "InternalOperationError")) })
}

// accepted adds the headers that lead to an operation.
func (c *backend) accepted(response gateway.Response, op *operation, apiVersion string) gateway.Response {
	address := "https://" + managementHost + locationPath + "/operations/" + op.id + "?api-version=" + apiVersion
	response.Header.Set("Azure-AsyncOperation", address)
	if response.Status == http.StatusAccepted {
		response.Header.Set("Location", address+"&monitor=true")
	}
	return c.retryLater(response)
}

func (c *backend) retryLater(response gateway.Response) gateway.Response {
	response.Header.Set("Retry-After", strconv.Itoa(max(int(c.model.Duration(retryAfter).Seconds()), 1)))
	return response
}

func empty(status int) gateway.Response {
	return gateway.Response{Status: status, Header: http.Header{}}
}

func (c *backend) getOperation(r request) (*gateway.Call, error) {
	op := c.operations[r.name]
	if op == nil {
		return &gateway.Call{Apply: func() gateway.Response { return notFound("operations/" + r.name) }}, nil
	}
	monitor := r.URL.Query().Get("monitor") == "true"
	call := callOn(op.set, "")
	call.Identity = r.URL.String()
	call.Apply = func() gateway.Response {
		body := operationBody{op.id, c.w.Time(op.began).Format(time.RFC3339Nano), op.status, op.problem}
		response := rest.JSON(http.StatusOK, body)
		switch {
		case !monitor:
			response.Note = op.status
		case op.status == inProgress:
			response = empty(http.StatusAccepted)
		case op.problem != nil:
			response = refusal(http.StatusConflict, op.problem.Code, op.problem.Message)
		default:
			response = empty(http.StatusOK)
		}
		if op.status == inProgress {
			return c.retryLater(response)
		}
		return response
	}
	return call, nil
}
