package scenariofile

import (
	"errors"
	"io/fs"
	"path"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/scenarios"
)

// testCatalog is a small one, so that these tests depend on no fake.
func testCatalog() catalog.Catalog {
	kube := []catalog.Op{
		{Name: "kube.nodes.list"}, {Name: "kube.nodes.watch"}, {Name: "kube.pods.watch"},
		{Name: "kube.nodes.update", Write: true},
	}
	cat := catalog.Catalog{
		Clouds: []catalog.Cloud{
			{
				Name:      scenarios.AWS,
				Naming:    nodeshape.Naming{SpotKey: "spot"},
				Detaches:  true,
				Bounds:    true,
				Victims:   true,
				MultiZone: true,
				Patchable: []string{scenarios.ObjectNode},
				Ops: append(
					[]catalog.Op{
						{Name: "aws.SetDesiredCapacity", Write: true, Cloud: true},
						{Name: "aws.DescribeInstances", Cloud: true},
					},
					kube...),
				Switches: []catalog.Switch{
					{Name: "aws.repeatTerminateDecrements", Default: "false"},
					{Name: "aws.healthCheck", Default: "1m"},
					{Name: "aws.order", Default: "oldest", Values: []string{"oldest", "billing"}},
				},
			},
			{
				Name:      scenarios.ClusterAPI,
				Aliases:   []string{"capi", "cluster-api"},
				Kinds:     []string{scenarios.MachineDeployment},
				Switches:  []catalog.Switch{{Name: "clusterapi.version", Values: []string{"v1beta1"}}},
				Naming:    nodeshape.Naming{SpotKey: "spot"},
				Bounds:    true,
				Victims:   true,
				Patchable: []string{scenarios.ObjectNode, scenarios.ObjectMachine, scenarios.ObjectGroup},
				Ops: append(
					[]catalog.Op{{Name: "kube.machines.update", Write: true}, {Name: "kube.machinepools/scale.update", Write: true}},
					kube...),
			},
			{Name: scenarios.GCE, Patchable: []string{scenarios.ObjectNode}, Ops: kube},
			{
				Name:      scenarios.Magnum,
				Aliases:   []string{"openstack"},
				CheckTag:  func(string, string) error { return errors.New("it has only a role") },
				Patchable: []string{scenarios.ObjectNode},
				Ops:       append([]catalog.Op{{Name: "magnum.resize", Write: true, Cloud: true}}, kube...),
			},
		},
		Invariants: []catalog.Invariant{
			{Name: "assert", Fixed: true},
			{Name: "intended-count"}, {Name: "only-chosen-victims"}, {Name: "groups-discovered"},
			{Name: "demand-met", Settings: []string{"within"}},
			{Name: "no-stale-marks", Settings: []string{"within", "soft"}},
			{Name: "no-surplus", Settings: []string{"within", "utilization"}},
			{Name: "no-overshoot", Settings: []string{"factor"}},
			{Name: "no-thrash", Settings: []string{"within", "turns"}},
			{Name: "max-node-age", Settings: []string{"within", "age"}},
			{Name: "call-budget", Settings: []string{"calls", "op", "within"}, Required: []string{"calls", "op"}},
		},
		Defects: []scenarios.Defect{
			{Name: "magnum-empty-id", Cloud: scenarios.Magnum},
			{Name: "gce-single-zone", Cloud: scenarios.GCE},
		},
	}
	for _, name := range []string{"delete-twice", "batch-keeps-marks", "batch-redundant-resize"} {
		cat.Defects = append(cat.Defects, scenarios.Defect{Name: "clusterapi-" + name, Cloud: scenarios.ClusterAPI})
	}
	return cat
}

var ignorePlaces = cmp.Options{
	cmpopts.IgnoreFields(scenarios.Scenario{}, "File", "Line"), cmpopts.IgnoreFields(scenarios.Step{}, "Line"),
	cmpopts.IgnoreFields(scenarios.Assertion{}, "Line"), cmpopts.IgnoreFields(scenarios.Known{}, "Line"),
}

func requireRoundTrip(t require.TestingT, sc *scenarios.Scenario) {
	data, err := MarshalWithSecrets(sc)
	require.NoError(t, err)
	again, _, err := Load("again.yaml", data, testCatalog())
	require.NoError(t, err, "%s", data)
	require.Len(t, again, 1)
	require.Empty(t, cmp.Diff(sc, again[0], ignorePlaces), "%s", data)
}

// founding are the corpus files that need no more than testCatalog. The command's tests load all.
var founding = []string{
	"aws/escalator-burst.yaml", "aws/escalator-max-node-age.yaml", "aws/escalator-stockout.yaml",
	"clusterapi/clusterapi-batch-fails-midway.yaml", "clusterapi/clusterapi-batch-without-machines.yaml",
	"clusterapi/clusterapi-delete-twice.yaml", "gce/gce-two-zones-regional.yaml", "gce/gce-two-zones.yaml",
	"magnum/magnum-server-deleted-under-load.yaml", "magnum/magnum-server-deleted.yaml",
}

func TestCorpusLoadsAndRoundTrips(t *testing.T) {
	for _, file := range founding {
		t.Run(file, func(t *testing.T) {
			data, err := fs.ReadFile(scenarios.Corpus(), file)
			require.NoError(t, err)
			loaded, warnings, err := Load(file, data, testCatalog())
			require.NoError(t, err)
			require.Empty(t, warnings)
			for _, sc := range loaded {
				require.Equal(t, path.Dir(file), sc.Cloud)
				requireRoundTrip(t, sc)
			}
		})
	}
}
