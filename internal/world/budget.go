package world

import (
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/simrun/simrun/internal/load/manifest"
)

// Budget is a disruption budget.
type Budget struct {
	*policyv1.PodDisruptionBudget
	covers []*Workload
	// broken is set if it needs the scale of a controller that has none, and so never allows a disruption.
	broken bool
}

// BudgetStatus is what the disruption controller says of a budget.
type BudgetStatus struct{ Expected, Healthy, Desired, Allowed int }

// cover puts a workload under the budgets that select its pods.
func (w *World) cover(wl *Workload) {
	for _, b := range w.budgetSelectors.Matching(wl.Namespace, wl.Template.Labels) {
		b.covers, wl.Budgets, wl.Budgeted = append(b.covers, wl), append(wl.Budgets, b), true
		scaleless := wl.Daemon() || wl.Kind == manifest.Job
		b.broken = b.broken || b.needsScale() && scaleless
	}
}

func (b *Budget) needsScale() bool {
	return b.Spec.MinAvailable == nil || b.Spec.MinAvailable.Type == intstr.String
}

// Now returns the budget's present status.
func (b *Budget) Now() (s BudgetStatus) {
	for _, wl := range b.covers {
		s.Healthy += wl.Ready
		switch {
		case wl.Daemon():
			s.Expected += wl.Active
		case wl.Kind != manifest.Bare || !b.needsScale():
			s.Expected += wl.Replicas
		}
	}
	// The loader has checked both limits.
	if limit := b.Spec.MaxUnavailable; limit != nil {
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(limit, s.Expected, true)
		s.Desired = max(s.Expected-unavailable, 0)
	} else if limit := b.Spec.MinAvailable; limit != nil {
		s.Desired, _ = intstr.GetScaledValueFromIntOrPercent(limit, s.Expected, true)
	} else {
		return BudgetStatus{Healthy: s.Healthy}
	}
	if !b.broken && s.Expected > 0 {
		s.Allowed = max(s.Healthy-s.Desired, 0)
	}
	return s
}

// Protected reports whether a disruption budget forbids the pod's eviction now. Two budgets always do.
func (p *Pod) Protected() bool {
	if p.Terminating || !p.Started {
		return false
	}
	return len(p.Workload.Budgets) > 1 || slices.ContainsFunc(p.Workload.Budgets, func(b *Budget) bool {
		s, policy := b.Now(), b.Spec.UnhealthyPodEvictionPolicy
		if !p.Ready && (s.Healthy >= s.Desired || policy != nil && *policy == policyv1.AlwaysAllow) {
			return false
		}
		return s.Allowed == 0
	})
}
