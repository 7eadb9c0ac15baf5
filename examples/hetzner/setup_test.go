package hetzner

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/simrun/simrun/providers/fake"
)

func group(name, cpu string) fake.GroupSpec {
	node := &corev1.Node{}
	node.Labels, node.Spec.Taints = map[string]string{"team": name}, []corev1.Taint{{Key: "mine", Effect: "NoSchedule"}}
	node.Status.Capacity = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu)}
	return fake.GroupSpec{Name: name, InstanceType: "CCX23", Template: node}
}

func TestTheProviderIsToldEachGroupsLabelsAndTaints(t *testing.T) {
	setup, err := configure([]fake.GroupSpec{group("a", "4")})
	require.NoError(t, err)
	config, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(setup.Env[0], "HCLOUD_CLUSTER_CONFIG="))
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"imagesForArch": {"amd64": "ubuntu-24.04"},
		"nodeConfigs": {"a": {"labels": {"team": "a"}, "taints": [{"key": "mine", "effect": "NoSchedule"}]}}
	}`, string(config))

	_, err = configure([]fake.GroupSpec{group("a", "1500m")})
	assert.ErrorContains(t, err, "whole cores")
	_, err = configure([]fake.GroupSpec{group("a", "4"), group("b", "8")})
	assert.ErrorContains(t, err, "b gives the server type ccx23 a second size")
}
