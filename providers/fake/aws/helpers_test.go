package aws_test

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"testing"

	sdk "github.com/aws/aws-sdk-go/aws"
	"github.com/aws/aws-sdk-go/aws/awserr"
	"github.com/aws/aws-sdk-go/aws/client"
	"github.com/aws/aws-sdk-go/aws/credentials"
	"github.com/aws/aws-sdk-go/aws/session"
	"github.com/aws/aws-sdk-go/service/autoscaling"
	"github.com/aws/aws-sdk-go/service/ec2"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/aws"
	"github.com/simrun/simrun/providers/fake/internal/published"
	"github.com/simrun/simrun/scenarios"
)

// account is the fake behind the real SDK, with a group workers of 3, from 1 to 10.
type account struct {
	*faketest.Bench
	t       *testing.T
	workers *world.Group
	session client.ConfigProvider
	asg     *autoscaling.AutoScaling
	ec2     *ec2.EC2
}

func newAccount(t *testing.T, change func(*scenarios.Scenario)) *account {
	t.Setenv("AWS_CA_BUNDLE", "")
	sc := &scenarios.Scenario{
		Cloud:  scenarios.AWS,
		Groups: []scenarios.Group{scenariofile.DefaultGroup("workers", 3)},
		Model:  map[string]string{},
	}
	sc.Groups[0].Min = 1
	if change != nil {
		change(sc)
	}
	a := &account{t: t, Bench: faketest.New(sc, cloud.Of(aws.Cloud()))}
	w := a.World
	s, err := session.NewSessionWithOptions(session.Options{SharedConfigFiles: []string{}, Config: sdk.Config{
		Region: new(aws.Region), Credentials: credentials.NewStaticCredentials(aws.AccessKeyID, aws.SecretAccessKey, ""),
		HTTPClient: &http.Client{Transport: a}, SleepDelay: a.Wait,
	}})
	require.NoError(t, err)
	a.workers, a.session, a.asg, a.ec2 = w.Groups[0], s, autoscaling.New(s), ec2.New(s)
	return a
}

// RoundTrip holds every good reply of every test to the SDK's model of the API.
func (a *account) RoundTrip(r *http.Request) (*http.Response, error) {
	form, err := io.ReadAll(r.Body)
	require.NoError(a.t, err)
	values, err := url.ParseQuery(string(form))
	require.NoError(a.t, err)
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(form))
	response, err := a.Bench.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	require.NoError(a.t, err)
	response.Body = io.NopCloser(bytes.NewReader(body))
	require.NoError(a.t, published.AWS(r.URL.Hostname(), values.Get("Action"), body))
	return response, nil
}

func (a *account) describe() *autoscaling.Group {
	out, err := a.asg.DescribeAutoScalingGroups(
		&autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []*string{new("workers")}},
	)
	require.NoError(a.t, err)
	require.Len(a.t, out.AutoScalingGroups, 1)
	return out.AutoScalingGroups[0]
}

// states returns each listed instance's lifecycle state, by its GROUP-N.
func (a *account) states() map[string]string {
	states := map[string]string{}
	for _, i := range a.describe().Instances {
		for _, s := range a.workers.Servers {
			if s.ID == *i.InstanceId {
				states[s.Name] = *i.LifecycleState
			}
		}
	}
	return states
}

func (a *account) setDesired(n int64) error {
	_, err := a.asg.SetDesiredCapacity(
		&autoscaling.SetDesiredCapacityInput{AutoScalingGroupName: new("workers"), DesiredCapacity: &n},
	)
	return err
}

func (a *account) terminate(name string, decrement bool) error {
	out, err := a.asg.TerminateInstanceInAutoScalingGroup(&autoscaling.TerminateInstanceInAutoScalingGroupInput{
		InstanceId: &a.World.Server(name).ID, ShouldDecrementDesiredCapacity: &decrement,
	})
	if err == nil {
		require.NotEmpty(a.t, *out.Activity.Description)
	}
	return err
}

func requireCode(t *testing.T, err error, status int, code string) {
	t.Helper()
	var failure awserr.RequestFailure
	require.ErrorAs(t, err, &failure)
	require.Equal(t, code, failure.Code())
	require.Equal(t, status, failure.StatusCode())
}
