package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// Applied is what one apply step brings. Of storage it has only what is new, since that cannot change.
type Applied struct {
	*Cluster
	// Changed is set if any object but a workload is new or different.
	Changed bool
}

// Err is the first mistake among the problems, or nil.
func (c *Cluster) Err() error {
	if i := slices.IndexFunc(c.Problems, func(p catalog.Problem) bool { return !p.Warning }); i >= 0 {
		return errors.New(c.Problems[i].Message)
	}
	return nil
}

// ResolveAll is Resolve once every apply step has run, with the problems of them all.
func ResolveAll(sc *scenarios.Scenario, naming nodeshape.Naming) *Cluster {
	c := Resolve(sc, naming)
	var steps []int
	for i, step := range sc.Timeline {
		if step.Apply != nil {
			steps = append(steps, i)
		}
	}
	slices.SortStableFunc(steps, func(a, b int) int { return cmp.Compare(sc.Timeline[a].At, sc.Timeline[b].At) })
	for _, i := range steps {
		applied := c.Apply(index("timeline", i)+".apply", sc.Timeline[i].Apply)
		c.Problems = append(c.Problems, applied.Problems...)
	}
	c.checkRoles()
	for _, b := range c.Budgets {
		if len(b.Covers) == 0 {
			c.warn(b.path, "the budget %s selects no pod in the namespace %s", b.Name, b.Namespace)
		}
	}
	for _, s := range c.Scalers {
		if s.Workload == "" {
			c.warn(s.path, "there is no %s %s in %s for the HorizontalPodAutoscaler %s to scale",
				s.target.Kind, s.target.Name, s.Namespace, s.Name)
		}
	}
	return c
}

// Apply admits the objects of a step, which stands at path. Each takes the place of any that has its name.
func (c *Cluster) Apply(path string, step *scenarios.Apply) Applied {
	d := &Cluster{scenario: c.scenario, groups: c.groups, naming: c.naming, Namespaces: maps.Clone(c.Namespaces)}
	for i, w := range step.Workloads {
		d.addShort(index(path+".workloads", i), w)
	}
	short := len(d.Workloads)
	for i, o := range step.Objects {
		at := index(path+".objects", i)
		if _, known := Kinds[o.Kind]; !known || slices.Contains(karpenter.Kinds, o.Kind) {
			d.refuse(at+".kind", "apply takes no %s; put it under objects, and change a NodePool with patch", o.Kind)
		} else {
			d.addObject(at, o)
		}
	}
	changed := !reflect.DeepEqual(c.Namespaces, d.Namespaces)
	c.Namespaces = d.Namespaces
	changed = addNew(&c.PriorityClasses, &d.PriorityClasses) || changed
	changed = addNew(&c.StorageClasses, &d.StorageClasses) || changed
	changed = addNew(&c.Volumes, &d.Volumes) || changed
	changed = addNew(&c.Claims, &d.Claims) || changed
	changed = c.Roles.apply(d.Roles) || changed
	for _, o := range d.ConfigMaps {
		old := replace(&c.ConfigMaps, o, nameOf)
		changed = changed || old == nil || !maps.Equal(old.Data, o.Data)
	}

	// From here the whole cluster admits them, and its new problems are this step's.
	earlier := c.Problems
	c.Problems = nil
	c.admitStorage(d.Claims, d.claimPaths)
	for i, w := range d.Workloads {
		if i >= short {
			c.Admit(w)
		}
		c.putWorkload(w)
	}
	for _, b := range d.Budgets {
		c.checkBudget(b)
		old := replace(&c.Budgets, b, nameOf)
		changed = changed || old == nil || !equality.Semantic.DeepEqual(old.Spec, b.Spec)
	}
	c.coverWorkloads()
	for _, s := range d.Scalers {
		old := replace(&c.Scalers, s, func(s *Scaler) [2]string { return [2]string{s.Namespace, s.Name} })
		changed = changed || old == nil || !s.same(*old)
	}
	c.aimScalers()
	d.Problems, c.Problems = append(d.Problems, c.Problems...), earlier
	return Applied{d, changed}
}

func (s *Scaler) same(other Scaler) bool {
	other.path, other.Workload = s.path, s.Workload
	return reflect.DeepEqual(*s, other)
}

func nameOf[T metav1.Object](o T) [2]string { return [2]string{o.GetNamespace(), o.GetName()} }

// replace puts an item in place of the one with its key, which it returns, or else adds it.
func replace[T any](all *[]*T, item *T, key func(*T) [2]string) (old *T) {
	i := slices.IndexFunc(*all, func(other *T) bool { return key(other) == key(item) })
	if i < 0 {
		*all = append(*all, item)
		return nil
	}
	old, (*all)[i] = (*all)[i], item
	return old
}

// addNew leaves in given only the objects that all lacks, and adds them to it.
func addNew[T metav1.Object](all, given *[]T) (some bool) {
	*given = slices.DeleteFunc(*given, func(o T) bool {
		return slices.ContainsFunc(*all, func(other T) bool { return nameOf(other) == nameOf(o) })
	})
	*all = append(*all, *given...)
	return len(*given) > 0
}

// putWorkload refuses what an API server would not let change.
func (c *Cluster) putWorkload(w *Workload) {
	key := [2]string{w.Namespace, w.Owner}
	old := c.owners[key]
	if old == nil {
		if slices.ContainsFunc(c.Workloads, func(other *Workload) bool { return other.Owner == w.Owner }) {
			w.Name = w.Namespace + "/" + w.Owner
		}
		c.owners[key], c.Workloads = w, append(c.Workloads, w)
		return
	}
	w.Name = old.Name
	fixed := ""
	switch {
	case old.ObjectKind() != w.ObjectKind() || (old.Job == nil) != (w.Job == nil):
		c.refuse(w.Path, "there is already a %s called %s; give this one another name", old.ObjectKind(), w.Name)
		return
	case !equality.Semantic.DeepEqual(old.Selector, w.Selector):
		fixed = "selector"
	case old.Ordered != w.Ordered:
		fixed = "podManagementPolicy"
	case !equality.Semantic.DeepEqual(old.ClaimTemplates, w.ClaimTemplates):
		fixed = "volumeClaimTemplates"
	case (w.Kind == Bare || w.Kind == Job && w.Cron == nil) && !old.SameTemplate(w):
		fixed = "pods"
	}
	if fixed != "" {
		what := fmt.Sprintf("the %s of the %s %s", fixed, w.ObjectKind(), w.Name)
		c.refuse(w.Path, "Kubernetes does not let %s change; keep that as it was, or give this one another name", what)
		return
	}
	c.Replaced = append(c.Replaced, old)
	c.owners[key], c.Workloads[slices.Index(c.Workloads, old)] = w, w
}

// ObjectKind is the kind of the workload's manifest.
func (w *Workload) ObjectKind() string {
	switch {
	case w.Deployment():
		return "Deployment"
	case w.Cron != nil:
		return "CronJob"
	}
	return string(w.Kind)
}

// MostPods is the most that a workload can have at once, by the scenario's steps and scalers. For a DaemonSet it is 1.
func (c *Cluster) MostPods(w *Workload) int {
	most, rolls := max(w.Replicas, 1), false
	for _, step := range c.scenario.Timeline {
		if step.Workload() != w.Name {
			continue
		}
		switch {
		case step.ScaleWorkload != nil:
			most = max(most, step.ScaleWorkload.Replicas)
		case step.Curve != nil:
			for _, point := range step.Curve.Replicas {
				most = max(most, int(math.Round(point.Value)))
			}
		}
		rolls = rolls || step.Deploy != nil
	}
	for _, s := range c.Scalers {
		if s.Workload == w.Name {
			most = max(most, s.Max)
		}
	}
	if cron := w.Cron; cron != nil && cron.Schedule != nil && cmp.Or(cron.Concurrency, "Allow") == "Allow" {
		// Jobs that wait for a node pile up, so this counts those of an hour beyond a pod's own time.
		const mostJobs = 1000
		jobs, first := 1, cron.Schedule.Next(wellknown.Epoch)
		for at := cron.Schedule.Next(first); jobs < mostJobs && !at.IsZero() && at.Sub(first) < w.RunFor+time.Hour; {
			jobs, at = jobs+1, cron.Schedule.Next(at)
		}
		most *= jobs
	}
	if surge, _ := w.Limits(most); rolls {
		most += surge
	}
	return most
}
