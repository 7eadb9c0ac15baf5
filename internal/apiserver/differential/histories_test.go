package differential

import (
	"fmt"
	"math/rand/v2"
	"time"
)

type history struct {
	name  string
	nodes int
	moves []move
}

// workload is a manifest. Spec and pod are further keys of its own spec and of its pods', each with a comma after it.
func workload(kind, name, image, cpu, spec, pod string) move {
	if kind != "Job" {
		spec += fmt.Sprintf(" selector: {matchLabels: {app: %s}},", name)
	}
	return apply(fmt.Sprintf(`{kind: %s, metadata: {name: %s}, spec: {%s template: {metadata: {labels: {app: %[2]s}},
		spec: {POD, %[4]s containers: [{name: main, image: %s, resources: {requests: {cpu: %s}}}]}}}}`,
		kind, name, spec, pod, image, cpu))
}

func web(kind, image, spec string) move { return workload(kind, "web", image, "10m", spec, "") }

func job(spec string) move { return workload("Job", "job", "v1", "10m", spec, "restartPolicy: Never,") }

func budget(spec string) move {
	return apply(
		`{kind: PodDisruptionBudget, metadata: {name: web}, spec: {` + spec + `, selector: {matchLabels: {app: web}}}}`,
	)
}

func onNodes(operator, indexes string) string {
	return fmt.Sprintf(`affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
		{matchExpressions: [{key: index, operator: %s, values: [%s]}]}]}}},`, operator, indexes)
}

const (
	impatient = `tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 12}],`
	cordon    = `{"spec":{"unschedulable":true}}`
)

var scripted = []history{
	{"replicaset-drops-the-least-advanced", 1, []move{
		workload("ReplicaSet", "web", "v1", "1", "replicas: 2,", ""), round, scale("web", 6), scale("web", 3), round,
		remove("ready"), workload("ReplicaSet", "web", "v2", "1", "replicas: 4,", ""), round, scale("web", 0), round,
	}},
	{"deployment-rolls", 2, []move{
		web("Deployment", "v1", "replicas: 5,"), round, web("Deployment", "v2", "replicas: 5,"), round, round, round,
	}},
	{"deployment-stalls-and-scales", 2, []move{
		web("Deployment", "v1", "replicas: 10, strategy: {rollingUpdate: {maxSurge: 3, maxUnavailable: 2}},"), round,
		deploy(true), round, scale("web", 15), round, scale("web", 4), round, deploy(false), round, round,
	}},
	{"deployment-rolls-back", 2, []move{
		web("Deployment", "v1", "replicas: 4,"), round, web("Deployment", "v2", "replicas: 4,"),
		web("Deployment", "v1", "replicas: 4,"), round, round,
	}},
	{"deployment-recreates", 2, []move{
		web("Deployment", "v1", "replicas: 3, strategy: {type: Recreate},"), round, deploy(false), round, round,
	}},
	{"deployment-is-paused", 1, []move{
		web("Deployment", "v1", "replicas: 2,"), round, web("Deployment", "v2", "replicas: 2, paused: true,"),
		web("Deployment", "v2", "replicas: 3, paused: true,"), round, web("Deployment", "v2", "replicas: 3,"), round,
	}},
	{"statefulset-is-ordered", 2, []move{
		web("StatefulSet", "v1", "replicas: 3,"), round, round, round, deploy(false), round, round, evict("web-0", 0),
		round, round, round, scale("web", 1), round, round, round, round,
	}},
	{
		"statefulset-has-a-partition",
		2,
		[]move{
			web("StatefulSet", "v1", "replicas: 3, podManagementPolicy: Parallel,"),
			round,
			web(
				"StatefulSet",
				"v2",
				"replicas: 3, podManagementPolicy: Parallel, updateStrategy: {rollingUpdate: {partition: 2}},",
			),
			round,
			round,
			remove("web-0"),
			round,
			round,
		},
	},
	{"statefulset-stays-broken", 1, []move{
		web("StatefulSet", "v1", "replicas: 2,"), round, round, deploy(true), round, round, deploy(false),
		round, remove("web-1"), round, round,
	}},
	{"daemonset-does-not-fit", 2, []move{
		workload("Deployment", "big", "v1", "3800m", "replicas: 1,", ""), workload("DaemonSet", "web", "v1", "500m", "", ""),
		round, scale("big", 0), round, patchNode(0, cordon), remove("ready"), round, round,
	}},
	{
		"daemonset-follows-labels",
		3,
		[]move{
			workload("DaemonSet", "web", "v1", "10m", "", onNodes("NotIn", `"9"`)),
			round,
			patchNode(1, `{"metadata":{"labels":{"index":"9"}}}`),
			round,
			patchNode(
				2,
				`{"spec":{"taints":[{"key":"a","effect":"NoExecute"}]}}`,
			),
			round,
			patchNode(2, `{"spec":{"taints":null}}`),
		},
	},
	{"daemonset-rolls", 3, []move{
		web("DaemonSet", "v1", "updateStrategy: {rollingUpdate: {maxUnavailable: 50%}},"), round, deploy(false),
		round, round, round, round, deploy(true), round, round, deploy(false), round,
	}},
	{"daemonset-surges", 3, []move{
		web("DaemonSet", "v1", "updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}},"), round,
		deploy(false), round, round, round, round,
	}},
	{"job-completes", 1, []move{job("parallelism: 2, completions: 3,"), round, round, round, round}},
	{"job-backs-off-and-gives-up", 1, []move{
		job("parallelism: 2, completions: 2, backoffLimit: 2,"), evict("starting", 0), wait(10 * time.Second),
		evict("starting", 0), wait(20 * time.Second), evict("starting", 0), round,
	}},
	{"job-ignores-disruption", 1, []move{
		job("backoffLimit: 0, podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]},"),
		evict("starting", 0), round, wait(10 * time.Second), remove("starting"), round,
	}},
	{"budget-and-unready-pods", 2, []move{
		web("Deployment", "v1", "replicas: 1,"), budget("maxUnavailable: 1"), evict("starting", 0), round,
		scale("web", 3), evict("starting", 0), round, evict("ready", 0), evict("ready", 0), evict("starting", 0),
		budget("minAvailable: 100%, unhealthyPodEvictionPolicy: AlwaysAllow"), evict("starting", 0),
	}},
	{"budget-in-a-rollout", 2, []move{
		web("Deployment", "v1", "replicas: 4, strategy: {rollingUpdate: {maxUnavailable: 0}},"), round,
		budget("maxUnavailable: 30%"), deploy(true), evict("ready", 0), evict("ready", 0), evict("ready", 0),
	}},
	{"budget-without-a-scale", 2, []move{
		web("DaemonSet", "v1", ""), budget("maxUnavailable: 1"), round, evict("ready", 0),
		budget("minAvailable: 1"), evict("ready", 0), evict("ready", 0),
	}},
	{"node-falls-silent", 3, []move{
		workload("Deployment", "web", "v1", "10m", "replicas: 2,", impatient+onNodes("In", `"0"`)),
		workload("StatefulSet", "db", "v1", "10m", "replicas: 1,", impatient+onNodes("In", `"0"`)),
		workload("DaemonSet", "agent", "v1", "10m", "", ""), round, silence(0), wait(monitorGrace), wait(12 * time.Second),
		round, resume(0), round,
	}},
	{"node-zone-is-mostly-silent", 4, []move{
		workload("Deployment", "web", "v1", "3", "replicas: 4,", ""), round,
		// The real controller taints whichever it finds first, so one has a head start.
		silence(0), wait(5 * time.Second), silence(1, 2), wait(monitorGrace), wait(15 * time.Second),
	}},
	{"node-is-deleted", 2, []move{
		workload("Deployment", "web", "v1", "3", "replicas: 2,", ""), round, deleteNode(0), wait(50 * time.Second),
	}},
}

// drawHistory rolls, scales and disturbs one workload at random.
func drawHistory(seed uint64, serial int) history {
	dice := rand.New(rand.NewPCG(seed, uint64(serial)))
	among := func(choices ...string) string { return choices[dice.IntN(len(choices))] }
	kind, spec := "Deployment", fmt.Sprintf("replicas: %d,", 1+dice.IntN(6))
	switch serial % 4 {
	case 0:
		kind, spec = "StatefulSet", spec+" podManagementPolicy: "+among("Parallel", "OrderedReady")+","
	case 1:
		kind, spec = "DaemonSet", "updateStrategy: {rollingUpdate: {maxUnavailable: "+among("1", "2", "100%")+"}},"
	default:
		spec += " strategy: {rollingUpdate: {" + among("maxSurge: 1, maxUnavailable: 0", "maxSurge: 0, maxUnavailable: 1",
			"maxSurge: 50%, maxUnavailable: 50%", "maxSurge: 25%", "maxSurge: 100%, maxUnavailable: 10%") + "}},"
	}
	h := history{fmt.Sprint("generated-", serial), 3, []move{web(kind, "v1", spec), round}}
	if dice.IntN(2) == 0 {
		h.moves = append(h.moves, budget(among("minAvailable: 2", "maxUnavailable: 1", "minAvailable: 50%")))
	}
	for range 10 {
		next := round
		switch dice.IntN(8) {
		case 0, 1:
			next = deploy(dice.IntN(3) == 0)
		case 2:
			if kind != "DaemonSet" {
				next = scale("web", dice.IntN(8))
			}
		case 3:
			next = evict(among("ready", "starting"), dice.IntN(8))
		}
		h.moves = append(h.moves, next)
	}
	return h
}
