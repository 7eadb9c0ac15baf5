package apiserver

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/gateway"
)

func (q *request) prepareDelete() (action, error) {
	options := &metav1.DeleteOptions{}
	if len(q.Body) > 0 {
		if err := q.decode("DeleteOptions", options); err != nil {
			return nil, err
		}
	} else if q.query.Has("gracePeriodSeconds") {
		seconds, err := strconv.ParseInt(q.query.Get("gracePeriodSeconds"), 10, 64)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		options.GracePeriodSeconds = &seconds
	}
	return func() (gateway.Response, error) {
		current, err := q.deletable(options)
		if err != nil {
			return gateway.Response{}, err
		}
		return q.delete(current, options), nil
	}, q.noteDeleteOptions(options)
}

func (q *request) noteDeleteOptions(options *metav1.DeleteOptions) error {
	if len(options.DryRun) > 0 {
		return unknown{errDryRun}
	}
	if seconds := options.GracePeriodSeconds; seconds != nil && q.table.evictable {
		q.details = append(q.details, fmt.Sprintf("grace=%ds", *seconds))
	}
	return nil
}

// deletable returns the object if it exists and meets the preconditions.
func (q *request) deletable(options *metav1.DeleteOptions) (*revision, error) {
	current, err := q.current()
	if err != nil || options.Preconditions == nil {
		return current, err
	}
	o := current.object()
	if uid := options.Preconditions.UID; uid != nil && *uid != o.GetUID() {
		return nil, q.table.preconditionFailed(o, "UID", string(*uid), string(o.GetUID()))
	}
	if version := options.Preconditions.ResourceVersion; version != nil && *version != o.GetResourceVersion() {
		return nil, q.table.preconditionFailed(o, "ResourceVersion", *version, o.GetResourceVersion())
	}
	return current, nil
}

func (q *request) delete(current *revision, options *metav1.DeleteOptions) gateway.Response {
	t := q.table
	if t.delete != nil {
		return q.show(http.StatusOK, t.delete(current, options))
	}
	if held := t.deleteObject(current, options.PropagationPolicy); held != nil {
		return q.show(http.StatusOK, held)
	}
	details := &metav1.StatusDetails{Name: q.name, Group: t.Group, Kind: t.Name, UID: current.object().GetUID()}
	return q.format.status(http.StatusOK, &metav1.Status{Status: metav1.StatusSuccess, Details: details})
}

// policyFinalizers keep an owner until the garbage collector has seen to its dependents.
var policyFinalizers = map[metav1.DeletionPropagation]string{
	metav1.DeletePropagationForeground: metav1.FinalizerDeleteDependents,
	metav1.DeletePropagationOrphan:     metav1.FinalizerOrphanDependents,
}

// deleteObject returns the object if a finalizer holds it, and nil if it has gone. The policy may be nil.
func (t *table) deleteObject(current *revision, policy *metav1.DeletionPropagation) *revision {
	old := current.object()
	finalizers := old.GetFinalizers()
	if policy != nil && t.definition != nil && policyFinalizers[*policy] != "" {
		finalizers = append(slices.Clip(finalizers), policyFinalizers[*policy])
	}
	switch {
	case len(finalizers) == 0:
		t.remove(current)
		t.rules.removed(old)
		return nil
	case old.GetDeletionTimestamp() == nil:
		o := t.rules.clone(old)
		o.SetFinalizers(finalizers)
		MarkDeleted(o, t.api.world.Timestamp(t.api.world.Now()))
		current = t.put(o)
		t.rules.written(old, current.object())
	}
	return current
}

// MarkDeleted does to an object what a deletion does while a finalizer holds it.
func MarkDeleted(o Object, at metav1.Time) {
	if o.GetDeletionTimestamp() != nil {
		return
	}
	o.SetDeletionTimestamp(&at)
	o.SetDeletionGracePeriodSeconds(new(int64(0)))
	if o.GetGeneration() > 0 {
		o.SetGeneration(o.GetGeneration() + 1)
	}
}
