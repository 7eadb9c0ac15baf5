package differential

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// This file holds all that the comparison overlooks. docs/fidelity.md lists the same.

var (
	// opaque fields are compared only for being there.
	opaque = []string{"continue", "creationTimestamp", "deletionTimestamp", "lastTransitionTime", "timeAdded"}
	// podDefaults are filled in by a real server, and mean nothing to an autoscaler.
	podDefaults = []string{
		"dnsPolicy",
		"enableServiceLinks",
		"imagePullPolicy",
		"preemptionPolicy",
		"securityContext",
		"terminationMessagePath",
		"terminationMessagePolicy",
	}
)

// aliases numbers one server's UIDs and versions as they first appear. Two answers so agree only if
// both servers kept a version, or both made a new one.
type aliases map[string]string

func (a aliases) normal(o *object) *object {
	o = o.DeepCopy()
	switch {
	case o.GetKind() == "Status" && o.Object["status"] == "Failure":
		delete(o.Object, "message")
		if o.Object["code"] != float64(http.StatusTooManyRequests) {
			delete(o.Object, "details")
		}
	case isList(o):
		o.SetResourceVersion("")
		if o.GetContinue() == "" {
			// A custom resource's last page has an empty token.
			unstructured.RemoveNestedField(o.Object, "metadata", "continue")
		}
	}
	a.walk(o.Object, strings.HasPrefix(o.GetKind(), "Pod"))
	return o
}

func (a aliases) walk(value any, pod bool) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			a.walk(item, pod)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			switch {
			case key == "managedFields" || pod && slices.Contains(podDefaults, key):
				delete(value, key)
			case slices.Contains(opaque, key) && value[key] != nil:
				value[key] = "set"
			case key == "uid" || key == "resourceVersion":
				known := fmt.Sprint(key, value[key])
				if a[known] == "" {
					a[known] = fmt.Sprint("#", len(a))
				}
				value[key] = a[known]
			default:
				a.walk(value[key], pod)
			}
		}
	}
}

func isList(o *object) bool { return strings.HasSuffix(o.GetKind(), "List") }

// passing reports an event that the fake leaves out: a real server stores a pod with no grace left
// just before it removes it.
func passing(e event) bool {
	grace, found, _ := unstructured.NestedFloat64(e.Object.Object, "metadata", "deletionGracePeriodSeconds")
	return e.Type == "MODIFIED" && e.Object.GetKind() == "Pod" && found && grace == 0
}
