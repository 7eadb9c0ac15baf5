package scenariofile

import (
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/prose"
)

// unmodelledKinds make or change pods in ways that a scenario does not follow.
var unmodelledKinds = []string{
	"LimitRange", "ReplicationController", "ResourceQuota", "Rollout",
	"RuntimeClass", "ScaledJob", "ScaledObject", "VerticalPodAutoscaler",
}

// gatherObjects replaces each path of the list with the objects in that file, and leaves out those
// that are no part of the simulation.
func (l *loader) gatherObjects(n *node) {
	items := n.items
	if n.kind == scalar {
		items = []*node{new(*n)}
	} else if n.kind != list {
		return
	}
	var all []*node
	for _, item := range items {
		documents := []*node{item}
		if item.kind == scalar {
			documents = l.objectFiles(item)
		}
		for _, document := range documents {
			all = append(all, l.unlist(document)...)
		}
	}
	owners := map[ownerKey]bool{}
	for _, o := range all {
		owners[ownerKey{o.word("kind"), o.word("metadata", "namespace"), o.word("metadata", "name")}] = true
	}
	l.findCustomKinds(all)
	var passed []string
	n.kind, n.items = list, nil
	for _, o := range all {
		if keep, idle := l.sortObject(o, owners); keep {
			n.items = append(n.items, o)
		} else if idle != "" {
			passed = append(passed, idle)
		}
	}
	slices.Sort(passed)
	if len(passed) > 0 {
		l.note(n.position, "objects of these kinds are passed over: %s", strings.Join(slices.Compact(passed), ", "))
	}
}

// unlist returns the items of a List, or else the document itself.
func (l *loader) unlist(document *node) []*node {
	items := document.get("items")
	switch {
	case document.kind == list && slices.ContainsFunc(document.items, func(n *node) bool { return n.get("kind") == nil }):
		l.fail(document.position, "this is a list of something other than Kubernetes objects, as aws --query prints")
		return nil
	case document.kind == list:
		return document.items
	case items == nil || items.kind != list && items.kind != null:
		return []*node{document}
	case document.get("kind") == nil && document.get("apiVersion") != nil:
		l.fail(document.position, `this list does not end with "kind: List"; was the file cut short?`)
		return nil
	}
	return items.items
}

type ownerKey struct{ kind, namespace, name string }

// sortObject says whether an object is to be kept. If not, idle is its kind if it cannot matter.
func (l *loader) sortObject(o *node, owners map[ownerKey]bool) (keep bool, idle string) {
	kind, name := o.word("kind"), o.word("metadata", "name")
	known, apiVersion := prose.Nearest(kind, manifest.KindNames()), o.word("apiVersion")
	ours := known != "" && (apiVersion == "" || apiGroup(apiVersion) == apiGroup(manifest.Kinds[known].APIVersion))
	switch {
	case kind == "" || l.isCustom(o):
		return true, ""
	case kind == "Node":
		l.reject(o.get("kind"), "objects takes no Node; nodes go under groups, and simrun init --from converts them")
	case slices.Contains(unmodelledKinds, kind), !ours && kind == known:
		l.note(o.position, "the %s %s is not modelled, so the pods that it would make or change are missing", kind, name)
	case !ours, manifest.IsOfRoles(known) && !l.forRoles:
		return false, kind
	case o.word("metadata", "annotations", "helm.sh/hook") != "" && (kind == "Job" || kind == "Pod"):
		return false, kind + " (as a Helm hook)"
	default:
		return !isOver(o) && !l.isOwned(o, owners), ""
	}
	return false, ""
}

func apiGroup(apiVersion string) string {
	return apiVersion[:max(strings.IndexByte(apiVersion, '/'), 0)]
}

// isOver reports whether a pasted pod or Job has finished.
func isOver(o *node) bool {
	phase := o.word("status", "phase")
	return o.word("kind") == "Pod" && (phase == "Succeeded" || phase == "Failed") ||
		o.word("status", "completionTime") != ""
}

// isOwned reports whether the object is another's work, which the simulation does anew.
func (l *loader) isOwned(o *node, owners map[ownerKey]bool) bool {
	references := o.locate("metadata.ownerReferences")
	if kind := o.word("kind"); !references.found || kind != "Pod" && kind != "ReplicaSet" {
		return false
	}
	for _, reference := range references.value.items {
		owner := ownerKey{reference.word("kind"), o.word("metadata", "namespace"), reference.word("name")}
		deployment := ownerKey{"Deployment", owner.namespace, owner.name}
		deployment.name = strings.TrimSuffix(owner.name, "-"+o.word("metadata", "labels", "pod-template-hash"))
		switch {
		case owners[owner] || owner.kind == "ReplicaSet" && owners[deployment]:
			return true
		case o.word("kind") == "Pod" && reference.word("controller") == "true":
			l.fail(
				o.position,
				"this pod belongs to the %s %s; add that to objects, or import the cluster with simrun init --from",
				owner.kind,
				owner.name,
			)
			return true
		}
	}
	return false
}
