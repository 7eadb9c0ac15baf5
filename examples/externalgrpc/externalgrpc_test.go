package externalgrpc_test

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/examples/externalgrpc"
	"github.com/simrun/simrun/examples/externalgrpc/provider"
	"github.com/simrun/simrun/providers/adapter"
	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/providers/fake/cloudtest"
	"github.com/simrun/simrun/sim/explore"
	"github.com/simrun/simrun/sim/simtest"
)

func TestMain(m *testing.M) {
	fake.Register(externalgrpc.Cloud)
	os.Exit(m.Run())
}

var inProcess = adapter.New("acme", func(_ context.Context, env adapter.Env) (*provider.Provider, error) {
	return provider.New(&http.Client{Transport: env.Transport}), nil
})

// Batches, repeats and retries of the provider's calls, among faults, need neither gRPC nor a binary.
func TestAnyCalls(t *testing.T) {
	simtest.Check(t, inProcess, explore.Scenarios(explore.Options{Cloud: "acme", Drive: explore.ByCalls}))
}

func TestConformance(t *testing.T) {
	cloudtest.Run(t, externalgrpc.Cloud, cloudtest.Client{Read: read, Resize: resize, Remove: remove})
}

func read(ctx context.Context, c *http.Client, group string) (shown cloudtest.Group, _ error) {
	pools, err := provider.Call(ctx, c, url.Values{"Action": {"ListPools"}})
	for _, pool := range pools {
		if pool.Name == group {
			shown = cloudtest.Group{Target: pool.Size, Min: pool.Min, Max: pool.Max}
			for _, s := range pool.Servers {
				shown.ProviderIDs = append(shown.ProviderIDs, provider.Scheme+s.ID)
			}
		}
	}
	return shown, err
}

func resize(ctx context.Context, c *http.Client, group string, target int) error {
	_, err := provider.Call(ctx, c, url.Values{"Action": {"SetSize"}, "Pool": {group}, "Size": {strconv.Itoa(target)}})
	return err
}

func remove(ctx context.Context, c *http.Client, group string, node *corev1.Node) error {
	_, err := provider.Call(ctx, c, url.Values{"Action": {"RemoveServer"}, "Pool": {group}, "Server": {node.Name}})
	return err
}
