package binary

import (
	"slices"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/providers/internal/argv"
	"github.com/simrun/simrun/scenarios"
)

// descheduler finds the cluster as it does in a pod.
func (b *Binary) descheduler(sc *scenarios.Scenario) (*launch, error) {
	l := &launch{spec: inPod(sc)}
	l.spec.Refusal = refusal(b.kind)
	l.spec.Args = slices.DeleteFunc(slices.Clone(sc.Autoscaler.Args), func(arg string) bool {
		return slices.Contains([]string{"kubeconfig", "client-connection-kubeconfig", "secure-port"}, argv.FlagName(arg))
	})
	if !hasFlag(l.spec.Args, "descheduling-interval") {
		return nil, &autoscaler.Misconfigured{Problems: []catalog.Problem{{
			Path: "autoscaler.args", Message: "the descheduler would run once and exit; " +
				"give it --descheduling-interval=5m, or whatever its CronJob's schedule comes to",
		}}}
	}
	// Nobody reads its metrics, and making a certificate for them takes longer than an hour's run.
	l.spec.Args = append(l.spec.Args, "--secure-port=0")
	l.elect(sc, "--leader-elect=true")
	return l, nil
}

func hasFlag(args []string, name string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return argv.FlagName(arg) == name })
}

// elect adds the flag that turns leader election on, if there are replicas and the scenario has not decided that.
func (l *launch) elect(sc *scenarios.Scenario, flag string) {
	name := argv.FlagName(flag)
	if sc.Autoscaler.Replicas > 0 && !hasFlag(l.spec.Args, name) && !hasFlag(l.spec.Args, "no-"+name) {
		l.spec.Args = append(l.spec.Args, flag)
	}
}
