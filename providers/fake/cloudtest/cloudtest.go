// Package cloudtest tells the author of a cloud what its fake gets wrong.
package cloudtest

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/providers/fake"
)

// Client makes an autoscaler's calls with the cloud's real SDK. Each must use the HTTP client that it is
// given, and must not retry.
type Client struct {
	// Read returns a group as the API shows it. It also makes every other read that the autoscaler needs.
	Read func(ctx context.Context, c *http.Client, group string) (Group, error)
	// Resize asks for a target.
	Resize func(ctx context.Context, c *http.Client, group string, target int) error
	// Remove ends a Node's server and lowers the target.
	Remove func(ctx context.Context, c *http.Client, group string, node *corev1.Node) error
}

// Group is what the API says of a group. Min and Max are 0 if the cloud does not store them.
type Group struct {
	Target, Min, Max int
	// ProviderIDs are those that the autoscaler would expect of the members' Nodes.
	ProviderIDs []string
}

// Run checks a cloud, with one subtest for each rule.
func Run(t *testing.T, on fake.Cloud, client Client) {
	t.Helper()
	if client.Read == nil || client.Resize == nil || client.Remove == nil {
		t.Fatal("the Client needs Read, Resize and Remove")
	}
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) {
			if err := r.judge(t.Context(), on, client); err != nil {
				t.Error(err)
			}
		})
	}
}

type rule struct {
	name  string
	check func(*bench) error
}

func (r rule) judge(ctx context.Context, on fake.Cloud, client Client) error {
	b, err := newBench(ctx, cloud.Of(on), client)
	if err != nil {
		return err
	}
	err = r.check(b)
	if stopped := b.stopped(); stopped != nil {
		return fmt.Errorf("the simulation stopped: %w", stopped)
	}
	return err
}
