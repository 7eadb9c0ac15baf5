package manifest

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/simrun/simrun/internal/prose"
)

// The annotations of a Deployment or a StatefulSet that stands for a custom resource.
const (
	OwnerAnnotation       = "simrun/owner"
	OwnerScalesAnnotation = "simrun/owner-scales"
)

// Operator is a custom resource that controls a workload's pods. Autoscalers and budgets tell it from Kubernetes' own.
type Operator struct {
	schema.GroupVersionKind
	// Scales is set if it has the scale subresource.
	Scales bool
}

// Scaleless reports whether the disruption controller cannot learn from the pods' owner how many it wants.
func (w *Workload) Scaleless() bool {
	return w.Kind == DaemonSet || w.Kind == Job || w.Operator != nil && !w.Operator.Scales
}

func (c *Cluster) readOperator(path string, w *Workload, annotations map[string]string) {
	parts := strings.Split(annotations[OwnerAnnotation], "/")
	scales, err := strconv.ParseBool(annotations[OwnerScalesAnnotation])
	switch _, given := annotations[OwnerScalesAnnotation]; {
	case len(parts) < 2 || len(parts) > 3 || parts[len(parts)-1] == "":
		c.refuse(path, "%s takes GROUP/VERSION/KIND, not %s", OwnerAnnotation, prose.Quote(annotations[OwnerAnnotation]))
	case w.Kind != ReplicaSet && w.Kind != StatefulSet:
		c.refuse(path, "only a Deployment or a StatefulSet can stand for an operator's pods")
	case given && err != nil:
		c.refuse(path, "%s takes true or false", OwnerScalesAnnotation)
	default:
		last := len(parts) - 1
		w.Operator = &Operator{schema.FromAPIVersionAndKind(strings.Join(parts[:last], "/"), parts[last]), scales}
	}
}
