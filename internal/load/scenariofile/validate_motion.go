package scenariofile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// namedWorkload returns the one that a verb names, or nil.
func (v *validator) namedWorkload(path, name string) *manifest.Workload {
	return v.workloadAt(path+".name", name)
}

func (v *validator) workloadAt(path, name string) *manifest.Workload {
	w := v.workloads[name]
	if w == nil && v.has(path) && !v.root.locate("workloads").rejected && !v.root.locate("objects").rejected {
		v.refuse(path, "unknown workload %s; %s", prose.Quote(name), v.suggest(name, sortedKeys(v.workloads)))
	}
	return w
}

func (v *validator) scalable(path, name string) {
	switch w := v.namedWorkload(path, name); {
	case w == nil:
	case w.Kind == manifest.DaemonSet:
		v.refuse(path+".name", "%q is a daemonSet, which has no replicas", name)
	case w.Kind == manifest.Bare:
		v.refuse(path+".name", "%q is a bare pod, which has no replicas", name)
	case w.Cron != nil:
		v.refuse(path+".name", "%q is a CronJob, which has no replicas", name)
	}
}

func (v *validator) loadable(path, name string) {
	follows := func(s *manifest.Scaler) bool { return s.Workload == name && len(s.Targets) > 0 }
	if v.namedWorkload(path, name) != nil && !slices.ContainsFunc(v.scalers, follows) && v.failures == 0 {
		v.refuse(path+".name", "no HorizontalPodAutoscaler follows the CPU of %q, so its load would change nothing; "+
			"add one to objects, or set its replicas", name)
	}
}

func (v *validator) deploy(path string, d *scenarios.Deploy) {
	switch w := v.namedWorkload(path, d.Name); {
	case w == nil:
	case w.Strategy.Type == "":
		const only = "%q is a %s; only a Deployment, a StatefulSet or a DaemonSet rolls out"
		v.refuse(path+".name", only, d.Name, w.ObjectKind())
	case w.Strategy.Paused:
		v.warn(path+".name", "%q is paused, so nothing rolls out", d.Name)
	}
}

func (v *validator) curve(path string, c *scenarios.Curve) {
	c.Column = ""
	switch replicas, cpu := v.has(path+".replicas"), v.has(path+".cpu"); {
	case replicas == cpu:
		v.refuseKey(path, `a curve takes either "replicas" or "cpu"`)
	case replicas:
		v.scalable(path, c.Name)
	default:
		v.loadable(path, c.Name)
		if highest(c.CPU) > 1e9 {
			v.refuse(path+".cpu", "the curve reaches %g cores; its values must count cores", highest(c.CPU))
		}
	}
}

func highest(points scenarios.Series) (most float64) {
	for _, p := range points {
		most = max(most, p.Value)
	}
	return most
}

// applied checks what the apply steps bring, as far as that needs no other object.
func (v *validator) applied() {
	for i, step := range v.sc.Timeline {
		if step.Apply == nil {
			continue
		}
		path := index("timeline", i) + ".apply"
		v.shortWorkloads(path+".workloads", step.Apply.Workloads)
		v.objects(path+".objects", step.Apply.Objects)
		if len(step.Apply.Objects)+len(step.Apply.Workloads) == 0 && v.failures == 0 {
			v.refuseKey(path, `apply needs "objects" or "workloads" that a run reads`)
		}
	}
}

// describeMotion sums up the verbs whose fields would fill a page, and returns "" for the others.
func describeMotion(s scenarios.Step) string {
	switch {
	case s.Curve != nil:
		key, points := "replicas", s.Curve.Replicas
		if len(points) == 0 {
			key, points = "cpu", s.Curve.CPU
		}
		return fmt.Sprintf("curve name=%s %s=(%s)", s.Curve.Name, key, prose.Plural(len(points), "point"))
	case s.Apply != nil:
		names := slices.Concat(
			namesOf(s.Apply.Workloads, func(w scenarios.Workload) string { return w.Name }),
			namesOf(s.Apply.Objects, func(o scenarios.Object) string { return strings.ToLower(o.Kind) + "/" + o.Metadata.Name }),
		)
		const shown = 5
		if len(names) > shown {
			names = append(names[:shown], fmt.Sprintf("and %d more", len(names)-shown))
		}
		return "apply " + cmp.Or(strings.Join(names, " "), "nothing")
	}
	return ""
}
