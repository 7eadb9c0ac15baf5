package binary

import (
	"strings"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/providers/internal/escalatorconf"
	"github.com/simrun/simrun/scenarios"
)

const nodeGroupsFile = "nodegroups.yaml"

func (b *Binary) escalator(sc *scenarios.Scenario) (*launch, error) {
	config, err := escalatorconf.Resolve(sc, b.version)
	if err != nil {
		return nil, err
	}
	l := &launch{plan: autoscaler.Plan{Policy: config.Policy, Warnings: config.Warnings}, spec: surroundings(sc.Cloud)}
	l.spec.Refusal = refusal(b.kind)
	l.spec.Files[nodeGroupsFile] = config.Document()

	// Escalator refuses a flag that is given twice, so the user's two that connect it must go.
	for i, args := 0, sc.Autoscaler.Args; i < len(args); i++ {
		name, _, hasValue := strings.Cut(args[i], "=")
		switch {
		case i == 0 && !strings.HasPrefix(name, "-"): // the command, pasted with its flags
		case name != "--nodegroups" && name != "--kubeconfig":
			l.spec.Args = append(l.spec.Args, args[i])
		case !hasValue:
			i++
		}
	}
	l.elect(sc, "--leader-elect")
	l.spec.Args = append(l.spec.Args, "--kubeconfig="+inDir(kubeconfigFile), "--nodegroups="+inDir(nodeGroupsFile))
	return l, nil
}
