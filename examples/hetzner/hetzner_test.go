package hetzner_test

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hetznercloud/hcloud-go/v2/hcloud"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/examples/hetzner"
	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/providers/fake/cloudtest"
)

func TestConformance(t *testing.T) {
	cloudtest.Run(t, hetzner.Cloud, cloudtest.Client{Read: read, Resize: resize, Remove: remove})
}

func sdk(c *http.Client, more ...hcloud.ClientOption) *hcloud.Client {
	noRetry := hcloud.WithRetryOpts(hcloud.RetryOpts{MaxRetries: 0})
	return hcloud.NewClient(append(more, hcloud.WithToken("simrun"), hcloud.WithHTTPClient(c), noRetry)...)
}

func read(ctx context.Context, c *http.Client, group string) (shown cloudtest.Group, err error) {
	servers, err := sdk(c).Server.All(ctx)
	if err != nil {
		return shown, err
	}
	for _, s := range servers {
		if s.Labels[hetzner.GroupLabel] == group {
			shown.Target++
			shown.ProviderIDs = append(shown.ProviderIDs, fmt.Sprint(hetzner.Scheme, s.ID))
		}
	}
	if _, err := sdk(c).ServerType.All(ctx); err != nil {
		return shown, err
	}
	_, _, err = sdk(c).Image.GetForArchitecture(ctx, hetzner.Image, hcloud.ArchitectureX86)
	return shown, err
}

func order(group, name string, start bool) hcloud.ServerCreateOpts {
	return hcloud.ServerCreateOpts{
		Name: name, Labels: map[string]string{hetzner.GroupLabel: group}, StartAfterCreate: &start,
		ServerType: &hcloud.ServerType{Name: "c4-m16"}, Image: &hcloud.Image{Name: hetzner.Image},
	}
}

func resize(ctx context.Context, c *http.Client, group string, target int) error {
	shown, err := read(ctx, c, group)
	for n := shown.Target; n < target && err == nil; n++ {
		_, _, err = sdk(c).Server.Create(ctx, order(group, fmt.Sprint(group, "-new-", n), true))
	}
	return err
}

func remove(ctx context.Context, c *http.Client, _ string, node *corev1.Node) error {
	id, err := strconv.ParseInt(strings.TrimPrefix(node.Spec.ProviderID, hetzner.Scheme), 10, 64)
	if err == nil {
		_, _, err = sdk(c).Server.DeleteWithResult(ctx, &hcloud.Server{ID: id})
	}
	return err
}

// start returns a client that polls on the virtual clock.
func start(t *testing.T, scenario string) (*fake.Cluster, *hcloud.Client) {
	cluster := fake.Start(t, hetzner.Cloud, scenario)
	return cluster, sdk(cluster.HTTPClient(), hcloud.WithPollOpts(hcloud.PollOpts{BackoffFunc: func(int) time.Duration {
		cluster.Advance(time.Second)
		return 0
	}}))
}

func statuses(t *testing.T, api *hcloud.Client) (all []hcloud.ServerStatus) {
	servers, err := api.Server.All(t.Context())
	require.NoError(t, err)
	for _, s := range servers {
		all = append(all, s.Status)
	}
	return all
}

const noWorker = "groups: [{name: workers, size: 0, max: 3}]\n"

func TestAServerThatIsCreatedOffJoinsOnlyOnceItIsStarted(t *testing.T) {
	cluster, api := start(t, noWorker)
	joined := func() bool {
		cluster.Advance(5 * time.Minute)
		_, err := cluster.Clientset().CoreV1().Nodes().Get(t.Context(), "mine", metav1.GetOptions{})
		return err == nil
	}
	made, _, err := api.Server.Create(t.Context(), order("workers", "mine", false))
	require.NoError(t, err)
	assert.Equal(t, hcloud.ServerStatusInitializing, made.Server.Status)
	_, _, err = api.Server.Poweron(t.Context(), made.Server)
	assert.True(t, hcloud.IsError(err, hcloud.ErrorCodeLocked), err)
	require.NoError(t, api.Action.WaitFor(t.Context(), made.Action))
	assert.False(t, joined())

	cluster.Apply("apiFault: {op: hetzner.servers.poweron, effect: failLater, count: 1}")
	starting, _, err := api.Server.Poweron(t.Context(), made.Server)
	require.NoError(t, err)
	assert.ErrorContains(t, api.Action.WaitFor(t.Context(), starting), "action_failed")
	assert.Equal(t, []hcloud.ServerStatus{hcloud.ServerStatusOff}, statuses(t, api))

	starting, _, err = api.Server.Poweron(t.Context(), made.Server)
	require.NoError(t, err)
	require.NoError(t, api.Action.WaitFor(t.Context(), starting))
	assert.Equal(t, []hcloud.ServerStatus{hcloud.ServerStatusRunning}, statuses(t, api))
	assert.True(t, joined())
}

func TestALaunchThatFailsLeavesNoServer(t *testing.T) {
	for step, want := range map[string]string{
		"stockout: {for: 1m}":                "resource_unavailable",
		"stockout: {reason: quota, for: 1m}": "resource_limit_exceeded",
		"apiFault: {op: cloud.write, effect: failLater, code: placement_error, count: 1}": "placement_error",
	} {
		cluster, api := start(t, noWorker)
		cluster.Apply(step)
		made, _, err := api.Server.Create(t.Context(), order("workers", "mine", true))
		if err == nil {
			err = api.Action.WaitFor(t.Context(), made.Action)
		}
		assert.ErrorContains(t, err, want)
		cluster.Advance(time.Hour)
		assert.Empty(t, statuses(t, api), step)
	}
}

func TestANameIsFreeOnceItsServerIsDeleted(t *testing.T) {
	_, api := start(t, noWorker)
	made, _, err := api.Server.Create(t.Context(), order("workers", "mine", true))
	require.NoError(t, err)
	_, _, err = api.Server.Create(t.Context(), order("workers", "mine", true))
	assert.True(t, hcloud.IsError(err, hcloud.ErrorCodeUniquenessError), err)
	_, _, err = api.Server.DeleteWithResult(t.Context(), made.Server)
	require.NoError(t, err)
	_, _, err = api.Server.Create(t.Context(), order("workers", "mine", true))
	assert.NoError(t, err)
}

func TestADeletedServerIsListedOnlyUnderTheSwitch(t *testing.T) {
	for model, want := range map[string]int{"": 59, "model: {hetzner.listsDeleting: true}": 60} {
		_, api := start(t, "groups: [{name: workers, size: 60, max: 60}]\n"+model)
		_, _, err := api.Server.DeleteWithResult(t.Context(), &hcloud.Server{ID: 100001})
		require.NoError(t, err)
		assert.Len(t, statuses(t, api), want, "over two pages")
	}
}
