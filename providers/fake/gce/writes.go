package gce

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/gateway"
)

// maxBatch is how many instances one request can name.
const maxBatch = 1000

// change is what a write would do to a group.
type change struct {
	target int
	// refusal is nil if the request is good.
	refusal *gateway.Response
	apply   func()
}

func (ch *change) refuse(response gateway.Response) {
	if ch.refusal == nil {
		ch.refusal = &response
	}
}

func (ch *change) checkBatch(size int) {
	if size == 0 {
		ch.refuse(apiError(http.StatusBadRequest, "required", "Required field 'resource.instances' not specified"))
	} else if size > maxBatch {
		ch.refuse(invalid("resource.instances", strconv.Itoa(size)+" items", "At most 1000 instances can be specified."))
	}
}

// write returns the call for a change, which is made at once and answered with an operation.
func (c *backend) write(r request, verb, summary string, plan func(*mig) change) *gateway.Call {
	serve := func(m *mig, failure *errorEntry) gateway.Response {
		if earlier := c.requests[r.query.Get("requestId")]; earlier != nil {
			return earlier.response()
		}
		ch := plan(m)
		if verb == "resize" {
			c.w.Ask(m.Group, ch.target)
		} else {
			c.w.AskBy(m.Group, ch.target-m.Target)
		}
		switch {
		case ch.refusal != nil:
			return *ch.refusal
		case m.Deleted:
			return apiError(
				http.StatusBadRequest,
				"resourceNotReady",
				"The resource '"+zonePath(m.zone)+"/instanceGroupManagers/"+m.Name+"' is not ready",
			)
		case ch.target > catalog.MaxNodes:
			return cloud.TooLarge()
		}
		if failure == nil {
			ch.apply()
		}
		return c.beginOperation(r, m, verb, failure)
	}
	call := c.onMIG(r, func(m *mig) gateway.Response { return serve(m, nil) })
	call.FailLater = func(code string) gateway.Response {
		failure := &errorEntry{cmp.Or(code, "INTERNAL_ERROR"), internalError}
		return c.withMIG(r, func(m *mig) gateway.Response { return serve(m, failure) })
	}
	call.Summary += " " + summary
	return call
}

func (c *backend) malformed(r request) *gateway.Call {
	call := c.onMIG(r, func(*mig) gateway.Response {
		return apiError(http.StatusBadRequest, "parseError", "Invalid JSON payload received.")
	})
	call.Summary += " (malformed)"
	return call
}

func (c *backend) resize(r request) (*gateway.Call, error) {
	text := r.query.Get("size")
	return c.write(r, "resize", "size="+text, func(m *mig) change {
		size, err := strconv.ParseInt(text, 10, 32)
		ch := change{target: int(size), apply: func() { c.resizeTo(m, int(size)) }}
		if err != nil {
			ch.target = m.Target
		}
		if err != nil || size < 0 {
			ch.refuse(invalid("size", text, "Must be greater than or equal to 0"))
		}
		return ch
	}), nil
}

func (c *backend) createInstances(r request) (*gateway.Call, error) {
	var body struct {
		Instances []struct {
			Name string `json:"name"`
		} `json:"instances"`
	}
	if json.Unmarshal(r.Body, &body) != nil {
		return c.malformed(r), nil
	}
	return c.write(r, "createInstances", "instances="+strconv.Itoa(len(body.Instances)), func(m *mig) change {
		var names []string
		ch := change{target: m.Target + len(body.Instances), apply: func() {
			c.setTarget(m, m.Target+len(names))
			for _, name := range names {
				c.create(m, name)
			}
		}}
		ch.checkBatch(len(body.Instances))
		seen := map[string]bool{}
		for i, config := range body.Instances {
			switch name := config.Name; {
			case !validName.MatchString(name):
				ch.refuse(
					invalid(fmt.Sprintf("resource.instances[%d].name", i), name, "Must be a match of regex '"+namePattern+"'"),
				)
			case c.findInstance(m.zone, name) == nil && !seen[name]:
				names, seen[name] = append(names, name), true
			case c.model.Choice(nameInUse) == "skips":
				ch.target--
			default:
				ch.refuse(
					apiError(
						http.StatusConflict,
						"alreadyExists",
						"The resource '"+zonePath(m.zone)+"/instances/"+name+"' already exists",
					),
				)
			}
		}
		return ch
	}), nil
}

// instanceURL matches a full or a partial link to an instance.
var instanceURL = regexp.MustCompile(
	`^(?:(?:https://(?:www|compute)\.googleapis\.com/compute/(?:v1|beta)/)?projects/([^/]+)/)?zones/([^/]+)/instances/(` + namePattern + `)$`,
)

// instanceName returns the name in a link, if that leads into the zone.
func instanceName(link, zone string) (name string, ok bool) {
	parts := instanceURL.FindStringSubmatch(link)
	if parts == nil || !slices.Contains([]string{"", Project, projectNumber}, parts[1]) || parts[2] != zone {
		return "", false
	}
	return parts[3], true
}

type deleteRequest struct {
	Instances []string `json:"instances"`
	Skip      bool     `json:"skipInstancesOnValidationError"`
}

func (c *backend) deleteInstances(r request) (*gateway.Call, error) {
	var body deleteRequest
	if json.Unmarshal(r.Body, &body) != nil {
		return c.malformed(r), nil
	}
	labels := make([]string, len(body.Instances))
	for i, link := range body.Instances {
		name, _ := instanceName(link, r.zone)
		if in := c.instances[zonalName{r.zone, name}]; in != nil {
			labels[i] = in.label()
		} else {
			labels[i] = strconv.Quote(link)
		}
	}
	slices.Sort(labels)
	summary := "instances=[" + strings.Join(labels, " ") + "]"
	return c.write(r, "deleteInstances", summary, func(m *mig) change { return c.planDeletion(m, body) }), nil
}

func (c *backend) planDeletion(m *mig, body deleteRequest) change {
	var ch change
	ch.checkBatch(len(body.Instances))
	named := map[*instance]bool{}
	for i, link := range body.Instances {
		field := fmt.Sprintf("resource.instances[%d]", i)
		name, ok := instanceName(link, m.zone)
		switch in := c.findInstance(m.zone, name); {
		case !ok:
			ch.refuse(invalid(field, link, "The URL is malformed, or is not of an instance in "+zonePath(m.zone)+"."))
		case in != nil && in.mig == m && !in.detached() && in.action != actionDeleting:
			named[in] = true
		case body.Skip:
		case in != nil && in.mig == m && !in.detached():
			ch.refuse(invalid(field, link, "The instance is already being deleted."))
		default:
			ch.refuse(invalid(field, link, "The instance is not a member of "+m.Name+"."))
		}
	}
	// The group's order, since the request's may come from a client's map.
	victims := slices.DeleteFunc(m.live(), func(in *instance) bool { return !named[in] })
	ch.target = m.Target - len(victims)
	ch.apply = func() {
		for _, in := range victims {
			if in.server != nil && in.server.State.Live {
				c.w.Choose(in.server)
			}
		}
		c.setTarget(m, m.Target-len(victims))
		for _, in := range victims {
			c.remove(in)
		}
	}
	return ch
}
