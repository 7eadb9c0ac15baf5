package apiserver

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
)

// request is a request for a resource.
type request struct {
	*driver.Request
	table                              *table
	namespace, name, subresource, verb string
	query                              url.Values
	// format is that of the answer.
	format format
	// details is what the summary says after the object's name.
	details []string
	// created is the body of a request to create.
	created Object
	// flaws are found in the body, but refused only with what validation finds.
	flaws field.ErrorList
}

var errDryRun = errors.New("dry runs are not modelled")

func (a *API) route(r *driver.Request, path []string) (*request, error) {
	var apiVersion string
	switch {
	case path[0] == "api" && len(path) > 2:
		apiVersion, path = path[1], path[2:]
	case path[0] == "apis" && len(path) > 3:
		apiVersion, path = path[1]+"/"+path[2], path[3:]
	default:
		return nil, errors.New("the Kubernetes fake has nothing at that path")
	}
	q := &request{Request: r}
	if r.URL.RawQuery != "" {
		q.query = r.URL.Query()
	}
	if path[0] == "namespaces" && len(path) > 2 {
		q.namespace, path = path[1], path[2:]
	}
	q.table = a.byPath[apiVersion+"/"+path[0]]
	if q.table == nil {
		return nil, a.notServed(apiVersion, path[0])
	}
	if len(path) > 1 {
		q.name, q.subresource = path[1], strings.Join(path[2:], "/")
	}
	q.verb = q.findVerb()
	acrossNamespaces := q.table.Namespaced && (q.verb == list || q.verb == watch)
	if !acrossNamespaces && q.table.Namespaced != (q.namespace != "") ||
		!slices.Contains(q.table.verbs(q.subresource), q.verb) {
		return nil, fmt.Errorf("the Kubernetes fake does not model that on %s", q.table.Name)
	}
	if q.query.Has("dryRun") {
		return nil, errDryRun
	}
	var err error
	q.format, err = negotiate(r.Header.Get("Accept"), q.jsonOnly())
	return q, err
}

func (q *request) jsonOnly() bool { return q.table.Custom && q.subresource != scaleSubresource }

// findVerb returns "" for a method that fits no verb.
func (q *request) findVerb() string {
	if q.name == "" {
		switch {
		case q.Method == http.MethodPost:
			return Create
		case q.Method != http.MethodGet:
			return ""
		case q.flag("watch"):
			return watch
		}
		return list
	}
	switch {
	case q.Method == http.MethodGet:
		return get
	case q.Method == http.MethodPut:
		return Update
	case q.Method == http.MethodPatch:
		return Patch
	case q.Method == http.MethodDelete:
		return Delete
	case q.Method == http.MethodPost && q.subresource != "":
		return Create
	}
	return ""
}

func (q *request) flag(name string) bool {
	value := q.query.Get(name)
	return q.query.Has(name) && value != "0" && !strings.EqualFold(value, "false")
}

// action serves a request. Its error is a Status for the client, or else ends the run.
type action func() (gateway.Response, error)

func (q *request) call() (*gateway.Call, error) {
	serve, err := q.prepare()
	if errors.As(err, new(unknown)) {
		return nil, err
	}
	if err != nil {
		serve = func() (gateway.Response, error) { return gateway.Response{}, err }
	}
	t := q.table
	call := &gateway.Call{
		Op: t.op(q.subresource, q.verb), Incidental: t.incidental, Precondition: q.verb == Update || q.verb == Patch,
		Advisory: t.advisory && t.op(q.subresource, q.verb).Write,
		Apply: func() gateway.Response {
			response, err := serve()
			if err != nil {
				return q.format.refuse(err)
			}
			return response
		},
	}
	if t.api.enforcesRoles {
		call.Forbid = q.forbid
	}
	// A controller keeps rewriting its own objects. The world tells what comes of that.
	call.Incidental = call.Incidental || t.definition != nil && call.Precondition
	subject := q.name
	if q.name != "" && !t.incidental {
		var g *world.Group
		subject, g = t.subject(q.namespace, q.name)
		if g != nil {
			call.Groups = []*world.Group{g}
		}
	}
	if q.created != nil && t.definition != nil {
		if _, g := t.rules.subject(q.created); g != nil {
			call.Groups = []*world.Group{g}
		}
	}
	call.Summary = strings.TrimSpace(subject + " " + strings.Join(q.details, " "))
	return call, nil
}

// prepare reads the request, and changes nothing.
func (q *request) prepare() (action, error) {
	switch q.verb {
	case get:
		return q.get, nil
	case list:
		return q.prepareList()
	case watch:
		return q.prepareWatch()
	case Update, Patch:
		return q.prepareEdit()
	case Delete:
		return q.prepareDelete()
	}
	if q.subresource == evictionSubresource {
		return q.prepareEviction()
	}
	return q.prepareCreate()
}

// subject also names an object that has gone.
func (t *table) subject(namespace, name string) (string, *world.Group) {
	if current := t.get(namespace, name); current != nil {
		return t.rules.subject(current.object())
	}
	o := t.rules.empty()
	o.SetNamespace(namespace)
	o.SetName(name)
	return t.rules.subject(o)
}

func (q *request) current() (*revision, error) {
	if r := q.table.get(q.namespace, q.name); r != nil {
		return r, nil
	}
	return nil, apierrors.NewNotFound(q.table.groupResource(), q.name)
}

func (q *request) get() (gateway.Response, error) {
	current, err := q.current()
	if err != nil {
		return gateway.Response{}, err
	}
	response := q.show(http.StatusOK, current)
	response.Shows = q.table.shows(current)
	return response, nil
}

// show answers with an object, or with its scale if that is what the request is about.
func (q *request) show(status int, r *revision) gateway.Response {
	if q.subresource == scaleSubresource {
		return q.format.reply(status, scaleVersion, scaleKind, q.format.marshal(q.table.scaleOf(r.object())))
	}
	return q.format.reply(status, q.table.apiVersion, q.table.Kind, r.encode(q.format))
}

func (a *API) notServed(apiVersion, name string) error {
	for _, t := range a.tables {
		if t.Custom && t.Name == name && strings.HasPrefix(apiVersion, t.Group+"/") {
			const fix = `"simrun list switches" shows how to choose another version`
			return fmt.Errorf("the Kubernetes fake serves %s only in %s; %s", name, t.apiVersion, fix)
		}
	}
	return fmt.Errorf("the Kubernetes fake has no %s in %s", name, apiVersion)
}
