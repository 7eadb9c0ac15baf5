package apiserver

import (
	"cmp"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	scaleVersion = "autoscaling/v1"
	scaleKind    = "Scale"
)

// Scale is what the scale subresource shows of an object.
type Scale struct {
	Wanted, Present int32
	Selector        string
}

func (t *table) scaleOf(o Object) *autoscalingv1.Scale {
	s := t.rules.scale(o)
	return &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{
			Name: o.GetName(), Namespace: o.GetNamespace(), UID: o.GetUID(),
			ResourceVersion: o.GetResourceVersion(), CreationTimestamp: o.GetCreationTimestamp(),
		},
		Spec:   autoscalingv1.ScaleSpec{Replicas: s.Wanted},
		Status: autoscalingv1.ScaleStatus{Replicas: s.Present, Selector: s.Selector},
	}
}

func (q *request) scaleProposal() (proposal, error) {
	t := q.table
	scaled := func(current *revision, scale *autoscalingv1.Scale) Object {
		o := t.rules.clone(current.object())
		t.rules.setReplicas(o, scale.Spec.Replicas)
		o.SetUID(scale.UID)
		o.SetResourceVersion(cmp.Or(scale.ResourceVersion, o.GetResourceVersion()))
		return o
	}
	scale := &autoscalingv1.Scale{}
	if q.verb == Update {
		if err := q.decode(scaleKind, scale); err != nil {
			return nil, err
		}
		return func(current *revision) (Object, error) { return scaled(current, scale), nil }, q.checkName(scale)
	}
	patch, err := q.patcher()
	return func(current *revision) (Object, error) {
		*scale = autoscalingv1.Scale{}
		err := patch.into(scale, jsonFormat.typed(scaleVersion, scaleKind, jsonFormat.marshal(t.scaleOf(current.object()))))
		if err != nil {
			return nil, err
		}
		// Only an update makes the UID a precondition.
		scale.UID = ""
		return scaled(current, scale), q.checkName(scale)
	}, err
}
