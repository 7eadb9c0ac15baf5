package importer

import (
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/scenarios"
)

var (
	// passingTaint matches the taints that tell a node's state, not its group.
	passingTaint = regexp.MustCompile(
		`^(node\.kubernetes\.io/|node\.cloudprovider\.kubernetes\.io/|atlassian\.com/escalator|aws-node-termination-handler/)|ClusterAutoscaler$`,
	)
	// agentTaint matches the start-up taints of the well-known agents.
	agentTaint = regexp.MustCompile(`not-?ready|^(startup|ignore)-taint\.`)
)

// guessedStartup is how long an agent is taken to keep its taint.
const guessedStartup = 30 * time.Second

func (im *importer) isStartupTaint(key string) bool {
	return agentTaint.MatchString(key) || slices.ContainsFunc(im.program.flags, func(f flag) bool {
		return (f.name == "startup-taint" || f.name == "ignore-taint") && f.value == key ||
			f.name == "startup-taint-prefix" && strings.HasPrefix(key, f.value)
	})
}

// findTaints gives a group the taints that all of its nodes have, and as start-up taints those of agents.
func (im *importer) findTaints(g *group) {
	seen := map[scenarios.Taint]bool{}
	for _, n := range g.nodes {
		for _, t := range n.Spec.Taints {
			taint := scenarios.Taint{Key: t.Key, Value: t.Value, Effect: string(t.Effect)}
			lacks := func(other *corev1.Node) bool {
				return !slices.ContainsFunc(other.Spec.Taints, func(own corev1.Taint) bool { return own.MatchTaint(&t) })
			}
			kind := scenarios.Taint{Key: taint.Key, Effect: taint.Effect}
			switch {
			case seen[kind] || passingTaint.MatchString(t.Key):
			case im.isStartupTaint(t.Key):
				g.StartupTaints = append(g.StartupTaints, scenarios.StartupTaint{Taint: taint, For: guessedStartup})
				im.notes.add("start-up taints last 30s, and only on the groups where a node had one; correct them", t.Key)
			case slices.ContainsFunc(g.nodes, lacks):
				im.notes.add("taints that only some nodes of a group have are dropped, which a patch step can set again", t.Key)
			default:
				g.Taints = append(g.Taints, taint)
			}
			seen[kind] = true
		}
	}
}
