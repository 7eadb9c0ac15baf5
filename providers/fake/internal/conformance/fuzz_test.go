package conformance

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/simrun/simrun/internal/apiserver"
	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/internal/rest"
	"github.com/simrun/simrun/scenarios"
)

// A script is requests with this between them. Each is "METHOD path", its headers, a blank line and its body.
const then = "\n--\n"

// pause is the time between requests: enough for a controller to begin, and not to finish.
const pause = 3 * time.Second

// target is a cloud to send scripts to. They go straight to its gateway: no socket is opened.
type target struct {
	scenario string
	// origin comes before each path, and headers are those that a request need not give.
	origin  string
	headers map[string]string
	// check, if set, must hold once the cloud has had time to settle.
	check func(*testing.T, *world.World)
}

// fuzz checks that no script panics a fake, and that only a write changes anything. In a script,
// $ID and $NODE name workers-0, and $ID1 and $NODE1 workers-1.
func (tg target) fuzz(f *testing.F, seeds ...string) {
	sc := fixture.Scenario(f, tg.scenario)
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		b := start(t, sc)
		first, second := b.World.Server("workers-0"), b.World.Server("workers-1")
		script = strings.NewReplacer("$ID1", second.ID, "$NODE1", second.NodeName, "$ID", first.ID, "$NODE", first.NodeName).
			Replace(script)
		var heard replies
		for _, text := range strings.SplitN(script, then, 8) {
			if r := tg.request(heard.fillIn(text)); r != nil {
				b.Gateway.Submit(b.World.Clients[0], r, &heard)
				b.Wait(pause)
			}
		}
		b.Wait(time.Hour)
		if tg.check != nil {
			tg.check(t, b.World)
		}
	})
}

func (tg target) request(text string) *driver.Request {
	head, body, _ := strings.Cut(text, "\n\n")
	lines := strings.Split(head, "\n")
	method, path, _ := strings.Cut(lines[0], " ")
	address, err := url.Parse(tg.origin + path)
	if err != nil {
		return nil
	}
	r := &driver.Request{Method: method, URL: address, Header: http.Header{}, Body: []byte(body)}
	for name, value := range tg.headers {
		r.Header.Set(name, value)
	}
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ": ")
		r.Header.Set(name, value)
	}
	return r
}

// replies holds the answers so far, the latest first.
type replies string

func (r *replies) Reply(_ int, header http.Header, body []byte) {
	*r = replies(header.Get("Location")+","+string(body)) + *r
}

func (*replies) Open(int, http.Header) {}
func (*replies) Send([]byte)           {}
func (*replies) Close()                {}
func (*replies) Reset()                {}

var quotation = regexp.MustCompile(`«.*?»`)

// fillIn replaces «text» with the value that follows that text in an answer, such as a generated id.
func (r *replies) fillIn(request string) string {
	return quotation.ReplaceAllStringFunc(request, func(text string) string {
		_, value, _ := strings.Cut(string(*r), strings.Trim(text, "«»"))
		return value[:max(strings.IndexAny(value, `"<,`), 0)]
	})
}

func start(t *testing.T, sc *scenarios.Scenario) *faketest.Bench {
	kind, _ := registry.Find(sc.Cloud)
	watched := kind
	watched.New = func(w *world.World, api *apiserver.API) cloud.Cloud {
		c := witnessedCloud{Cloud: kind.New(w, api)}
		shared := &witness{t: t, world: w, api: api, ops: kind.Ops}
		w.Observe(shared.observe)
		for _, s := range append(c.Cloud.Services(), api) {
			c.services = append(c.services, witnessed{s, shared})
		}
		return c
	}
	return faketest.New(sc, watched)
}

// witnessedCloud puts a witness in front of the cloud's services, and of Kubernetes.
type witnessedCloud struct {
	cloud.Cloud
	services []gateway.Service
}

func (c witnessedCloud) Services() []gateway.Service { return c.services }

// witness holds a service to what gateway.Service promises.
type witness struct {
	t       *testing.T
	world   *world.World
	api     *apiserver.API
	ops     []catalog.Op
	changes int
}

func (w *witness) observe(c *world.Change) {
	// A size that is asked for is noted even if it is then refused.
	if c.Kind != world.TargetAsked {
		w.changes++
	}
}

// state differs after any change of the world, and any write to the API server.
type state struct {
	changes int
	next    time.Duration
	version string
}

// fromTheFuture draws a refusal that tells the API server's latest version.
var fromTheFuture = target{
	origin: "https://" + wellknown.KubernetesHost,
}.request(
	"GET /api/v1/namespaces?resourceVersion=999999999",
)

func (w *witness) state() state {
	call, err := w.api.Parse(fromTheFuture)
	require.NoError(w.t, err)
	return state{w.changes, w.world.Next(), string(call.Apply().Body)}
}

type witnessed struct {
	gateway.Service
	*witness
}

func (w witnessed) Parse(r *driver.Request) (*gateway.Call, error) {
	before := w.state()
	call, err := w.Service.Parse(r)
	require.Equal(w.t, before, w.state(), "parsing changed something")
	if err != nil {
		return nil, err
	}
	require.Contains(w.t, w.ops, call.Op)
	apply := call.Apply
	call.Apply = func() gateway.Response {
		before := w.state()
		response := apply()
		if !call.Op.Write {
			require.Equal(
				w.t,
				string(response.Body),
				string(apply().Body),
				"%s answered differently the second time",
				call.Op.Name,
			)
		}
		if !call.Op.Write || response.Status >= http.StatusBadRequest {
			require.Equal(w.t, before, w.state(), "%s changed something, and answered %d", call.Op.Name, response.Status)
		}
		return response
	}
	return call, nil
}

func reachesItsTarget(t *testing.T, w *world.World) {
	for _, g := range w.Groups {
		require.Equal(t, g.Target, g.Count.Live, g.Name)
	}
}

const cluster = `
duration: 2h
workloads: [{name: web, replicas: 3, minAvailable: 2}, {name: agent, daemonSet: true}]
`

func FuzzAWS(f *testing.F) {
	const (
		scaling = "POST autoscaling.us-east-1.amazonaws.com\n\nAction="
		ec2     = "POST ec2.us-east-1.amazonaws.com\n\nAction="
		workers = "&AutoScalingGroupName=workers"
		fleet   = ec2 + "CreateFleet&Type=instant&ClientToken=a&TargetCapacitySpecification.TotalTargetCapacity=2&OnDemandOptions.MinTargetCapacity=2" +
			"&LaunchTemplateConfigs.1.LaunchTemplateSpecification.LaunchTemplateName=workers&LaunchTemplateConfigs.1.Overrides.1.SubnetId=«<VPCZoneIdentifier>»"
	)
	target{
		scenario: cluster + "cloud: aws\nmodel: {aws.pendingTime: 1s}\ngroups: [{name: workers, size: 3, min: 1, max: 9, zones: [a, b]}, {name: spare, size: 0}]",
		origin:   "https://",
		check:    reachesItsTarget,
	}.fuzz(
		f,
		scaling+"SetDesiredCapacity&DesiredCapacity=5"+workers+then+scaling+"DescribeScalingActivities&MaxRecords=1&NextToken=page-1"+workers,
		scaling+"SetDesiredCapacity&DesiredCapacity=1"+workers+then+scaling+"TerminateInstanceInAutoScalingGroup&InstanceId=$ID&ShouldDecrementDesiredCapacity=true",
		scaling+"TerminateInstanceInAutoScalingGroup&InstanceId=$ID1&ShouldDecrementDesiredCapacity=false",
		scaling+"DescribeAutoScalingGroups&AutoScalingGroupNames.member.1=workers&MaxRecords=1",
		scaling+"DescribeAutoScalingGroups&Filters.member.1.Name=tag-key&Filters.member.1.Values.member.1=a&Filters.member.2.Name=tag:a",
		scaling+"CreateOrUpdateTags&Tags.member.1.Key=a&Tags.member.1.Value=b&Tags.member.1.ResourceId=workers&Tags.member.1.ResourceType=auto-scaling-group&Tags.member.1.PropagateAtLaunch=true",
		scaling+"DescribeLaunchConfigurations&LaunchConfigurationNames.member.1=workers",
		scaling+"DescribeAutoScalingGroups&AutoScalingGroupNames.member.1=workers"+then+fleet+then+fleet+then+scaling+"AttachInstances&InstanceIds.member.1=«<instanceIds><item>»"+workers,
		ec2+"TerminateInstances&InstanceId.1=$ID&InstanceId.2=$ID1"+then+ec2+"DescribeInstances&InstanceId.1=$ID",
		ec2+"DescribeInstanceStatus&InstanceId.1=$ID&IncludeAllInstances=true",
		scaling+"DescribeAutoScalingGroups"+then+ec2+"DescribeLaunchTemplateVersions&LaunchTemplateName=«<LaunchTemplateName>»&LaunchTemplateVersion.1=1",
		"GET sts.amazonaws.com?Action=AssumeRole&RoleArn=arn:aws:iam::000000000000:role/a&DurationSeconds=900",
	)
}

func FuzzGCE(f *testing.F) {
	const (
		project = " /compute/v1/projects/simrun/"
		zone    = project + "zones/us-central1-a/"
		workers = zone + "instanceGroupManagers/workers"
	)
	target{
		scenario: cluster + "cloud: gce\ngroups: [{name: workers, size: 3, zone: a}, {name: spare, size: 0, zone: b}]",
		origin:   "https://compute.googleapis.com",
		headers:  map[string]string{"Authorization": "Bearer " + rest.Token(0), "Metadata-Flavor": "Google"},
		check:    reachesItsTarget,
	}.fuzz(
		f,
		"POST"+workers+"/resize?size=1&requestId=a"+then+"POST"+workers+"/resize?size=4"+then+"GET"+workers,
		"POST"+workers+"/resize?size=99999999999",
		"POST"+workers+"/createInstances\n\n"+`{"instances":[{"name":"a"},null]}`,
		"POST"+workers+"/createInstances\n\n"+`{"instances":[{"name":"a"}]}`+then+"POST"+workers+"/listManagedInstances?maxResults=0&pageToken=after:",
		"POST"+workers+"/deleteInstances\n\n"+`{"instances":["zones/us-central1-a/instances/$NODE"],"skipInstancesOnValidationError":true}`+then+"GET"+zone+"instances/$NODE",
		"GET"+zone+"instanceGroups?filter=(name+eq+'w.*')",
		"GET"+zone+"instanceGroupManagers?filter=name+eq+workers",
		"GET"+zone+"instances?maxResults=1",
		"POST"+workers+"/resize?size=4"+then+"POST"+zone+`operations/«"name":"»/wait`+then+"GET"+zone+`operations/«"name":"»`,
		"GET"+workers+then+"GET"+project+"global/instanceTemplates/«/instanceTemplates/»"+then+"GET"+zone+`machineTypes/«"machineType":"»`,
		"GET"+project+"regions/us-central1",
		"GET /computeMetadata/v1/instance/zone"+then+"GET /computeMetadata/v1/instance/service-accounts/default/token?scopes=a",
	)
}

func FuzzMagnum(f *testing.F) {
	const (
		magnum = " /container-infra/v1/clusters/simrun"
		resize = "POST" + magnum + "/actions/resize\n\n"
		stacks = "GET /heat-api/v1/5c1e7a0d93b84f2a8d6e4b7c0a1f3e92/stacks/"
		group  = "GET" + magnum + "/nodegroups/workers"
		stack  = stacks + "«/stacks/»"
	)
	target{
		scenario: cluster + "cloud: magnum\ngroups: [{name: workers, size: 3, min: 1, max: 9}, {name: spare, size: 0}]",
		origin:   "http://openstack.simrun.invalid",
		headers:  map[string]string{"X-Auth-Token": rest.Token(0), "OpenStack-API-Version": "container-infra latest"},
		check:    reachesItsTarget,
	}.fuzz(
		f,
		resize+`{"node_count":2,"nodegroup":"workers","nodes_to_remove":["","1","kube-minion"]}`+then+"GET"+magnum+"/nodegroups/workers",
		resize+`{"node_count":2,"nodegroup":"workers","nodes_to_remove":["$ID"]}`+then+resize+`{"node_count":4}`+then+"GET /compute/v2.1/servers/$ID",
		resize+`{"node_count":99999999999}`+then+resize+`{"node_count":null}`,
		"GET"+magnum+"\nOpenStack-API-Version: container-infra 1.9",
		"GET"+magnum+"/nodegroups?limit=1&marker=workers&role=worker"+then+"GET"+magnum+"/nodegroups/default-master",
		group+then+stacks+`«"stack_id":"»/resources`+then+stacks+`«"stack_id":"»`+then+stack+then+stack+"/resources"+then+stack+"/resources/kube_minions",
		"GET /compute/v2.1/servers/detail"+then+group+then+`GET /compute/v2.1/flavors/«"flavor_id":"»`+then+"GET /identity",
		"POST /identity/v3/auth/tokens\n\n"+`{"auth":{"identity":{"methods":["password"],"password":{"user":{"id":"simrun-user","password":"simrun"}}},"scope":{"project":{"name":"simrun"}}}}`,
	)
}

const (
	mergePatch     = "\nContent-Type: application/merge-patch+json\n\n"
	strategicPatch = "\nContent-Type: application/strategic-merge-patch+json\n\n"
	jsonPatch      = "\nContent-Type: application/json-patch+json\n\n"
	acceptProtobuf = "\nAccept: " + runtime.ContentTypeProtobuf
)

func protobuf(f *testing.F, kind string, object interface{ Marshal() ([]byte, error) }) string {
	raw, err := object.Marshal()
	require.NoError(f, err)
	data, err := (&runtime.Unknown{TypeMeta: runtime.TypeMeta{Kind: kind}, Raw: raw}).Marshal()
	require.NoError(f, err)
	return "\nContent-Type: " + runtime.ContentTypeProtobuf + "\n\nk8s\x00" + string(data)
}

func FuzzKube(f *testing.F) {
	const (
		node     = " /api/v1/nodes/$NODE"
		pod      = " /api/v1/namespaces/default/pods/web-0"
		events   = " /api/v1/namespaces/default/events"
		maps     = " /api/v1/namespaces/default/configmaps"
		lease    = " /apis/coordination.k8s.io/v1/namespaces/default/leases/a"
		watching = "GET /api/v1/pods?watch=1&fieldSelector=status.phase!=Pending" + then + "GET /api/v1/nodes?watch=1&labelSelector=!a" + acceptProtobuf + then
	)
	target{
		scenario: cluster + "cloud: aws\ngroups: [{name: workers, size: 3}]",
		origin:   "https://" + wellknown.KubernetesHost, check: func(t *testing.T, w *world.World) {
			require.Equal(t, 3, w.Workload("web").Active)
		},
	}.fuzz(
		f,
		"GET /version"+then+"GET /api"+then+"GET /apis"+then+"GET /apis/apps/v1"+then+"GET /api/v1",
		"GET /api/v1/pods?limit=1&resourceVersion=9&resourceVersionMatch=NotOlderThan&labelSelector=app+in+(web)"+then+"GET /api/v1/nodes?limit=1&continue=OSBh"+acceptProtobuf,
		"GET /api/v1/nodes?watch=true&sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan&timeoutSeconds=5",
		"GET /apis/policy/v1/poddisruptionbudgets?watch=1&resourceVersion=40"+then+"DELETE"+pod+"?gracePeriodSeconds=9"+then+"DELETE"+pod+"\n\n"+`{"gracePeriodSeconds":0}`,
		watching+"PATCH"+node+mergePatch+`{"metadata":{"labels":{"a":"b"},"finalizers":["a/b"]},"spec":{"unschedulable":true}}`+then+"DELETE"+node+then+"PATCH"+node+mergePatch+`{"metadata":{"finalizers":null}}`,
		watching+"PATCH"+node+strategicPatch+`{"spec":{"taints":[{"key":"a","effect":"NoExecute"}]},"status":{"$setElementOrder/conditions":[{"type":"Ready"}],"conditions":[{"type":"Ready","$patch":"delete"}]}}`,
		watching+"PATCH"+pod+jsonPatch+`[{"op":"add","path":"/metadata/annotations","value":{"a":"b"}},{"op":"test","path":"/spec/containers/0/name","value":"main"},{"op":"copy","from":"/spec","path":"/status"}]`,
		watching+"PUT"+node+"\n\n"+`{"kind":"Node","metadata":{"name":"$NODE"},"spec":{"providerID":"a"}}`+then+"DELETE"+node+"\n\n"+`{"preconditions":{"uid":"a","resourceVersion":"1"},"propagationPolicy":"Orphan"}`,
		watching+"POST"+pod+"/eviction\n\n"+`{"metadata":{"name":"web-0"},"deleteOptions":{"gracePeriodSeconds":-1}}`+then+"GET"+pod,
		// The patch libraries panic on these.
		"PATCH"+pod+strategicPatch+`{"spec":{"containers":[{"name":["a"]}]}}`,
		"PATCH"+pod+strategicPatch+`{"$retainKeys":[{}]}`,
		"PATCH"+node+jsonPatch+`[{"op":"test","path":"/status/addresses","value":[null]}]`,
		"POST"+pod+"/eviction"+protobuf(f, "Eviction", &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: "web-0"}}),
		"POST"+maps+protobuf(
			f,
			"ConfigMap",
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Data: map[string]string{"a": "b"}},
		)+then+"GET"+maps+then+"DELETE"+maps+"/a",
		"POST"+events+protobuf(
			f,
			"Event",
			&corev1.Event{
				ObjectMeta:    metav1.ObjectMeta{GenerateName: "a"},
				EventTime:     metav1.NewMicroTime(wellknown.Epoch),
				LastTimestamp: metav1.NewTime(wellknown.Epoch),
			},
		)+then+"GET"+events,
		"POST"+events+"\n\n"+`{"metadata":{"name":"a"},"count":1}`+then+"PATCH"+events+"/a"+strategicPatch+`{"count":2}`+then+"GET"+events+"?fieldSelector=reason=a"+acceptProtobuf,
		"PUT"+lease+"\n\n"+`{"metadata":{"name":"a"},"spec":{"renewTime":"2000-01-01T00:00:00.000000Z"}}`+then+"GET"+lease+acceptProtobuf,
	)
}

func FuzzClusterAPI(f *testing.F) {
	const (
		api      = " /apis/cluster.x-k8s.io/v1beta1/namespaces/default/"
		machine  = api + "machines/$NODE"
		mark     = `{"metadata":{"annotations":{"cluster.x-k8s.io/delete-machine":"now"}}}`
		watching = "GET" + api + "machines?watch=1" + then + "GET" + api + "machinesets?watch=1" + then
	)
	seeds := []string{
		"GET /apis" + then + "GET /apis/cluster.x-k8s.io/v1beta1" + then + "GET" + api + "machines?limit=1&labelSelector=cluster.x-k8s.io/cluster-name=simrun",
		watching + "PATCH" + machine + mergePatch + mark + then + "PATCH" + api + "machinedeployments/workers/scale" + mergePatch + `{"spec":{"replicas":2}}`,
		watching + "DELETE" + machine + then + "PATCH" + machine + jsonPatch + `[{"op":"remove","path":"/metadata/finalizers"}]`,
		"PATCH" + machine + jsonPatch + `[{"op":"replace","path":"/metadata/labels","value":{}},{"op":"remove","path":"/metadata/ownerReferences/0"},{"op":"remove","path":"/spec/providerID"}]`,
		"GET" + machine + then + "PUT" + machine + "\n\n" + `{"kind":"Machine","metadata":{"name":"$NODE","resourceVersion":"«"resourceVersion":"»"},"spec":{"clusterName":"simrun"}}`,
	}
	for _, group := range []string{"machinedeployments/workers", "machinesets/set", "machinepools/pool", "machinepools/bare"} {
		_, name, _ := strings.Cut(group, "/")
		seeds = append(
			seeds,
			"PUT"+api+group+"/scale\n\n"+`{"metadata":{"name":"`+name+`"},"spec":{"replicas":4}}`+then+"GET"+api+group+"/scale"+acceptProtobuf,
			"PATCH"+api+group+mergePatch+`{"metadata":{"annotations":{"cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size":"1"}},"spec":{"replicas":0,"paused":false}}`+then+"DELETE"+api+group,
			"PATCH"+api+group+jsonPatch+`[{"op":"remove","path":"/spec/replicas"},{"op":"move","from":"/metadata/labels","path":"/metadata/annotations"}]`+then+"GET"+api+group,
		)
	}
	target{origin: "https://" + wellknown.KubernetesHost, scenario: cluster + `cloud: clusterapi
groups:
  - {name: workers, size: 2}
  - {name: set, size: 1, kind: MachineSet}
  - {name: pool, size: 1, kind: MachinePool}
  - {name: bare, size: 1, kind: MachinePoolWithoutMachines}
`}.fuzz(f, seeds...)
}
