package azure

import (
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/internal/rest"
	"github.com/simrun/simrun/scenarios"
)

const (
	managementHost = "management.azure.com"
	computePath    = "/subscriptions/" + Subscription + "/resourceGroups/" + ResourceGroup + "/providers/Microsoft.Compute"
	locationPath   = "/subscriptions/" + Subscription + "/providers/Microsoft.Compute/locations/" + Location
	setsPath       = computePath + "/virtualMachineScaleSets"
)

type route struct {
	op, method, path string
	parse            func(*backend, request) (*gateway.Call, error)
	parameters       []string
}

type request struct {
	*driver.Request
	// name is that of a set or an operation, in lower case, if the path has one.
	name string
}

func (r request) apiVersion() string { return r.URL.Query().Get("api-version") }

const pageParameter = "$skipToken"

var routes = []route{
	{"azure.operations.get", http.MethodGet, locationPath + "/operations/*", (*backend).getOperation, []string{"monitor"}},
	{
		"azure.scaleSetVMs.list",
		http.MethodGet,
		setsPath + "/*/virtualMachines",
		(*backend).listVMs,
		[]string{"$expand", pageParameter},
	},
	{"azure.scaleSets.createOrUpdate", http.MethodPut, setsPath + "/*", (*backend).putSet, nil},
	{
		"azure.scaleSets.deleteInstances",
		http.MethodPost,
		setsPath + "/*/delete",
		(*backend).deleteInstances,
		[]string{"forceDeletion"},
	},
	{"azure.scaleSets.get", http.MethodGet, setsPath + "/*", (*backend).getSet, nil},
	{"azure.scaleSets.list", http.MethodGet, setsPath, (*backend).listSets, []string{pageParameter}},
	{"azure.virtualMachines.list", http.MethodGet, computePath + "/virtualMachines", (*backend).listPlainVMs, nil},
}

func (r route) operation() catalog.Op {
	return catalog.Op{Name: r.op, Write: r.method != http.MethodGet, Cloud: true}
}

func operations() []catalog.Op {
	ops := []catalog.Op{discoveryOp, tokenOp}
	for _, r := range routes {
		ops = append(ops, r.operation())
	}
	return ops
}

type computeService struct{ *backend }

// Serves also takes the regional host, at which older clients repeat a read that came back empty.
func (computeService) Serves(r *driver.Request) bool {
	return strings.TrimPrefix(r.URL.Hostname(), Location+".") == managementHost
}

func (s computeService) Parse(raw *driver.Request) (*gateway.Call, error) {
	for _, route := range routes {
		args, matches := rest.Match(strings.ToLower(route.path), strings.ToLower(raw.URL.Path))
		if !matches || route.method != raw.Method {
			continue
		}
		if err := rest.OnlyParameters(raw.URL.Query(), append([]string{"api-version"}, route.parameters...)...); err != nil {
			return nil, err
		}
		r := request{raw, strings.Join(args, "")}
		call, err := route.parse(s.backend, r)
		if err != nil {
			return nil, err
		}
		call.Op = route.operation()
		// The token is judged here, since the gateway applies a read again long after it has expired.
		if !s.validToken(raw) {
			call.Summary += " (no valid token)"
			refuse(call, http.StatusUnauthorized, "InvalidAuthenticationToken", "The access token is invalid.")
		} else if r.apiVersion() == "" {
			refuse(call, http.StatusBadRequest, "MissingApiVersionParameter", "The api-version query parameter is required.")
		}
		return call, nil
	}
	return nil, errors.New("the azure fake has no such operation in the resource group " + ResourceGroup)
}

func (s computeService) Fail(_ *gateway.Call, f gateway.Failure) gateway.Response {
	status, code := usualFailure(f)
	response := refusal(status, code, http.StatusText(status))
	if status == http.StatusTooManyRequests {
		return s.retryLater(response)
	}
	return response
}

func usualFailure(f gateway.Failure) (status int, code string) {
	status, code = http.StatusInternalServerError, "InternalServerError"
	switch f.Effect {
	case scenarios.EffectThrottle:
		status, code = http.StatusTooManyRequests, "TooManyRequests"
	case scenarios.EffectConflict:
		status, code = http.StatusConflict, "Conflict"
	}
	return cmp.Or(f.Status, status), cmp.Or(f.Code, code)
}

type problem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func refusal(status int, code, message string) gateway.Response {
	response := rest.JSON(status, map[string]problem{"error": {code, message}})
	response.Note = code
	return response
}

func refuse(call *gateway.Call, status int, code, message string) {
	call.Apply, call.FailLater = func() gateway.Response { return refusal(status, code, message) }, nil
}

func notFound(resource string) gateway.Response {
	return refusal(http.StatusNotFound, "ResourceNotFound", "The Resource '"+resource+"' was not found.")
}

// callOn starts a call that names a set, which is nil if name is that of none.
func callOn(set *scaleSet, name string) *gateway.Call {
	if set == nil {
		return &gateway.Call{Summary: strconv.Quote(name)}
	}
	return &gateway.Call{Summary: set.Name, Groups: []*world.Group{set.Group}}
}

// withSet looks the request's set up afresh.
func (c *backend) withSet(r request, serve func(*scaleSet) gateway.Response) gateway.Response {
	set := c.findSet(r.name)
	if set == nil {
		return notFound("Microsoft.Compute/virtualMachineScaleSets/" + r.name)
	}
	return serve(set)
}
