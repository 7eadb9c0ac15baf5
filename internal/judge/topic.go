package judge

import (
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
)

// Topic is a sort of fact that an autoscaler learns by reads of its own. A fault on one says nothing about another.
type Topic uint8

// The topics. Cloud is groups and servers, and Claims and Pools are Karpenter's objects.
const (
	unrelated Topic = iota
	Cloud
	Nodes
	Pods
	Claims
	Pools
	Prices
	topics
)

var kubeTopics = map[string]Topic{"nodes": Nodes, "pods": Pods, "nodeclaims": Claims, "nodepools": Pools}

func (j *Judge) topicOf(op catalog.Op) Topic {
	resource, isKube := strings.CutPrefix(op.Name, "kube.")
	switch end := strings.IndexAny(resource, "./"); {
	case isKube && end > 0 && kubeTopics[resource[:end]] != unrelated:
		return kubeTopics[resource[:end]]
	case slices.Contains(j.setup.PriceOps, op.Name):
		return Prices
	case op.Cloud:
		return Cloud
	}
	return unrelated
}

// decisive reports whether the sizes of groups are decided by this topic.
func (t Topic) decisive() bool { return t != unrelated && t != Prices }
