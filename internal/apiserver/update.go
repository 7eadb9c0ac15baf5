package apiserver

import (
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/simrun/simrun/internal/gateway"
)

// proposal returns what an update or a patch would make of an object.
type proposal func(current *revision) (Object, error)

func (q *request) prepareEdit() (action, error) {
	t := q.table
	propose, err := q.proposal()
	if err != nil {
		return nil, err
	}
	if t.hasStatus() {
		propose = q.keepHalf(propose)
	}
	var proposed Object
	var refusal error
	base := t.get(q.namespace, q.name)
	if base != nil {
		proposed, refusal = propose(base)
		if refusal == nil && !t.incidental {
			q.details = q.describe(base.object(), proposed)
		}
	}
	return func() (gateway.Response, error) {
		current, err := q.current()
		if err != nil && (!t.upsert || q.verb != Update) {
			return gateway.Response{}, err
		}
		if current == nil || current != base {
			proposed, refusal = propose(current)
		}
		if refusal != nil {
			return gateway.Response{}, refusal
		}
		if current == nil {
			if uid := proposed.GetUID(); uid != "" {
				return gateway.Response{}, t.preconditionFailed(proposed, "UID", string(uid), "")
			}
			return q.create(proposed)
		}
		// A write whose precondition fails asks for nothing: the client made it depend on what it read.
		if t.checkVersion(current.object(), proposed) == nil {
			t.rules.asked(current.object(), proposed)
		}
		stored, err := t.update(current, proposed, func(old, proposed Object) field.ErrorList {
			return append(t.rules.admit(old, proposed), q.flaws...)
		})
		if err != nil {
			return gateway.Response{}, err
		}
		return q.show(http.StatusOK, stored), nil
	}, nil
}

func (q *request) proposal() (proposal, error) {
	switch {
	case q.subresource == scaleSubresource:
		return q.scaleProposal()
	case q.verb == Patch:
		return q.patchProposal()
	}
	o := q.table.rules.empty()
	if err := q.decode(q.table.Kind, o); err != nil {
		return nil, err
	}
	if err := q.checkName(o); err != nil {
		return nil, err
	}
	return func(*revision) (Object, error) { return o, nil }, nil
}

// update stores proposed, which it may change, in place of current. If they say the same it returns current.
func (t *table) update(
	current *revision,
	proposed Object,
	admit func(old, proposed Object) field.ErrorList,
) (*revision, error) {
	old := current.object()
	if err := t.checkVersion(old, proposed); err != nil {
		return nil, err
	}
	proposed.SetUID(old.GetUID())
	proposed.SetResourceVersion(old.GetResourceVersion())
	proposed.SetGeneration(old.GetGeneration())
	proposed.SetCreationTimestamp(old.GetCreationTimestamp())
	proposed.SetManagedFields(nil)
	if old.GetDeletionTimestamp() != nil {
		proposed.SetDeletionTimestamp(old.GetDeletionTimestamp())
		proposed.SetDeletionGracePeriodSeconds(old.GetDeletionGracePeriodSeconds())
	}
	problems := append(admit(old, proposed), validation.ValidateObjectMetaAccessorUpdate(proposed, old, metadataPath)...)
	if len(problems) > 0 {
		return nil, apierrors.NewInvalid(t.groupKind(), old.GetName(), problems)
	}
	if t.same(current, proposed) {
		return current, nil
	}
	if err := t.rules.unmodelled(old, proposed); err != nil {
		return nil, err
	}
	if heldOnlyByFinalizers(old) && len(proposed.GetFinalizers()) == 0 {
		// The write is never stored, so the answer has no version of its own.
		t.remove(current)
		t.rules.removed(old)
		return &revision{built: proposed}, nil
	}
	stored := t.put(proposed)
	t.rules.written(old, stored.object())
	return stored, nil
}

// heldOnlyByFinalizers is false for a pod that still has its grace to wait out.
func heldOnlyByFinalizers(o Object) bool {
	grace := o.GetDeletionGracePeriodSeconds()
	return o.GetDeletionTimestamp() != nil && len(o.GetFinalizers()) > 0 && (grace == nil || *grace == 0)
}

func (t *table) checkVersion(old, proposed Object) error {
	if uid := proposed.GetUID(); uid != "" && uid != old.GetUID() {
		return t.preconditionFailed(old, "UID", string(uid), string(old.GetUID()))
	}
	switch version := proposed.GetResourceVersion(); {
	case version == "" && !t.unconditional:
		problem := field.Invalid(metadataPath.Child("resourceVersion"), 0, "must be specified for an update")
		return apierrors.NewInvalid(schema.GroupKind{Group: t.Group, Kind: t.Name}, old.GetName(), field.ErrorList{problem})
	case version != "" && version != old.GetResourceVersion():
		return apierrors.NewConflict(t.groupResource(), old.GetName(), errModified)
	}
	return nil
}

func (t *table) preconditionFailed(o Object, what, wanted, found string) error {
	const text = "Precondition failed: %[1]s in precondition: %[2]s, %[1]s in object meta: %[3]s"
	//nolint:staticcheck // The real server's words.
	return apierrors.NewConflict(t.groupResource(), o.GetName(), fmt.Errorf(text, what, wanted, found))
}
