// Package cloudtest tells the author of a cloud what its fake gets wrong.
package cloudtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/providers/fake"
)

// Client makes an autoscaler's calls with the cloud's real SDK. Each must use the HTTP client that it is
// given, and must not retry.
type Client struct {
	// Read returns a group as the API shows it. It also makes every other read that the autoscaler needs.
	Read func(ctx context.Context, c *http.Client, group string) (Group, error)
	// Resize asks for a target. On a cloud with NoTarget it launches the servers that the group lacks.
	Resize func(ctx context.Context, c *http.Client, group string, target int) error
	// Remove ends a Node's server and lowers the target.
	Remove func(ctx context.Context, c *http.Client, group string, node *corev1.Node) error
	// Skip holds the names of the rules that do not apply to the cloud, each with the reason.
	Skip map[string]string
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
	skips, err := skipsOf(on, client)
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) {
			if why := skips[r.name]; why != "" {
				t.Skip(why)
			}
			if err := r.judge(t.Context(), on, client); err != nil {
				t.Error(err)
			}
		})
	}
}

// skipsOf adds to the client's the rules that need a verb which the cloud is without.
func skipsOf(on fake.Cloud, client Client) (map[string]string, error) {
	skips := map[string]string{}
	var names []string
	for _, r := range rules {
		names = append(names, r.name)
		if slices.Contains(cloud.Of(on).Without, r.verb) {
			skips[r.name] = "the cloud is without " + r.verb
		}
	}
	for _, name := range slices.Sorted(maps.Keys(client.Skip)) {
		switch {
		case !slices.Contains(names, name):
			return nil, fmt.Errorf("Client.Skip has the unknown rule %q; %s", name, prose.Suggest(name, names))
		case client.Skip[name] == "":
			return nil, fmt.Errorf("Client.Skip must say why %q does not apply", name)
		}
		skips[name] = client.Skip[name]
	}
	if len(skips) == len(rules) {
		return nil, errors.New("every rule is skipped, so nothing would be tested")
	}
	return skips, nil
}

type rule struct {
	name  string
	check func(*bench) error
	// verb is the one that it cannot do without, if any.
	verb string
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
