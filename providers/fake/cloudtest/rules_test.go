package cloudtest

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/providers/fake/internal/toy"
)

var toyClient = Client{
	Read: func(ctx context.Context, c *http.Client, group string) (Group, error) {
		pool, err := toy.Call(ctx, c, http.MethodGet, group)
		shown := Group{Target: pool.Target, Min: pool.Min, Max: pool.Max}
		for _, id := range pool.IDs {
			shown.ProviderIDs = append(shown.ProviderIDs, toy.Scheme+id)
		}
		return shown, err
	},
	Resize: func(ctx context.Context, c *http.Client, group string, target int) error {
		_, err := toy.Call(ctx, c, http.MethodPut, fmt.Sprint(group, "/", target))
		return err
	},
	Remove: func(ctx context.Context, c *http.Client, group string, node *corev1.Node) error {
		_, err := toy.Call(ctx, c, http.MethodDelete, group+"/"+node.Name)
		return err
	},
}

func TestASoundCloudPasses(t *testing.T) { Run(t, toy.Cloud(), toyClient) }

func serving(route int, act func(*fake.Request, *fake.Group) bool) func(*fake.Spec) {
	return func(s *fake.Spec) { s.Routes[route].Serve = toy.OnPool(act) }
}

// slips holds a mistake for each thing that an author can be told.
var slips = map[string]func(*fake.Spec){
	"must call Group.SetTarget": serving(toy.Resize, func(*fake.Request, *fake.Group) bool { return true }),
	"must call Group.Remove": serving(toy.Remove, func(_ *fake.Request, g *fake.Group) bool {
		g.SetTarget(g.Target() - 1)
		return true
	}),
	"call Group.Ask before you refuse": serving(toy.Resize, func(*fake.Request, *fake.Group) bool { return false }),
	"call Group.AskToRemove before":    serving(toy.Remove, func(*fake.Request, *fake.Group) bool { return false }),
	"a read of workers failed":         serving(toy.Get, func(*fake.Request, *fake.Group) bool { return false }),
	"no real clock, counter or map order": func(s *fake.Spec) {
		reads := 0
		s.Routes[toy.Get].Serve = func(*fake.Request) fake.Reply {
			reads++
			return fake.JSON(http.StatusOK, toy.Pool{Target: reads})
		}
	},
	"cannot match workers to its Nodes": func(s *fake.Spec) {
		s.Identify = func(l fake.Launch) fake.Identity {
			return fake.Identity{ID: l.UUID, NodeName: l.UUID, ProviderID: l.UUID}
		}
	},
	"Identify must give each server": func(s *fake.Spec) {
		s.Identify = func(fake.Launch) fake.Identity { return fake.Identity{ID: "a", NodeName: "a", ProviderID: "a"} }
	},
	"a resize of a deleted group succeeded": func(s *fake.Spec) {
		s.Routes[toy.Resize].Serve = func(*fake.Request) fake.Reply { return fake.JSON(http.StatusOK, toy.Pool{}) }
	},
	"must answer with the status that it is given": func(s *fake.Spec) {
		s.Error = func(int, string, string) fake.Reply { return fake.JSON(http.StatusOK, toy.Pool{}) }
	},
	"throttling is answered as a server's error": func(s *fake.Spec) {
		s.Error = func(int, string, string) fake.Reply { return fake.Reply{Status: http.StatusInternalServerError} }
	},
	"a fault on the group missed Resize": func(s *fake.Spec) {
		s.Routes[toy.Resize].Group = func(*fake.Request) string { return "" }
	},
	"no route of toy matches it": func(s *fake.Spec) { s.Routes = s.Routes[:toy.Remove] },
}

func TestEachSlipIsNamedAndEachRuleCanFail(t *testing.T) {
	failed := map[string]bool{}
	for want, slip := range slips {
		var told strings.Builder
		for _, r := range rules {
			spec := toy.Spec()
			slip(&spec)
			if err := r.judge(t.Context(), fake.Define(spec), toyClient); err != nil {
				fmt.Fprintln(&told, err)
				// A cloud that cannot start fails every rule, and proves nothing of any.
				failed[r.name] = failed[r.name] || !strings.Contains(err.Error(), "Identify must")
			}
		}
		assert.Contains(t, told.String(), want)
	}
	for _, r := range rules {
		assert.True(t, failed[r.name], r.name)
	}
}

func TestARuleIsSkippedOnlyForAReason(t *testing.T) {
	spec := toy.Spec()
	spec.Profile.Without = []string{"deleteGroup"}
	skipping := func(skip map[string]string) (map[string]string, error) {
		return skipsOf(fake.Define(spec), Client{Skip: skip})
	}
	skips, err := skipping(map[string]string{"an empty group can be read and grown": "a pool has a node"})
	assert.NoError(t, err)
	assert.Equal(t, map[string]string{
		"an empty group can be read and grown": "a pool has a node",
		"a missing group is refused":           "the cloud is without deleteGroup",
	}, skips)

	_, err = skipping(map[string]string{"a read shows a group": "no"})
	assert.ErrorContains(t, err, `did you mean "a read shows the group"`)
	_, err = skipping(map[string]string{"a read shows the group": ""})
	assert.ErrorContains(t, err, "must say why")
	all := map[string]string{}
	for _, r := range rules {
		all[r.name] = "no"
	}
	_, err = skipping(all)
	assert.ErrorContains(t, err, "nothing would be tested")
}
