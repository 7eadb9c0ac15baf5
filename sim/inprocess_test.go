package sim

import (
	"context"
	"errors"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/scenarios"
)

// scripted is an in-process autoscaler made of one function, after which it idles.
func scripted(script func(context.Context, autoscaler.Env)) Autoscaler {
	return autoscaler.Planner(func(*scenarios.Scenario) (*autoscaler.Plan, error) {
		return &autoscaler.Plan{Main: func(ctx context.Context, env autoscaler.Env) error {
			script(ctx, env)
			<-ctx.Done()
			return nil
		}}, nil
	})
}

const lenient = cluster + "autoscaler: {loop: false}\n"

func grow(client *http.Client) error {
	response, err := client.Post("http://autoscaling.us-east-1.amazonaws.com/", "application/x-www-form-urlencoded",
		strings.NewReader("Action=SetDesiredCapacity&AutoScalingGroupName=workers&DesiredCapacity=5"))
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func TestAKilledAutoscalerCannotFinishItsScan(t *testing.T) {
	var outcomes []error
	r := Run(
		t.Context(),
		t,
		fixture.Scenario(t, lenient+"timeline: [{at: 1m, restart: {for: 2h}}]"),
		scripted(func(_ context.Context, env autoscaler.Env) {
			time.Sleep(2 * time.Minute)
			outcomes = append(outcomes, grow(&http.Client{Transport: env.Transport}))
		}),
		Options{},
	)
	require.Equal(t, 4, r.Groups["workers"].Target)
	require.Len(t, outcomes, 1)
	require.ErrorContains(t, outcomes[0], "this autoscaler has been stopped")
}

func TestCodeWithItsOwnTransportCanDialAndTimeOut(t *testing.T) {
	var hung, retried error
	var waited time.Duration
	sc := fixture.Scenario(t, lenient+"timeline: [{at: 0s, apiFault: {op: cloud.write, effect: hang, count: 1}}]")
	r := Run(t.Context(), t, sc, scripted(func(_ context.Context, env autoscaler.Env) {
		client, began := &http.Client{
			Transport: &http.Transport{DialContext: env.DialContext},
			Timeout:   time.Minute,
		}, time.Now()
		hung, waited = grow(client), time.Since(began)
		retried = grow(client)
	}), Options{})
	require.Equal(t, Passed, r.Status, r.Reason)
	require.ErrorIs(t, hung, context.DeadlineExceeded)
	require.Equal(t, time.Minute, waited)
	require.NoError(t, retried)
	require.Equal(t, 5, r.Groups["workers"].Ready)
}

func TestCallsRetryRepeatAndExpect(t *testing.T) {
	var at []time.Duration
	sc := fixture.Scenario(
		t,
		lenient+"timeline: [{at: 1m, call: {deleteNodes: [workers-1], times: 2, retries: 1, every: 30s, expect: ok}}]",
	)
	r := Run(t.Context(), t, sc, scripted(func(_ context.Context, env autoscaler.Env) {
		began := time.Now()
		for _, outcome := range []error{errors.New("first"), nil, errors.New("second"), errors.New("third")} {
			call := <-env.Calls
			call.Do(func() error { at = append(at, time.Since(began)/time.Second); return outcome })
		}
	}), Options{})
	require.Equal(t, []time.Duration{60, 90, 120, 150}, at)
	require.Len(t, r.Violations, 1)
	require.Contains(t, r.Violations[0].Message, "failed: third")
}

func TestGoroutinesThatNeverStopAreSurvived(t *testing.T) {
	r := Run(t.Context(), t, fixture.Scenario(t, lenient), scripted(func(context.Context, autoscaler.Env) {
		go func() {
			for {
				time.Sleep(time.Minute)
			}
		}()
	}), Options{})
	require.Equal(t, Passed, r.Status, r.Reason)
}

func TestAMainFunctionThatIsBlockedForGoodIsAnError(t *testing.T) {
	r := Run(
		t.Context(),
		t,
		fixture.Scenario(t, lenient),
		scripted(func(context.Context, autoscaler.Env) { <-make(chan int) }),
		Options{},
	)
	require.Equal(t, Error, r.Status)
	require.Contains(t, r.Reason, "deadlocked")
	require.Contains(t, r.Stacks, t.Name())
}

func TestCredentialsAreHiddenForTheRunOnly(t *testing.T) {
	t.Setenv("AWS_PROFILE", "production")
	seen := "unset"
	Run(
		t.Context(),
		t,
		fixture.Scenario(t, lenient),
		scripted(func(context.Context, autoscaler.Env) { seen = os.Getenv("AWS_PROFILE") }),
		Options{},
	)
	require.Empty(t, seen)
	require.Equal(t, "production", os.Getenv("AWS_PROFILE"))
}
