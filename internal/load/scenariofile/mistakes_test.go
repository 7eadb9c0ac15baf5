package scenariofile

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func withGroup(fields string) string {
	return "cloud: aws\nduration: 1h\ngroups:\n  - {" + fields + "}\n"
}

func withStep(step string) string { return base + "timeline:\n  - {" + step + "}\n" }

// Each file has one mistake, at the », and must get exactly one message.
var oneMistake = []struct{ text, want string }{
	{"»", "holds no scenario"},
	{"»- a", "takes a mapping"},
	{"»cloud: aws\ngroups: [{name: a, size: 1}]", `the scenario needs "duration"`},
	{"cloud: aws\n»durtion: 1h\ngroups: [{name: a, size: 1}]", `did you mean "duration"?`},
	{"cloud: »asw\nduration: 1h\ngroups: [{name: a, size: 1}]", `did you mean "aws"?`},
	{"cloud: aws\nduration: »401d\ngroups: [{name: a, size: 1}]", "limit of 400 days"},
	{"cloud: aws\nduration: »60\ngroups: [{name: a, size: 1}]\ntimeline: [{at: 1m, restart: {}}]", "no unit"},
	{"cloud: aws\nduration: 1h\ngroups: »[]", "must not be empty"},
	{base + "alongside: [»{name: a}]", `needs "kind"`},
	{base + "alongside: [{kind: »reference}]", "is a binary"},
	{base + "autoscaler: {kind: »descheduler}", "put it under alongside"},
	{base + "alongside: [{kind: command}, »{kind: command}]", `already a program called "command"`},
	{base + "alongside: [{kind: descheduler, args: [--a=b, »c]}]", "is not a flag"},
	{base + "autoscaler: {replicas: »6}", "limit of 5"},
	{base + "autoscaler: {»files: {../x: y}}", "not the name of a file"},
	{base + "autoscaler: {»files: {a: x, a/b: y}}", "cannot hold a/b"},
	{base + "autoscaler: {ports: [1]}\nalongside: [{kind: command, ports: [»1]}]", "taken already"},
	{base + "autoscaler: {serviceAccount: »a/b}", "no binding in objects"},
	{
		base + "autoscaler: {serviceAccount: a/b}\nobjects: [{kind: ClusterRoleBinding, metadata: {name: a}, " +
			"subjects: [{kind: ServiceAccount, namespace: a, name: b}], roleRef: »{kind: ClusterRole, name: view}}]",
		"kubectl get clusterrole view -o yaml",
	},
	{withStep("at: 1m, restart: {program: »autoscalr}"), `did you mean "autoscaler"?`},
	{withStep("at: 1m, restart: {program: »leader}"), "elects no leader"},
	{base + "version: »3", "leave the key out"},
	{base + "objects: [{kind: »Node}]", "takes no Node"},
	{base + "objects: [»missing.yaml]", "no such file"},
	{base + "objects: [{kind: ConfigMap, metadata: {name: »A}}]", "lower-case"},
	{
		base + "objects: [{kind: ConfigMap, metadata: {name: a, uid: x}}, {kind: ConfigMap, metadata: {name: »a}}]",
		"already a ConfigMap",
	},
	{base + "description: »null", "has no value"},
	{base + "workloads:»", "has no value"},
	{base + "»duration: 2h", `duplicate key "duration", first given on line 2`},
	{base + "name: x\n---\n" + base + "name: »x", "already a scenario"},
	{base + "tags: »a, b", "takes a list"},
	{base + "name: »!!str x", "tag"},
	{base + "name: »*nothing", "unknown anchor"},
	{base + "api: &a {latency: »*a}", "inside its own anchor"},
	{base + "api:\n»\tlatency: 1s", "indented with a tab"},
	{base + "name: »\"open\nseed: 1\n", "never closed"},
	{base + "api: »{latency: 1s\nseed: 1\n", "bracket that opens here"},
	{base + "api:\n    latency: 1s\n  »pageSize: 1\n", "check the indentation"},
	{"»```yaml\n" + base + "```", "Markdown fence"},
	{"version»:\u00a01\n" + base, "no-break space"},
	{"{cloud: »ｇｃｅ, duration: 1h, groups: [{name: a, size: 1}]}", "expected one of aws"},
	{base + "name: caf»\xe9", "not UTF-8"},
	{"c»\x00l\x00", "save the file as UTF-8"},

	{withGroup("name: a, size: 1, »bootime: 1m"), `did you mean "bootTime"?`},
	{withGroup("name: a, »replicas: 1"), `did you mean "size"?`},
	{withGroup("name: a, size: 1, resources: {»gpu: 1}"), "such as nvidia.com/gpu"},
	{withGroup("name: a, size: 1, resources: {»cpu: 1}"), "a key of its own"},
	{withGroup("name: a, size: 1, resources: {a.b/gpu: »0.5}"), "not a whole number"},
	{withGroup("name: a, size: 1, price: »$3"), "not a number"},
	{"cloud: magnum\nduration: 1h\ngroups: [{name: a, size: 1, »spot: true}]", "no spot servers"},
	{"cloud: magnum\nduration: 1h\ngroups: [{name: a, size: 1, cloudTags: {»team: x}}]", "only a role"},
	{withGroup("name: a, »size:1"), "space after the colon"},
	{withGroup("name: a, size: »1.5, min: 1"), "not a whole number"},
	{withGroup("name: a, size: »-1"), "negative"},
	{withGroup("name: a, size: »11, max: 10"), "above max 10"},
	{withGroup("name: a, size: »1, min: 2"), "below min 2"},
	{withGroup("name: a, size: 3, min: »4, max: 3"), "min 4 is above max 3"},
	{withGroup("name: a, size: 30, max: »lots"), "not a number"},
	{withGroup("name: a, size: »20001"), "limit of 20000"},
	{base + "timeline: [{at: 1m, resize: {min: »20001, max: 30000}}]", "limit of 20000"},
	{withGroup("name: a, size: 1, memory: »16"), "under 1Mi"},
	{withGroup("name: a, size: 1, memory: »256m"), "under 1Mi"},
	{withGroup("name: a, size: 1, memory: »16GB"), "not an amount of memory"},
	{withGroup("name: a, size: 1, cpu: »1e999999999"), "not an amount of CPU"},
	{withGroup("name: a, size: 1, cpu: »0"), "more than zero"},
	{withGroup("name: a, size: 1, age: »5M"), "not a duration"},
	{withGroup("name: a, size: 1, victim: »olddest"), `did you mean "oldest"?`},
	{withGroup("name: a, size: 1, »kind: MachineSet"), "have no kind"},
	{withGroup("name: a, size: 1, »zone: a, zones: [b]"), "not both"},
	{withGroup("name: a, size: 1, zones: [b, »b]"), "twice"},
	{withGroup("name: »a b, size: 1"), "letters, digits"},
	{withGroup("name: a, size: 1, labels: {»a/b/c: x}"), "not a Kubernetes key"},
	{withGroup("name: a, size: 1, taints: [»{key: k}]"), `a taint needs "effect"`},
	{"{cloud: gce, duration: 1h, groups: [{name: a, size: 1, zones: »[a, b]}]}", "has one zone"},
	{"{cloud: gce, duration: 1h, groups: [{name: a, size: 1, »victim: oldest}]}", "choose the victim"},
	{"{cloud: gce, duration: 1h, groups: [{name: a, size: 1}], timeline: [{at: 0, resize: {»max: 3}}]}", "bounds"},
	{
		"{cloud: magnum, duration: 1h, groups: [{name: a, size: 1}], timeline: [{at: 0, »detachServer: {node: a-0}}]}",
		"cannot leave its group",
	},
	{base + "  - {name: »workers, size: 1}", "already a group"},

	{base + "workloads: [»{name: w}]", `needs "replicas"`},
	{base + "workloads: [{name: w, daemonSet: true, »replicas: 1}]", "takes no replicas"},
	{base + "workloads: [{name: w, replicas: 1, group: »wrokers}]", `did you mean "workers"?`},
	{base + "workloads: [{name: w, replicas: 1, zone: »east}]", "no group is in the zone"},
	{base + "workloads: [{name: w, replicas: 1, priority: »high}]", "value of the priority class"},
	{base + "workloads: [{name: w, replicas: 1, spread: »hosts}]", "one zone may lead another"},
	{base + "workloads: [{name: w, daemonSet: true, »spread: true}]", "takes no spread"},
	{base + "workloads: [{name: w, replicas: 1, startOn: {»nowhere: 1}}]", "unknown group"},
	{withGroup("name: a, size: 1") + "workloads: [{name: w, replicas: 1, »startOn: {a: 2}}]", "replicas is 1"},
	{
		base + "workloads: [{name: w, replicas: 1, »resources: {a/a: 1, a/b: 1, a/c: 1, a/d: 1, a/e: 1, a/f: 1, a/g: 1}}]",
		"limit of 6",
	},
	{withGroup("name: a, size: 1, »resourcesAfter: 1m"), "needs resources"},
	{withGroup("name: a, size: 1, startupTaints: [»{key: k, effect: NoSchedule}]"), `needs "for"`},
	{withGroup("name: a, size: 1, »mixedInstances: [{instanceType: m5.large}]"), "one instance type"},
	{withGroup("name: a, size: 1, »suspendedProcesses: [Launch]"), "no processes to suspend"},
	{withGroup("name: a, size: 1, »template: {resources: {cpu: 2}}"), "a template cannot"},
	{base + "workloads: [»{name: w, replicas: 1, minAvailable: 1, maxUnavailable: 1}]", "not both"},
	{base + "timeline: [{at: 1m, stockout: {instanceType: »m5.large}}]", "no group states the instance type"},
	{base + "timeline: [{at: 1m, apiFault: {op: cloud.read, »burst: 5}}]", "burst needs rate"},
	{base + "autoscaler: {env: {»A=B: c}}", "not a variable"},
	{base + "autoscaler: {livenessProbe: {httpGet: {path: »health}}}", "not a path"},
	{base + "workloads: [{name: w, replicas: »300001}]", "limit of 300000"},
	{base + "workloads: [{name: w, replicas: 1, minAvailable: »101%}]", "more than 100%"},
	{base + "workloads: [{name: w, replicas: 1}, {name: »w, replicas: 1}]", "already a workload"},

	{base + "autoscaler: {kind: »escalater, config: {node_groups: [{name: workers}]}}", `did you mean "escalator"?`},
	{base + "autoscaler: {args: [--discovery=mig:a,»min=2]}", "quote a flag whose value holds a comma"},
	{base + "autoscaler: {args: [»--name=$(CLUSTER)]}", "nothing expands $(CLUSTER)"},
	{base + "autoscaler: {args: [»--v 4]}", "write --flag=value"},
	{base + "autoscaler: {args: [--regional, »–v=4]}", "plain hyphens"},
	{base + "autoscaler: {»config: {node_groups: [{name: workers}]}}", "add kind: escalator"},
	{
		base + "autoscaler: {kind: escalator, config: {node_groups: [{name: workers, aws: {»lifecycel: spot}}]}}",
		`did you mean "lifecycle"?`,
	},
	{base + "autoscaler: {kind: escalator, config: »absent.yaml}", "no such file"},
	{base + "autoscaler: {kind: escalator, config: ».}", "not a regular file"},
	{base + "autoscaler: {defects: [»magnum-empty-id]}", "is on magnum"},
	{base + "model: {»aws.ordr: oldest}", `did you mean "aws.order"?`},
	{base + "model: {aws.healthCheck: »5}", "no unit"},

	{base + "timeline: [»{restart: {}}]", "needs a trigger"},
	{base + "timeline: [»{at: 1m}]", "needs a verb"},
	{base + "timeline: [»{at: 1m, restart: {}, rollout: {}}]", "one verb"},
	{base + "timeline:\n  - at: 1m\n    restart:»", "{} for none"},
	{withStep("at: 1m, »explode: {}"), "expected one of at, before"},
	{withStep("at: 1m, »deleteSever: {node: workers-0}"), `did you mean "deleteServer"?`},
	{withStep("»time: 1m, restart: {}"), `did you mean "at"?`},
	{withStep("after: »5m, restart: {}"), `did you mean "at"?`},
	{withStep("at: »1h, restart: {}"), "not before the run ends"},
	{withStep("at: 1m, »nth: 2, restart: {}"), "needs before or after"},
	{withStep("before: cloud.read, »after: cloud.read, restart: {}"), "not both"},
	{withStep("at: 1m, stockout: {}, »for: 1m"), "move it inside"},
	{withStep("at: 1m, stockout: {for: »0s}"), "never ends"},
	{withStep("at: 2m, repeat: {every: 1m, until: »1m}, restart: {}"), "before at"},
	{base + "timeline: [»{at: 0, repeat: {every: 1ns}, restart: {}}]", "fire more than"},
	{withStep("before: »magnum.resize, restart: {}"), "operation of magnum"},
	{withStep("at: 0, apiFault: {op: »SetDesiredCapacity}"), `did you mean "aws.SetDesiredCapacity"?`},
	{withStep("at: 0, apiFault: {op: *»}"), "quote a value that starts with *"},
	{withStep("at: 0, apiFault: »{op: cloud.read, effect: delay}"), `needs "delay"`},
	{withStep("at: 0, apiFault: {op: cloud.read, »delay: 1s}"), "needs effect: delay"},
	{withStep("at: 0, apiFault: {op: cloud.read, status: »200}"), "not an HTTP error"},
	{withStep("at: 0, apiFault: {op: cloud.read, count: »0}"), "more than zero"},
	{withStep("at: 0, staleReads: {op: »cloud.write, lag: 1m}"), "only writes"},
	{withStep("at: 0, dropWatch: {resource: »node}"), `did you mean "nodes"?`},
	{withStep("at: 0, deleteServer: {node: »worker-1}"), `did you mean "workers-1"?`},
	{withStep("at: 0, deleteServer: {node: »workers-01}"), "GROUP-N"},
	{withStep("at: 0, deleteServer: {node: »oldst, count: 2}"), `did you mean "oldest"?`},
	{withStep("at: 0, deleteServer: »{group: workers}"), `needs "node"`},
	{withStep("at: 0, deleteServer: {node: workers-0, »count: 2}"), "count needs node: oldest"},
	{withStep("at: 0, scaleWorkload: {name: »web, replicas: 1}"), "unknown workload"},
	{withStep("at: 0, resize: »{}"), "at least one of"},
	{withStep("at: 0, resize: {size: »5, max: 4}"), "above max"},
	{withStep("at: 0, zoneOutage: {zone: »east}"), "no group is in the zone"},
	{withStep("at: 0, patch: {node: workers-0, object: »machine, merge: {a: 1}}"), "no machine object"},
	{withStep("at: 0, call: »{increaseSize: 1, decreaseTargetSize: 1}"), "exactly one of"},
	{withStep("at: 0, call: {decreaseTargetSize: »-1}"), "negative"},
	{base + "  - {name: b, size: 1}\ntimeline: [{at: 0, rollout: »{}}]", "several groups"},
	{base + "  - {name: b, size: 1}\ntimeline: [{at: 0, call: {deleteNodes: [b-0, »workers-0]}}]", "not in the group"},

	{base + "invariants: {»no-trash: off}", `did you mean "no-thrash"?`},
	{base + "invariants: {»assert: off}", "cannot be tuned"},
	{base + "invariants: {demand-met: »20m}", "takes on, off, or settings"},
	{base + "invariants: {demand-met: {»turns: 2}}", "it takes within"},
	{base + "invariants: {call-budget: »{calls: 2}}", `needs "op"`},
	{base + "invariants: {no-surplus: {utilization: »0.1}}", "not a percentage"},
	{base + "assert:\n  - always: »! x", "quote this expression"},
	{base + "assert:\n  - always: »&a ! x", "quote this expression"},
	{base + "assert:\n  - always: »!nodes.a.ready", "quote this expression"},
	{base + "assert:\n  - always: a ? b »: c", "quote this expression"},
	{base + "assert: [{always: f(a, »b)}]", "quote that value"},
	{base + "assert: [»{always: a, finally: b}]", "exactly one of"},
	{base + "assert: [{always: a, until: »2h}]", "after the run ends"},
	{base + "assert: [{always: a, from: 2m, until: »1m}]", "before from"},
	{base + "catches: {»gce-single-zone: [assert]}", "is on gce"},
	{base + "known: [{autoscaler: escalator, violates: [»no-overshot], why: x}]", `did you mean "no-overshoot"?`},
	{base + "known: [{autoscaler: escalator, versions: »newer, violates: [assert], why: x}]", "not a range"},
	{
		base + "invariants: {no-thrash: off}\nknown: [{autoscaler: escalator, violates: [»no-thrash], why: x}]",
		"turned off",
	},
}

func TestOneMistakeGetsOneMessageAtItsPlace(t *testing.T) {
	for _, tt := range oneMistake {
		t.Run(tt.want, func(t *testing.T) {
			before, after, _ := strings.Cut(tt.text, "»")
			found := mistakes(t, before+after)
			require.Len(t, found, 1, found.Error())
			assert.Contains(t, found[0].Message, tt.want)
			lines := strings.Split(before, "\n")
			assert.Equal(
				t,
				[2]int{len(lines), utf8.RuneCountInString(lines[len(lines)-1]) + 1},
				[2]int{found[0].Line, found[0].Column},
				found[0].Message,
			)
		})
	}
}

func TestEveryMistakeIsReportedAtOnce(t *testing.T) {
	assert.EqualError(t, mistakes(t, `cloud: aws
duration: 1h
groups: [{name: workers, size: 11, max: 10, bootTime: 5}]
timeline:
  - {at: 2h, deleteServer: {node: worker-0}}
---
cloud: oracle
duration: 1h
groups: [{name: workers}]
`), `test.yaml:3:32: size 11 is above max 10
test.yaml:3:55: bootTime: "5" has no unit; add s, m, h or d
test.yaml:5:10: at 2h is not before the run ends at 1h
test.yaml:5:35: the node "worker-0" is in no group; did you mean "workers-0"?
test.yaml:7:8: unknown cloud "oracle"; expected one of aws, clusterapi, gce, magnum
test.yaml:9:10: a group needs "size"`)
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	deep := "a0: &a0 [x]\n"
	for i := 1; i < 120; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
		deep += fmt.Sprintf("a%d: &a%[1]d [*a%d]\n", i, i-1)
	}
	for name, tt := range map[string]struct{ text, want string }{
		"size":           {base + "#" + strings.Repeat("x", MaxFileSize), "limit of 4 MiB"},
		"aliases":        {bomb, "aliases expanded"},
		"depth":          {strings.Repeat("[", 101) + strings.Repeat("]", 101), "100 levels"},
		"parser's depth": {strings.Repeat("[", 20_000), "100 levels"},
		"aliased depth":  {deep, "100 levels"},
		"groups":         {base + strings.Repeat("  - {name: a, size: 0}\n", maxGroups), "limit of 1000"},
		"assertions":     {base + "assert: [&a {finally: 'true'}" + strings.Repeat(",*a", maxAssertions) + "]", "limit of 1000"},
		"steps":          {base + "timeline: [&s {at: 0, restart: {}}" + strings.Repeat(",*s", maxSteps) + "]", "limit of 100000"},
	} {
		found := mistakes(t, tt.text)
		assert.Contains(t, found[0].Message, tt.want, name)
	}
}

func TestAFloodOfMistakesIsCounted(t *testing.T) {
	text := base
	for i := range maxMistakes + 50 {
		text += fmt.Sprintf("key%d: 1\n", i)
	}
	found := mistakes(t, text)
	require.Len(t, found, maxMistakes+1)
	assert.Equal(t, "and at least 50 more mistakes", found[maxMistakes].Message)
}

func TestOnlyKeysAndValuesCountTowardsTheirLimit(t *testing.T) {
	found := mistakes(t, base+"model: {"+strings.Repeat("a,", maxValues/2)+"}")
	assert.Contains(t, found[0].Message, "more keys and values than the limit of 1200000")

	commas := "description: '[" + strings.Repeat("a,", maxValues+1) + "'"
	_, _, err := Load("big.yaml", []byte(base+commas), testCatalog())
	require.NoError(t, err)
}
