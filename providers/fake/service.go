package fake

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

// router finds a request's route by the rules of http.ServeMux.
type router struct {
	mux       *http.ServeMux
	byPattern map[string]Route
}

func newRouter(routes []Route) (r router, err error) {
	// A ServeMux panics at a pattern that is malformed or that conflicts with another.
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("%v", problem)
		}
	}()
	r = router{http.NewServeMux(), map[string]Route{}}
	for _, route := range routes {
		r.mux.HandleFunc(route.Pattern, func(http.ResponseWriter, *http.Request) {})
		r.byPattern[route.Pattern] = route
	}
	return r, nil
}

// match returns the route, and a request that holds the values of its wildcards.
func (r router) match(raw *driver.Request) (Route, *http.Request, bool) {
	matched := &http.Request{Method: raw.Method, URL: raw.URL, Host: raw.URL.Hostname()}
	answer := httptest.NewRecorder()
	r.mux.ServeHTTP(answer, matched)
	route, found := r.byPattern[matched.Pattern]
	return route, matched, found && answer.Code == http.StatusOK
}

// service is the API of a cloud from Define.
type service struct{ *controller }

func (s service) Serves(r *driver.Request) bool {
	return slices.Contains(s.spec.Hosts, r.URL.Hostname())
}

func (s service) Parse(raw *driver.Request) (*gateway.Call, error) {
	route, matched, found := s.routes.match(raw)
	if !found {
		return nil, errors.New("no route of " + s.spec.Name + " matches it")
	}
	fresh := func(writes bool) *Request {
		return &Request{
			URL:     raw.URL,
			Header:  raw.Header,
			Body:    raw.Body,
			cloud:   s.controller,
			matched: matched,
			writes:  writes,
		}
	}
	call, first := &gateway.Call{Op: s.spec.operation(route)}, fresh(false)
	name := first.PathValue("group")
	if route.Group != nil {
		name = route.Group(first)
	}
	if g := first.Group(name); g != nil {
		call.Groups = []*world.Group{g.group}
	}
	call.Summary = s.summary(first, name, call.Op.Write)
	if !call.Op.Write {
		call.Identity = raw.URL.String() + " " + string(raw.Body)
	}
	call.Apply = func() gateway.Response { return s.serve(route, fresh(call.Op.Write)) }
	return call, first.mistake
}

// summary gives the group, the server, and what a write says, with each server under its name in the scenario.
func (s service) summary(r *Request, group string, writes bool) string {
	words := []string{group, r.PathValue("server")}
	if writes {
		var body bytes.Buffer
		if json.Compact(&body, r.Body) != nil {
			body.Write(r.Body)
		}
		words = append(words, r.URL.RawQuery, body.String())
	}
	for _, g := range r.Groups() {
		for _, server := range g.group.Servers {
			if words[1] == server.ID {
				words[1] = server.Name
			}
			if writes {
				words[3] = strings.ReplaceAll(words[3], strconv.Quote(server.ID), server.Name)
			}
		}
	}
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(strings.Join(words, " ")), " "))
}

func (s service) serve(route Route, r *Request) gateway.Response {
	response := respond(route.Serve(r))
	if err := cmp.Or(r.mistake, response.Unknown); err != nil {
		return gateway.Response{Unknown: fmt.Errorf("the route %s: %w", route.Op, err)}
	}
	// A write may look at the target only to check the request, so only a read counts as showing it.
	for _, g := range r.handles {
		if g.shown && !r.writes && response.Status < http.StatusBadRequest {
			response.Shows = append(response.Shows, g.group)
			response.Boundless = response.Boundless || s.spec.Profile.Bounds && !g.boundsShown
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
