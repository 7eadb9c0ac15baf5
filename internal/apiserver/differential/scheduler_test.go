package differential

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/providers/fake/aws"
)

var (
	placementSeed = flag.Uint64("placement.seed", 1, "generate the cases for kube-scheduler from this seed")
	clusters      = flag.Int("placement.clusters", 40, "try this many clusters on kube-scheduler, each with 25 pods")
)

// The real scheduler gets the nodes, pods and volumes that the fake API server shows, and then each
// probe as its manifest has it. An extender learns which nodes passed the filters, and lets none be used.
func TestPlacementAgainstARealScheduler(t *testing.T) {
	s := startScheduler(t, startServer(t), true)
	outcomes := map[string]int{}
	for serial := range *clusters {
		p := drawPlacements(*placementSeed, serial, 25)
		bench := faketest.New(p.sc, cloud.Of(aws.Cloud()))
		p.unsettle(bench)
		s.copyFrom(fakeClient(bench))
		ours, nodes := p.feasibleNodes(bench)
		theirs := s.ask(p.probes)
		for _, probe := range p.probes {
			if !slices.Equal(ours[probe.Name], theirs[probe.Name]) {
				// Its caches may have been behind.
				time.Sleep(2 * time.Second)
				theirs[probe.Name] = s.ask([]*appsv1.Deployment{probe})[probe.Name]
			}
			assert.Equal(t, theirs[probe.Name], ours[probe.Name], "%s: %s", probe.Name, encode(probe.Spec.Template))
			outcomes[cmp.Or(map[int]string{0: "nowhere", nodes: "anywhere"}[len(theirs[probe.Name])], "on some nodes")]++
		}
	}
	t.Logf("pods that may go: %v", outcomes)
	assert.Greater(t, outcomes["on some nodes"], *clusters*5, "the cases must tell nodes apart")
}

// unsettle leaves some pods terminating, and may cordon a node.
func (p *placements) unsettle(bench *faketest.Bench) {
	w := bench.Cluster
	bench.Do(func() {
		for _, g := range w.Groups {
			n := g.Servers[0].Node
			if len(n.Pods) > 0 && p.oneIn(3) {
				w.DeletePod(n.Pods[0], time.Hour)
			}
			w.Cordon(n, p.oneIn(10))
		}
	})
	bench.Wait(time.Minute)
}

func (p *placements) feasibleNodes(bench *faketest.Bench) (byProbe map[string][]string, nodes int) {
	w, byProbe := bench.Cluster, map[string][]string{}
	for _, probe := range p.probes {
		wl := w.Workload(probe.Name)
		w.ScaleWorkload(wl, 1)
		nodes = 0
		for _, g := range w.Groups {
			for _, s := range g.Servers {
				nodes++
				if w.Feasible(wl.Queue[0], s.Node) {
					byProbe[probe.Name] = append(byProbe[probe.Name], s.NodeName)
				}
			}
		}
		slices.Sort(byProbe[probe.Name])
	}
	return byProbe, nodes
}

type scheduler struct {
	t      *testing.T
	client *kubernetes.Clientset
	// passed holds the nodes that the filters left for each pod, by its name.
	passed sync.Map
	asked  int
}

// startScheduler starts one that binds no pod if it is only to filter.
func startScheduler(t *testing.T, server endpoint, onlyFilter bool) *scheduler {
	config := &rest.Config{Host: server.url, BearerToken: server.token, Transport: server.transport, QPS: -1}
	config.WarningHandler = rest.NoWarnings{}
	s := &scheduler{t: t, client: kubernetes.NewForConfigOrDie(config)}
	extender := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var args struct {
			Pod       corev1.Pod
			NodeNames []string
		}
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&args))
		s.passed.LoadOrStore(args.Pod.Name, slices.Sorted(slices.Values(args.NodeNames)))
		fmt.Fprint(w, `{"NodeNames": []}`)
	}))
	t.Cleanup(extender.Close)
	extenders := ""
	if onlyFilter {
		extenders = fmt.Sprintf("{urlPrefix: %q, filterVerb: filter, nodeCacheCapable: true}", extender.URL)
	}
	launch(t, filepath.Join(os.Getenv("SIMRUN_KUBE_BIN"), "kube-scheduler"), "--secure-port=0", "--config="+tempFile(t, `
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: 1000, burst: 1000}
leaderElection: {leaderElect: false}
percentageOfNodesToScore: 100
extenders: [%s]`, server.kubeconfig(t), extenders))
	return s
}

func tempFile(t *testing.T, format string, args ...any) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
	return path
}

func (e endpoint) kubeconfig(t *testing.T) string {
	return tempFile(t, `{kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
clusters: [{name: c, cluster: {server: %q, certificate-authority: %q}}], users: [{name: u, user: {token: %q}}]}`,
		e.url, e.certificates, e.token)
}

// succeeded fails the test by a panic, so that it can wrap a call.
func succeeded[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fresh(meta metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:        meta.Name,
		Namespace:   meta.Namespace,
		Labels:      meta.Labels,
		Annotations: meta.Annotations,
	}
}

func (s *scheduler) deletePods(selector string) {
	for _, namespace := range []string{"default", "other"} {
		atOnce, those := *metav1.NewDeleteOptions(0), metav1.ListOptions{LabelSelector: selector}
		require.NoError(s.t, s.client.CoreV1().Pods(namespace).DeleteCollection(s.t.Context(), atOnce, those))
	}
}

func (s *scheduler) copyFrom(fake *kubernetes.Clientset) {
	ctx, all, create, core := s.t.Context(), metav1.ListOptions{}, metav1.CreateOptions{}, s.client.CoreV1()
	s.deletePods("")
	require.NoError(s.t, core.Nodes().DeleteCollection(ctx, metav1.DeleteOptions{}, all))
	for _, o := range succeeded(fake.CoreV1().Namespaces().List(ctx, all)).Items {
		o.ObjectMeta = fresh(o.ObjectMeta)
		_, err := core.Namespaces().Create(ctx, &o, create)
		require.True(s.t, err == nil || apierrors.IsAlreadyExists(err), err)
	}
	for _, o := range succeeded(fake.CoreV1().Nodes().List(ctx, all)).Items {
		o.ObjectMeta = fresh(o.ObjectMeta)
		succeeded(core.Nodes().Create(ctx, &o, create))
	}
	s.copyStorage(fake)
	for _, o := range succeeded(fake.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})).Items {
		terminating := o.DeletionTimestamp != nil
		o.ObjectMeta = fresh(o.ObjectMeta)
		succeeded(core.Pods(o.Namespace).Create(ctx, &o, create))
		if terminating {
			require.NoError(s.t, core.Pods(o.Namespace).Delete(ctx, o.Name, metav1.DeleteOptions{}))
		}
	}
	time.Sleep(200 * time.Millisecond)
}

func (s *scheduler) copyStorage(fake *kubernetes.Clientset) {
	ctx, all, create := s.t.Context(), metav1.ListOptions{}, metav1.CreateOptions{}
	core, storage := s.client.CoreV1(), s.client.StorageV1()
	for _, o := range succeeded(fake.StorageV1().CSINodes().List(ctx, all)).Items {
		o.ObjectMeta = fresh(o.ObjectMeta)
		succeeded(storage.CSINodes().Create(ctx, &o, create))
	}
	for _, o := range succeeded(fake.StorageV1().StorageClasses().List(ctx, all)).Items {
		o.ObjectMeta = fresh(o.ObjectMeta)
		succeeded(storage.StorageClasses().Create(ctx, &o, create))
	}
	for _, o := range succeeded(fake.CoreV1().PersistentVolumes().List(ctx, all)).Items {
		o.ObjectMeta = fresh(o.ObjectMeta)
		created := succeeded(core.PersistentVolumes().Create(ctx, &o, create))
		created.Status = o.Status
		succeeded(core.PersistentVolumes().UpdateStatus(ctx, created, metav1.UpdateOptions{}))
	}
	for _, o := range succeeded(fake.CoreV1().PersistentVolumeClaims("").List(ctx, all)).Items {
		o.ObjectMeta = fresh(o.ObjectMeta)
		succeeded(core.PersistentVolumeClaims(o.Namespace).Create(ctx, &o, create))
	}
}

// ask returns the nodes that each probe's pod may go to.
func (s *scheduler) ask(probes []*appsv1.Deployment) map[string][]string {
	s.asked++
	ctx, round, nodes := s.t.Context(), fmt.Sprint("round", s.asked), map[string][]string{}
	for _, probe := range probes {
		pod := &corev1.Pod{ObjectMeta: *probe.Spec.Template.ObjectMeta.DeepCopy(), Spec: probe.Spec.Template.Spec}
		pod.Name, pod.Labels[round] = probe.Name+"-"+round, "true"
		succeeded(s.client.CoreV1().Pods(probe.Namespace).Create(ctx, pod, metav1.CreateOptions{}))
	}
	defer s.deletePods(round)
	untried := func(pod corev1.Pod) bool { return len(pod.Status.Conditions) == 0 }
	require.Eventually(s.t, func() bool {
		pods := succeeded(s.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: round}))
		return !slices.ContainsFunc(pods.Items, untried)
	}, patience, 50*time.Millisecond)
	for _, probe := range probes {
		if passed, some := s.passed.Load(probe.Name + "-" + round); some {
			nodes[probe.Name] = passed.([]string)
		}
	}
	return nodes
}
