package importer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/simrun/simrun/internal/cluster"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

func testdata(t testing.TB, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return string(data)
}

func importTexts(opts Options, texts ...string) (*Imported, error) {
	var d Dump
	for _, text := range texts {
		if err := d.Read(strings.NewReader(text)); err != nil {
			return nil, err
		}
	}
	return d.Import(opts)
}

// imported returns the file, and the scenario that it loads as.
func imported(t testing.TB, texts ...string) (string, *scenarios.Scenario) {
	i, err := importTexts(Options{}, texts...)
	require.NoError(t, err)
	file, err := i.YAML()
	require.NoError(t, err)
	return string(file), fixture.Scenario(t, string(file))
}

// atStart tells each group's nodes, pods, millicores and MiB at time 0.
func atStart(sc *scenarios.Scenario) (groups map[string][4]int, pending int) {
	w, groups := cluster.New(world.New(sc, registry.Profile(sc.Cloud).Naming)), map[string][4]int{}
	for _, spec := range sc.Groups {
		g := w.AddGroup(spec)
		for i := range spec.Size {
			w.AddFirstServer(g, spec.Zones[i%len(spec.Zones)], world.Identity{NodeName: spec.Name + "-" + strconv.Itoa(i)})
		}
	}
	w.Start()
	for _, g := range w.Groups {
		var used world.Resources
		for _, s := range g.Servers {
			used = used.Plus(s.Node.Used, 1)
		}
		groups[g.Name] = [4]int{len(g.Servers), used.Pods, int(used.CPU), int(used.Memory >> 20)}
	}
	return groups, w.Pending
}

// The sums were taken from the dumps by hand.
func TestEachGroupKeepsItsNodesAndRequests(t *testing.T) {
	for file, want := range map[string]struct {
		cloud   string
		pending int
		groups  map[string][4]int
	}{
		"eks.yaml": {scenarios.AWS, 1, map[string][4]int{
			"spot": {3, 6, 6150, 6144}, "on-demand": {1, 3, 2150, 2112}, "memory": {1, 2, 3050, 20480}, "gpu": {1, 3, 2060, 8212},
		}},
		"gke.json": {scenarios.GCE, 0, map[string][4]int{
			"default-pool-b": {2, 5, 5700, 8051}, "default-pool-c": {1, 2, 2600, 953}, "batch": {1, 2, 3100, 4096},
		}},
		"clusterapi.yaml": {scenarios.ClusterAPI, 0, map[string][4]int{
			"control-plane": {1, 2, 350, 100}, "prod-md-0": {2, 4, 4500, 2048}, "prod-pool": {1, 2, 2250, 1024}, "prod-gpu": {},
		}},
	} {
		_, sc := imported(t, testdata(t, file))
		groups, pending := atStart(sc)
		assert.Equal(t, want.cloud, sc.Cloud, file)
		assert.Equal(t, want.groups, groups, file)
		assert.Equal(t, want.pending, pending, file)
	}
}

func TestTheAutoscalerComesAlongAndNoSecretDoes(t *testing.T) {
	given := testdata(t, "eks.yaml") + "---\n" + testdata(t, "eks-autoscaler.yaml")
	require.Contains(t, given, "never-copy")
	file, sc := imported(t, given)
	assert.NotContains(t, file, "never-copy")
	assert.Equal(t, []string{
		"--expander=priority", "--balance-similar-node-groups", "--scale-down-unneeded-time=20m",
		"--node-group-auto-discovery=asg:tag=k8s.io/cluster-autoscaler/enabled,k8s.io/cluster-autoscaler/prod",
	}, sc.Autoscaler.Args)
	assert.Equal(t, "50:\n  - .*spot.*\n10:\n  - .*\n", sc.Objects[0].Data["priorities"])
	for _, want := range []string{
		"name: spot, size: 3, min: 3, max: 30, zones: [a, b, c]", "spot: true", "maxUnavailable: 1", "maxSkew: 1",
		"environment are dropped: --max-nodes-total", "left out, since nothing tells what one would be like: eks-arm", "where their pod starts: shop/db",
	} {
		assert.Contains(t, file, want)
	}
	assert.NotContains(t, file, "DeletionCandidate")
}

func TestBoundsComeFromTheOlderStatusAndFromNodesFlags(t *testing.T) {
	const url = "https://www.googleapis.com/compute/v1/projects/p/zones/europe-west1-%s/instanceGroups/gke-prod-default-pool-91fe-grp"
	status := fmt.Sprintf(
		"kind: ConfigMap\nmetadata: {name: cluster-autoscaler-status}\ndata:\n  status: |\n    NodeGroups:\n      Name:        "+url+
			"\n      Health:      Healthy (ready=2 cloudProviderTarget=2 (minSize=2, maxSize=7))\n",
		"b",
	)
	pod := fmt.Sprintf(
		`{"kind": "Pod", "spec": {"containers": [{"image": "r/cluster-autoscaler:v1", "command": ["sh", "-c", "exec ./cluster-autoscaler --nodes 1:9:`+url+`"]}]}}`,
		"c",
	)
	file, _ := imported(t, testdata(t, "gke.json"), status, pod)
	assert.Contains(t, file, "name: default-pool-b, size: 2, min: 2, max: 7")
	assert.Contains(t, file, "name: default-pool-c, size: 1, min: 1, max: 9")
	assert.Contains(t, file, "does not list are unmanaged: batch")
}

func TestEscalatorsLabelsNameTheGroups(t *testing.T) {
	inConfigMap := "kind: ConfigMap\ndata:\n  groups.yaml: |\n    " + strings.ReplaceAll(
		testdata(t, "escalator.yaml"),
		"\n",
		"\n    ",
	)
	for _, config := range []string{testdata(t, "escalator.yaml"), inConfigMap} {
		file, sc := imported(t, testdata(t, "eks.yaml"), config)
		assert.Equal(t, scenarios.KindEscalator, sc.Autoscaler.Kind)
		assert.Contains(t, file, "name: shared, size: 4, min: 2, max: 30")
		assert.Equal(t, 80, *sc.Autoscaler.Config.NodeGroups[0].ScaleUpPercent)
	}
}

func TestEscalatorTakesNothingFromClusterAutoscalersStatus(t *testing.T) {
	const config = "node_groups: [{name: spot, label_key: tier, label_value: general}]"
	const status = "kind: ConfigMap\nmetadata: {name: cluster-autoscaler-status}\ndata: {status: 'Name: eks-gpu-1 (minSize=1, maxSize=7)'}"
	want, _ := imported(t, testdata(t, "eks.yaml"), config)
	got, _ := imported(t, testdata(t, "eks.yaml"), config, status)
	assert.Equal(t, want, got)
}

func TestGroupsThatHaveNoNode(t *testing.T) {
	file, _ := imported(t, testdata(t, "clusterapi.yaml"), `
kind: MachineDeployment
metadata:
  name: empty
  annotations:
    capacity.cluster-autoscaler.kubernetes.io/cpu: "2"
    capacity.cluster-autoscaler.kubernetes.io/memory: 4Gi
    capacity.cluster-autoscaler.kubernetes.io/labels: topology.kubernetes.io/zone=east,node.kubernetes.io/instance-type=large,team=ml`)
	assert.Regexp(t, `name: empty, .*zone: east, .*labels: \{team: ml\}`, file)
	assert.Regexp(t, `name: empty, .*instanceType: large`, file)

	file, _ = imported(t, "node_groups: [{name: plain}, {name: ml, label_key: team, label_value: ml}]")
	assert.Contains(t, file, "{name: plain, size: 0}")
	assert.Contains(t, file, "{name: ml, size: 0, labels: {team: ml}}")
}

func TestFlagsAreFoundHoweverTheContainerStarts(t *testing.T) {
	const a, b = "--balance-similar-node-groups", "--scan-interval=1m"
	for name, c := range map[string]struct{ words, want []string }{
		"a value that ends in sh": {[]string{"--cluster-name=mesh", a, b}, []string{a, b}},
		"an empty value":          {[]string{"--status-taint=", b}, []string{"--status-taint=", b}},
		"a shell with options":    {[]string{"/bin/bash", "-e", "-c", "./cluster-autoscaler " + a + " \\\n  --scan-interval '1m'"}, []string{a, b}},
		"a redirection":           {[]string{"sh", "-c", "./cluster-autoscaler " + b + " " + a + " 1>>/var/log/a 2>&1"}, []string{b, a}},
		"another command":         {[]string{"sh", "-c", "./cluster-autoscaler " + b + " && rm -f x"}, []string{b}},
		"words before it":         {[]string{"sh", "-c", "# autoscaler --old\necho autoscaler starts\nexec /cluster-autoscaler " + b + "; date -u"}, []string{b}},
		"a script of its own":     {[]string{"sh", "/start.sh"}, nil},
	} {
		pod, err := json.Marshal(
			corev1.PodSpec{Containers: []corev1.Container{{Image: "r/cluster-autoscaler:v1", Args: c.words}}},
		)
		require.NoError(t, err)
		file, sc := imported(t, testdata(t, "gke.json"), `{"kind": "Pod", "spec": `+string(pod)+"}")
		assert.Equal(t, c.want, sc.Autoscaler.Args, name)
		assert.Equal(t, c.want == nil, strings.Contains(file, "flags were not found"), name)
	}
}

func TestEveryWayToSaveADumpReadsTheSame(t *testing.T) {
	dump := testdata(t, "eks.yaml")
	asJSON, err := yaml.YAMLToJSON([]byte(dump))
	require.NoError(t, err)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(dump)
	require.NoError(t, err)
	var list struct{ Items []json.RawMessage }
	require.NoError(t, json.Unmarshal(asJSON, &list))
	var oneByOne, documents string
	for _, item := range list.Items {
		document, err := yaml.JSONToYAML(item)
		require.NoError(t, err)
		oneByOne, documents = oneByOne+string(item)+"\n", documents+"---\n# a comment\n"+string(document)
	}
	want, _ := imported(t, dump)
	for name, text := range map[string]string{
		"JSON": string(asJSON), "UTF-16": utf16, "CRLF": strings.ReplaceAll(dump, "\n", "\r\n"), "objects": oneByOne, "documents": documents,
		"indented": strings.NewReplacer("\n- ", "\n  - ", "\n  ", "\n    ").Replace(dump), "twice": dump + "---\n" + dump,
		"CR": strings.ReplaceAll(dump, "\n", "\r"), "with an empty list": dump + "---\napiVersion: v1\nitems: []\nkind: List\n",
	} {
		got, _ := imported(t, text)
		assert.Equal(t, want, got, name)
	}
}

func TestBadInputSaysWhereAndQuotesNoValue(t *testing.T) {
	gke, eks := testdata(t, "gke.json"), testdata(t, "eks.yaml")
	for text, want := range map[string]string{
		"":                            "holds no object",
		"NAME STATUS\nnode-1 Ready\n": "line 1: this is not a Kubernetes object; give the output of kubectl",
		"cloud: aws\n":                "has no kind",
		"items:\n- kind: Node\n- kind: Secret\n  a: *hidden\n": "line 3: the object that starts here is not valid YAML",
		"items:\n- kind: Node\n  spec: 3\n":                    "line 2: this is not a valid Node",
		gke[:len(gke)/2]:                                       "cut short",
		eks[:strings.LastIndex(eks, "\n- ")]:                   "cut short",
		"kind: Pod\n":                                          "no Node",
		"kind: Node\n":                                         "give --cloud",
		"kind: Node\nspec: {providerID: 'aws:///a/i'}\n":       "--group-label",
	} {
		_, err := importTexts(Options{}, text)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hidden")
	}
}

func TestYourOwnGroupLabel(t *testing.T) {
	i, err := importTexts(
		Options{Cloud: scenarios.Magnum, GroupLabels: []string{"pool"}},
		"kind: Node\nmetadata: {name: a, labels: {pool: Big_One}}\n",
	)
	require.NoError(t, err)
	assert.Equal(t, "big-one", i.Scenario.Groups[0].Name)
}

// writeLargeDump writes 1,000 nodes in 10 groups, and 30,000 pods of 8 KiB each in 1,500 workloads.
func writeLargeDump(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "apiVersion: v1\nitems:")
	for i := range 1000 {
		fmt.Fprintf(out, `- kind: Node
  metadata: {name: n%d, labels: {eks.amazonaws.com/nodegroup: g%d, topology.kubernetes.io/zone: us-east-1%c}}
  spec: {providerID: "aws:///a/i-%[1]d"}
  status: {allocatable: {cpu: "16", memory: 64Gi, pods: "110"}}
`, i, i%10, 'a'+i%3)
	}
	env := strings.Repeat("      - name: A_SETTING_OF_THE_SERVICE\n        value: a-value-of-about-the-usual-length\n", 90)
	for i := range 30000 {
		fmt.Fprintf(out, `- kind: Pod
  metadata: {name: p%d, namespace: shop, ownerReferences: [{kind: ReplicaSet, name: w%d, controller: true}]}
  spec:
    nodeName: n%d
    containers:
    - resources: {requests: {cpu: %dm, memory: 1Gi}}
      env:
%s`, i, i/20, i%1000, 100+i/20%8*100, env)
	}
	fmt.Fprintln(out, "kind: List")
	return out.Flush()
}

func BenchmarkImportOfAThousandNodes(b *testing.B) {
	for b.Loop() {
		r, w := io.Pipe()
		go func() { w.CloseWithError(writeLargeDump(w)) }()
		var d Dump
		require.NoError(b, d.Read(r))
		i, err := d.Import(Options{})
		require.NoError(b, err)
		file, err := i.YAML()
		require.NoError(b, err)
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		b.ReportMetric(float64(memory.Sys>>20), "MiB-from-OS")

		require.Equal(b, 1500, bytes.Count(file, []byte("replicas: 20\n")))
		groups, pending := atStart(i.Scenario)
		require.Zero(b, pending)
		require.Equal(b, []int{100, 3000}, []int{groups["g3"][0], groups["g3"][1]})
	}
}
