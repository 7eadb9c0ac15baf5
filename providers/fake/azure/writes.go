package azure

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/gateway"
)

func unreadable(call *gateway.Call) (*gateway.Call, error) {
	refuse(
		call,
		http.StatusBadRequest,
		"InvalidRequestContent",
		"The request content was invalid and could not be deserialized.",
	)
	return call, nil
}

// putSet changes the capacity alone, and keeps whatever the body leaves out.
func (c *backend) putSet(r request) (*gateway.Call, error) {
	call := callOn(c.findSet(r.name), r.name)
	var body struct {
		SKU struct {
			Capacity *int `json:"capacity"`
		} `json:"sku"`
	}
	if json.Unmarshal(r.Body, &body) != nil || body.SKU.Capacity != nil && *body.SKU.Capacity < 0 {
		return unreadable(call)
	} else if body.SKU.Capacity == nil {
		return nil, errors.New("only a set's capacity can be changed, and this request gives none")
	}
	capacity := *body.SKU.Capacity
	call.Summary += " capacity=" + strconv.Itoa(capacity)
	// Only the newer versions of the API have ETags.
	call.Precondition = hasETags(r.apiVersion())
	write := func(carryOut func(*scaleSet) (*operation, gateway.Response)) gateway.Response {
		return c.withSet(r, func(set *scaleSet) gateway.Response {
			c.w.Ask(set.Group, capacity)
			switch wanted := r.Header.Get("If-Match"); {
			case set.Deleted:
				return beingDeleted(set)
			case wanted != "" && wanted != "*" && wanted != set.quotedETag():
				return refusal(http.StatusPreconditionFailed, "PreconditionFailed", "The ETag does not match that of the resource.")
			case capacity > catalog.MaxNodes:
				return cloud.TooLarge()
			}
			op, refused := carryOut(set)
			if op == nil {
				return refused
			}
			set.etag++
			return c.accepted(c.showSet(set, r), op, r.apiVersion())
		})
	}
	call.Apply = func() gateway.Response {
		return write(func(set *scaleSet) (*operation, gateway.Response) { return c.resize(set, capacity) })
	}
	call.FailLater = func(code string) gateway.Response {
		return write(func(set *scaleSet) (*operation, gateway.Response) {
			op := c.begin(set)
			c.doom(op, code)
			return op, gateway.Response{}
		})
	}
	return call, nil
}

// resize returns either an operation or a refusal.
func (c *backend) resize(set *scaleSet, capacity int) (*operation, gateway.Response) {
	changed, overQuota := c.setCapacity(set, capacity)
	if overQuota {
		status, _ := strconv.Atoi(c.model.Choice(quotaStatus))
		const message = "Operation could not be completed as it results in exceeding approved Total Regional Cores quota."
		return nil, refusal(status, "OperationNotAllowed", message)
	}
	op := c.begin(set)
	c.await(op, changed)
	return op, gateway.Response{}
}

func beingDeleted(set *scaleSet) gateway.Response {
	return refusal(http.StatusConflict, "OperationNotAllowed", "The scale set "+set.Name+" is marked for deletion.")
}

func (c *backend) deleteInstances(r request) (*gateway.Call, error) {
	call := callOn(c.findSet(r.name), r.name)
	var body struct {
		InstanceIDs []string `json:"instanceIds"`
	}
	if json.Unmarshal(r.Body, &body) != nil || len(body.InstanceIDs) == 0 {
		return unreadable(call)
	}
	var labels []string
	for _, id := range body.InstanceIDs {
		label := strconv.Quote(id)
		if set := c.findSet(r.name); set != nil && set.findVM(id) != nil {
			label = set.findVM(id).label()
		}
		labels = append(labels, label)
	}
	slices.Sort(labels)
	call.Summary += " [" + strings.Join(labels, " ") + "]"
	write := func(carryOut func(*operation, []*vm)) gateway.Response {
		return c.withSet(r, func(set *scaleSet) gateway.Response {
			victims, valid := c.chooseVictims(set, body.InstanceIDs)
			if !valid {
				return refusal(
					http.StatusBadRequest,
					"InvalidParameter",
					"One of the instance ids is not an active VM of the scale set.",
				)
			}
			op := c.begin(set)
			carryOut(op, victims)
			return c.accepted(empty(http.StatusAccepted), op, r.apiVersion())
		})
	}
	call.Apply = func() gateway.Response {
		return write(func(op *operation, victims []*vm) {
			c.noteDeletion(op.set)
			c.remove(op.set, victims)
			c.await(op, victims)
		})
	}
	call.FailLater = func(code string) gateway.Response {
		return write(func(op *operation, _ []*vm) { c.doom(op, code) })
	}
	return call, nil
}

// chooseVictims records what a request names and asks for. It leaves out the VMs that are already going.
func (c *backend) chooseVictims(set *scaleSet, ids []string) (victims []*vm, valid bool) {
	fewer := 0
	for _, id := range ids {
		switch v := set.findVM(id); {
		case v == nil, v.state == deleting && c.model.Choice(repeatDelete) == "fails":
			return nil, false
		case v.state != deleting && !slices.Contains(victims, v):
			victims = append(victims, v)
		}
	}
	for _, v := range victims {
		if v.server != nil {
			c.w.Choose(v.server)
		}
		if !v.uncounted {
			fewer++
		}
	}
	c.w.AskBy(set.Group, -fewer)
	return victims, true
}
