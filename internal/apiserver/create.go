package apiserver

import (
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/simrun/simrun/internal/gateway"
)

var metadataPath = field.NewPath("metadata")

func (q *request) prepareCreate() (action, error) {
	o := q.table.rules.empty()
	if err := q.decode(q.table.Kind, o); err != nil {
		return nil, err
	}
	q.name, q.created = o.GetName(), o
	if err := q.checkName(o); err != nil {
		return nil, err
	}
	return func() (gateway.Response, error) { return q.create(o) }, nil
}

// checkName makes sure that an object is the one in the path, and fills in its namespace.
func (q *request) checkName(o Object) error {
	if q.table.Namespaced && o.GetNamespace() != "" && o.GetNamespace() != q.namespace {
		return apierrors.NewBadRequest(
			"the namespace of the provided object does not match the namespace sent on the request",
		)
	}
	o.SetNamespace(q.namespace)
	if o.GetName() != q.name {
		return apierrors.NewBadRequest(
			fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", o.GetName(), q.name),
		)
	}
	return nil
}

func (q *request) create(o Object) (gateway.Response, error) {
	t, w := q.table, q.table.api.world
	uid := w.UUID(t.Name + "/" + formatVersion(t.api.version))
	if o.GetName() == "" && o.GetGenerateName() != "" {
		o.SetName(o.GetGenerateName() + uid[:5])
	}
	o.SetUID(types.UID(uid))
	o.SetCreationTimestamp(w.Timestamp(w.Now()))
	o.SetDeletionTimestamp(nil)
	o.SetDeletionGracePeriodSeconds(nil)
	o.SetManagedFields(nil)
	validName := validation.NameIsDNSSubdomain
	if t.Name == eventsName {
		// An event is named after its object, and may have any name that fits in a path.
		validName = func(string, bool) []string { return nil }
	}
	if problems := validation.ValidateObjectMetaAccessor(o, t.Namespaced, validName, metadataPath); len(problems) > 0 {
		return gateway.Response{}, apierrors.NewInvalid(t.groupKind(), o.GetName(), problems)
	}
	if c, isCustom := o.(*Custom); isCustom {
		if t.hasStatus() {
			delete(c.Content, statusKey)
		}
		if err := t.admitNew(c); err != nil {
			return gateway.Response{}, err
		}
	}
	if q.verb == Create && o.GetResourceVersion() != "" {
		return gateway.Response{}, statusError(
			http.StatusInternalServerError,
			"",
			"resourceVersion should not be set on objects to be created",
		)
	}
	if t.get(o.GetNamespace(), o.GetName()) != nil {
		return gateway.Response{}, apierrors.NewAlreadyExists(t.groupResource(), o.GetName())
	}
	if t.create != nil {
		created, err := t.create(o)
		if err != nil {
			return gateway.Response{}, err
		}
		return q.show(http.StatusCreated, created), nil
	}
	created := t.put(o)
	t.rules.written(nil, created.object())
	return q.show(http.StatusCreated, created), nil
}
