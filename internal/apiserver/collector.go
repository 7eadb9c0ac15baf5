package apiserver

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// collectorLag is how long the garbage collector takes to act on a change.
const collectorLag = 50 * time.Millisecond

// wakeCollector has the garbage collector look at the dependents of custom objects soon.
func (a *API) wakeCollector() {
	if !a.collection.Active() {
		a.collection = a.world.After(collectorLag, a.collect)
	}
}

// concernsCollector reports whether a change can leave an object without its owner, or let an owner go.
func (t *table) concernsCollector(c change) bool {
	if t.definition == nil && (t != t.api.nodes.store.table || !c.removed) {
		return false
	}
	o := c.after.object()
	if c.removed {
		return t.definition != nil || len(o.GetOwnerReferences()) > 0
	}
	return o.GetDeletionTimestamp() != nil && waitsForCollector(o) ||
		slices.ContainsFunc(o.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return !t.api.keeps(o, ref) })
}

func waitsForCollector(o Object) bool {
	return finalizedBy(o, metav1.FinalizerDeleteDependents) || finalizedBy(o, metav1.FinalizerOrphanDependents)
}

func finalizedBy(o Object, finalizer string) bool {
	return o.GetDeletionTimestamp() != nil && slices.Contains(o.GetFinalizers(), finalizer)
}

// owner returns the object that a reference names, or nil. Known is false unless it is of a custom resource.
func (a *API) owner(dependent Object, ref metav1.OwnerReference) (owner Object, known bool) {
	i := slices.IndexFunc(a.tables, func(t *table) bool { return t.definition != nil && t.Kind == ref.Kind })
	if i < 0 {
		return nil, false
	}
	namespace := ""
	if a.tables[i].Namespaced {
		namespace = dependent.GetNamespace()
	}
	if r := a.tables[i].get(namespace, ref.Name); r != nil && r.object().GetUID() == ref.UID {
		return r.object(), true
	}
	return nil, true
}

// keeps reports whether an owner still wants its dependent.
func (a *API) keeps(dependent Object, ref metav1.OwnerReference) bool {
	owner, known := a.owner(dependent, ref)
	return !known || owner != nil && !finalizedBy(owner, metav1.FinalizerDeleteDependents)
}

func (a *API) collect() {
	blocked := map[types.UID]bool{}
	a.eachCollectable(func(t *table, r *revision) {
		o := r.object()
		orphans := func(ref metav1.OwnerReference) bool {
			owner, _ := a.owner(o, ref)
			return owner != nil && finalizedBy(owner, metav1.FinalizerOrphanDependents)
		}
		refs := o.GetOwnerReferences()
		unwanted := func(ref metav1.OwnerReference) bool { return !a.keeps(o, ref) }
		switch kept := slices.DeleteFunc(slices.Clone(refs), unwanted); {
		case len(kept) == 0 && len(refs) > 0:
			for _, ref := range refs {
				blocked[ref.UID] = blocked[ref.UID] || ref.BlockOwnerDeletion != nil && *ref.BlockOwnerDeletion
			}
			t.deleteObject(r, nil)
		case len(kept) < len(refs) || slices.ContainsFunc(kept, orphans):
			t.edit(r, func(o Object) { o.SetOwnerReferences(slices.DeleteFunc(kept, orphans)) })
		}
	})
	a.eachCollectable(func(t *table, r *revision) {
		if o := r.object(); waitsForCollector(o) && !blocked[o.GetUID()] {
			t.edit(r, func(o Object) {
				o.SetFinalizers(slices.DeleteFunc(slices.Clone(o.GetFinalizers()), func(name string) bool {
					return name == metav1.FinalizerDeleteDependents || name == metav1.FinalizerOrphanDependents
				}))
			})
		}
	})
}

// eachCollectable visits the nodes and the custom objects.
func (a *API) eachCollectable(visit func(*table, *revision)) {
	for _, t := range a.tables {
		if t.definition != nil || t == a.nodes.store.table {
			for _, r := range t.at(t.latest) {
				if t.objects[r.name] == r {
					visit(t, r)
				}
			}
		}
	}
}

// edit is a controller's write of an object's metadata.
func (t *table) edit(current *revision, change func(Object)) {
	o := t.rules.clone(current.object())
	change(o)
	_, err := t.update(current, o, t.rules.admit)
	must(err)
}
