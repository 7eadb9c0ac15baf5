package manifest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// The annotations that say what no manifest does. Each means what the short form's key does.
const (
	StartTimeAnnotation = "simrun/start-time"
	StopTimeAnnotation  = "simrun/stop-time"
	RunForAnnotation    = "simrun/run-for"
	StartOnAnnotation   = "simrun/start-on"
)

const (
	defaultGrace     = 30 * time.Second
	defaultStartTime = 10 * time.Second
	defaultStopTime  = 5 * time.Second
	// defaultRunFor is for a CronJob, whose pods would otherwise pile up.
	defaultRunFor = time.Minute
)

// Time gives a workload the times that its probes and hooks imply.
func (c *Cluster) Time(w *Workload) {
	w.StartTime, w.StopTime = defaultStartTime, defaultStopTime
	for _, container := range w.Template.Spec.Containers {
		for _, probe := range []*corev1.Probe{container.StartupProbe, container.ReadinessProbe} {
			if probe != nil {
				w.StartTime = max(w.StartTime, time.Duration(probe.InitialDelaySeconds)*time.Second)
			}
		}
		w.StopTime = max(w.StopTime, defaultStopTime+PreStopSleep(container))
	}
}

var sleepCommand = regexp.MustCompile(`\bsleep (\d{1,6})s?\b`)

// PreStopSleep is how long a container's hook sleeps before it is told to stop.
func PreStopSleep(container corev1.Container) time.Duration {
	if container.Lifecycle == nil || container.Lifecycle.PreStop == nil {
		return 0
	}
	var seconds int64
	if hook := container.Lifecycle.PreStop; hook.Sleep != nil {
		seconds = min(hook.Sleep.Seconds, 1<<32)
	} else if hook.Exec != nil {
		if match := sleepCommand.FindStringSubmatch(strings.Join(hook.Exec.Command, " ")); match != nil {
			seconds, _ = strconv.ParseInt(match[1], 10, 64) // The pattern has let only digits through.
		}
	}
	return time.Duration(seconds) * time.Second
}

func (c *Cluster) readAnnotations(w *Workload, annotations map[string]string) {
	c.Time(w)
	known := []string{
		OwnerAnnotation, OwnerScalesAnnotation, RunForAnnotation, StartOnAnnotation, StartTimeAnnotation, StopTimeAnnotation,
	}
	times := map[string]*time.Duration{
		StartTimeAnnotation: &w.StartTime, StopTimeAnnotation: &w.StopTime, RunForAnnotation: &w.RunFor,
	}
	for _, key := range sortedKeys(annotations) {
		path, text := w.Path+".metadata.annotations."+key, annotations[key]
		switch {
		case key == OwnerAnnotation, key == OwnerScalesAnnotation:
			c.readOperator(path, w, annotations)
		case key == StartOnAnnotation:
			c.readStartOn(path, w, text)
		case key == RunForAnnotation && w.Kind != Job:
			c.refuse(path, "only the pods of a Job finish, so %s has no effect here", key)
		case times[key] != nil:
			length, err := time.ParseDuration(text)
			if err != nil || length < 0 || length > 400*24*time.Hour {
				c.refuse(path, "%s: %s is not a duration, such as 90s or 1h30m", key, prose.Quote(text))
			}
			*times[key] = length
		case strings.HasPrefix(key, "simrun/"):
			c.refuse(path, "unknown annotation %s; %s", prose.Quote(key), prose.Suggest(key, known))
		}
	}
}

func (c *Cluster) readStartOn(path string, w *Workload, text string) {
	w.StartOn = map[string]int{}
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		name, count, _ := strings.Cut(pair, "=")
		pods, err := strconv.Atoi(count)
		switch {
		case err != nil || pods < 0:
			c.refuse(path, "%s takes GROUP=PODS,GROUP=PODS, not %s", StartOnAnnotation, prose.Quote(text))
		case !slices.ContainsFunc(c.groups, func(g scenarios.Group) bool { return g.Name == name }):
			c.refuse(path, "%s names the unknown group %s", StartOnAnnotation, prose.Quote(name))
		}
		w.StartOn[name] = pods
	}
}
