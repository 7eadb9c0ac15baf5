package apiserver

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/internal/world"
)

// Object is a pointer to a struct that embeds metav1.TypeMeta, left empty, and metav1.ObjectMeta.
// Once stored it never changes, nor do its maps and slices, which later versions may share.
type Object interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// The verbs of the API.
const (
	get    = "get"
	list   = "list"
	watch  = "watch"
	Create = "create"
	Update = "update"
	Patch  = "patch"
	Delete = "delete"
)

const (
	scaleSubresource    = "scale"
	evictionSubresource = "eviction"
	statusSubresource   = "status"
)

// Resource names a resource and says what can be done to it.
type Resource struct {
	Group, Version string
	// Name is the plural, as in a path.
	Name, Kind string
	Namespaced bool
	// Writes lists the verbs that it takes besides get, list and watch.
	Writes []string
	// Scalable is set if it has the scale subresource.
	Scalable bool
	// Custom is set on a resource that speaks only JSON. Unless it has a definition it is a cloud's, and
	// cloud.read and cloud.write cover it.
	Custom bool

	definition *crd.Definition
	evictable  bool
	// incidental is set on housekeeping.
	incidental bool
	// advisory is set if clients write it only to tell people something.
	advisory bool
	// unconditional allows an update with no resource version, and upsert an update of nothing.
	unconditional, upsert bool
}

func (r *Resource) groupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: r.Group, Version: r.Version}
}

func (r *Resource) groupResource() schema.GroupResource {
	return schema.GroupResource{Group: r.Group, Resource: r.Name}
}

func (r *Resource) groupKind() schema.GroupKind {
	return schema.GroupKind{Group: r.Group, Kind: r.Kind}
}

func (r *Resource) hasStatus() bool { return r.definition != nil && r.definition.HasStatus }

// verbs returns the verbs of a subresource, or of the resource itself for "".
func (r *Resource) verbs(subresource string) []string {
	switch {
	case subresource == "":
		return append([]string{get, list, watch}, r.Writes...)
	case subresource == scaleSubresource && r.Scalable, subresource == statusSubresource && r.hasStatus():
		return []string{get, Update, Patch}
	case subresource == evictionSubresource && r.evictable:
		return []string{Create}
	}
	return nil
}

func (r *Resource) op(subresource, verb string) catalog.Op {
	name := r.Name
	if subresource != "" {
		name += "/" + subresource
	}
	return catalog.Op{
		Name:  "kube." + name + "." + verb,
		Write: verb != get && verb != list && verb != watch,
		Cloud: r.Custom && r.definition == nil,
	}
}

// Ops lists the operations on the resource and its subresources.
func (r *Resource) Ops() (ops []catalog.Op) {
	for _, subresource := range []string{"", scaleSubresource, evictionSubresource, statusSubresource} {
		for _, verb := range r.verbs(subresource) {
			ops = append(ops, r.op(subresource, verb))
		}
	}
	return ops
}

// Rules ties a resource to the world. Each is optional, but a Scalable resource needs the last two.
type Rules[P Object] struct {
	// Subject returns what reports call an object, and the group that it is or belongs to.
	Subject func(P) (string, *world.Group)
	// Shows returns the group whose name and size a reader of the object learns, or nil.
	Shows func(P) *world.Group
	// Changes describes a write, apart from its metadata.
	Changes func(old, proposed P) []string
	// Asked hears of each client's write before anything but its own precondition can refuse it.
	Asked func(old, proposed P)
	// Admit puts back what a write cannot change, such as the status, and checks the rest.
	Admit func(old, proposed P) field.ErrorList
	// Unmodelled says why the simulation cannot follow a write that Admit allows. That ends the run.
	Unmodelled func(old, proposed P) error
	// Written follows a write that changed an object, as does a deletion that a finalizer holds.
	// Old is nil for a new object.
	Written func(old, written P)
	// Removed follows a write that ended an object.
	Removed func(P)
	// Fields holds the field selectors that it has besides name and namespace.
	Fields map[string]func(P) string

	Scale       func(P) Scale
	SetReplicas func(P, int32)
}

// behaviour is Rules without the type, and with every rule present.
type behaviour interface {
	empty() Object
	clone(Object) Object
	subject(Object) (string, *world.Group)
	shows(Object) []*world.Group
	changes(old, proposed Object) []string
	asked(old, proposed Object)
	admit(old, proposed Object) field.ErrorList
	unmodelled(old, proposed Object) error
	written(old, written Object)
	removed(Object)
	field(name string) func(Object) string
	scale(Object) Scale
	setReplicas(Object, int32)
}

type pointer[T any] interface {
	*T
	Object
}

type typedRules[T any, P pointer[T]] struct{ Rules[P] }

func (typedRules[T, P]) empty() Object { return P(new(T)) }

func (typedRules[T, P]) clone(o Object) Object {
	shallow := *o.(P)
	return P(&shallow)
}

func (r typedRules[T, P]) subject(o Object) (name string, g *world.Group) {
	if r.Subject != nil {
		name, g = r.Subject(o.(P))
	}
	return cmp.Or(name, o.GetName()), g
}

func (r typedRules[T, P]) shows(o Object) []*world.Group {
	if r.Shows != nil {
		if g := r.Shows(o.(P)); g != nil {
			return []*world.Group{g}
		}
	}
	return nil
}

func (r typedRules[T, P]) changes(old, proposed Object) []string {
	if r.Changes == nil {
		return nil
	}
	return r.Changes(old.(P), proposed.(P))
}

func (r typedRules[T, P]) asked(old, proposed Object) {
	if r.Asked != nil {
		r.Asked(old.(P), proposed.(P))
	}
}

func (r typedRules[T, P]) admit(old, proposed Object) field.ErrorList {
	if r.Admit == nil {
		return nil
	}
	return r.Admit(old.(P), proposed.(P))
}

func (r typedRules[T, P]) unmodelled(old, proposed Object) error {
	if r.Unmodelled == nil {
		return nil
	}
	return r.Unmodelled(old.(P), proposed.(P))
}

func (r typedRules[T, P]) written(old, written Object) {
	if r.Written != nil {
		before, _ := old.(P)
		r.Written(before, written.(P))
	}
}

func (r typedRules[T, P]) removed(o Object) {
	if r.Removed != nil {
		r.Removed(o.(P))
	}
}

func (r typedRules[T, P]) field(name string) func(Object) string {
	switch name {
	case "metadata.name":
		return Object.GetName
	case "metadata.namespace":
		return Object.GetNamespace
	}
	if read := r.Fields[name]; read != nil {
		return func(o Object) string { return read(o.(P)) }
	}
	return nil
}

func (r typedRules[T, P]) scale(o Object) Scale          { return r.Scale(o.(P)) }
func (r typedRules[T, P]) setReplicas(o Object, n int32) { r.SetReplicas(o.(P), n) }

// Store is a controller's access to the objects of one resource. Its writes skip the Rules.
type Store[P Object] struct{ table *table }

// Register has the server serve a resource. Call it before the first request.
func Register[T any, P pointer[T]](a *API, r Resource, rules Rules[P]) Store[P] {
	t := newTable(a, r, typedRules[T, P]{rules})
	a.tables = append(a.tables, t)
	a.byPath[t.apiVersion+"/"+r.Name] = t
	return Store[P]{t}
}

// Get returns an object, which must not be changed, or nil.
func (s Store[P]) Get(namespace, name string) (none P) {
	if r := s.table.get(namespace, name); r != nil {
		return r.object().(P)
	}
	return none
}

// Put stores an object, in place of any of the same name.
func (s Store[P]) Put(o P) { s.table.put(o) }

// Edit stores what change makes of a shallow copy of an object, if that exists and comes out different.
func (s Store[P]) Edit(namespace, name string, change func(P)) {
	t := s.table
	if current := t.get(namespace, name); current != nil {
		o := t.rules.clone(current.object())
		change(o.(P))
		if !t.same(current, o) {
			t.put(o)
		}
	}
}

// Remove ends an object, if it exists, whatever its finalizers.
func (s Store[P]) Remove(namespace, name string) {
	if current := s.table.get(namespace, name); current != nil {
		s.table.remove(current)
	}
}

// Delete deletes an object, if it exists, as a client would.
func (s Store[P]) Delete(namespace, name string) {
	if current := s.table.get(namespace, name); current != nil {
		s.table.deleteObject(current, nil)
	}
}
