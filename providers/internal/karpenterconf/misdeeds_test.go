package karpenterconf_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/internal/karpenterconf"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// hand is a program that does to a pool whatever a test says, through the APIs that Karpenter uses.
type hand struct {
	t   *testing.T
	ctx context.Context
	env autoscaler.Env
}

const claims = "/apis/karpenter.sh/v1/nodeclaims/"

func (h hand) send(method, address, contentType, body string) string {
	r, _ := http.NewRequestWithContext(h.ctx, method, address, strings.NewReader(body))
	r.Header.Set("Content-Type", contentType)
	response, err := h.env.Transport.RoundTrip(r)
	if err != nil {
		return "{}"
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	assert.Less(h.t, response.StatusCode, 300, "%s %s: %s", method, address, answer)
	return string(answer)
}

func (h hand) kube(method, path, body string) string {
	contentType := "application/json"
	if method == http.MethodPatch {
		contentType = "application/merge-patch+json"
	}
	return h.send(method, "http://"+wellknown.KubernetesHost+path, contentType, body)
}

func (h hand) ec2(action, form string) string {
	return h.send(http.MethodPost, "https://ec2.us-east-1.amazonaws.com/", "", "Action="+action+"&"+form)
}

func (h hand) wait(d time.Duration) {
	select {
	case <-h.ctx.Done():
	case <-time.After(d):
	}
}

func (h hand) status(claim string) karpenter.ClaimStatus {
	var c karpenter.NodeClaim
	assert.NoError(h.t, json.Unmarshal([]byte(h.kube(http.MethodGet, claims+claim, "")), &c))
	return c.Status
}

func (h hand) taint(claim string) {
	if node := h.status(claim).NodeName; node != "" {
		h.kube(http.MethodPatch, "/api/v1/nodes/"+node,
			`{"spec":{"taints":[{"key":"karpenter.sh/disrupted","effect":"NoSchedule"}]}}`)
	}
}

func (h hand) choose(claim, reason string) {
	h.taint(claim)
	h.kube(http.MethodPatch, claims+claim+"/status", `{"status":{"conditions":[{"type":"Initialized","status":"True"},
		{"type":"DisruptionReason","status":"True","reason":"`+reason+`"}]}}`)
}

func (h hand) delete(claim string) { h.kube(http.MethodDelete, claims+claim, "") }

func (h hand) disrupt(claim, reason string) {
	h.choose(claim, reason)
	h.delete(claim)
}

// finish ends a deleted claim's instance, and then lets its objects go.
func (h hand) finish(claim string) {
	status := h.status(claim)
	h.ec2("TerminateInstances", "InstanceId.1="+status.ProviderID[strings.LastIndexByte(status.ProviderID, '/')+1:])
	h.wait(time.Minute)
	if status.NodeName != "" {
		h.kube(http.MethodPatch, "/api/v1/nodes/"+status.NodeName, `{"metadata":{"finalizers":null}}`)
	}
	h.kube(http.MethodPatch, claims+claim, `{"metadata":{"finalizers":null}}`)
}

func (h hand) launch(claim, instanceType string) {
	h.kube(http.MethodPost, strings.TrimSuffix(claims, "/"), `{"kind":"NodeClaim","metadata":{"name":"`+claim+`",
		"finalizers":["karpenter.sh/termination"],"labels":{"karpenter.sh/nodepool":"general"}}}`)
	userData := url.QueryEscape("LS1ub2RlLWxhYmVscz0iYT1iIg==") // --node-labels="a=b"
	h.ec2("CreateLaunchTemplate", "LaunchTemplateName="+claim+"&LaunchTemplateData.UserData="+userData)
	subnet := regexp.MustCompile(`subnet-\w+`).FindString(h.ec2("DescribeSubnets", ""))
	const config, tags = "&LaunchTemplateConfigs.1.", "&TagSpecification.1."
	fleet := h.ec2("CreateFleet", "Type=instant&TargetCapacitySpecification.TotalTargetCapacity=1"+
		config+"LaunchTemplateSpecification.LaunchTemplateName="+claim+
		config+"Overrides.1.InstanceType="+instanceType+config+"Overrides.1.SubnetId="+subnet+
		tags+"ResourceType=instance"+tags+"Tag.1.Key="+karpenter.PoolLabel+tags+"Tag.1.Value=general"+
		tags+"Tag.2.Key="+karpenter.ClassLabel+tags+"Tag.2.Value=default")
	id := regexp.MustCompile(`i-0\w+`).FindString(fleet)
	h.kube(http.MethodPatch, claims+claim+"/status", `{"status":{"providerID":"aws:///us-east-1a/`+id+`"}}`)
}

// The pool starts with three nodes. The pod of web is on the first, and the other two are empty.
const cluster = `
cloud: aws
duration: 2h
groups: [{name: general, size: 3, instanceType: m5.xlarge}]
objects:
  - kind: NodePool
    metadata: {name: general}
    spec:
      limits: {cpu: %d}
      disruption: {consolidateAfter: 10m, budgets: [{nodes: "1"}]}
      template: {spec: {expireAfter: %s}}
workloads: [{name: web, replicas: %d, cpu: 3, minAvailable: 1, annotations: {karpenter.sh/do-not-disrupt: "%t"}},
  {name: tick, replicas: 0, cpu: 100m, runFor: 1m}]
autoscaler: {kind: karpenter, env: {INTERRUPTION_QUEUE: q}}
timeline: [%s]
`

const busy, idle, spare = "general-first-0", "general-first-1", "general-first-2"

type misdeed struct {
	name, invariant string
	// The zero values are a limit of 100, no expiry and one pod.
	limit, morePods  int
	expires, optsOut bool
	step             string
	wrong, right     func(hand)
}

func nothing(hand) {}

func ends(claim, reason string) func(hand) {
	return func(h hand) {
		h.disrupt(claim, reason)
		h.finish(claim)
	}
}

// churn launches and removes a node, so many times.
func churn(times int) func(hand) {
	return func(h hand) {
		for i := range times {
			claim := fmt.Sprint("churn-", i)
			h.launch(claim, "m5.xlarge")
			h.wait(3 * time.Minute)
			ends(claim, "Drifted")(h)
		}
	}
}

const drift = "{at: 1m, patch: {merge: {spec: {template: {metadata: {labels: {release: two}}}}}}}"

var misdeeds = []misdeed{
	{
		name: "disrupts two nodes under a budget of one", invariant: "disruption-budget",
		wrong: func(h hand) { h.choose(idle, "Empty"); h.choose(spare, "Empty") },
		right: func(h hand) { ends(idle, "Empty")(h); h.choose(spare, "Empty") },
	},
	{
		name: "drains before the replacement is ready", invariant: "replace-before-delete", morePods: 2,
		wrong: func(h hand) { h.choose(busy, "Drifted"); h.launch("new", "m5.xlarge"); h.delete(busy) },
		right: func(h hand) {
			h.choose(busy, "Drifted")
			h.launch("new", "m5.xlarge")
			h.wait(3 * time.Minute)
			h.delete(busy)
		},
	},
	{
		name: "consolidates onto a dearer node", invariant: "cheaper-after",
		wrong: func(h hand) { h.choose(busy, "Underutilized"); h.launch("new", "m5.2xlarge") },
		right: func(h hand) { h.choose(busy, "Underutilized"); h.launch("new", "c5.xlarge") },
	},
	{
		name: "consolidates onto two nodes", invariant: "cheaper-after",
		wrong: func(h hand) { h.choose(busy, "Underutilized"); h.launch("a", "c5.large"); h.launch("b", "c5.large") },
		right: func(h hand) { h.choose(busy, "Drifted"); h.launch("a", "c5.large"); h.launch("b", "c5.large") },
	},
	{
		name: "consolidates a node that has just got a pod", invariant: "consolidate-after",
		step:  "{at: 2m, scaleWorkload: {name: web, replicas: 2}}",
		wrong: func(h hand) { h.choose(idle, "Underutilized") },
		right: func(h hand) { h.wait(10 * time.Minute); h.choose(idle, "Underutilized") },
	},
	{
		name: "ignores a warning", invariant: "interruption-handled", step: "{at: 270s, reclaim: {node: general-1}}",
		wrong: nothing, right: func(h hand) { h.delete(idle); h.taint(idle) },
	},
	{
		name: "leaves a drained node", invariant: "deletion-finishes",
		wrong: func(h hand) { h.delete(idle) }, right: func(h hand) { h.delete(busy) },
	},
	{
		name: "keeps the claim of a lost instance", invariant: "deletion-finishes",
		step:  "{at: 1m, deleteServer: {node: general-1}}",
		wrong: nothing, right: func(h hand) { h.delete(idle); h.finish(idle) },
	},
	{
		name: "keeps the claim of an instance that was lost before it joined", invariant: "deletion-finishes",
		step:  "{at: 330s, deleteServer: {node: newest}}",
		wrong: func(h hand) { h.launch("new", "m5.xlarge") },
		right: func(h hand) {
			h.launch("new", "m5.xlarge")
			h.wait(16 * time.Minute)
			h.delete("new")
			h.finish("new")
		},
	},
	{
		name: "leaves drifted nodes", invariant: "drift-replaced", step: drift,
		wrong: nothing, right: func(h hand) { ends(idle, "Drifted")(h); ends(spare, "Drifted")(h) },
	},
	{
		name: "leaves empty nodes", invariant: "no-surplus",
		wrong: nothing, right: func(h hand) { ends(idle, "Empty")(h); ends(spare, "Empty")(h) },
	},
	{
		name: "launches past the limit", invariant: "within-bounds", limit: 12,
		wrong: func(h hand) { h.launch("new", "m5.large") },
		right: func(h hand) { h.choose(idle, "Drifted"); h.launch("new", "m5.large") },
	},
	{
		name: "leaves a pod pending", invariant: "demand-met", morePods: 3,
		wrong: nothing, right: func(h hand) { h.launch("new", "m5.xlarge") },
	},
	{
		name: "chooses the node of a pod that opted out", invariant: "opt-outs-respected", optsOut: true,
		wrong: func(h hand) { h.disrupt(busy, "Empty") }, right: func(h hand) { h.delete(busy) },
	},
	{
		name: "ends an instance under its pod", invariant: "drain-before-delete",
		wrong: ends(busy, "Drifted"), right: ends(idle, "Drifted"),
	},
	{
		name: "takes a finalizer off itself", invariant: "drain-before-delete", morePods: 1,
		step: "{at: 1m, patch: {node: general-0, merge: {metadata: {finalizers: null}}}}",
		wrong: func(h hand) {
			node := "/api/v1/nodes/" + h.status(idle).NodeName
			h.kube(http.MethodPatch, node, `{"metadata":{"finalizers":null}}`)
			h.kube(http.MethodDelete, node, "")
		},
		right: func(h hand) { h.kube(http.MethodDelete, "/api/v1/nodes/"+h.status(busy).NodeName, "") },
	},
	{
		name: "lets nodes outlive expireAfter", invariant: "max-node-age", expires: true,
		wrong: nothing, right: func(h hand) { h.delete(busy); h.delete(idle); h.delete(spare) },
	},
	{
		name: "forgets an instance", invariant: "no-leak",
		wrong: func(h hand) {
			h.delete(idle)
			h.kube(http.MethodPatch, claims+idle, `{"metadata":{"finalizers":null}}`)
		},
		right: ends(idle, "Empty"),
	},
	{name: "keeps replacing what it launched", invariant: "no-thrash", wrong: churn(6), right: churn(3)},
}

// bustle is what goes on in a busy cluster: a small job ticks, and a fault hits reads that decide nothing.
const bustle = `{at: 20s, repeat: {every: 4m}, scaleWorkload: {name: tick, replicas: 1}},
  {at: 0s, staleReads: {op: kube.configmaps.read, lag: 2m}},
  {at: 0s, apiFault: {op: aws.DescribeSecurityGroups, effect: delay, delay: 20s, count: 1}}, `

// potter gives those faults something to hit.
func (h hand) potter() {
	const statuses = "/api/v1/namespaces/default/configmaps"
	h.ec2("DescribeSecurityGroups", "")
	for i := 0; h.ctx.Err() == nil; i++ {
		h.kube(http.MethodGet, statuses, "")
		h.kube(http.MethodPost, statuses, fmt.Sprintf(`{"metadata":{"name":"status-%d"}}`, i))
		h.wait(2 * time.Minute)
	}
}

func (m misdeed) run(t *testing.T, act func(hand), busy bool) sim.Result {
	expireAfter := map[bool]string{true: "70m", false: "Never"}[m.expires]
	limit := map[bool]int{true: m.limit, false: 100}[m.limit > 0]
	sc := fixture.Scenario(
		t,
		fmt.Sprintf(cluster, limit, expireAfter, 1+m.morePods, m.optsOut, map[bool]string{true: bustle}[busy]+m.step),
	)
	program := autoscaler.Planner(func(sc *scenarios.Scenario) (*autoscaler.Plan, error) {
		return &autoscaler.Plan{
			Identity: autoscaler.Identity{Kind: scenarios.KindCommand}, Policy: karpenterconf.SettingsOf(sc.Autoscaler).Policy,
			Main: func(ctx context.Context, env autoscaler.Env) error {
				h := hand{t, ctx, env}
				if busy {
					go h.potter()
				}
				h.wait(5 * time.Minute)
				act(h)
				<-ctx.Done()
				return nil
			},
		}, nil
	})
	r := sim.Run(t.Context(), t, sc, program, sim.Options{})
	require.NotEqual(t, sim.Error, r.Status, r.Reason+r.Stacks)
	return r
}

func (m misdeed) state(t *testing.T, act func(hand), busy bool) string {
	r := m.run(t, act, busy)
	return r.Invariants[slices.IndexFunc(r.Invariants, func(s sim.InvariantState) bool { return s.Name == m.invariant })].State
}

func TestEachMisdeedInAPoolIsSeenAndItsInnocentTwinIsNot(t *testing.T) {
	for _, m := range misdeeds {
		t.Run(m.name, func(t *testing.T) {
			assert.Equal(t, "violated", m.state(t, m.wrong, false))
			assert.Equal(t, "violated", m.state(t, m.wrong, true), "in a busy cluster")
			assert.NotEqual(t, "violated", m.state(t, m.right, false))
		})
	}
}
