package hetzner

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/hetznercloud/hcloud-go/v2/hcloud/schema"

	"github.com/simrun/simrun/providers/fake"
)

// How long the actions start_server and delete_server take.
const startTime, deleteTime = 5 * time.Second, 5 * time.Second

// record is what the API keeps of a server that a request has created. It is stored under the server's id.
type record struct {
	labels map[string]string
	// create and start are the ids of its actions.
	create, start int
}

func number(s fake.Server) int64 {
	id, _ := strconv.ParseInt(s.ID, 10, 64) // It comes from identify.
	return id
}

func describe(r *fake.Request, g *fake.Group, s fake.Server, t schema.ServerType) schema.Server {
	kept := fake.Load[record](r, s.ID)
	if kept.labels == nil {
		kept.labels = map[string]string{GroupLabel: g.Name()}
	}
	status := "running"
	switch {
	case s.State == fake.Deleting:
		status = "deleting"
	case running(r, kept.create):
		status = "initializing"
	case running(r, kept.start):
		status = "starting"
	case s.State == fake.Stopped:
		status = "off"
	}
	return schema.Server{
		ID: number(s), Name: s.NodeName, Status: status, Created: s.Launched, Labels: kept.labels, ServerType: t,
		Location: schema.Location{Name: s.Zone},
	}
}

// servers returns the project's, in the order of their ids.
func servers(r *fake.Request) (all []schema.Server) {
	for _, g := range r.Groups() {
		t := serverType(r, g)
		for _, s := range g.Servers() {
			if s.State != fake.Deleting || r.Switch("listsDeleting") == "true" {
				all = append(all, describe(r, g, s, t))
			}
		}
	}
	slices.SortFunc(all, func(a, b schema.Server) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

func listServers(r *fake.Request) fake.Reply {
	if slices.ContainsFunc([]string{"name", "label_selector", "status", "sort"}, r.URL.Query().Has) {
		return fake.Unmodelled("a listing that is filtered or sorted")
	}
	return page(r, "servers", servers(r))
}

func groupToGrow(r *fake.Request) string {
	var order struct{ Labels map[string]string }
	_ = json.Unmarshal(r.Body, &order) // createServer refuses what is no JSON.
	return order.Labels[GroupLabel]
}

func createServer(r *fake.Request) fake.Reply {
	var order schema.ServerCreateRequest
	if err := json.Unmarshal(r.Body, &order); err != nil {
		return refuse(http.StatusBadRequest, "json_error", err.Error())
	}
	g := r.Group(groupToGrow(r))
	if g == nil {
		return fake.Unmodelled("a server that belongs to none of the scenario's groups")
	}
	t := serverType(r, g)
	if order.ServerType.ID != t.ID && order.ServerType.Name != t.Name {
		return fake.Unmodelled("a server of another type than its group's")
	}
	if slices.ContainsFunc(servers(r), func(s schema.Server) bool { return s.Name == order.Name }) {
		// This is a client's second try, and asks for no further server.
		return refuse(http.StatusConflict, "uniqueness_error", "server name is already used")
	}
	off := order.StartAfterCreate != nil && !*order.StartAfterCreate
	s, refusal := g.Launch(fake.Order{Name: order.Name, Zone: order.Location, Off: off})
	switch refusal {
	case fake.NoQuota:
		return refuse(http.StatusForbidden, "resource_limit_exceeded", "server limit reached")
	case fake.NoCapacity, fake.ZoneDown:
		return refuse(http.StatusPreconditionFailed, "resource_unavailable", "error during placement")
	}
	createTime, _ := time.ParseDuration(r.Switch("createTime")) // The loader has checked it.
	kept := record{labels: *order.Labels, create: act(r, "create_server", s, createTime, nil)}
	answer := schema.ServerCreateResponse{Action: action(r, kept.create), NextActions: []schema.Action{}}
	if !off {
		kept.start = act(r, "start_server", s, createTime+startTime, nil)
		answer.NextActions = append(answer.NextActions, action(r, kept.start))
	}
	fake.Store(r, s.ID, kept)
	answer.Server = describe(r, g, s, t)
	return fake.JSON(http.StatusCreated, answer)
}

func onServer(serve func(*fake.Request, *fake.Group, fake.Server) fake.Reply) func(*fake.Request) fake.Reply {
	return func(r *fake.Request) fake.Reply {
		if g, s := r.Server(r.PathValue("server")); g != nil && s.State != fake.Deleting {
			return serve(r, g, s)
		}
		return refuse(http.StatusNotFound, "", "server not found")
	}
}

func powerOn(r *fake.Request, g *fake.Group, s fake.Server) fake.Reply {
	kept, group := fake.Load[record](r, s.ID), g.Name()
	if running(r, kept.create) || running(r, kept.start) {
		return refuse(http.StatusLocked, "", "server is locked")
	}
	kept.start = act(r, "start_server", s, startTime, func(later *fake.Request) string {
		if later.Group(group).PowerOn(s.ID) != "" {
			return "action_failed"
		}
		return ""
	})
	fake.Store(r, s.ID, kept)
	return fake.JSON(http.StatusCreated, schema.ServerActionPoweronResponse{Action: action(r, kept.start)})
}

func deleteServer(r *fake.Request, g *fake.Group, s fake.Server) fake.Reply {
	g.Remove(s.ID)
	id := act(r, "delete_server", s, deleteTime, nil)
	return fake.JSON(http.StatusOK, schema.ServerDeleteResponse{Action: action(r, id)})
}
