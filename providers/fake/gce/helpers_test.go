package gce_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"net/http"
	"path"
	"testing"
	"time"

	"cloud.google.com/go/compute/metadata"
	"github.com/stretchr/testify/require"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/load/scenariofile"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/providers/fake/gce"
	"github.com/simrun/simrun/providers/fake/internal/published"
	"github.com/simrun/simrun/scenarios"
)

const (
	project = gce.Project
	zoneA   = gce.Region + "-a"
	zoneB   = gce.Region + "-b"
)

type bench struct {
	*faketest.Bench
	*faketest.History
	t        *testing.T
	workers  *world.Group
	api      *compute.Service
	metadata *metadata.Client
	token    string
	renewAt  time.Duration
}

func inZone(name, zone string, size int) scenarios.Group {
	g := scenariofile.DefaultGroup(name, size)
	g.Zones = []string{zone}
	return g
}

// scenario has a group of three workers in zone a.
func scenario(model map[string]string, others ...scenarios.Group) *scenarios.Scenario {
	return &scenarios.Scenario{
		Cloud:  scenarios.GCE,
		Seed:   1,
		Model:  model,
		Groups: append([]scenarios.Group{inZone("workers", "a", 3)}, others...),
	}
}

func start(t *testing.T, sc *scenarios.Scenario) *bench {
	t.Helper()
	t.Setenv("GCE_METADATA_HOST", wellknown.MetadataHost)
	b := &bench{t: t, Bench: faketest.New(sc, cloud.Of(gce.Cloud()))}
	w := b.World
	b.workers = w.Group("workers")
	b.History = faketest.Record(w)
	b.metadata = metadata.NewClient(&http.Client{Transport: b.Bench})
	var err error
	b.api, err = compute.NewService(t.Context(), option.WithHTTPClient(&http.Client{Transport: b}))
	require.NoError(t, err)
	return b
}

func (b *bench) bearer() string {
	if b.World.Now() >= b.renewAt {
		text, err := b.metadata.GetWithContext(b.t.Context(), "instance/service-accounts/default/token")
		require.NoError(b.t, err)
		var token struct {
			Value   string `json:"access_token"`
			Type    string `json:"token_type"`
			Seconds int    `json:"expires_in"`
		}
		require.NoError(b.t, json.Unmarshal([]byte(text), &token))
		b.token, b.renewAt = token.Type+" "+token.Value, b.World.Now()+time.Duration(token.Seconds)*time.Second
	}
	return b.token
}

// RoundTrip adds a token, and holds every good reply of every test to Google's description of the API.
func (b *bench) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", b.bearer())
	response, err := b.Bench.RoundTrip(r)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	require.NoError(b.t, err)
	response.Body = io.NopCloser(bytes.NewReader(body))
	name, err := published.GCE(r.Method, r.URL.Path, body)
	require.NoError(b.t, err)
	require.Equal(b.t, "gce."+name, b.LastRequest().Op.Name)
	return response, nil
}

func (b *bench) manager() *compute.InstanceGroupManager {
	b.t.Helper()
	m, err := b.api.InstanceGroupManagers.Get(project, zoneA, "workers").Do()
	require.NoError(b.t, err)
	return m
}

func (b *bench) members() (all []*compute.ManagedInstance) {
	b.t.Helper()
	require.NoError(b.t, b.api.InstanceGroupManagers.ListManagedInstances(project, zoneA, "workers").Pages(b.t.Context(),
		func(page *compute.InstanceGroupManagersListManagedInstancesResponse) error {
			all = append(all, page.ManagedInstances...)
			return nil
		}))
	return all
}

// state returns a member's action and status, or nothing if the group does not list it.
func (b *bench) state(name string) string {
	b.t.Helper()
	for _, m := range b.members() {
		if path.Base(m.Instance) == name {
			return m.CurrentAction + "/" + m.InstanceStatus
		}
	}
	return ""
}

func (b *bench) tryCreate(names ...string) (*compute.Operation, error) {
	request := &compute.InstanceGroupManagersCreateInstancesRequest{}
	for _, name := range names {
		request.Instances = append(request.Instances, &compute.PerInstanceConfig{Name: name})
	}
	return b.api.InstanceGroupManagers.CreateInstances(project, zoneA, "workers", request).Do()
}

func (b *bench) create(names ...string) *compute.Operation {
	b.t.Helper()
	op, err := b.tryCreate(names...)
	require.NoError(b.t, err)
	return op
}

func link(zone, name string) string {
	return "https://www.googleapis.com/compute/v1/projects/" + project + "/zones/" + zone + "/instances/" + name
}

func (b *bench) tryDelete(skip bool, links ...string) error {
	request := &compute.InstanceGroupManagersDeleteInstancesRequest{Instances: links, SkipInstancesOnValidationError: skip}
	_, err := b.api.InstanceGroupManagers.DeleteInstances(project, zoneA, "workers", request).Do()
	return err
}

func (b *bench) delete(name string) {
	b.t.Helper()
	require.NoError(b.t, b.tryDelete(true, link(zoneA, name)))
}

func (b *bench) tryResize(size int64) error {
	_, err := b.api.InstanceGroupManagers.Resize(project, zoneA, "workers", size).Do()
	return err
}

func (b *bench) name(server string) string { return b.World.Server(server).NodeName }

func (b *bench) removed() (names []string) {
	for _, c := range b.Changes(world.DeletionBegan) {
		names = append(names, c.Server.Name)
	}
	return names
}

func requireRefusal(t *testing.T, err error, status int, reason string) {
	t.Helper()
	var refusal *googleapi.Error
	require.ErrorAs(t, err, &refusal)
	require.Equal(t, status, refusal.Code)
	require.Len(t, refusal.Errors, 1)
	require.Equal(t, reason, refusal.Errors[0].Reason)
}

func errorOf[T any](_ T, err error) error { return err }

// TestMain seeds the property test, unless the command line gives another seed.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}
