package kept

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/scenarios"
)

// PriorityConfigMap is the one ConfigMap that a known autoscaler reads, and PriorityKey the key that it reads there.
const (
	PriorityConfigMap = "cluster-autoscaler-priority-expander"
	PriorityKey       = "priorities"
)

// readAnnotations holds the starts of the keys that simrun or a real autoscaler reads.
var readAnnotations = []string{
	"simrun/", "cluster-autoscaler.kubernetes.io/", "karpenter.sh/", "karpenter.k8s.aws/", "atlassian.com/no-delete",
	"descheduler.alpha.kubernetes.io/", "cluster.x-k8s.io/", "controller.kubernetes.io/pod-deletion-cost",
	"kubernetes.io/config.source", corev1.MirrorPodAnnotationKey, "kubectl.kubernetes.io/restartedAt",
	"storageclass.kubernetes.io/is-default-class", corev1.BetaStorageClassAnnotation,
	"volume.kubernetes.io/selected-node", "pv.kubernetes.io/bind-completed",
}

// Annotation reports whether a run reads the annotation with this key.
func Annotation(key string) bool {
	return slices.ContainsFunc(readAnnotations, func(start string) bool { return strings.HasPrefix(key, start) })
}

// Body returns the JSON of an object of a known kind, less the fields that no run reads. It is nil if that leaves
// none. The body is a decoded JSON object, and is changed.
func Body(kind, name string, body map[string]any) json.RawMessage {
	return pruner{name: name, keepsAnnotation: func(string) bool { return true }}.body(kind, body)
}

type pruner struct {
	// name is the object's.
	name            string
	keepsAnnotation func(key string) bool
}

func (p pruner) body(kind string, body map[string]any) json.RawMessage {
	p.prune(body, manifest.Kinds[kind].Type)
	if len(body) == 0 {
		return nil
	}
	data, _ := json.Marshal(body) // It holds only maps, lists, text and numbers.
	return data
}

func (p pruner) prune(value any, t reflect.Type) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if items, ok := value.([]any); ok && t.Kind() == reflect.Slice {
		for _, item := range items {
			p.prune(item, t.Elem())
		}
	}
	object, ok := value.(map[string]any)
	if !ok || t.Kind() != reflect.Struct {
		return
	}
	p.restate(object, t)
	fields := Fields(t)
	for key, inner := range object {
		annotations, _ := inner.(map[string]any)
		if key == "annotations" {
			maps.DeleteFunc(annotations, func(key string, _ any) bool { return !p.keepsAnnotation(key) })
		}
		if !fields[key].Read || key == "annotations" && len(annotations) == 0 {
			delete(object, key)
		} else {
			p.prune(inner, fields[key].Type)
		}
	}
}

// restate replaces the fields of which a run reads only a part with what says that part alone.
func (p pruner) restate(object map[string]any, t reflect.Type) {
	switch t {
	case reflect.TypeFor[corev1.LifecycleHandler]():
		var hook corev1.LifecycleHandler
		data, _ := json.Marshal(object)
		_ = json.Unmarshal(data, &hook) // A hook that is malformed does not sleep.
		clear(object)
		if sleep := manifest.PreStopSleep(corev1.Container{Lifecycle: &corev1.Lifecycle{PreStop: &hook}}); sleep > 0 {
			object["sleep"] = map[string]any{"seconds": int64(sleep.Seconds())}
		}
	// The scheduler only tells volumes apart by these.
	case reflect.TypeFor[corev1.CSIPersistentVolumeSource]():
		object["volumeHandle"] = p.name
	case reflect.TypeFor[corev1.AWSElasticBlockStoreVolumeSource]():
		object["volumeID"] = p.name
	}
}

// object also leaves out the annotations and the ConfigMaps' data that only a program of the user's own could read.
// A run is given those.
func (s *Shared) object(o scenarios.Object) scenarios.Object {
	o.Metadata.Annotations = s.annotations(o.Metadata.Annotations)
	if len(o.Data) > 0 && !s.public[o.Metadata.Name] {
		o.Data = maps.Clone(o.Data)
		maps.DeleteFunc(o.Data, func(key, _ string) bool {
			return (o.Metadata.Name != PriorityConfigMap || key != PriorityKey) && s.withhold(o.Metadata.Name)
		})
	}
	decoder := json.NewDecoder(bytes.NewReader(o.Body))
	decoder.UseNumber()
	var body map[string]any
	if _, known := manifest.Kinds[o.Kind]; known && decoder.Decode(&body) == nil {
		o.Body = pruner{o.Metadata.Name, s.keepsAnnotation}.body(o.Kind, body)
	}
	return o
}

func (s *Shared) keepsAnnotation(key string) bool {
	return Annotation(key) || s.public[key] || !s.withhold(key)
}

func (s *Shared) annotations(all map[string]string) map[string]string {
	all = maps.Clone(all)
	maps.DeleteFunc(all, func(key, _ string) bool { return !s.keepsAnnotation(key) })
	return all
}
