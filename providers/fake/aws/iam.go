package aws

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/gateway"
)

type instanceProfile struct {
	Name    string `xml:"InstanceProfileName"`
	Path    string
	Created string `xml:"CreateDate"`
	Roles   []role `xml:"Roles>member"`
}

type role struct{ RoleName string }

type oneProfile struct{ InstanceProfile *instanceProfile }

// withProfile makes a call about an instance profile that must exist.
func (c *backend) withProfile(q query, call *gateway.Call, serve func(*instanceProfile) gateway.Response) {
	name := q.Get("InstanceProfileName")
	call.Identity, call.Incidental = name, true
	call.Apply = func() gateway.Response {
		if p := c.profiles[name]; p != nil {
			return serve(p)
		}
		return q.fail(http.StatusNotFound, "NoSuchEntity", "Instance Profile "+name+" cannot be found.")
	}
}

func (c *backend) getInstanceProfile(q query, call *gateway.Call) {
	c.withProfile(q, call, func(p *instanceProfile) gateway.Response { return reply(q, &oneProfile{p}) })
}

func (c *backend) createInstanceProfile(q query, call *gateway.Call) {
	name := q.Get("InstanceProfileName")
	call.Incidental = true
	call.Apply = func() gateway.Response {
		if c.profiles[name] != nil {
			return q.fail(http.StatusConflict, "EntityAlreadyExists", "Instance Profile "+name+" already exists.")
		}
		created := timestamp(c.world, c.world.Now())
		c.profiles[name] = &instanceProfile{Name: name, Path: cmp.Or(q.Get("Path"), "/"), Created: created}
		return reply(q, &oneProfile{c.profiles[name]})
	}
}

func (c *backend) deleteInstanceProfile(q query, call *gateway.Call) {
	c.withProfile(q, call, func(p *instanceProfile) gateway.Response {
		if len(p.Roles) > 0 {
			return q.fail(http.StatusConflict, "DeleteConflict", "The instance profile still has a role.")
		}
		delete(c.profiles, p.Name)
		return q.done()
	})
}

func (c *backend) addRoleToInstanceProfile(q query, call *gateway.Call) {
	c.withProfile(q, call, func(p *instanceProfile) gateway.Response {
		if len(p.Roles) > 0 {
			return q.fail(http.StatusConflict, "LimitExceeded", "An instance profile has one role at most.")
		}
		p.Roles = []role{{q.Get("RoleName")}}
		return q.done()
	})
}

func (c *backend) removeRoleFromInstanceProfile(q query, call *gateway.Call) {
	c.withProfile(q, call, func(p *instanceProfile) gateway.Response {
		if !slices.Contains(p.Roles, role{q.Get("RoleName")}) {
			return q.fail(http.StatusNotFound, "NoSuchEntity", "The instance profile does not have that role.")
		}
		p.Roles = nil
		return q.done()
	})
}

func (c *backend) tagInstanceProfile(q query, call *gateway.Call) {
	c.withProfile(q, call, func(*instanceProfile) gateway.Response { return q.done() })
}

func (c *backend) listInstanceProfiles(q query, call *gateway.Call) {
	call.Identity = q.Get("PathPrefix")
	call.Apply = func() gateway.Response {
		var result struct {
			Profiles []*instanceProfile `xml:"InstanceProfiles>member"`
		}
		for _, name := range slices.Sorted(maps.Keys(c.profiles)) {
			if p := c.profiles[name]; strings.HasPrefix(p.Path, call.Identity) {
				result.Profiles = append(result.Profiles, p)
			}
		}
		return reply(q, &result)
	}
}
