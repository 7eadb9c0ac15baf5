package apiserver

import (
	"fmt"
	"net/http"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
)

func (q *request) prepareEviction() (action, error) {
	// policy/v1beta1, which cluster-autoscaler sends, has the same fields.
	var eviction policyv1.Eviction
	if err := q.decode("Eviction", &eviction); err != nil {
		return nil, err
	}
	if eviction.Name != q.name {
		return nil, apierrors.NewBadRequest("name in URL does not match name in Eviction object")
	}
	options := eviction.DeleteOptions
	if options == nil {
		options = &metav1.DeleteOptions{}
	}
	return func() (gateway.Response, error) {
		if _, err := q.deletable(options); err != nil {
			return gateway.Response{}, err
		}
		pods := q.table.api.pods
		r := pods.byName[types.NamespacedName{Namespace: q.namespace, Name: q.name}]
		if q.table.api.world.RefusesEviction(r.pod) {
			return gateway.Response{}, refusalBy(r.pod.Revision.Budgets)
		}
		pods.evict(r, options)
		return q.format.status(
			http.StatusCreated,
			&metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusCreated},
		), nil
	}, q.noteDeleteOptions(options)
}

func refusalBy(budgets []*world.Budget) error {
	if len(budgets) > 1 {
		return &apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: http.StatusInternalServerError,
			Message: "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.",
		}}
	}
	name, now := budgets[0].Name, budgets[0].Now()
	retryAfter := 0
	why := fmt.Sprintf(
		"The disruption budget %s needs %d healthy pods and has %d currently",
		name,
		now.Desired,
		now.Healthy,
	)
	if budgets[0].Unprocessed && now.Uncounted {
		// The controller never records that it has seen such a budget, so the server asks the client to wait.
		retryAfter, why = 10, fmt.Sprintf("The disruption budget %s is still being processed by the server.", name)
	}
	err := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfter)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: why}}
	return err
}
