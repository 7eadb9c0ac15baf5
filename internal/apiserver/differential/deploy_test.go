package differential

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"
)

// The shipped Job must give each pod its shard, retry one that was killed, and not retry a finding.
func TestTheShardedJobUnderTheRealController(t *testing.T) {
	server := startServer(t)
	launch(t, filepath.Join(os.Getenv("SIMRUN_KUBE_BIN"), "kube-controller-manager"),
		"--kubeconfig="+server.kubeconfig(t), "--secure-port=0", "--leader-elect=false", "--controllers=job")
	client := kubernetes.NewForConfigOrDie(
		&rest.Config{Host: server.url, BearerToken: server.token, Transport: server.transport},
	)
	jobs, pods := client.BatchV1().Jobs("default"), client.CoreV1().Pods("default")
	text, err := os.ReadFile("../../../deploy/job.yaml")
	require.NoError(t, err)
	job := &batchv1.Job{}
	require.NoError(t, yaml.UnmarshalStrict(text, job))
	job, err = jobs.Create(t.Context(), job, metav1.CreateOptions{})
	require.NoError(t, err)

	// end waits for a shard's pod, and reports its exit as a kubelet would.
	end := func(shard string, code int32) {
		var pod corev1.Pod
		require.Eventually(t, func() bool {
			for _, pod = range succeeded(pods.List(t.Context(), metav1.ListOptions{})).Items {
				if pod.Annotations[batchv1.JobCompletionIndexAnnotation] == shard && pod.Status.Phase == corev1.PodPending {
					return true
				}
			}
			return false
		}, patience, 200*time.Millisecond, "shard %s has no pod", shard)
		main := pod.Spec.Containers[0]
		assert.True(t, slices.ContainsFunc(main.Env, func(v corev1.EnvVar) bool { return v.Name == "JOB_COMPLETION_INDEX" }))
		assert.Contains(t, main.Args, "--shard-count=4")
		pod.ResourceVersion, pod.Status.Phase = "", corev1.PodFailed
		if code == 0 {
			pod.Status.Phase = corev1.PodSucceeded
		}
		ended := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, FinishedAt: metav1.Now()}}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: main.Name, State: ended}}
		succeeded(pods.UpdateStatus(t.Context(), &pod, metav1.UpdateOptions{}))
	}
	const finding, killed = 1, 137
	end("0", finding)
	end("1", killed)
	for _, shard := range []string{"1", "2", "3"} {
		end(shard, 0)
	}

	require.Eventually(t, func() bool {
		job = succeeded(jobs.Get(t.Context(), job.Name, metav1.GetOptions{}))
		return slices.ContainsFunc(
			job.Status.Conditions,
			func(c batchv1.JobCondition) bool { return c.Type == batchv1.JobFailed },
		)
	}, patience, 200*time.Millisecond)
	assert.Equal(t, "1-3", job.Status.CompletedIndexes)
	assert.Equal(t, "0", *job.Status.FailedIndexes)
	assert.Len(t, succeeded(pods.List(t.Context(), metav1.ListOptions{})).Items, 5)
}
