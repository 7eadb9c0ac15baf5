package magnum

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/providers/fake/internal/rest"
	"github.com/simrun/simrun/scenarios"
)

const (
	projectID = "5c1e7a0d93b84f2a8d6e4b7c0a1f3e92"

	identityRoot = "/identity"
	magnumRoot   = "/container-infra/v1"
	heatRoot     = "/heat-api/v1/" + projectID
	novaRoot     = "/compute/v2.1"
)

// api is one OpenStack service.
type api struct {
	root string
	// open is set on Keystone, which needs no token and is no part of cloud.read and cloud.write.
	open   bool
	fail   func(status int, code, message string) gateway.Response
	routes []route
}

type route struct {
	op, method, path string
	parse            func(*backend, request) (*gateway.Call, error)
	parameters       []string
}

type request struct {
	*driver.Request
	// args holds the variable segments of the path.
	args  []string
	query url.Values
}

// origin is how the client reaches this host, which every link must repeat.
func (r request) origin() string { return r.URL.Scheme + "://" + r.URL.Host }

var apis = []api{
	{root: identityRoot, open: true, fail: keystoneError, routes: []route{
		{"keystone.versions.list", http.MethodGet, "", (*backend).listVersions, nil},
		{"keystone.tokens.create", http.MethodPost, "/v3/auth/tokens", (*backend).createToken, nil},
	}},
	{root: magnumRoot, fail: magnumError, routes: []route{
		{"magnum.clusters.get", http.MethodGet, "/clusters/*", (*backend).getCluster, nil},
		{
			"magnum.nodegroups.list",
			http.MethodGet,
			"/clusters/*/nodegroups",
			(*backend).listNodeGroups,
			[]string{"limit", "marker", "role"},
		},
		{"magnum.nodegroups.get", http.MethodGet, "/clusters/*/nodegroups/*", (*backend).getNodeGroup, nil},
		{"magnum.resize", http.MethodPost, "/clusters/*/actions/resize", (*backend).resize, nil},
	}},
	{root: heatRoot, fail: heatError, routes: []route{
		{"heat.stacks.find", http.MethodGet, "/stacks/*", (*backend).findStack, nil},
		{"heat.resources.find", http.MethodGet, "/stacks/*/resources", (*backend).findResources, nil},
		{"heat.stacks.get", http.MethodGet, "/stacks/*/*", (*backend).getStack, nil},
		{"heat.resources.list", http.MethodGet, "/stacks/*/*/resources", (*backend).listResources, nil},
		{"heat.resources.get", http.MethodGet, "/stacks/*/*/resources/*", (*backend).getResource, nil},
	}},
	{root: novaRoot, fail: novaError, routes: []route{
		{"nova.flavors.get", http.MethodGet, "/flavors/*", (*backend).getFlavor, nil},
		{"nova.servers.get", http.MethodGet, "/servers/*", (*backend).getServer, nil},
	}},
}

func (a *api) operation(r route) catalog.Op {
	return catalog.Op{Name: r.op, Write: r.method != http.MethodGet, Cloud: !a.open}
}

func operations() (ops []catalog.Op) {
	for _, a := range apis {
		for _, r := range a.routes {
			ops = append(ops, a.operation(r))
		}
	}
	return ops
}

type service struct {
	cloud *backend
	*api
}

func (s service) Serves(r *driver.Request) bool {
	return r.URL.Hostname() == openStackHost && strings.HasPrefix(r.URL.Path+"/", s.root+"/")
}

func (s service) Parse(r *driver.Request) (*gateway.Call, error) {
	path := strings.TrimSuffix(strings.TrimPrefix(r.URL.Path, s.root), "/")
	for _, route := range s.routes {
		args, ok := rest.Match(route.path, path)
		// Where an id belongs, "detail" asks for a listing.
		if !ok || route.method != r.Method || s.root == novaRoot && slices.Contains(args, "detail") {
			continue
		}
		query := r.URL.Query()
		if err := rest.OnlyParameters(query, route.parameters...); err != nil {
			return nil, err
		}
		call, err := route.parse(s.cloud, request{r, args, query})
		if err != nil {
			return nil, err
		}
		call.Op, call.Incidental = s.operation(route), s.open
		// The token is judged here, since the gateway applies a read again long after it has expired.
		if !s.open && !rest.ValidToken(r.Header.Get("X-Auth-Token"), s.cloud.w.Now(), s.cloud.model.Duration(tokenLife)) {
			call.Summary += " (no valid token)"
			call.Apply = unauthorized
		}
		return call, nil
	}
	return nil, errors.New("the magnum fake has no such operation")
}

func (s service) Fail(_ *gateway.Call, f gateway.Failure) gateway.Response {
	status, message := http.StatusInternalServerError, "The server has either erred or is incapable of performing the requested operation."
	switch f.Effect {
	case scenarios.EffectThrottle:
		status, message = http.StatusTooManyRequests, "The request was rejected because too many were sent."
	case scenarios.EffectConflict:
		status, message = http.StatusConflict, "There was a conflict when trying to complete your request."
	}
	if f.Status != 0 && f.Status != status {
		status, message = f.Status, http.StatusText(f.Status)
	}
	if status == http.StatusUnauthorized && f.Code == "" {
		return unauthorized()
	}
	response := s.fail(status, f.Code, message)
	response.Note = f.Code
	return response
}
