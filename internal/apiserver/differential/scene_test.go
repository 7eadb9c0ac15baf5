package differential

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/fake/clusterapi"
	"github.com/simrun/simrun/scenarios"
)

// subject is the resource that one sequence is about.
type subject struct {
	root, resource, kind string
	// creatable is set if clients make its objects. The others come from the fake's world.
	creatable bool
	// specs are patches that only this kind takes, and fields its own field selectors.
	specs, fields []string
}

const (
	clusterAPI = "/apis/cluster.x-k8s.io/v1beta1"
	budgets    = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
	// uncached is the resource that the real server serves straight from etcd.
	uncached = "configmaps"
)

var (
	configMaps = subject{root: "/api/v1", resource: "configmaps", kind: "ConfigMap", creatable: true,
		specs: []string{`{"data":{"a":"1"}}`, `{"data":{"a":null,"b":"2"}}`, `{"data":{"a":1}}`}}
	leases = subject{root: "/apis/coordination.k8s.io/v1", resource: "leases", kind: "Lease", creatable: true,
		specs: []string{`{"spec":{"holderIdentity":"a","leaseDurationSeconds":15}}`, `{"spec":{"holderIdentity":null}}`}}
	nodes = subject{root: "/api/v1", resource: "nodes", kind: "Node", fields: []string{"spec.unschedulable=false"},
		specs: []string{
			`{"spec":{"unschedulable":true}}`,
			`{"spec":{"unschedulable":false}}`,
			`{"spec":{"providerID":"other"}}`,
			`{"status":{"phase":"Pending"}}`,
			`{"spec":{"taints":null}}`,
			`{"spec":{"taints":[{"key":"a","value":"1","effect":"NoSchedule"}]}}`,
			`{"spec":{"taints":[{"key":"a"}]}}`,
			`{"spec":{"taints":[{"key":"b","effect":"PreferNoSchedule"},{"key":"a","effect":"NoSchedule"}]}}`,
			`{"spec":{"taints":[{"key":"a","effect":"NoSchedule"},{"key":"a","effect":"NoSchedule"}]}}`,
		}}
	pods = subject{
		root:     "/api/v1",
		resource: "pods",
		kind:     "Pod",
		fields:   []string{"spec.nodeName!=", "status.phase=Running"},
		specs:    []string{`{"status":{"phase":"Failed"}}`},
	}
	machines = subject{root: clusterAPI, resource: "machines", kind: "Machine",
		specs: []string{`{"spec":{"failureDomain":"b"}}`, `{"status":{"phase":"Failed"}}`}}
	machineSets = subject{
		root:     clusterAPI,
		resource: "machinesets",
		kind:     "MachineSet",
		specs: []string{
			`{"spec":{"replicas":2}}`,
			`{"spec":{"replicas":-1}}`,
			`{"spec":{"deletePolicy":"Newest"}}`,
			`{"status":{"replicas":9}}`,
		},
	}

	subjects = []subject{configMaps, leases, nodes, pods, machines, machineSets}
)

func (s subject) custom() bool      { return s.root == clusterAPI }
func (s subject) is(o subject) bool { return s.kind == o.kind }

func (s subject) collection() string {
	if s.is(nodes) {
		return s.root + "/" + s.resource
	}
	return s.root + "/namespaces/default/" + s.resource
}

func (s subject) path(name string) string { return s.collection() + "/" + name }

// startFake returns a small cluster whose Cluster API controllers are too slow to take part.
func startFake(s subject) (*faketest.Bench, endpoint) {
	sc := &scenarios.Scenario{
		Cloud: scenarios.ClusterAPI,
		Seed:  1,
		Groups: []scenarios.Group{
			scenariofile.DefaultGroup("a", 2),
			scenariofile.DefaultGroup("b", 1),
			scenariofile.DefaultGroup("c", 1),
		},
		Model: map[string]string{
			"clusterapi.version":         "v1beta1",
			"clusterapi.machineSetDelay": "10h",
			"clusterapi.machineDelay":    "10h",
		},
	}
	// Requests take no time, so that a deleted pod stays terminating.
	sc.API.Latency = new(time.Duration(0))
	for i := range sc.Groups {
		sc.Groups[i].Kind = scenarios.MachineSet
	}
	if s.is(pods) {
		sc.Workloads = []scenarios.Workload{
			{Name: "free", Replicas: 1, CPU: 100},
			{Name: "guarded", Replicas: 3, CPU: 100, MinAvailable: &scenarios.Amount{Value: 2}},
			{Name: "huge", Replicas: 1, CPU: 64000, MinAvailable: &scenarios.Amount{Value: 1}},
			{Name: "last", Replicas: 1, CPU: 100},
		}
	}
	bench := faketest.New(sc, cloud.Of(clusterapi.Cloud()))
	return bench, endpoint{transport: bench, url: "http://" + wellknown.KubernetesHost}
}

// setScene gives both servers the same objects.
func (p *pair) setScene(t require.TestingT) {
	s := p.subject
	p.clear(t, s.collection())
	switch {
	case s.creatable:
		for _, name := range []string{"a", "c", "z"} {
			p.fake.must(t, request{method: http.MethodPost, path: s.collection(), body: `{"metadata":{"name":"` + name + `"}}`})
		}
		p.names = []string{"b"}
	case s.is(pods):
		// The pods that replace others stay pending, so that budgets run out.
		for _, node := range p.fake.items(t, nodes.collection()) {
			p.fake.must(t, request{http.MethodPatch, nodes.path(node.GetName()), mergePatch, `{"spec":{"unschedulable":true}}`})
		}
		p.clear(t, budgets)
		p.copyNew(t, budgets)
	}
	names := p.copyNew(t, s.collection())
	p.names, p.sentinel = slices.Concat(p.names, names[:len(names)-1]), names[len(names)-1]
	for _, side := range p.sides() {
		side.must(t, request{http.MethodPatch, s.path(p.sentinel), mergePatch, `{"metadata":{"labels":{"tier":"a"}}}`})
	}
}

// clear removes what the last sequence left on the real server.
func (p *pair) clear(t require.TestingT, collection string) {
	p.real.must(t, request{method: http.MethodDelete, path: collection, body: `{"gracePeriodSeconds":0}`})
	for _, o := range p.real.items(t, collection) {
		p.real.must(
			t,
			request{http.MethodPatch, collection + "/" + o.GetName(), mergePatch, `{"metadata":{"finalizers":null}}`},
		)
	}
}

// copyNew creates on the real server the fake's objects that it has never had.
func (p *pair) copyNew(t require.TestingT, collection string) (names []string) {
	for _, o := range p.fake.items(t, collection) {
		path := collection + "/" + o.GetName()
		if p.copied[path] {
			continue
		}
		p.copied[path], names = true, append(names, o.GetName())
		o.SetResourceVersion("")
		spec := encode(o.Object["spec"])
		if metadata(&o, "generation") == 2.0 {
			// A Machine's second generation is the one with a provider id.
			unstructured.RemoveNestedField(o.Object, "spec", "providerID")
		}
		p.real.must(t, request{method: http.MethodPost, path: collection, body: encode(o.Object)})
		if p.subject.custom() {
			// With managed fields, which the fake lacks, even a scale write that changes nothing can make a version.
			p.real.must(
				t,
				request{http.MethodPatch, path, mergePatch, `{"metadata":{"managedFields":[{}]},"spec":` + spec + `}`},
			)
		}
		if o.Object["status"] != nil {
			p.copyStatus(t, path)
		}
	}
	return names
}

func (p *pair) copyStatus(t require.TestingT, path string) {
	status := p.fake.must(t, request{method: http.MethodGet, path: path}).Object["status"]
	p.real.must(
		t,
		request{
			http.MethodPatch,
			path + "/status",
			jsonPatch,
			`[{"op":"add","path":"/status","value":` + encode(status) + `}]`,
		},
	)
}

// playControllers does on the real server what the fake's controllers did after a write: they
// replace a pod, count a budget again, and taint a cordoned node.
func (p *pair) playControllers(t require.TestingT, name string, written answer) {
	switch {
	case written.Code >= http.StatusMultipleChoices:
	case p.subject.is(pods):
		if len(p.copyNew(t, pods.collection())) > 0 && strings.HasPrefix(name, "guarded") {
			p.copyStatus(t, budgets+"/guarded")
		}
	case p.subject.is(nodes):
		p.bench.Wait(time.Second)
		now := p.fake.send(t, request{method: http.MethodGet, path: nodes.path(name)})
		if now.Code == http.StatusOK && now.Body.GetResourceVersion() != written.Body.GetResourceVersion() {
			taints := now.Body.Object["spec"].(map[string]any)["taints"]
			p.real.must(t, request{http.MethodPatch, nodes.path(name), mergePatch, `{"spec":{"taints":` + encode(taints) + `}}`})
		}
	}
}
