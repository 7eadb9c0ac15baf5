package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/load/manifest"
)

// ownControllers holds Kubernetes' own kinds of owner. A static pod's is its Node.
var ownControllers = []string{"DaemonSet", "Job", "Node", "ReplicaSet", "ReplicationController", "StatefulSet"}

// operatorOf returns the API version and the kind of a pod's controller, or "" if that is one of Kubernetes' own.
func operatorOf(p *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(p)
	if owner == nil || slices.Contains(ownControllers, owner.Kind) && !strings.Contains(owner.APIVersion, ".") {
		return ""
	}
	return cmp.Or(owner.APIVersion, "v1") + "/" + owner.Kind
}

var numbered = regexp.MustCompile(`^(.+)-(0|[1-9]\d{0,3})$`)

// operatedAs returns the kind whose pods are named as an operator's is, and the name that gives it its own.
func operatedAs(p *corev1.Pod) (manifest.Kind, string) {
	if match := numbered.FindStringSubmatch(p.Name); match != nil {
		return manifest.StatefulSet, match[1]
	}
	return manifest.ReplicaSet, metav1.GetControllerOfNoCopy(p).Name
}

// keepOperator has the workload's pods owned as the real ones are.
func (im *importer) keepOperator(like *likePods, meta *metav1.ObjectMeta) {
	if like.operator == "" {
		return
	}
	metav1.SetMetaDataAnnotation(meta, manifest.OwnerAnnotation, like.operator)
	im.notes.add("an operator's pods are replaced at once, and it is taken to have no scale subresource; if it has one, "+
		"annotate them with "+manifest.OwnerScalesAnnotation, like.String())
	if like.kind != manifest.StatefulSet || like.highest >= like.replicas {
		im.notes.add("an operator's pods that are not numbered from 0 get other names", like.String())
	}
}
