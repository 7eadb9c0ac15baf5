package source

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMatches(t *testing.T) {
	const function = "core.(*StaticAutoscaler).RunOnce.func2"
	for name, want := range map[string]bool{
		"RunOnce": true, "StaticAutoscaler.RunOnce": true, "core.(*StaticAutoscaler).RunOnce": true,
		"Once": false, "core.RunOnce": false, "func2": false,
	} {
		assert.Equal(t, want, Matches(function, name), name)
	}
}

func TestParseReadsTheGoroutineThatCrashed(t *testing.T) {
	const stack = `panic: boom

goroutine 7 [running]:
example.com/a%2eb.(*Cache[...]).Get(0xc000, {0x1, 0x2})
	/home/me/a.b/cache.go:12 +0x1d
main.main()
	/home/me/main.go:5 +0x2

goroutine 1 [select]:
main.other()
	/home/me/main.go:9 +0x2
`
	assert.Equal(
		t,
		[]Frame{{"a.b.(*Cache).Get", "example.com/a.b/cache.go", 12}, {"main.main", "main/main.go", 5}},
		Parse(stack),
	)
}

func TestOwnCodeLeavesOutClientLibraries(t *testing.T) {
	ca := Program{Module: clusterAutoscaler}
	for importPath, want := range map[string]bool{
		clusterAutoscaler:                                                 true,
		clusterAutoscaler + "/cloudprovider/aws":                          true,
		clusterAutoscaler + "/cloudprovider/aws/aws-sdk-go/aws/request":   false,
		clusterAutoscaler + "/cloudprovider/magnum/gophercloud/openstack": false,
		clusterAutoscaler + "-fork":                                       false,
		"k8s.io/client-go/rest":                                           false,
		"net/http":                                                        false,
	} {
		assert.Equal(t, want, ca.Owns(importPath), importPath)
	}
	assert.True(t, Program{}.Owns("example.com/provider"))
	assert.False(t, Program{}.Owns("github.com/aws/aws-sdk-go-v2/service/ec2"))
	assert.False(t, Program{}.Owns("net/http"))
}

func TestLinksLeadToTheRevisionThatRan(t *testing.T) {
	karpenter := Program{
		Module:   "github.com/aws/karpenter-provider-aws",
		Versions: map[string]string{karpenterCore: "v1.14.1-0.20260101000000-0123456789ab"},
	}
	assert.Equal(t, "https://github.com/kubernetes-sigs/karpenter/blob/0123456789ab/pkg/a.go#L3",
		karpenter.Link(Frame{File: karpenterCore + "/pkg/a.go", Line: 3}, "1.14.0"))

	ca, frame := Program{Module: clusterAutoscaler}, Frame{File: clusterAutoscaler + "/core/a.go", Line: 3}
	assert.Equal(
		t,
		"https://github.com/kubernetes/autoscaler/blob/cluster-autoscaler-1.36.1/cluster-autoscaler/core/a.go#L3",
		ca.Link(frame, "1.36.1"),
	)
	assert.Empty(t, ca.Link(frame, "1.30.2-gke.1"), "a vendor's build has other lines")
	assert.Empty(t, ca.Link(frame, ""))
}

func TestMergeJoinsWhatShardsReached(t *testing.T) {
	code := Code{{Name: "p.F", File: "p/f.go", Lines: []int{1, 2, 3}}}
	merged := code.With(map[int]bool{0: true}).Merge(code.With(map[int]bool{0: true, 2: true}))
	assert.Equal(t, []Package{{"p", 3, 2}}, merged.Packages())
}
