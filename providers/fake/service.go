package fake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// service is the API of a cloud from Define.
type service struct{ *controller }

func (s service) Serves(r *driver.Request) bool {
	return slices.Contains(s.spec.Hosts, r.URL.Hostname())
}

func (s service) Parse(raw *driver.Request) (*gateway.Call, error) {
	candidates, matched := s.routes.match(raw)
	fresh := func(writes bool) *Request {
		return &Request{
			URL: raw.URL, Header: raw.Header, Body: raw.Body,
			cloud: s.controller, matched: matched, writes: writes, asked: map[*world.Group]bool{},
		}
	}
	first := fresh(false)
	i := slices.IndexFunc(candidates, func(route Route) bool { return route.When == nil || route.When(first) })
	if i < 0 {
		return nil, errors.New("no route of " + s.spec.Name + " matches it")
	}
	route := candidates[i]
	call, name := &gateway.Call{Op: s.spec.operation(route)}, groupOf(route, first)
	if g := first.Group(name); g != nil {
		call.Groups = []*world.Group{g.group}
	}
	call.Summary = summary(route, first, name)
	if !call.Op.Write {
		call.Identity = raw.URL.String() + " " + string(raw.Body)
	}
	call.Apply = func() gateway.Response { return s.serve(route, fresh(call.Op.Write)) }
	if route.FailsLater {
		call.FailLater = func(code string) gateway.Response {
			r := fresh(true)
			r.doom = &doom{code: code}
			return s.serve(route, r)
		}
	}
	return call, first.mistake
}

// groupOf returns the name of the group that a request is about, if any.
func groupOf(route Route, r *Request) string {
	if route.Group != nil {
		return route.Group(r)
	}
	if g, _ := r.Server(r.PathValue("server")); g != nil {
		return cmp.Or(r.PathValue("group"), g.Name())
	}
	return r.PathValue("group")
}

// summary gives the group, the server, and what a write says, with each server under its name in the scenario.
func summary(route Route, r *Request, group string) string {
	var query, says string
	switch {
	case route.Summary != nil:
		says = route.Summary(r)
	case route.writes():
		var body bytes.Buffer
		if json.Compact(&body, r.Body) != nil {
			body.Write(r.Body)
		}
		query, says = r.URL.RawQuery, body.String()
	}
	named := r.PathValue("server")
	for _, g := range r.Groups() {
		for _, server := range g.group.Servers {
			if r.PathValue("server") == server.ID {
				named = server.Name
			}
			if says != "" {
				says = strings.ReplaceAll(says, strconv.Quote(server.ID), server.Name)
			}
		}
	}
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(group+" "+named+" "+query+" "+says), " "))
}

func (s service) serve(route Route, r *Request) gateway.Response {
	response := respond(route.Serve(r))
	granted := response.Unknown == nil && response.Status < http.StatusBadRequest
	if granted && r.doom != nil && !r.doom.met {
		r.stop("it has FailsLater, and granted a request without Request.Begin")
	}
	if err := cmp.Or(r.mistake, response.Unknown); err != nil {
		return gateway.Response{Unknown: fmt.Errorf("the route %s: %w", route.Op, err)}
	}
	// A write may look at a group only to check the request, so only a read counts as showing it.
	if r.writes || !granted {
		return response
	}
	for _, g := range r.handles {
		switch {
		case g.shown, g.listed && s.spec.Profile.NoTarget:
			response.Shows = append(response.Shows, g.group)
			response.Boundless = response.Boundless || s.spec.Profile.Bounds && !g.boundsShown
		case g.listed:
			response.Mentions = append(response.Mentions, g.group)
		}
	}
	return response
}

func respond(reply Reply) gateway.Response {
	header := reply.Header.Clone()
	if header == nil {
		header = http.Header{}
	}
	return gateway.Response{
		Status:  cmp.Or(reply.Status, http.StatusOK),
		Header:  header,
		Body:    reply.Body,
		Unknown: reply.mistake,
	}
}

func (s service) Fail(_ *gateway.Call, f gateway.Failure) gateway.Response {
	usual := map[string]int{
		scenarios.EffectThrottle: http.StatusTooManyRequests,
		scenarios.EffectConflict: http.StatusConflict,
	}
	status := cmp.Or(f.Status, usual[f.Effect], http.StatusInternalServerError)
	response := respond(s.spec.Error(status, f.Code, http.StatusText(status)))
	response.Note = f.Code
	return response
}
