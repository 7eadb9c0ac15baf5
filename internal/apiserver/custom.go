package apiserver

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/internal/load/manifest"
)

// Custom is an object of a resource that a CustomResourceDefinition brings.
type Custom struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	Content crd.Content
}

// MarshalJSON leaves out the kind, as every stored object does.
func (c *Custom) MarshalJSON() ([]byte, error) {
	meta, err := json.Marshal(&c.ObjectMeta)
	all := crd.Content{"metadata": meta}
	maps.Copy(all, c.Content)
	if err != nil {
		return nil, err
	}
	return json.Marshal(all)
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Custom) UnmarshalJSON(data []byte) error {
	var head metav1.PartialObjectMetadata
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	c.TypeMeta, c.ObjectMeta, c.Content = head.TypeMeta, head.ObjectMeta, crd.Content{}
	err := json.Unmarshal(data, &c.Content)
	maps.DeleteFunc(c.Content, func(key string, _ json.RawMessage) bool {
		return key == "apiVersion" || key == "kind" || key == "metadata"
	})
	return err
}

// CustomOf converts one of the simulation's own structs.
func CustomOf(typed metav1.Object) *Custom {
	c := &Custom{}
	must(json.Unmarshal(jsonFormat.marshal(typed), c))
	return c
}

// Decode reads the object into a struct.
func (c *Custom) Decode(into metav1.Object) error { return json.Unmarshal(jsonFormat.marshal(c), into) }

func customResource(d *crd.Definition) Resource {
	return Resource{
		Group: d.Group, Version: d.Version, Name: d.Plural, Kind: d.Kind, Namespaced: d.Namespaced,
		Writes: []string{Create, Update, Patch, Delete}, Custom: true, definition: d,
	}
}

// CustomOps lists the operations on a custom resource.
func CustomOps(d *crd.Definition) []catalog.Op { return new(customResource(d)).Ops() }

// ServeCustom ties a custom resource to the world. A definition of that kind which the autoscaler has
// brought takes the place of d. Admit is not among the rules that it heeds.
func (a *API) ServeCustom(d *crd.Definition, rules Rules[*Custom]) Store[*Custom] {
	i := slices.IndexFunc(a.tables, func(t *table) bool { return t.Group == d.Group && t.Kind == d.Kind })
	if i < 0 {
		i = len(a.tables)
		Register(a, customResource(d), rules)
	}
	t := a.tables[i]
	rules.Admit = t.admitCustom
	t.rules = typedRules[Custom, *Custom]{rules}
	return Store[*Custom]{t}
}

// serveDefined serves a resource that the scenario defines. Its objects have already been held to its schema.
func (a *API) serveDefined(d manifest.Defined) {
	store := a.ServeCustom(d.Definition, Rules[*Custom]{})
	for _, o := range d.Objects {
		must(Preload(store, &Custom{ObjectMeta: a.preloadedMeta(d.Plural, o.ObjectMeta), Content: o.Content}))
	}
}

const statusKey = "status"

// admitNew gives a new object its defaults and its generation, or refuses it.
func (t *table) admitNew(c *Custom) error {
	var problems field.ErrorList
	c.Content, _, problems = t.definition.Admit(c.Name, c.Content, nil)
	if len(problems) > 0 {
		return apierrors.NewInvalid(t.groupKind(), c.Name, problems)
	}
	c.Generation = 1
	return nil
}

// admitCustom raises the generation for any change outside the metadata and a status that is written apart.
func (t *table) admitCustom(old, proposed *Custom) (problems field.ErrorList) {
	proposed.Content, _, problems = t.definition.Admit(proposed.Name, proposed.Content, old.Content)
	compared := proposed.Content
	if t.definition.HasStatus {
		compared = withStatus(proposed.Content, old.Content)
	}
	if !maps.EqualFunc(old.Content, compared, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
		proposed.Generation = old.Generation + 1
	}
	return problems
}

// withStatus returns content with the status of another.
func withStatus(content, other crd.Content) crd.Content {
	joined := maps.Clone(content)
	delete(joined, statusKey)
	if status, has := other[statusKey]; has {
		joined[statusKey] = status
	}
	return joined
}

// keepHalf makes a write to the status ignore all else, and any other write ignore the status.
func (q *request) keepHalf(propose proposal) proposal {
	return func(current *revision) (Object, error) {
		o, err := propose(current)
		if err != nil || current == nil {
			return o, err
		}
		old, kept := current.object().(*Custom), *o.(*Custom)
		if q.subresource != statusSubresource {
			kept.Content = withStatus(kept.Content, old.Content)
			return &kept, nil
		}
		version, uid := kept.ResourceVersion, kept.UID
		kept.ObjectMeta, kept.Content = old.ObjectMeta, withStatus(old.Content, kept.Content)
		kept.ResourceVersion, kept.UID = version, uid
		return &kept, nil
	}
}

// Preload stores an object that is there before any client has written it, with its status and its time of creation.
func Preload(s Store[*Custom], c *Custom) error {
	c.UID = types.UID(s.table.api.world.UUID(path.Join(s.table.Name, c.Namespace, c.Name)))
	if err := s.table.admitNew(c); err != nil {
		return err
	}
	s.table.rules.written(nil, s.table.put(c).object())
	return nil
}

// PatchCustom applies a JSON merge patch by someone other than the autoscaler.
func PatchCustom(s Store[*Custom], name string, merge json.RawMessage) (changed bool, err error) {
	return s.Merge("", name, merge, func(old, proposed *Custom) field.ErrorList {
		proposed.Content = withStatus(proposed.Content, old.Content)
		return s.table.admitCustom(old, proposed)
	})
}
