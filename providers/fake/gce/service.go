package gce

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

const (
	apiRoot = "/compute/v1/"
	// linkRoot starts every link, whichever host the request went to.
	linkRoot      = "https://www.googleapis.com" + apiRoot
	projectPath   = "projects/" + Project
	projectNumber = "123456789012"
)

func zonePath(zone string) string { return projectPath + "/zones/" + zone }

func zonalLink(zone, kind, name string) string {
	return linkRoot + zonePath(zone) + "/" + kind + "/" + name
}

func timestamp(w *world.World, at time.Duration) string {
	return w.Time(at).Format("2006-01-02T15:04:05.000-07:00")
}

type route struct {
	op, method string
	// path follows projects/PROJECT/.
	path       string
	write      bool
	parse      func(*backend, request) (*gateway.Call, error)
	parameters []string
}

type request struct {
	*driver.Request
	query url.Values
	// zone is empty unless the call is zonal, and name if it lists.
	zone, name string
}

const migPath = "zones/*/instanceGroupManagers/*"

var (
	paging   = []string{"maxResults", "pageToken"}
	listing  = append([]string{"filter"}, paging...)
	changing = []string{"requestId"}
)

var routes = []route{
	{
		"gce.instanceGroupManagers.createInstances",
		http.MethodPost,
		migPath + "/createInstances",
		true,
		(*backend).createInstances,
		changing,
	},
	{
		"gce.instanceGroupManagers.deleteInstances",
		http.MethodPost,
		migPath + "/deleteInstances",
		true,
		(*backend).deleteInstances,
		changing,
	},
	{"gce.instanceGroupManagers.get", http.MethodGet, migPath, false, (*backend).getManager, nil},
	{
		"gce.instanceGroupManagers.list",
		http.MethodGet,
		"zones/*/instanceGroupManagers",
		false,
		(*backend).listManagers,
		listing,
	},
	{
		"gce.instanceGroupManagers.listManagedInstances",
		http.MethodPost,
		migPath + "/listManagedInstances",
		false,
		(*backend).listManagedInstances,
		paging,
	},
	{
		"gce.instanceGroupManagers.resize",
		http.MethodPost,
		migPath + "/resize",
		true,
		(*backend).resize,
		append([]string{"size"}, changing...),
	},
	{"gce.instanceGroups.list", http.MethodGet, "zones/*/instanceGroups", false, (*backend).listInstanceGroups, listing},
	{"gce.instanceTemplates.get", http.MethodGet, "global/instanceTemplates/*", false, (*backend).getTemplate, nil},
	{"gce.instances.get", http.MethodGet, "zones/*/instances/*", false, (*backend).getInstance, nil},
	{"gce.instances.list", http.MethodGet, "zones/*/instances", false, (*backend).listInstances, listing},
	{"gce.machineTypes.get", http.MethodGet, "zones/*/machineTypes/*", false, (*backend).getMachineType, nil},
	{"gce.regions.get", http.MethodGet, "regions/*", false, (*backend).getRegion, nil},
	{"gce.zoneOperations.get", http.MethodGet, "zones/*/operations/*", false, (*backend).getOperation, nil},
	{"gce.zoneOperations.wait", http.MethodPost, "zones/*/operations/*/wait", false, (*backend).waitForOperation, nil},
}

func (r route) operation() catalog.Op { return catalog.Op{Name: r.op, Write: r.write, Cloud: true} }

func operations() []catalog.Op {
	ops := []catalog.Op{metadataOp, tokenOp}
	for _, r := range routes {
		ops = append(ops, r.operation())
	}
	return ops
}

type computeService struct{ *backend }

func (computeService) Serves(r *driver.Request) bool {
	host := r.URL.Hostname()
	return (host == "compute.googleapis.com" || host == "www.googleapis.com") && strings.HasPrefix(r.URL.Path, apiRoot)
}

func (s computeService) Parse(r *driver.Request) (*gateway.Call, error) {
	if path, ok := strings.CutPrefix(r.URL.Path, apiRoot+"projects/"); ok {
		project, path, _ := strings.Cut(path, "/")
		for _, route := range routes {
			if args, ok := rest.Match(route.path, path); ok && route.method == r.Method {
				return s.parse(route, r, project, args)
			}
		}
	}
	return nil, errors.New("the gce fake has no such operation")
}

func (s computeService) parse(route route, raw *driver.Request, project string, args []string) (*gateway.Call, error) {
	r := request{Request: raw, query: raw.URL.Query()}
	if err := rest.OnlyParameters(
		r.query,
		slices.Concat(route.parameters, []string{"alt", "prettyPrint"})...); err != nil {
		return nil, err
	}
	if strings.HasPrefix(route.path, "zones/") {
		r.zone, args = args[0], args[1:]
	}
	if len(args) > 0 {
		r.name = args[0]
	}
	call, err := route.parse(s.backend, r)
	if err != nil {
		return nil, err
	}
	zone, zoneExists := s.zones[r.zone]
	call.Op, call.Zone = route.operation(), zone
	if !s.validToken(raw.Header.Get("Authorization")) || project != Project && project != projectNumber {
		call.FailLater = nil
	}
	switch {
	// The token is judged here, since the gateway applies a read again long after it has expired.
	case !s.validToken(raw.Header.Get("Authorization")):
		call.Summary += " (no valid token)"
		call.Apply = unauthenticated
	case project != Project && project != projectNumber:
		call.Groups = nil
		call.Apply = func() gateway.Response { return notFound("projects/" + project) }
	case r.zone != "" && !zoneExists:
		call.Apply = func() gateway.Response {
			if s.model.Choice(unknownZoneStatus) == "404" {
				return notFound(zonePath(r.zone))
			}
			return invalid("zone", r.zone, "Unknown zone.")
		}
	}
	return call, nil
}

// callOn starts a call that names a group, which is nil if ref names none.
func callOn(m *mig, ref string) *gateway.Call {
	if m == nil {
		return &gateway.Call{Summary: strconv.Quote(ref)}
	}
	return &gateway.Call{Summary: m.Name, Groups: []*world.Group{m.Group}}
}

// onMIG returns a call on the group in the request's path.
func (c *backend) onMIG(r request, serve func(*mig) gateway.Response) *gateway.Call {
	call := callOn(c.findMIG(r.zone, r.name), r.zone+"/"+r.name)
	call.Apply = func() gateway.Response { return c.withMIG(r, serve) }
	return call
}

func (c *backend) withMIG(r request, serve func(*mig) gateway.Response) gateway.Response {
	m := c.findMIG(r.zone, r.name)
	if m == nil {
		return notFound(zonePath(r.zone) + "/instanceGroupManagers/" + r.name)
	}
	return serve(m)
}

// showing returns a good answer that shows some groups.
func showing(body any, migs ...*mig) gateway.Response {
	response := rest.JSON(http.StatusOK, body)
	for _, m := range migs {
		response.Shows = append(response.Shows, m.Group)
	}
	return response
}
