package starter

import (
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/simrun/simrun/scenarios"
)

func (im *importer) applyBudget(b *policyv1.PodDisruptionBudget, all []*workload) {
	selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	var covered []*workload
	for _, w := range all {
		if err == nil && !w.DaemonSet && w.pods.Namespace == b.Namespace && selector.Matches(labels.Set(w.pods.labels)) {
			covered = append(covered, w)
		}
	}
	name, limit := b.Namespace+"/"+b.Name, b.Spec.MinAvailable
	if limit == nil {
		limit = b.Spec.MaxUnavailable
	}
	if limit == nil {
		return
	}
	if len(covered) > 1 {
		im.notes.add("budgets over several workloads apply to each alone", name)
	}
	for _, w := range covered {
		value, _ := intstr.GetScaledValueFromIntOrPercent(limit, 100, true) // The API server has validated it.
		amount := scenarios.Amount{Value: value, Percent: limit.Type == intstr.String}
		switch {
		case b.Spec.MinAvailable == nil:
			amount = scenarios.Amount{Value: max(w.Replicas-amount.Of(w.Replicas), 0)}
			im.notes.add("maxUnavailable becomes a minAvailable for the present replicas", name)
		case len(covered) > 1 && !amount.Percent:
			amount.Value = min(amount.Value, w.Replicas)
		}
		w.MinAvailable = &amount
	}
}
