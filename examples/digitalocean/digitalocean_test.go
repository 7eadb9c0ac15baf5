package digitalocean_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/digitalocean/godo"
	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/examples/digitalocean"
	"github.com/simrun/simrun/providers/fake/cloudtest"
)

const cluster = digitalocean.Cluster

func TestConformance(t *testing.T) {
	cloudtest.Run(t, digitalocean.Cloud, cloudtest.Client{Read: read, Resize: resize, Remove: remove})
}

func read(ctx context.Context, c *http.Client, group string) (shown cloudtest.Group, err error) {
	api := godo.NewClient(c).Kubernetes
	pools, _, err := api.ListNodePools(ctx, cluster, nil)
	if err != nil {
		return shown, err
	}
	for _, pool := range pools {
		if pool.Name != group {
			continue
		}
		shown = cloudtest.Group{Target: pool.Count, Min: pool.MinNodes, Max: pool.MaxNodes}
		for _, node := range pool.Nodes {
			shown.ProviderIDs = append(shown.ProviderIDs, "digitalocean://"+node.DropletID)
		}
	}
	_, _, err = api.GetNodePoolTemplate(ctx, cluster, group)
	return shown, err
}

func resize(ctx context.Context, c *http.Client, group string, target int) error {
	change := &godo.KubernetesNodePoolUpdateRequest{Count: &target}
	_, _, err := godo.NewClient(c).Kubernetes.UpdateNodePool(ctx, cluster, group, change)
	return err
}

func remove(ctx context.Context, c *http.Client, group string, node *corev1.Node) error {
	_, err := godo.NewClient(c).Kubernetes.DeleteNode(ctx, cluster, group, node.Labels[digitalocean.NodeIDLabel], nil)
	return err
}
