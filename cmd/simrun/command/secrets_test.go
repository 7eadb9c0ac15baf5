//go:build unix

package command

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/reports"
)

const marker = "SEC_"

// marked is a JSON value of a type, with a marker in each of its strings. The marker tells where it was.
func marked(t reflect.Type, path string) any {
	switch {
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()), strings.Count(path, ".") > 12:
		return nil
	case t.Kind() == reflect.Pointer:
		return marked(t.Elem(), path)
	case t.Kind() == reflect.String:
		return marker + path
	case t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return []any{marked(t.Elem(), path)}
	case t.Kind() == reflect.Map:
		return map[string]any{"example.com/key": marked(t.Elem(), path)}
	case t.Kind() == reflect.Struct:
		object := map[string]any{}
		for key, f := range kept.Fields(t) {
			if value := marked(f.Type, path+"."+key); value != nil {
				object[key] = value
			}
		}
		return object
	}
	return nil
}

// mark fills with markers whatever a valid value leaves room for: each field that a run does not read, and the
// annotations, data and commands of which it reads a part.
func mark(value any, t reflect.Type, path string) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if items, ok := value.([]any); ok {
		for _, item := range items {
			mark(item, t.Elem(), path)
		}
	}
	object, ok := value.(map[string]any)
	if !ok || t.Kind() != reflect.Struct {
		return
	}
	for key, f := range kept.Fields(t) {
		partly := slices.Contains([]string{"annotations", "data", "command", "volumeHandle", "volumeID"}, key)
		if object[key] != nil {
			mark(object[key], f.Type, path+"."+key)
		} else if !f.Read || partly {
			object[key] = marked(f.Type, path+"."+key)
		}
	}
}

const markedPod = `{containers: [{name: c, resources: {requests: {cpu: 100m}}, ports: [{containerPort: 80}],
  readinessProbe: {}, startupProbe: {}, lifecycle: {preStop: {exec: {}}}}], initContainers: [{name: i}],
  volumes: [{name: a, hostPath: {}}, {name: b, ephemeral: {}}]}`

// leastOf holds the body of a valid object of each kind that needs one.
var leastOf = map[string]string{
	"CronJob":                 `spec: {schedule: "0 0 * * *", jobTemplate: {metadata: {}, spec: {template: TEMPLATE}}}`,
	"DaemonSet":               `spec: {template: TEMPLATE}`,
	"Deployment":              `spec: {template: TEMPLATE}`,
	"EC2NodeClass":            `spec: {kubelet: {}}`,
	"HorizontalPodAutoscaler": `spec: {maxReplicas: 1, scaleTargetRef: {kind: Deployment, name: deployment}}`,
	"Job":                     `spec: {template: TEMPLATE}`,
	"NodePool":                `spec: {template: {metadata: {}, spec: {}}}`,
	"PersistentVolume":        `spec: {csi: {driver: d}, awsElasticBlockStore: {}, local: {}, claimRef: {name: other}}`,
	"PersistentVolumeClaim":   `spec: {}`,
	"Pod":                     `spec: ` + markedPod,
	"PodDisruptionBudget":     `spec: {minAvailable: 0}`,
	"ReplicaSet":              `spec: {template: TEMPLATE}`,
	"StatefulSet":             `spec: {template: TEMPLATE, volumeClaimTemplates: [{metadata: {name: v}, spec: {}}]}`,
}

func markedObjects(t *testing.T, wanted func(kind string) bool) (all []map[string]any) {
	for _, name := range slices.DeleteFunc(manifest.KindNames(), func(kind string) bool { return !wanted(kind) }) {
		least := strings.ReplaceAll(leastOf[name], "TEMPLATE", "{metadata: {labels: {a: b}}, spec: "+markedPod+"}")
		object := map[string]any{}
		require.NoError(t, yaml.Unmarshal([]byte("metadata: {name: "+strings.ToLower(name)+"}\n"+least), &object))
		object["apiVersion"], object["kind"] = manifest.Kinds[name].APIVersion, name
		mark(object, manifest.Kinds[name].Type, name)
		// These say that an object has ended, or is another's, so that it would be left out.
		delete(object, "status")
		delete(object["metadata"].(map[string]any), "ownerReferences")
		delete(object, "binaryData")
		all = append(all, object)
	}
	return all
}

// written runs simrun in a folder, and returns all that it printed and wrote there.
func written(t *testing.T, dir string, args ...string) map[string]string {
	command := exec.CommandContext(t.Context(), "simrun", args...)
	command.Dir = dir
	printed, _ := command.CombinedOutput() // The scenario fails on purpose.
	all := map[string]string{strings.Join(args, " "): string(printed)}
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && entry.Name() != "given.json" {
			data, err := os.ReadFile(path)
			all[path] = string(data)
			return err
		}
		return err
	}))
	return all
}

func assertUnmarked(t *testing.T, texts map[string]string) {
	for name, text := range texts {
		assert.Empty(t, regexp.MustCompile(marker+`[\w.]*`).FindAllString(text, 5), name)
	}
}

func give[T any](t *testing.T, value T) (dir, text string) {
	data, err := json.Marshal(value)
	require.NoError(t, err)
	dir = t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "given.json"), data, 0o600))
	return dir, string(data)
}

func TestNoMarkerReachesAnyOutputAndTheFindingReplays(t *testing.T) {
	for kind, wanted := range map[string]func(string) bool{
		"reference": func(kind string) bool { return kind != "NodePool" },
		"none":      func(string) bool { return true },
	} {
		var scenario map[string]any
		require.NoError(t, yaml.Unmarshal([]byte(`
cloud: aws
duration: 5m
groups: [{name: workers, size: 2, min: 2, max: 4}]
workloads: [{name: short, replicas: 1, cpu: 100m, annotations: {example.com/key: SEC_short}}]
autoscaler: {kind: `+kind+`, args: [--api-token=SEC_flag, --other, SEC_value], env: {PASSWORD: SEC_env}}
assert: [finally: workloads.deployment.ready == 3]`), &scenario))
		scenario["objects"] = markedObjects(t, wanted)
		dir, given := give(t, scenario)
		for _, famous := range []string{
			"containers.env.value", "containers.args", "preStop.exec.command", "csi.volumeAttributes", "ConfigMap.data",
			"template.metadata.annotations", "StorageClass.parameters", "httpGet.httpHeaders.value", "csi.volumeHandle",
		} {
			require.Contains(t, given, famous)
		}

		all := map[string]string{}
		for _, format := range []string{"markdown", "github"} {
			maps.Copy(all, written(t, dir, "given.json", "--jobs=1", "--format="+format))
		}
		maps.Copy(all, written(t, dir, "given.json", "--jobs=1", "-v", "--out=run", "--", "--extra=SEC_extra"))
		maps.Copy(all, written(t, dir, "shrink", "given.json", "--jobs=1", "--shrink-runs=1", "--out=shrunk"))
		assertUnmarked(t, all)

		findings, _ := filepath.Glob(filepath.Join(dir, "shrunk", findingsFolder, "*"))
		require.Len(t, findings, 1, all["shrink given.json --jobs=1 --shrink-runs=1 --out=shrunk"])
		maps.Copy(all, written(t, dir, findings[0], "--jobs=1", "--out=replay"))
		var runs []reports.Report
		for _, out := range []string{"shrunk", "replay"} {
			report, err := reports.ParseJSON([]byte(all[filepath.Join(dir, out, resultFile)]))
			require.NoError(t, err)
			require.Equal(t, []string{"assert"}, report.Runs[0].Violated())
			runs = append(runs, report)
		}
		assert.Equal(t, runs[0].Runs[0].TraceHash, runs[1].Runs[0].TraceHash)
	}
}

func TestNoMarkerIsImported(t *testing.T) {
	var node, autoscaler map[string]any
	require.NoError(t, yaml.Unmarshal([]byte(`{kind: Node, spec: {providerID: "aws:///a/i-1"},
metadata: {name: n1, labels: {eks.amazonaws.com/nodegroup: g}, annotations: {example.com/key: SEC_node}},
status: {allocatable: {cpu: 4, memory: 16Gi}}}`), &node))
	require.NoError(t, yaml.Unmarshal([]byte(`{kind: Pod, metadata: {name: autoscaler}, spec: {containers: [
{image: cluster-autoscaler, args: [--webhook=SEC_flag], env: [{name: A, value: SEC_env}]}]}}`), &autoscaler))
	objects := append(markedObjects(t, func(string) bool { return true }), node, autoscaler)
	dir, _ := give(t, map[string]any{"kind": "List", "items": objects})
	all := written(t, dir, "init", "--from", "given.json")
	require.Contains(t, all[filepath.Join(dir, "scenario.yaml")], "kind: StatefulSet", all["init --from given.json"])
	assertUnmarked(t, all)
}
