package reference_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/scenarios"
)

var (
	chaosFrom = flag.Int("chaos.from", 1, "the first seed of TestHoldsUnderRandomFaults")
	chaosRuns = flag.Int("chaos.runs", 10, "its seeds on each cloud")
)

func TestHoldsUnderRandomFaults(t *testing.T) {
	fixture.Slow(t)
	for _, cloud := range registry.Catalog().Clouds {
		excused := 0
		for seed := *chaosFrom; seed < *chaosFrom+*chaosRuns; seed++ {
			t.Run(fmt.Sprintf("%s/%d", cloud.Name, seed), func(t *testing.T) {
				text := randomScenario(cloud, seed)
				defer func() {
					if t.Failed() {
						t.Log(text)
					}
				}()
				result := run(t, fixture.Scenario(t, text))
				requirePassed(t, result)
				excused += min(len(result.Excused), 1)
			})
		}
		t.Logf("%s: %d runs had an excused violation", cloud.Name, excused)
	}
}

// dice writes a scenario with a troubled start and a calm end.
type dice struct {
	*rand.Rand
	cloud  catalog.Cloud
	groups []string
	zones  []string
	// verbs picks the few that one scenario uses, so that they meet each other often.
	verbs []int
	// placed counts the workloads that ask more of a node than room.
	placed int
}

func (d *dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func randomScenario(c catalog.Cloud, seed int) string {
	d := &dice{Rand: rand.New(rand.NewPCG(uint64(seed), uint64(len(c.Name)))), cloud: c, placed: seed % 2 * 2}
	lines := []string{"cloud: " + c.Name, fmt.Sprint("seed: ", seed), "duration: 3h30m", "groups:"}
	for i := range 1 + d.IntN(3) {
		lines = append(lines, "  - "+d.group(fmt.Sprintf("pool-%c", 'a'+i)))
	}
	lines = append(lines, "workloads:")
	for _, name := range []string{"one", "two"} {
		lines = append(
			lines,
			fmt.Sprintf(
				"  - {name: %s, replicas: %d, cpu: %s%s%s}",
				name,
				d.IntN(6),
				d.pick("500m", "1", "2", "3"),
				d.pick("", ", group: "+d.pick(d.groups...), ", zone: "+d.pick(d.zones...)),
				d.pick(
					"",
					"",
					", minAvailable: 1",
					", minAvailable: 100%",
					", runFor: 15m",
					", tolerations: [{key: team, operator: Exists}]",
				),
			),
		)
	}
	for _, name := range []string{"three", "four"}[:d.placed] {
		lines = append(
			lines,
			fmt.Sprintf(
				"  - {name: %s, replicas: %d, cpu: %s%s%s%s}",
				name,
				d.IntN(12),
				d.pick("200m", "1", "3"),
				d.pick(
					"",
					", spread: true",
					", spread: true",
					", spread: 2",
				),
				d.pick("", ", priority: 100", ", priority: -1", ", priority: -20"),
				d.pick(
					"",
					"",
					", resources: {nvidia.com/gpu: 1}",
					", resources: {example.com/fpga: 2}",
					", nodeSelector: {tier: x}",
					`, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}`,
				),
			),
		)
	}
	if d.IntN(3) == 0 {
		lines = append(lines, "  - {name: logs, daemonSet: true, cpu: 200m}")
	}
	lines = append(lines, fmt.Sprintf(
		"autoscaler: {loop: %t, args: [%q, %s]}",
		d.IntN(8) > 0,
		d.pick("--v=1", "--node-group-auto-discovery="+discovery[c.Name]),
		d.pick(
			"--v=1",
			"--v=1",
			"--scan-interval=1m",
			"--scale-down-unneeded-time=1m, --scale-down-delay-after-add=0s",
			"--scale-down-enabled=false",
		),
	))
	lines = append(
		lines,
		"api: {"+d.pick("", "", "latency: 0s", "latency: 300ms", "pageSize: 2")+"}",
		"model: {"+d.model()+"}",
		"timeline:",
	)
	lines = append(lines,
		fmt.Sprintf("  - {at: %dm, optional: true, scaleWorkload: {name: one, replicas: %d}}", d.IntN(15), 4+d.IntN(8)),
		fmt.Sprintf("  - {at: %dm, optional: true, scaleWorkload: {name: one, replicas: %d}}", 15+d.IntN(20), d.IntN(3)))
	for range 2 + d.IntN(6) {
		d.verbs = append(d.verbs, d.Int())
	}
	races := 1 + d.IntN(3)
	for i := range 2 + d.IntN(8) {
		trigger := fmt.Sprintf("at: %dm%ds", d.IntN(45), d.IntN(2)*d.IntN(60))
		if d.IntN(4) < races {
			trigger += fmt.Sprintf(
				", %s: %s",
				d.pick("before", "after"),
				d.pick("cloud.write", "cloud.write", "cloud.read", "kube.nodes.update", "kube.pods/eviction.create", d.aim()),
			)
		}
		lines = append(lines, fmt.Sprintf("  - {%s, optional: true, %s}", trigger, d.verb(i)))
	}
	return strings.Join(lines, "\n")
}

// model flips one switch, or none. It leaves alone those under which a pool ignores what it is told.
func (d *dice) model() string {
	s := d.cloud.Switches[d.IntN(len(d.cloud.Switches))]
	switch {
	case d.IntN(2) == 0 || s.Name == "clusterapi.poolVictim" || s.Name == "clusterapi.poolHonoursMark":
		return ""
	case len(s.Values) > 0:
		return s.Name + ": " + d.pick(s.Values...)
	case s.Default == "true" || s.Default == "false":
		return fmt.Sprintf("%s: %t", s.Name, s.Default == "false")
	}
	return s.Name + ": " + d.pick("15s", "2m")
}

// aim returns an operation between the others of a deletion.
func (d *dice) aim() string {
	if d.cloud.Name == scenarios.ClusterAPI {
		return d.pick("kube.machines.update", "kube.*/scale.update")
	}
	return "kube.pods.list"
}

func (d *dice) group(name string) string {
	least := d.IntN(3)
	size := least + d.IntN(4)
	zones := []string{d.pick("a", "b", "c")}
	if d.cloud.MultiZone && d.IntN(3) == 0 {
		zones = []string{"a", "b", "c"}
	}
	d.groups, d.zones = append(d.groups, name), append(d.zones, zones...)
	extra := d.pick(
		"",
		"",
		"",
		", cpu: 8",
		", bootTime: 7m",
		", deleteTime: 4m",
		", taints: [{key: team, value: x, effect: NoSchedule}]",
	)
	if d.placed > 0 {
		extra += d.pick(
			"",
			", resources: {nvidia.com/gpu: 2}",
			", resources: {nvidia.com/gpu: 1, example.com/fpga: 4}",
			", resources: {pods: 4}",
		) +
			d.pick(
				"",
				", labels: {tier: x}",
			)
	}
	if d.cloud.Name == scenarios.ClusterAPI {
		extra += ", kind: " + d.pick(
			scenarios.MachineDeployment,
			scenarios.MachineSet,
			scenarios.MachinePool,
			scenarios.MachinePoolWithoutMachines,
		)
	}
	return fmt.Sprintf(
		"{name: %s, size: %d, min: %d, max: %d, zones: [%s]%s}",
		name,
		size,
		least,
		max(size, 1)+d.IntN(8),
		strings.Join(zones, ", "),
		extra,
	)
}

func (d *dice) verb(i int) string {
	group, zone, span := d.pick(d.groups...), d.pick(d.zones...), d.pick("30s", "3m", "12m", "30m", "1d")
	nodes := fmt.Sprintf(
		"group: %s, node: %s%s",
		group,
		d.pick("oldest", "newest", "random"),
		d.pick("", "", ", count: 2", ", count: 100%"),
	)
	op := d.pick(
		"cloud.write",
		"cloud.write",
		"cloud.read",
		"kube.nodes.write",
		"kube.nodes.read",
		"kube.pods.read",
		"kube.pods/eviction.create",
		`"*"`,
	)
	scale := fmt.Sprintf(
		"scaleWorkload: {name: %s, replicas: %d}",
		d.pick([]string{"one", "two", "three", "four"}[:2+d.placed]...),
		d.IntN(3)*d.IntN(8),
	)
	resize := fmt.Sprintf("resize: {group: %s, size: %d}", group, d.IntN(7))
	if d.cloud.Bounds && d.IntN(2) == 0 {
		least := d.IntN(4)
		resize = fmt.Sprintf("resize: {group: %s, min: %d, max: %d}", group, least, least+1+d.IntN(4))
	}
	verbs := []string{
		scale,
		scale,
		resize,
		resize,
		"deleteServer: {" + nodes + "}",
		"deleteNode: {" + nodes + "}",
		"reclaim: {" + nodes + "}",
		"stopNode: {" + nodes + ", for: " + span + "}",
		"holdDeletion: {group: " + group + ", for: " + span + "}",
		"patch: {" + nodes + ", merge: " + d.pick("{spec: {unschedulable: true}}", `{spec: {providerID: ""}}`,
			`{metadata: {annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}}}`) + "}",
		fmt.Sprintf("createGroup: {name: pool-n%d, size: %d, zone: %s}", i, 1+d.IntN(3), zone),
		d.pick("deleteGroup", "rollout", "rollout") + ": {group: " + group + "}",
		fmt.Sprintf("stockout: {%s, allow: %d, for: %s}", d.pick("group: "+group, "zone: "+zone), d.IntN(2), span),
		"neverJoin: {group: " + group + ", for: " + span + "}",
		"slowJoin: {group: " + group + ", for: " + span + ", delay: " + d.pick("5m", "13m", "20m") + "}",
		d.pick("zoneOutage", "zoneSplit") + ": {zone: " + zone + ", for: " + span + "}",
		fmt.Sprintf(
			"apiFault: {op: %s, effect: %s, for: %s%s}",
			op,
			d.pick("error", "throttle", "conflict", "hang", "lostReply", "lostReply"),
			span,
			d.pick("", ", count: 1", ", group: "+group),
		),
		fmt.Sprintf("apiFault: {op: %s, effect: delay, delay: %s, for: %s}", op, d.pick("8s", "25s", "2m"), span),
		fmt.Sprintf(
			"staleReads: {op: %s, lag: %s, for: %s}",
			d.pick("cloud.read", "kube.nodes.read", "kube.pods.read", `"*"`),
			d.pick("20s", "3m", "20m"),
			span,
		),
		`dropWatch: {resource: "*"}`,
		"restart: {for: " + d.pick("10s", "3m") + "}",
		fmt.Sprintf("call: {group: %s, %s, times: %d, retries: %d}", group, d.pick(
			"increaseSize: 2",
			"decreaseTargetSize: 1",
			fmt.Sprintf(
				"deleteNodes: [%s-%d]",
				group,
				d.IntN(3),
			),
			fmt.Sprintf("deleteNodes: [%s-0, %s-1]", group, group),
		), 1+d.IntN(2), d.IntN(2)),
	}
	return verbs[d.verbs[d.IntN(len(d.verbs))]%len(verbs)]
}
