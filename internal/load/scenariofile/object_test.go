package scenariofile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/scenarios"
)

// chart is as helm template prints one.
const chart = `---
# Source: shop/templates/secret.yaml
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData: {password: never-keep}
---
# Source: shop/templates/empty.yaml
---
apiVersion: v1
kind: Service
metadata: {name: web}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  annotations:
immutable: true
data:
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 1000
preemptionPolicy: Never
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {version: 1.10}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web, canary: true}
      annotations:
    spec:
      priorityClassName: urgent
      nodeSelector: {failure-domain.beta.kubernetes.io/zone: eu-west-1a}
      containers:
        - name: web
          env: [{name: TOKEN, value: never-keep}]
          resources:
            limits: {cpu: 2, memory: 1Gi}
            requests: {cpu: 0.5}
          readinessProbe: {httpGet: {port: http}, initialDelaySeconds: 45}
          lifecycle: {preStop: {exec: {command: [sh, -c, sleep 20]}}}
      volumes:
        - name: settings
          configMap: {name: web, defaultMode: 0644}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 25%, selector: {matchLabels: {app: web}}}
---
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {name: web}
---
apiVersion: v1
kind: Pod
metadata: {name: web-test, annotations: {helm.sh/hook: test}}
`

// listed is as kubectl get all prints it.
const listed = `apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-abc-1
    namespace: shop
    labels: {pod-template-hash: abc}
    ownerReferences: [{kind: ReplicaSet, name: web-abc, controller: true}]
- apiVersion: v1
  kind: Pod
  metadata: {name: done, namespace: shop}
  status: {phase: Succeeded}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
    namespace: shop
    uid: "1"
    finalizers: [a]
    annotations: {kubectl.kubernetes.io/last-applied-configuration: never-keep, simrun/start-time: 2m}
  spec:
    replicas: 3
    template:
      metadata: {creationTimestamp: null, labels: {app: web}}
      spec: {containers: [{name: web, resources: {}}]}
  status: {replicas: 3}
kind: List
metadata: {resourceVersion: ""}
`

func loadWith(t *testing.T, files ...string) (*scenarios.Scenario, string, error) {
	dir, names := t.TempDir(), []string{"a.yaml", "b.yaml"}[:len(files)]
	for i, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, names[i]), []byte(text), 0o600))
	}
	text := base + "objects: [" + strings.Join(names, ", ") + "]"
	loaded, warnings, err := Load(filepath.Join(dir, "s.yaml"), []byte(text), testCatalog())
	if err != nil {
		return nil, "", err
	}
	return loaded[0], strings.ReplaceAll(Mistakes(warnings).Error(), dir+"/", ""), nil
}

func TestManifestsAreTakenAsHelmAndKubectlPrintThem(t *testing.T) {
	sc, warnings, err := loadWith(t, chart, strings.ReplaceAll(listed, "\n", "\r\n"))
	require.NoError(t, err)
	assert.Equal(
		t,
		`a.yaml:60:1: warning: the VerticalPodAutoscaler web is not modelled, so the pods that it would make or change are missing
s.yaml:5:10: warning: objects of these kinds are passed over: Pod (as a Helm hook), Secret, Service`,
		warnings,
	)

	cluster := manifest.Resolve(sc, nodeshape.Naming{})
	require.Len(t, cluster.Workloads, 2)
	web, other := cluster.Workloads[0], cluster.Workloads[1]
	assert.Equal(t, []string{"default/web", "shop/web"}, []string{web.Name, other.Name})
	assert.Equal(t, []int{1, 3, 1000}, []int{web.Replicas, other.Replicas, int(web.Priority())})
	assert.Equal(t, []time.Duration{45 * time.Second, 25 * time.Second, 2 * time.Minute},
		[]time.Duration{web.StartTime, web.StopTime, other.StartTime})
	requests := web.Requests()
	assert.Equal(t, "500m 1Gi", requests.Cpu().String()+" "+requests.Memory().String())
	assert.Equal(t, map[string]string{wellknown.ZoneLabel: "a"}, web.Template.Spec.NodeSelector)
	assert.Equal(t, []bool{true, false}, []bool{web.Budgeted, other.Budgeted})
	assert.Equal(t, "1.10", sc.Objects[2].Metadata.Labels["version"])
	assert.Equal(t, "kube-system", cluster.ConfigMaps[0].Namespace)

	saved, err := Marshal(sc)
	require.NoError(t, err)
	assert.NotContains(t, string(saved), "never-keep")
	requireRoundTrip(t, sc)
}

func TestAMistakeInAManifestIsShownInItsOwnFile(t *testing.T) {
	for _, c := range []struct{ text, old, replacement, want string }{
		{chart, "nodeSelector:", "nodeSelecter:", `a.yaml:42:7: unknown key "nodeSelecter" in spec; did you mean "nodeSelector"?`},
		{chart, "cpu: 0.5", "cpu: half", `a.yaml:48:29: cpu: "half" is not a quantity`},
		{chart, "Name: urgent", "Name: high", `a.yaml:41:26: there is no PriorityClass "high"`},
		{chart, "kind: Deployment", "kind: Deploymnet", `did you mean "Deployment"?`},
		{chart, "25%", "lots", `"lots" is neither a count nor a percentage`},
		{chart, "{app: web, canary", "{app: api, canary", "a.yaml:35:5: the selector of web does not match"},
		{chart, "configMap: {name: web, defaultMode: 0644}", "persistentVolumeClaim: {claimName: c}", `no PersistentVolumeClaim "c"`},
		{listed, "start-time: 2m", "start-time: soon", `"soon" is not a duration`},
		{listed, "start-time: 2m", "start-tim: 2m", `did you mean "simrun/start-time"?`},
		{listed, "start-time: 2m", "start-on: nowhere=1", `unknown group "nowhere"`},
		{listed, "    name: web\n", "    name: api\n", "a.yaml:3:3: this pod belongs to the ReplicaSet web-abc"},
		{listed, "kind: List\n", "", "cut short"},
	} {
		_, _, err := loadWith(t, strings.Replace(c.text, c.old, c.replacement, 1))
		assert.ErrorContains(t, err, c.want)
	}
}

func TestWhatAManifestLosesIsWarnedOf(t *testing.T) {
	for field, want := range map[string]string{
		"schedulerName: volcano":       "get the default scheduler",
		"schedulingGates: [{name: a}]": "do not wait",
		"madeUpByAChart: true":         "is unknown or not modelled",
		"nodeSelector: {team: nobody}": "fit no group",
	} {
		_, warnings, err := loadWith(t, strings.Replace(listed, "spec: {containers:", "spec: {"+field+", containers:", 1))
		require.NoError(t, err)
		assert.Contains(t, warnings, want)
	}
}
