package importer

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	chartDeployment = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scaler, namespace: kube-system}
spec: {template: {spec: {serviceAccountName: scaler, containers: [{name: main, image: cluster-autoscaler}]}}}
`
	chartBinding = `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: scaler}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: scaler}
subjects: [{kind: ServiceAccount, name: scaler, namespace: kube-system}]
`
	chartRoles = `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: scaler}
rules: [{apiGroups: [""], resources: [replicationcontrollers], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: unrelated}
`
)

func TestTheAutoscalersRolesAreKeptIfAllAreGiven(t *testing.T) {
	cluster := node("n1", "workers", "a", "") + chartDeployment
	text, sc := imported(t, cluster+chartBinding+chartRoles)
	assert.Equal(t, "kube-system/scaler", sc.Autoscaler.ServiceAccount)
	assert.Contains(t, text, "replicationcontrollers")
	assert.NotContains(t, text, "unrelated")

	for _, partial := range []string{chartBinding, chartRoles} {
		_, sc = imported(t, cluster+partial)
		assert.Empty(t, sc.Autoscaler.ServiceAccount)
	}
}
