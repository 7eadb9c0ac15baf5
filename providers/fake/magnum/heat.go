package magnum

import (
	"cmp"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

// The names that Magnum's templates give their resources.
const (
	membersResource    = "kube_minions"
	serverResource     = "kube-minion"
	deploymentResource = "node_config_deployment"
)

// stack is a node group's own stack, its resource group, or one member of that.
type stack struct {
	id, name string
	group    *nodeGroup
	member   *member
}

type stackBody struct {
	ID           string   `json:"id"`
	Name         string   `json:"stack_name"`
	Status       string   `json:"stack_status"`
	StatusReason string   `json:"stack_status_reason"`
	CreationTime string   `json:"creation_time"`
	Outputs      []output `json:"outputs,omitempty"`
	Links        []link   `json:"links"`
}

type output struct {
	Key   string            `json:"output_key"`
	Value map[string]string `json:"output_value"`
}

type resourceBody struct {
	Name         string `json:"resource_name"`
	LogicalID    string `json:"logical_resource_id"`
	PhysicalID   string `json:"physical_resource_id"`
	Type         string `json:"resource_type"`
	Status       string `json:"resource_status"`
	StatusReason string `json:"resource_status_reason"`
	CreationTime string `json:"creation_time"`
	UpdatedTime  string `json:"updated_time"`
}

func heatTime(w *world.World, at time.Duration) string { return w.Time(at).Format(time.RFC3339) }

func (c *backend) addStack(prefix, key string, ng *nodeGroup, m *member) *stack {
	suffix := base32.StdEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, c.w.Hash(key+"/name", 0)))
	s := &stack{id: c.w.UUID(key + "/stack"), name: prefix + "-" + strings.ToLower(suffix[:12]), group: ng, member: m}
	c.stacks[s.id], c.stacks[s.name] = s, s
	return s
}

func (s *stack) status() status {
	if s.member != nil {
		return s.member.status()
	}
	return s.group.heat
}

func (s *stack) deleted() bool { return s.status() == status{actionDelete, complete} }

func (s *stack) url(r request) string {
	return r.origin() + heatRoot + "/stacks/" + s.name + "/" + s.id
}

// onStack starts a call on the stack that ref names. A deleted stack is found by its id alone.
func (c *backend) onStack(ref string, serve func(*stack) gateway.Response) (*gateway.Call, error) {
	call := callOn(nil, ref)
	if s := c.stacks[ref]; s != nil {
		if s.group.role == masterRole {
			return nil, errors.New("the control plane's stack is not modelled")
		}
		call = callOn(s.group, ref)
		if s.member != nil {
			call.Summary += " member " + s.member.name
		} else if s == s.group.memberStack {
			call.Summary += " " + membersResource
		}
	}
	call.Apply = func() gateway.Response {
		s := c.stacks[ref]
		if s == nil || s.deleted() && ref != s.id {
			return noSuchStack(ref)
		}
		return serve(s)
	}
	return call, nil
}

// onExactStack is onStack for a path that has both name and id.
func (c *backend) onExactStack(r request, serve func(*stack) gateway.Response) (*gateway.Call, error) {
	return c.onStack(r.args[1], func(s *stack) gateway.Response {
		if s.name != r.args[0] || s.id != r.args[1] {
			return noSuchStack(r.args[0])
		}
		response := serve(s)
		if s == s.group.memberStack && response.Status == http.StatusOK {
			response.Shows, response.Boundless = s.group.inWorld(), true
		}
		return response
	})
}

func noSuchStack(ref string) gateway.Response {
	return heatError(http.StatusNotFound, "EntityNotFound", "The Stack ("+ref+") could not be found.")
}

func redirect(to string) gateway.Response {
	response := gateway.Reply(http.StatusFound, "text/plain; charset=UTF-8", []byte("302 Found"))
	response.Header.Set("Location", to)
	return response
}

func (c *backend) findStack(r request) (*gateway.Call, error) {
	return c.onStack(r.args[0], func(s *stack) gateway.Response { return redirect(s.url(r)) })
}

func (c *backend) findResources(r request) (*gateway.Call, error) {
	return c.onStack(r.args[0], func(s *stack) gateway.Response { return redirect(s.url(r) + "/resources") })
}

func (c *backend) getStack(r request) (*gateway.Call, error) {
	return c.onExactStack(r, func(s *stack) gateway.Response {
		body := stackBody{
			ID: s.id, Name: s.name, Status: s.status().String(), StatusReason: s.group.heatReason,
			CreationTime: heatTime(c.w, s.group.Created), Links: []link{{s.url(r), "self"}},
		}
		if m := s.member; m != nil {
			body.StatusReason, body.CreationTime = m.reason, heatTime(c.w, m.created)
		} else if s == s.group.memberStack && !s.deleted() {
			body.Outputs = []output{{"refs_map", c.refsMap(s.group)}}
		}
		return rest.JSON(http.StatusOK, map[string]stackBody{"stack": body})
	})
}

func (c *backend) refsMap(ng *nodeGroup) map[string]string {
	if ng.Deleted && c.model.Bool(nullRefsMap) {
		return nil
	}
	refs := make(map[string]string, len(ng.members))
	for _, m := range ng.members {
		if !m.leaving() || c.model.Bool(mapsDeletingMembers) {
			refs[m.name] = m.ref()
		}
	}
	return refs
}

func (c *backend) listResources(r request) (*gateway.Call, error) {
	return c.onExactStack(r, func(s *stack) gateway.Response {
		return rest.JSON(http.StatusOK, map[string][]resourceBody{"resources": s.resources(c.w)})
	})
}

func (c *backend) getResource(r request) (*gateway.Call, error) {
	name := r.args[2]
	return c.onExactStack(r, func(s *stack) gateway.Response {
		resources := s.resources(c.w)
		i := slices.IndexFunc(resources, func(resource resourceBody) bool { return resource.Name == name })
		if i < 0 {
			return heatError(
				http.StatusNotFound,
				"ResourceNotFound",
				"The Resource ("+name+") could not be found in Stack "+s.name+".",
			)
		}
		return rest.JSON(http.StatusOK, map[string]resourceBody{"resource": resources[i]})
	})
}

func (s *stack) resources(w *world.World) []resourceBody {
	ng := s.group
	switch {
	case s.deleted():
		return []resourceBody{}
	case s.member != nil:
		return s.member.resources(w)
	case s == ng.stack:
		reason := ""
		if ng.heat.state == failed {
			reason = ng.heatReason
		}
		return []resourceBody{
			resource(
				w,
				membersResource,
				ng.memberStack.id,
				"OS::Heat::ResourceGroup",
				ng.heat.String(),
				reason,
				ng.Created,
				ng.updated,
			),
		}
	}
	resources := make([]resourceBody, len(ng.members))
	for i, m := range ng.members {
		resources[i] = m.resource(w, m.name, m.stack.id, "kubeminion.yaml", m.status().String())
	}
	return resources
}

// resources returns what is inside a member, which an update of the group leaves as it is.
func (m *member) resources(w *world.World) []resourceBody {
	own := status{actionCreate, complete}
	if m.phase != built {
		own.state = m.status().state
	}
	if m.leaving() {
		own.action = actionDelete
	}
	serverID, server, deployment := "", own.String(), own.String()
	if m.mapped {
		serverID = m.server.ID
	}
	switch {
	case m.leaving() || m.phase == built:
	case m.mapped || m.phase == broken && m.server != nil:
		server = status{actionCreate, complete}.String()
	default:
		deployment = "INIT_COMPLETE"
	}
	return []resourceBody{
		m.resource(w, serverResource, serverID, "OS::Nova::Server", server),
		m.resource(w, deploymentResource, "", "OS::Heat::SoftwareDeployment", deployment),
	}
}

func (m *member) resource(w *world.World, name, id, kind, state string) resourceBody {
	reason := ""
	if strings.HasSuffix(state, failed) {
		reason = m.reason
	}
	return resource(w, name, id, kind, state, reason, m.created, cmp.Or(m.updated, m.created))
}

func resource(w *world.World, name, id, kind, state, reason string, created, updated time.Duration) resourceBody {
	return resourceBody{
		Name: name, LogicalID: name, PhysicalID: id, Type: kind, Status: state, StatusReason: cmp.Or(reason, "state changed"),
		CreationTime: heatTime(w, created), UpdatedTime: heatTime(w, updated),
	}
}
