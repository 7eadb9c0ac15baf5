package scenariofile

import (
	"path"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// decodeObject reads a manifest. It keeps only the fields that a run reads.
func (l *loader) decodeObject(n *node, v reflect.Value, f field) {
	if l.isCustom(n) {
		l.decodeCustom(n, v.Addr().Interface().(*scenarios.Object))
		return
	}
	name := prose.Nearest(n.word("kind"), manifest.KindNames())
	kind, known := manifest.Kinds[name]
	if !known {
		l.fail(n.position, `an object needs "kind", such as Deployment`)
		n.rejected = true
		return
	}
	head, body := &node{position: n.position, kind: mapping}, &node{position: n.position, kind: mapping}
	for _, e := range n.entries {
		switch {
		case e.key == "apiVersion":
		case e.key == "metadata":
			head.entries = append(head.entries, entry{e.key, e.at, ownMetadata(e.value)})
		case name == "ConfigMap" && (e.value.kind == null || e.key == "binaryData" || e.key == "immutable"):
		case e.key == "kind" || name == "ConfigMap":
			head.entries = append(head.entries, e)
		default:
			body.entries = append(body.entries, e)
		}
	}
	l.object(head, v, f)
	o := v.Addr().Interface().(*scenarios.Object)
	o.APIVersion = kind.APIVersion
	switch {
	case !kind.Namespaced:
		o.Metadata.Namespace = ""
	case name != "ConfigMap" && n.word("metadata", "namespace") == "":
		o.Metadata.Namespace = metav1.NamespaceDefault
	}
	o.Body = kept.Body(name, o.Metadata.Name, l.kubeMapping(body, kind.Type, name))
}

// ownMetadata returns a copy without what a server has added.
func ownMetadata(meta *node) *node {
	own := *meta
	own.entries = nil
	ours := keysOf(reflect.TypeFor[scenarios.ObjectMeta]())
	for _, e := range meta.entries {
		_, genuine := kept.Fields(reflect.TypeFor[metav1.ObjectMeta]())[e.key]
		if e.value.kind == null || genuine && !slices.Contains(ours, e.key) {
			continue
		}
		if e.key == "annotations" {
			e.value = new(*e.value)
			e.value.entries = slices.DeleteFunc(slices.Clone(e.value.entries), func(a entry) bool {
				// It repeats the whole object, with its environment.
				return a.key == corev1.LastAppliedConfigAnnotation || a.value.kind == null
			})
		}
		own.entries = append(own.entries, e)
	}
	return &own
}

func (v *validator) objects(list string, objects []scenarios.Object) {
	seen := map[ownerKey]bool{}
	for i, o := range objects {
		at, meta := index(list, i)+".metadata", o.Metadata
		switch key := (ownerKey{o.Kind, meta.Namespace, meta.Name}); {
		case meta.Name == "":
		case len(content.IsDNS1123Subdomain(meta.Name)) > 0 && !manifest.IsOfRoles(o.Kind):
			v.refuse(at+".name", "the name %s must be lower-case letters, digits, hyphens and dots", prose.Quote(meta.Name))
		case seen[key]:
			v.refuse(at+".name", "there is already a %s %s", o.Kind, path.Join(meta.Namespace, meta.Name))
		default:
			seen[key] = true
		}
		v.namespace(at+".namespace", meta.Namespace)
		v.labels(at+".labels", meta.Labels)
	}
}

func (v *validator) namespace(path, name string) {
	if name != "" && len(content.IsDNS1123Label(name)) > 0 {
		v.refuse(path, "the namespace %s must be lower-case letters, digits and hyphens", prose.Quote(name))
	}
}

// resolve works out the workloads, short and pasted, and reports what is wrong with their pods.
func (v *validator) resolve() {
	var naming nodeshape.Naming
	if v.cloud != nil {
		naming = v.cloud.Naming
	}
	cluster, sound := manifest.ResolveAll(v.sc, naming), v.failures == 0
	for _, p := range cluster.Problems {
		switch {
		case p.Warning:
			v.warn(p.Path, "%s", p.Message)
		// One mistake in an object would otherwise cause more.
		case sound:
			v.refuse(p.Path, "%s", p.Message)
		}
	}
	v.allowCustomOps(cluster.Defined)
	v.workloads, v.resolved = map[string]*manifest.Workload{}, cluster.Workloads
	v.everResolved, v.scalers = slices.Concat(cluster.Replaced, cluster.Workloads), cluster.Scalers
	var requested []string
	for _, w := range v.everResolved {
		v.workloads[w.Name] = w
		before := len(requested)
		requested = slices.Compact(slices.Sorted(slices.Values(slices.Concat(requested, w.ExtendedResources()))))
		if limit := catalog.MaxRequestedResources; before <= limit && len(requested) > limit {
			const cause = "the workloads ask for more kinds of extended resource than the limit of %d"
			v.refuseKey(w.SpecPath+".resources", cause, limit)
		}
	}
}
