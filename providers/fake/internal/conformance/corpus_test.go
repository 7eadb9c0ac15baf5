package conformance

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/simrun/simrun/internal/autoscaler"
	"github.com/simrun/simrun/internal/testing/fixture"
	"github.com/simrun/simrun/providers/escalator"
	"github.com/simrun/simrun/providers/fake/internal/published"
	"github.com/simrun/simrun/providers/reference"
	"github.com/simrun/simrun/scenarios"
	"github.com/simrun/simrun/sim"
)

// corpus has Cluster API's scenarios once for each API version, and none of the clouds that have no
// schema here.
func corpus(t *testing.T) (all []*scenarios.Scenario) {
	for _, sc := range fixture.Corpus(t, "") {
		if slices.Contains([]string{scenarios.AWS, scenarios.ClusterAPI, scenarios.GCE}, sc.Cloud) {
			all = append(all, sc)
		}
		if sc.Cloud == scenarios.ClusterAPI {
			other, version := *sc, "v1beta1"
			if sc.Model["clusterapi.version"] == version {
				version = "v1beta2"
			}
			other.Name, other.Model = sc.Name+"@"+version, map[string]string{}
			maps.Copy(other.Model, sc.Model)
			other.Model["clusterapi.version"] = version
			all = append(all, &other)
		}
	}
	return all
}

func TestRepliesFitThePublishedDescriptions(t *testing.T) {
	fixture.Slow(t)
	c := checker{done: map[string]bool{}, checked: map[string]int{}}
	for _, sc := range corpus(t) {
		listener := &tap{inner: reference.New()}
		if sc.Autoscaler.Kind == scenarios.KindEscalator {
			listener.inner = escalator.New()
		}
		// The verdict is other tests' concern.
		result := sim.Run(t.Context(), t, sc, autoscaler.Planner(listener.plan), sim.Options{})
		if len(listener.exchanges) == 0 {
			t.Logf("%s drew no reply: %s %s", sc.Name, result.Status, result.Reason)
		}
		for _, x := range listener.exchanges {
			if !assert.NoError(t, c.check(x), "%s: %s %s", sc.Name, x.method, x.path) {
				break
			}
		}
	}
	t.Logf("different replies checked: %v", c.checked)
	assert.Subset(t, slices.Collect(maps.Keys(c.checked)), []string{
		"DescribeAutoScalingGroups", "SetDesiredCapacity", "TerminateInstanceInAutoScalingGroup",
		"instanceGroupManagers.listManagedInstances", "instanceGroupManagers.deleteInstances",
		"v1beta1 Machine", "v1beta1 MachineDeployment", "v1beta1 MachinePool", "v1beta1 MachineSet",
		"v1beta2 Machine", "v1beta2 MachineDeployment", "v1beta2 MachinePool", "v1beta2 MachineSet",
	})
}

// checker looks once at each different reply, and counts them by operation or kind.
type checker struct {
	done    map[string]bool
	checked map[string]int
}

func (c checker) first(text string) bool {
	defer func() { c.done[text] = true }()
	return !c.done[text]
}

func (c checker) check(x *exchange) error {
	switch {
	case !c.first(x.path + x.action + x.body.String()):
		return nil
	case x.toAWS():
		c.checked[x.action]++
		return published.AWS(x.host, x.action, x.body.Bytes())
	case x.toGCE():
		name, err := published.GCE(x.method, x.path, x.body.Bytes())
		c.checked[name]++
		return err
	}
	for documents := json.NewDecoder(&x.body); ; {
		var document json.RawMessage
		err := documents.Decode(&document)
		// A watch may end in the middle of an event.
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		}
		err = errors.Join(err, c.checkObjects(document))
		if err != nil {
			return err
		}
	}
}

// checkObjects takes an object, a list or a watch's event.
func (c checker) checkObjects(document json.RawMessage) error {
	var d struct {
		APIVersion, Kind, Type string
		Object                 json.RawMessage
		Items                  []json.RawMessage
	}
	switch err := json.Unmarshal(document, &d); {
	case err != nil || d.Type == "BOOKMARK" || d.Kind == "Status" || !c.first(string(document)):
		return err
	case d.Object != nil:
		return c.checkObjects(d.Object)
	case strings.HasSuffix(d.Kind, "List"):
		for _, item := range d.Items {
			if err := c.checkObjects(item); err != nil {
				return err
			}
		}
		return nil
	}
	c.checked[strings.TrimPrefix(d.APIVersion, "cluster.x-k8s.io/")+" "+d.Kind]++
	return published.ClusterAPI(document)
}
