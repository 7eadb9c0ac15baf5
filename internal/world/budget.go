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
	// Unprocessed is set if the controller could not count its pods when it was last written.
	Unprocessed bool
	covers      []*Revision
}

// BudgetStatus is what the disruption controller says of a budget.
type BudgetStatus struct {
	Expected, Healthy, Desired, Allowed int
	// Uncounted is set if it needs the scale of a controller that has none. It then allows no disruption, and its
	// object shows no counts.
	Uncounted bool
}

// cover puts a revision under the budgets that select its pods.
func (w *World) cover(r *Revision) {
	r.Budgets = w.budgetSelectors.Matching(r.Namespace, r.Template.Labels)
	r.Budgeted = len(r.Budgets) > 0
	for _, b := range r.Budgets {
		b.covers = append(b.covers, r)
	}
}

// PutBudget adds a disruption budget, or changes the one of that name.
func (w *World) PutBudget(o *policyv1.PodDisruptionBudget) {
	i := slices.IndexFunc(w.Budgets, func(b *Budget) bool { return b.Namespace == o.Namespace && b.Name == o.Name })
	if i < 0 {
		i, w.Budgets = len(w.Budgets), append(w.Budgets, &Budget{})
	}
	w.Budgets[i].PodDisruptionBudget = o
	w.budgetSelectors = manifest.Selectors[*Budget]{}
	for _, b := range w.Budgets {
		b.covers = nil
		w.budgetSelectors.Add(b.Namespace, b.Spec.Selector, b)
	}
	for _, r := range w.Revisions {
		w.cover(r)
	}
	w.Budgets[i].Unprocessed = w.Budgets[i].Now().Uncounted
}

func (b *Budget) needsScale() bool {
	return b.Spec.MinAvailable == nil || b.Spec.MinAvailable.Type == intstr.String
}

// Now returns the budget's present status.
func (b *Budget) Now() (s BudgetStatus) {
	for i, r := range b.covers {
		s.Healthy += r.Ready
		switch wl := r.Of; {
		case !b.needsScale():
			s.Expected += r.Pods
		case r.Scaleless():
			s.Uncounted = s.Uncounted || r.Pods > 0
			s.Expected += r.Active
		case r.Kind == manifest.Bare:
		case len(wl.Revisions) == 1 || !slices.ContainsFunc(b.covers[:i], func(old *Revision) bool { return old.Of == wl }):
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
	if !s.Uncounted && s.Expected > 0 {
		s.Allowed = max(s.Healthy-s.Desired, 0)
	}
	return s
}

// Protected reports whether a disruption budget forbids the pod's eviction now. Two budgets always do.
func (p *Pod) Protected() bool {
	if p.Terminating || p.Removed || !p.Started {
		return false
	}
	return len(p.Revision.Budgets) > 1 || slices.ContainsFunc(p.Revision.Budgets, func(b *Budget) bool {
		s, policy := b.Now(), b.Spec.UnhealthyPodEvictionPolicy
		met := s.Healthy >= s.Desired && s.Desired > 0 && !s.Uncounted
		if !p.Ready && (met || policy != nil && *policy == policyv1.AlwaysAllow) {
			return false
		}
		return s.Allowed == 0
	})
}
