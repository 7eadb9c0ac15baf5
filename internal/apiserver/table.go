package apiserver

import (
	"bytes"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/simrun/simrun/internal/world"
)

// revision is one version of an object. It is built and encoded when somebody first looks.
type revision struct {
	name types.NamespacedName
	// key is its place in a listing.
	key     string
	version uint64
	// build returns the same content each time. built and encoded save its work.
	build   func() Object
	built   Object
	encoded [formats][]byte
}

func (r *revision) object() Object {
	if r.built == nil {
		r.built = r.build()
		r.built.SetResourceVersion(formatVersion(r.version))
	}
	return r.built
}

func (r *revision) encode(f format) []byte {
	if r.encoded[f] == nil {
		r.encoded[f] = f.marshal(r.object())
	}
	return r.encoded[f]
}

// forget frees what can be built again. A built and encoded pod is several times the size of its
// record, and once its watchers have it, there is seldom another reader.
func (r *revision) forget() {
	if r != nil {
		r.built, r.encoded = nil, [formats][]byte{}
	}
}

// change is one step of a table's history. Before is nil for a creation. For a removal, after is the
// last state at the version of the removal.
type change struct {
	at            time.Duration
	before, after *revision
	removed       bool
}

func (c change) forget() {
	c.before.forget()
	c.after.forget()
}

// table is one resource's objects, with their history and their watchers.
type table struct {
	Resource
	api        *API
	rules      behaviour
	objects    map[types.NamespacedName]*revision
	apiVersion string
	// create, if set, stands in for storing a new object.
	create func(Object) (*revision, error)
	// delete, if set, stands in for the usual deletion, and returns the object to answer with.
	delete func(*revision, *metav1.DeleteOptions) *revision

	// latest is the version of the last change. History leads there from the version oldest.
	latest, oldest uint64
	history        []change
	retention      time.Duration
	watchers       []*watcher
	// listed holds the objects at listedAt in order, for the pages that follow.
	listed   []*revision
	listedAt uint64
}

func newTable(a *API, r Resource, rules behaviour) *table {
	return &table{
		Resource:   r,
		api:        a,
		rules:      rules,
		objects:    map[types.NamespacedName]*revision{},
		apiVersion: r.groupVersion().String(),
		latest:     a.version,
		oldest:     a.version,
		retention:  a.world.Model.Duration(watchHistory),
	}
}

func (t *table) get(namespace, name string) *revision {
	return t.objects[types.NamespacedName{Namespace: namespace, Name: name}]
}

func (t *table) put(o Object) *revision {
	return t.putLazily(o.GetNamespace(), o.GetName(), func() Object { return o })
}

// putLazily stores a new version of an object. What build reads must not change.
func (t *table) putLazily(namespace, name string, build func() Object) *revision {
	before := t.get(namespace, name)
	r := &revision{version: t.advance(), build: build}
	if before == nil {
		r.name, r.key = types.NamespacedName{Namespace: namespace, Name: name}, namespace+"/"+name
	} else {
		r.name, r.key = before.name, before.key
	}
	t.objects[r.name] = r
	t.record(change{before: before, after: r})
	return r
}

func (t *table) remove(current *revision) {
	t.removeAs(current, func() Object { return t.rules.clone(current.object()) })
}

// removeAs ends an object, whose last state comes from build.
func (t *table) removeAs(current *revision, build func() Object) *revision {
	delete(t.objects, current.name)
	last := &revision{name: current.name, key: current.key, version: t.advance(), build: build}
	t.record(change{before: current, after: last, removed: true})
	return last
}

func (t *table) advance() uint64 {
	t.api.version++
	t.latest = t.api.version
	return t.latest
}

func (t *table) record(c change) {
	w := t.api.world
	if !w.Started() {
		t.oldest = t.latest
		return
	}
	c.at = w.Now()
	for len(t.history) > 0 && t.history[0].at < c.at-t.retention {
		t.oldest = t.history[0].after.version
		t.history[0] = change{}
		t.history = t.history[1:]
	}
	t.history = append(t.history, c)
	t.broadcast(c)
	if t.concernsCollector(c) {
		t.api.wakeCollector()
	}
	c.forget()
}

// since returns the changes after a version.
func (t *table) since(version uint64) []change {
	i := len(t.history)
	for i > 0 && t.history[i-1].after.version > version {
		i--
	}
	return t.history[i:]
}

// at returns, in order, the objects as they were at a version that is not before oldest.
func (t *table) at(version uint64) []*revision {
	version = min(version, t.latest)
	if t.listedAt == version {
		return t.listed
	}
	then := maps.Clone(t.objects)
	for _, c := range slices.Backward(t.since(version)) {
		if c.before == nil {
			delete(then, c.after.name)
		} else {
			then[c.after.name] = c.before
		}
	}
	t.listed = slices.SortedFunc(maps.Values(then), func(a, b *revision) int { return strings.Compare(a.key, b.key) })
	t.listedAt = version
	return t.listed
}

// same reports whether o, which has current's resource version, would be stored as the same bytes.
func (t *table) same(current *revision, o Object) bool {
	f := protobuf
	if t.Custom {
		f = jsonFormat
	}
	return bytes.Equal(current.encode(f), f.marshal(o))
}

func (t *table) shows(revisions ...*revision) (groups []*world.Group) {
	if t.Custom {
		for _, r := range revisions {
			groups = append(groups, t.rules.shows(r.object())...)
		}
	}
	return groups
}

func formatVersion(version uint64) string { return strconv.FormatUint(version, 10) }

// must is for errors that only a bug in this package could cause.
func must(err error) {
	if err != nil {
		panic("kube: " + err.Error())
	}
}
