package examples_test

import (
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go/aws"
	"github.com/aws/aws-sdk-go/aws/credentials"
	"github.com/aws/aws-sdk-go/aws/session"
	"github.com/aws/aws-sdk-go/service/autoscaling"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/providers/fake/aws"
)

func TestNewNodesTurnReady(t *testing.T) {
	cluster := fake.Start(t, aws.Cloud(), `groups: [{name: workers, size: 1, bootTime: 2m}]`)
	watch, err := cluster.Clientset().CoreV1().Nodes().Watch(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	defer watch.Stop()

	scaling := autoscaling.New(session.Must(session.NewSession()), &sdk.Config{
		Region:      new(aws.Region),
		Credentials: credentials.NewStaticCredentials(aws.AccessKeyID, aws.SecretAccessKey, ""),
		HTTPClient:  cluster.HTTPClient(),
	})
	_, err = scaling.SetDesiredCapacity(&autoscaling.SetDesiredCapacityInput{
		AutoScalingGroupName: new("workers"),
		DesiredCapacity:      new(int64(3)),
	})
	require.NoError(t, err)
	cluster.Advance(3 * time.Minute)

	for ready := map[string]bool{}; len(ready) < 3; {
		node := (<-watch.ResultChan()).Object.(*corev1.Node)
		for _, condition := range node.Status.Conditions {
			if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
				ready[node.Name] = true
			}
		}
	}
}
