package published_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/providers/fake/internal/published"
)

// plant is a mistake to make in a good reply, and a word of the complaint that it must draw.
type plant struct{ right, wrong, complaint string }

func requireCaught(t *testing.T, good string, check func([]byte) error, plants ...plant) {
	require.NoError(t, check([]byte(good)))
	for _, p := range plants {
		assert.ErrorContains(t, check([]byte(strings.ReplaceAll(good, p.right, p.wrong))), p.complaint, p.wrong)
	}
}

func TestCatchesWrongAutoScalingReplies(t *testing.T) {
	requireCaught(
		t,
		`<DescribeScalingActivitiesResponse><DescribeScalingActivitiesResult><Activities><member>
		<ActivityId>1</ActivityId><AutoScalingGroupName>w</AutoScalingGroupName><Cause>c</Cause><Progress>50</Progress>
		<StartTime>2000-01-01T00:00:00.000Z</StartTime><StatusCode>InProgress</StatusCode>
		</member></Activities></DescribeScalingActivitiesResult></DescribeScalingActivitiesResponse>`,
		func(body []byte) error { return published.AWS("autoscaling", "DescribeScalingActivities", body) },
		plant{
			"<Progress>50</Progress>",
			"<Percent>50</Percent>",
			"Percent is not in the API",
		},
		plant{"<Cause>c</Cause>", "", "Cause is missing"},
		plant{
			"InProgress",
			"Underway",
			"StatusCode",
		},
		plant{">50<", ">half<", "Progress"},
		plant{"T00:", " 00:", "StartTime"},
		plant{
			">w<",
			"><",
			"AutoScalingGroupName",
		},
		plant{"member>", "item>", "in place of member"},
		plant{"ActivitiesResult>", "Result>", "missing"},
	)
}

func TestCatchesWrongEC2Replies(t *testing.T) {
	requireCaught(
		t,
		`<TerminateInstancesResponse><instancesSet><item><instanceId>i-1</instanceId></item></instancesSet></TerminateInstancesResponse>`,
		func(body []byte) error { return published.AWS("ec2", "TerminateInstances", body) },
		plant{"instanceId", "InstanceId", "InstanceId is not in the API"},
		plant{"Terminate", "Stop", "is not how"},
	)
}

func TestCatchesWrongComputeReplies(t *testing.T) {
	requireCaught(
		t,
		`{"id":"1","status":"DONE","progress":100,"name":"a"}`,
		func(body []byte) error {
			_, err := published.GCE(http.MethodGet, "/compute/v1/projects/p/zones/z/operations/a", body)
			return err
		},
		plant{
			`"1"`,
			`1`,
			".id",
		},
		plant{`"1"`, `"x"`, ".id"},
		plant{"DONE", "FINISHED", ".status"},
		plant{"name", "colour", ".colour"},
		plant{"100", `"100"`, ".progress"},
		plant{`"a"`, "null", ".name"},
	)
}

func TestCatchesWrongMachines(t *testing.T) {
	requireCaught(
		t,
		`{"apiVersion":"cluster.x-k8s.io/v1beta2","kind":"Machine","metadata":{"name":"a"},"status":{"phase":"Running"},
		"spec":{"clusterName":"c","bootstrap":{"dataSecretName":"s"},"infrastructureRef":{"apiGroup":"g","kind":"K","name":"a"}}}`,
		published.ClusterAPI,
		plant{
			"phase",
			"failureMessage",
			"failureMessage",
		},
		plant{`"clusterName":"c",`, "", "clusterName"},
		plant{"Running", "Up", "phase"},
		plant{"v1beta2", "v1beta1", "apiGroup"},
		plant{`"Machine"`, `"Server"`, "has no Server"},
	)
}
