package karpenterconf

import (
	"time"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/autoscaler/marks"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/scenarios"
)

// Policy says how Karpenter treats a group. What a NodePool itself asks for is in the world, since it can change.
func (s Settings) Policy(g scenarios.Group) autoscaler.Policy {
	batch, _ := time.ParseDuration(s.value("BATCH_MAX_DURATION"))
	return autoscaler.Policy{
		Unmanaged: !g.Managed, Marks: marks.Karpenter, HeedsNotices: s.value("INTERRUPTION_QUEUE") != "",
		ScaleUpDelay: batch, JoinTimeout: 15 * time.Minute, Retry: time.Minute,
		// It gives up a launch after 5 minutes, a wait for replacements after 10, and looks at a quiet cluster every 5.
		Backoff: 5 * time.Minute, MarkGrace: 10 * time.Minute, ScaleDownDelay: 5 * time.Minute,
		OptedOut:    optsOut,
		PodOptedOut: func(w *manifest.Workload) bool { return optsOut(w.Template.Annotations) },
		// The annotation can also be a duration, after which it lapses.
		Unevictable: func(w *manifest.Workload) bool { return w.Template.Annotations[karpenter.DoNotDisrupt] != "" },
		Expendable: func(w *manifest.Workload) bool {
			return w.Toleration(scenarios.Taint{Key: karpenter.DisruptedTaint, Effect: "NoSchedule"}) != nil
		},
	}
}

func optsOut(annotations map[string]string) bool {
	return annotations[karpenter.DoNotDisrupt] == "true"
}
