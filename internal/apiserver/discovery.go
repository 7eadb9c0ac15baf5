package apiserver

import (
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/wellknown"
)

// Release is the version of Kubernetes that the server and its nodes report.
const Release = "v1.36.0"

var (
	discoveryOp = catalog.Op{Name: "kube.discovery.get"}
	versionOp   = catalog.Op{Name: "kube.version.get"}
)

// parseDiscovery returns nil for any other request. It serves the unaggregated form, which every client takes.
func (a *API) parseDiscovery(r *driver.Request, path []string) *gateway.Call {
	call := &gateway.Call{Op: discoveryOp, Summary: r.URL.Path, Incidental: true}
	switch {
	case r.Method != http.MethodGet:
		return nil
	case len(path) == 1 && path[0] == "version":
		call.Op = versionOp
		call.Apply = func() gateway.Response {
			info := version.Info{Major: "1", Minor: strings.Split(Release, ".")[1], GitVersion: Release, Platform: "linux/amd64"}
			return gateway.Reply(http.StatusOK, runtime.ContentTypeJSON, jsonFormat.marshal(info))
		}
	case path[0] == "api" && len(path) <= 2, path[0] == "apis" && len(path) <= 3:
		call.Apply = func() gateway.Response { return a.discover(path) }
	case strings.HasPrefix(r.URL.Path, "/apis/policy/v1beta1/"):
		// Kubernetes dropped this version in 1.25. An older cluster-autoscaler asks all the same, and runs on.
		call.Apply = func() gateway.Response { return a.discover(path[:3]) }
	default:
		return nil
	}
	return call
}

func (a *API) discover(path []string) gateway.Response {
	reply := func(kind string, document any) gateway.Response {
		return jsonFormat.reply(http.StatusOK, "v1", kind, jsonFormat.marshal(document))
	}
	switch {
	case len(path) == 1 && path[0] == "api":
		address := metav1.ServerAddressByClientCIDR{ClientCIDR: "0.0.0.0/0", ServerAddress: wellknown.KubernetesHost + ":443"}
		return reply(
			"APIVersions",
			metav1.APIVersions{
				Versions:                   []string{"v1"},
				ServerAddressByClientCIDRs: []metav1.ServerAddressByClientCIDR{address},
			},
		)
	case len(path) == 1:
		return reply("APIGroupList", metav1.APIGroupList{Groups: a.apiGroups()})
	case len(path) == 2 && path[0] == "apis":
		for _, group := range a.apiGroups() {
			if group.Name == path[1] {
				return reply("APIGroup", group)
			}
		}
	default:
		apiVersion := strings.Join(path[1:], "/")
		if resources := a.apiResources(apiVersion); len(resources) > 0 {
			return reply("APIResourceList", metav1.APIResourceList{GroupVersion: apiVersion, APIResources: resources})
		}
	}
	return jsonFormat.refuse(
		statusError(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource"),
	)
}

// apiGroups relies on each group being served at one version.
func (a *API) apiGroups() (groups []metav1.APIGroup) {
	for _, t := range a.tables {
		if t.Group != "" && !slices.ContainsFunc(groups, func(g metav1.APIGroup) bool { return g.Name == t.Group }) {
			served := metav1.GroupVersionForDiscovery{GroupVersion: t.apiVersion, Version: t.Version}
			groups = append(
				groups,
				metav1.APIGroup{Name: t.Group, Versions: []metav1.GroupVersionForDiscovery{served}, PreferredVersion: served},
			)
		}
	}
	return groups
}

func (a *API) apiResources(apiVersion string) (resources []metav1.APIResource) {
	for _, t := range a.tables {
		if t.apiVersion != apiVersion {
			continue
		}
		resources = append(resources, metav1.APIResource{
			Name: t.Name, SingularName: strings.ToLower(t.Kind), Namespaced: t.Namespaced, Kind: t.Kind, Verbs: t.verbs(""),
		})
		for _, sub := range []metav1.APIResource{
			{Name: scaleSubresource, Group: "autoscaling", Version: "v1", Kind: scaleKind},
			{Name: evictionSubresource, Group: "policy", Version: "v1", Kind: "Eviction"},
			{Name: statusSubresource, Kind: t.Kind},
		} {
			sub.Verbs = t.verbs(sub.Name)
			if len(sub.Verbs) > 0 {
				sub.Name, sub.Namespaced = t.Name+"/"+sub.Name, t.Namespaced
				resources = append(resources, sub)
			}
		}
	}
	return resources
}
