package differential

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"pgregory.net/rapid"
)

func (p *pair) actions() map[string]func(*rapid.T) {
	actions := map[string]func(*rapid.T){
		"get": p.get, "update": p.update, "patch": p.patch, "list": p.list, "next page": p.nextPage, "watch": p.watch,
	}
	if p.subject.creatable {
		actions["create"] = p.create
	}
	if p.subject.is(pods) {
		actions["evict"] = p.evict
	}
	if p.subject.is(machineSets) {
		actions["scale"] = p.scale
	} else {
		actions["delete"] = p.delete
	}
	return actions
}

func pick[T any](t *rapid.T, label string, options ...T) T {
	return rapid.SampledFrom(options).Draw(t, label)
}

// rarely picks one of the options one time in four, and else the usual value.
func rarely(t *rapid.T, label, usual string, options ...string) string {
	if rapid.Bool().Draw(t, label+"?") && rapid.Bool().Draw(t, label+"??") {
		return pick(t, label, options...)
	}
	return usual
}

func (p *pair) name(t *rapid.T) string {
	return pick(t, "name", append(slices.Clone(p.names), "missing")...)
}

// edit draws a merge patch.
func (p *pair) edit(t *rapid.T) string {
	if rapid.Bool().Draw(t, "spec") {
		return pick(t, "edit", p.subject.specs...)
	}
	edits := []string{
		`{"labels":{"tier":"a"}}`, `{"labels":{"tier":"b"}}`, `{"labels":{"tier":null}}`, `{"labels":{"not a key":"a"}}`,
		`{"annotations":{"note":"a"}}`, `{"annotations":{"note":null}}`, `{}`,
	}
	if !p.subject.is(pods) {
		edits = append(
			edits,
			`{"finalizers":["simrun.invalid/a"]}`,
			`{"finalizers":["simrun.invalid/b"]}`,
			`{"finalizers":null}`,
		)
	}
	return `{"metadata":` + pick(t, "edit", edits...) + `}`
}

func merged(t *rapid.T, document string, patches ...string) string {
	for _, patch := range patches {
		result, err := jsonpatch.MergePatch([]byte(document), []byte(patch))
		require.NoError(t, err)
		document = string(result)
	}
	return document
}

// held draws one of the copies of an object that the client has, mostly a fresh one. It returns nil
// if the object was never there.
func (p *pair) held(t *rapid.T, path string) func(*side) *object {
	if len(p.real.copies[path]) == 0 || rapid.Bool().Draw(t, "read first") {
		p.compare(t, "get", same(request{method: http.MethodGet, path: path}))
	}
	n := len(p.real.copies[path])
	if n == 0 {
		return nil
	}
	age := min(pick(t, "age", 0, 0, 0, 1, 3), n-1)
	return func(s *side) *object { return s.copies[path][n-1-age] }
}

func (p *pair) get(t *rapid.T) {
	p.compare(t, "get", same(request{method: http.MethodGet, path: p.subject.path(p.name(t))}))
}

func (p *pair) create(t *rapid.T) {
	name, edit := pick(t, "name", p.names...), p.edit(t)
	flaw := rarely(
		t,
		"flaw",
		`{}`,
		`{"metadata":{"name":"Not_A_Name"}}`,
		`{"metadata":{"name":null}}`,
		`{"metadata":{"namespace":"other"}}`,
		`{"metadata":{"resourceVersion":"1"}}`,
		`{"metadata":{"uid":"mine"}}`,
		`{"kind":"Pod"}`,
	)
	body := merged(t, `{"metadata":{"name":"`+name+`"}}`, edit, flaw)
	p.write(t, "create", name, same(request{method: http.MethodPost, path: p.subject.collection(), body: body}))
}

func (p *pair) update(t *rapid.T) {
	name := p.name(t)
	p.put(t, "update", name, p.subject.path(name), p.edit(t))
}

func (p *pair) put(t *rapid.T, verb, name, path, edit string) {
	held := p.held(t, path)
	flaw := rarely(
		t,
		"flaw",
		`{}`,
		`{"metadata":{"resourceVersion":null}}`,
		`{"metadata":{"uid":null}}`,
		`{"metadata":{"uid":"other"}}`,
		`{"metadata":{"name":"other"}}`,
		`{"metadata":{"namespace":"other"}}`,
		`{"status":null}`,
		`{"kind":"Other"}`,
		`{"kind":null}`,
	)
	if held == nil {
		t.Skip("nothing to update")
	}
	p.write(t, verb, name, func(s *side) request {
		return request{method: http.MethodPut, path: path, body: merged(t, encode(held(s).Object), edit, flaw)}
	})
}

func (p *pair) patch(t *rapid.T) {
	name := p.name(t)
	path := p.subject.path(name)
	patchType := pick(t, "type", mergePatch, mergePatch, strategicPatch, jsonPatch)
	if patchType != jsonPatch {
		p.merge(t, "patch", name, path, patchType, p.edit(t))
		return
	}
	p.write(t, "patch", name, same(request{
		http.MethodPatch,
		path,
		jsonPatch,
		pick(
			t,
			"operations",
			`[{"op":"add","path":"/metadata/labels/tier","value":"b"}]`,
			`[{"op":"remove","path":"/metadata/labels/tier"}]`,
			`[{"op":"test","path":"/metadata/labels/tier","value":"a"},{"op":"add","path":"/metadata/annotations","value":{"note":"b"}}]`,
			`[{"op":"remove","path":"/metadata/finalizers/0"}]`,
			`[]`,
			`{`,
		),
	}))
}

func (p *pair) merge(t *rapid.T, verb, name, path, patchType, edit string) {
	var held func(*side) *object
	key := rarely(t, "condition", "", "resourceVersion", "uid")
	if key != "" {
		held = p.held(t, path)
	}
	p.write(t, verb, name, func(s *side) request {
		body := []byte(edit)
		if held != nil {
			var err error
			body, err = jsonpatch.MergeMergePatches(body, fmt.Appendf(nil, `{"metadata":{%q:%q}}`, key, metadata(held(s), key)))
			require.NoError(t, err)
		}
		return request{http.MethodPatch, path, patchType, string(body)}
	})
}

func metadata(o *object, key string) any { return o.Object["metadata"].(map[string]any)[key] }

func (p *pair) scale(t *rapid.T) {
	name := p.name(t)
	path, edit := p.subject.path(name)+"/scale", fmt.Sprintf(
		`{"spec":{"replicas":%d}}`,
		rapid.IntRange(-1, 3).Draw(t, "replicas"),
	)
	if rapid.Bool().Draw(t, "update") {
		p.put(t, "scale", name, path, edit)
	} else {
		p.merge(t, "scale", name, path, mergePatch, edit)
	}
}

// deleteOptions draws long graces, since the real server shortens a grace by its wall clock.
func (p *pair) deleteOptions(t *rapid.T, name string, conditions ...string) func(*side) string {
	options := pick(
		t,
		"grace",
		`{}`,
		`{"gracePeriodSeconds":900}`,
		`{"gracePeriodSeconds":600}`,
		`{"gracePeriodSeconds":0}`,
	)
	key := rarely(t, "precondition", "", conditions...)
	var held func(*side) *object
	if key == "other uid" {
		options = merged(t, options, `{"preconditions":{"uid":"other"}}`)
	} else if key != "" {
		held = p.held(t, p.subject.path(name))
	}
	return func(s *side) string {
		if held == nil {
			return options
		}
		return merged(t, options, fmt.Sprintf(`{"preconditions":{%q:%q}}`, key, metadata(held(s), key)))
	}
}

func (p *pair) delete(t *rapid.T) {
	name := p.name(t)
	options := p.deleteOptions(t, name, "uid", "other uid", "resourceVersion")
	p.write(t, "delete", name, func(s *side) request {
		return request{method: http.MethodDelete, path: p.subject.path(name), body: options(s)}
	})
}

func (p *pair) evict(t *rapid.T) {
	name := p.name(t)
	// A real server spends the budget on an eviction that then fails its precondition, so none does here.
	options := p.deleteOptions(t, name, "uid")
	version, named := pick(t, "version", "v1", "v1beta1"), rarely(t, "named", name, name, "other")
	p.write(t, "evict", name, func(s *side) request {
		body := fmt.Sprintf(
			`{"apiVersion":"policy/%s","kind":"Eviction","metadata":{"name":%q},"deleteOptions":%s}`,
			version,
			named,
			options(s),
		)
		return request{method: http.MethodPost, path: p.subject.path(name) + "/eviction", body: body}
	})
}

// selection draws a collection's path. Unless it is narrow, it selects the sentinel.
func (p *pair) selection(t *rapid.T, narrow bool) string {
	s := p.subject
	labels := []string{"", "tier", "tier=a", "tier!=b", "tier in (a,b)"}
	fields := append([]string{"metadata.name!=" + p.names[0]}, s.fields...)
	if narrow {
		labels = append(labels, "", "", "!tier", "tier=b", "==")
		fields = append(fields, "metadata.name="+p.names[0], "metadata.namespace=other", "no.such=field")
	}
	path := s.collection()
	// The real server keeps configmaps and leases of its own in other namespaces.
	if !s.creatable && rapid.Bool().Draw(t, "all namespaces") {
		path = s.root + "/" + s.resource
	}
	return path + "?" + url.Values{
		"labelSelector": {pick(t, "labels", labels...)},
		"fieldSelector": {rarely(t, "fields", "", fields...)},
	}.Encode()
}

func (p *pair) pastVersion(t *rapid.T) func(*side) string {
	i := rapid.IntRange(0, len(p.real.versions)-1).Draw(t, "version")
	return func(s *side) string { return "&resourceVersion=" + s.versions[i] }
}

func (p *pair) list(t *rapid.T) {
	path := p.selection(t, true) + fmt.Sprint("&limit=", rapid.IntRange(0, 3).Draw(t, "limit"))
	if rapid.Bool().Draw(t, "in the past") {
		version := p.pastVersion(t)
		p.readPage(t, "list", func(s *side) string { return path + version(s) + "&resourceVersionMatch=Exact" })
	} else {
		p.readPage(t, "list", func(*side) string { return path })
	}
}

func (p *pair) nextPage(t *rapid.T) {
	if len(p.real.nextPages) == 0 {
		t.Skip("no listing to continue")
	}
	i := rapid.IntRange(0, len(p.real.nextPages)-1).Draw(t, "page")
	p.readPage(t, "continue", func(s *side) string { return s.nextPages[i] })
}

// watch opens a watch, which stays open while the sequence goes on.
func (p *pair) watch(t *rapid.T) {
	if len(p.real.watches) == 2 {
		p.drainWatches(t)
		p.closeWatches()
	}
	path := p.selection(t, false) + "&watch=true"
	open := func(query func(*side) string) {
		for _, s := range p.sides() {
			s.watches = append(s.watches, s.watch(t, path+query(s)))
		}
	}
	start := "resume"
	if p.subject.resource == uncached {
		start = pick(t, "start", "resume", "stream the listing", "no version")
	}
	switch index := len(p.real.watches); start {
	case "resume":
		open(p.pastVersion(t))
	case "stream the listing":
		open(func(*side) string {
			return "&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true"
		})
		p.compareEvents(t, index, func(e event) bool { return e.Type == "BOOKMARK" })
	default:
		open(func(*side) string { return "" })
		p.compareEvents(t, index, func(e event) bool { return e.Object.GetName() == p.sentinel })
	}
}
