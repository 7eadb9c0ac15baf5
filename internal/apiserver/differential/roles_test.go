package differential

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/simrun/simrun/internal/engine"
	"github.com/simrun/simrun/internal/engine/faketest"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/internal/world"
	"github.com/simrun/simrun/scenarios"
)

var roleNamespaces = []string{"default", "kube-public"}

func someOf(t *rapid.T, words ...string) []string {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(words), 1, 3, rapid.ID).Draw(t, "words")
}

func drawRule(t *rapid.T) rbacv1.PolicyRule {
	rule := rbacv1.PolicyRule{
		APIGroups: someOf(t, "*", "", "coordination.k8s.io", "apps", "events.k8s.io"),
		Resources: someOf(
			t,
			"*",
			"leases",
			"pods",
			"nodes",
			"pods/eviction",
			"*/eviction",
			"pods/*",
			"namespaces",
			"events",
		),
		Verbs: someOf(t, "*", "update", "get", "list", "watch", "create", "patch", "delete"),
	}
	if rapid.IntRange(0, 3).Draw(t, "named") == 3 {
		rule.ResourceNames = someOf(t, "named", "default", "*")
	}
	return rule
}

// grant returns a role, and its binding in a namespace or else in the whole cluster.
func grant(name, namespace, kind string, rules []rbacv1.PolicyRule, to rbacv1.Subject) []metav1.Object {
	meta, subjects := metav1.ObjectMeta{Name: name, Namespace: namespace}, []rbacv1.Subject{to}
	role := metav1.Object(&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules})
	if namespace == "" {
		ref := rbacv1.RoleRef{Kind: "ClusterRole", Name: name}
		return []metav1.Object{role, &rbacv1.ClusterRoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: ref}}
	} else if kind == "Role" {
		role = &rbacv1.Role{ObjectMeta: meta, Rules: rules}
	}
	ref := rbacv1.RoleRef{Kind: kind, Name: name}
	return []metav1.Object{role, &rbacv1.RoleBinding{ObjectMeta: meta, Subjects: subjects, RoleRef: ref}}
}

// drawGrants is for the account called "it" in a namespace that no other has.
func drawGrants(t *rapid.T, home string) (objects []metav1.Object) {
	for i := range 3 {
		to := rapid.SampledFrom([]rbacv1.Subject{
			{Kind: rbacv1.ServiceAccountKind, Namespace: home, Name: "it"},
			{Kind: rbacv1.UserKind, Name: manifest.UserOf(home + "/it")},
			{Kind: rbacv1.GroupKind, Name: "system:serviceaccounts:" + home},
			{Kind: rbacv1.ServiceAccountKind, Namespace: home, Name: "another"},
		}).Draw(t, "subject")
		namespace := rapid.SampledFrom(append([]string{""}, roleNamespaces...)).Draw(t, "namespace")
		kind := rapid.SampledFrom([]string{"Role", "ClusterRole"}).Draw(t, "kind")
		rules := rapid.SliceOfN(rapid.Custom(drawRule), 1, 3).Draw(t, "rules")
		objects = append(objects, grant(fmt.Sprint(home, "-", i), namespace, kind, rules, to)...)
	}
	return objects
}

// requestsToAuthorize change nothing that a later one depends on: a new lease has a name of its own.
func requestsToAuthorize(fresh string) []request {
	all := []request{
		{method: http.MethodGet, path: "/api/v1"},
		{method: http.MethodGet, path: "/version"},
		{method: http.MethodGet, path: "/api/v1/nodes"},
		{method: http.MethodGet, path: "/api/v1/nodes?fieldSelector=metadata.name%3Dnamed"},
		{method: http.MethodGet, path: "/api/v1/pods?watch=true&resourceVersion=0"},
		{method: http.MethodGet, path: "/api/v1/namespaces"},
		{method: http.MethodGet, path: "/api/v1/namespaces/default"},
		{method: http.MethodGet, path: "/apis/apps/v1/daemonsets"},
		{http.MethodPatch, "/api/v1/nodes/named", mergePatch, "{}"},
		{method: http.MethodDelete, path: "/api/v1/nodes/other"},
	}
	for _, namespace := range roleNamespaces {
		core, leases := "/api/v1/namespaces/"+namespace, "/apis/coordination.k8s.io/v1/namespaces/"+namespace+"/leases"
		all = append(
			all,
			request{method: http.MethodGet, path: core + "/pods"},
			request{method: http.MethodGet, path: core + "/pods/named"},
			request{
				method: http.MethodGet,
				path:   core + "/pods?watch=true&resourceVersion=0&fieldSelector=metadata.name%3Dnamed",
			},
			request{method: http.MethodDelete, path: core + "/pods/other"},
			request{method: http.MethodPost, path: core + "/pods/named/eviction", body: `{"metadata": {"name": "named"}}`},
			request{method: http.MethodPost, path: "/apis/events.k8s.io/v1/namespaces/" + namespace + "/events", body: "{}"},
			request{method: http.MethodPost, path: leases, body: `{"metadata": {"name": "named"}}`},
			request{method: http.MethodPut, path: leases + "/" + fresh, body: `{"metadata": {"name": "` + fresh + `"}}`},
		)
	}
	return all
}

// refusalOf returns the message of a 403, and "" for any other answer.
func (e endpoint) refusalOf(t *testing.T, r request) string {
	response, err := e.open(r)
	require.NoError(t, err, r)
	defer response.Body.Close()
	if response.StatusCode != http.StatusForbidden {
		return ""
	}
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	status := decode(t, body).Object
	return fmt.Sprint(status["reason"], " ", status["details"], " ", status["message"])
}

func (e endpoint) createAll(t *testing.T, objects []metav1.Object) {
	for _, typed := range objects {
		collection := strings.ToLower(manifest.ObjectOf(typed).Kind) + "s"
		if typed.GetNamespace() != "" {
			collection = path.Join("namespaces", typed.GetNamespace(), collection)
		}
		e.must(
			t,
			request{method: http.MethodPost, path: "/apis/" + rbacv1.GroupName + "/v1/" + collection, body: encode(typed)},
		)
	}
}

func TestAuthorizationAgrees(t *testing.T) {
	const seeds = 100
	server := startServer(t)
	require.Eventually(t, func() bool { return len(server.items(t, "/api/v1/namespaces")) >= 4 }, patience, patience/1000)
	grants := make([][]metav1.Object, seeds)
	for seed := range seeds {
		grants[seed] = rapid.Custom(func(t *rapid.T) []metav1.Object { return drawGrants(t, fmt.Sprint("home-", seed)) }).
			Example(seed)
		server.createAll(t, grants[seed])
	}
	// The server learns of each kind in order, so it knows of them all once it heeds these.
	everything := []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}}}
	for _, namespace := range []string{"", "default"} {
		last := server
		last.user = "last" + namespace
		server.createAll(
			t,
			grant(last.user, namespace, "Role", everything, rbacv1.Subject{Kind: rbacv1.UserKind, Name: last.user}),
		)
		require.Eventually(t, func() bool {
			return last.refusalOf(t, request{method: http.MethodGet, path: "/api/v1/namespaces/default/pods"}) == ""
		}, patience, patience/1000)
	}

	allowed, refused := map[int]int{}, map[int]int{}
	for seed, objects := range grants {
		sc := &scenarios.Scenario{Autoscaler: scenarios.Autoscaler{ServiceAccount: fmt.Sprint("home-", seed, "/it")}}
		for _, typed := range objects {
			sc.Objects = append(sc.Objects, manifest.ObjectOf(typed))
		}
		manual := engine.NewManual(world.New(sc, nodeshape.Naming{}), faketest.Plain(nil).New)
		fake := endpoint{transport: manual, url: "http://" + wellknown.KubernetesHost}
		server.user = manifest.UserOf(sc.Autoscaler.ServiceAccount)
		for i, r := range requestsToAuthorize(fmt.Sprint("lease-", seed)) {
			want := server.refusalOf(t, r)
			require.Equal(t, want, fake.refusalOf(t, r), "%v under %s", r, encode(objects))
			if want == "" {
				allowed[i]++
			} else {
				refused[i]++
			}
		}
	}
	t.Log("allowed", allowed, "refused", refused)
	for i, r := range requestsToAuthorize("") {
		require.Positive(t, allowed[i], r)
		require.Equal(t, i >= 2, refused[i] > 0, "only discovery is open to all: %v", r)
	}
}
