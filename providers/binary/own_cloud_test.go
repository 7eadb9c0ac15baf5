//go:build linux && (amd64 || arm64)

package binary_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/binary"
	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/sim"
)

var ownCloud = fake.Define(fake.Spec{
	Name: "own", Hosts: []string{"127.0.0.1"},
	Routes: []fake.Route{{Op: "get", Pattern: "GET /", Serve: func(*fake.Request) fake.Reply { return fake.Reply{} }}},
	Error:  func(status int, _, _ string) fake.Reply { return fake.Reply{Status: status} },
	Identify: func(l fake.Launch) fake.Identity {
		return fake.Identity{ID: l.UUID, NodeName: l.UUID, ProviderID: l.UUID}
	},
	Profile: fake.Profile{
		Hidden: []string{"OWNCLOUD_"}, Env: []string{"OWNCLOUD_ENDPOINT=http://127.0.0.1:3128"},
		GroupID: func(g fake.GroupSpec) string { return "small:" + g.Name },
		Configure: func(groups []fake.GroupSpec) (fake.Setup, error) {
			return fake.Setup{Env: []string{"OWNCLOUD_GROUP=" + groups[0].Name}, CloudConfig: groups[0].Name}, nil
		},
	},
})

// withProvider builds a program that passes for cluster-autoscaler with one provider. It prints what it was given.
func withProvider(t *testing.T, name string) *binary.Binary {
	return open(t, buildModule(t, map[string]string{
		"go.mod": "module k8s.io/autoscaler/cluster-autoscaler\ngo 1.26\n",
		"cloudprovider/" + name + "/p.go": `package ` + name + `
			import ("net/http"; "os")
			//go:noinline
			func Build() {
				config, _ := os.ReadFile("cloud.conf")
				println("given", os.Getenv("OWNCLOUD_GROUP"), os.Getenv("OWNCLOUD_SSH_KEY"), string(config))
				// This client heeds no proxy.
				(&http.Client{Transport: &http.Transport{}}).Get(os.Getenv("OWNCLOUD_ENDPOINT"))
			}`,
		"main.go": `package main
			import ("time"; provider "k8s.io/autoscaler/cluster-autoscaler/cloudprovider/` + name + `")
			func main() { provider.Build(); time.Sleep(time.Hour) }`,
	}, nil))
}

func TestAnOwnCloudConfiguresItsProvider(t *testing.T) {
	fixture.Slow(t)
	fake.Register(ownCloud)
	var log strings.Builder
	sc := small(
		t,
		"own",
		"public: [OWNCLOUD_SSH_KEY]\nautoscaler: {kind: cluster-autoscaler, env: {OWNCLOUD_SSH_KEY: mine}}",
	)
	r := sim.Run(
		t.Context(),
		t,
		sc,
		withProvider(t, "own"),
		sim.Options{Trace: func(e sim.Event) { log.WriteString(e.Text) }},
	)
	assert.Contains(t, log.String(), "given workers mine workers", r.Reason)
	assert.Regexp(t, `own\.get.* 200`, log.String())
	assert.Contains(t, r.Autoscaler.Args, "--nodes=1:5:small:workers")
}

func TestExternalGRPCNeedsItsServerAndNoGroupFlags(t *testing.T) {
	fixture.Slow(t)
	both := binary.Together(withProvider(t, "externalgrpc"), open(t, build(t, "./testdata/sickly")))
	const (
		flags  = "autoscaler: {kind: cluster-autoscaler, args: [--cloud-provider=externalgrpc, --cloud-config=grpc.yaml]"
		files  = ", files: {grpc.yaml: 'address: 127.0.0.1:8086'}"
		server = "}\nalongside: [{kind: command, ports: [8086]}]"
	)
	plan, err := autoscaler.PlanFor(both, small(t, "magnum", flags+files+server))
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{
		"--cloud-provider=externalgrpc", "--cloud-config=grpc.yaml", "--kubeconfig=/proc/self/cwd/kubeconfig",
		"--leader-elect=false", "--v=1",
	}, plan.Identity.Args)

	_, err = autoscaler.PlanFor(both, small(t, "magnum", flags+server))
	assert.ErrorContains(t, err, "needs --cloud-config to name one of the autoscaler's files")
	_, err = autoscaler.PlanFor(both, small(t, "magnum", flags+files+"}"))
	assert.ErrorContains(t, err, "needs its server alongside")
}
