package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// patcher applies a patch to a document in JSON.
type patcher func(document []byte) ([]byte, error)

func (q *request) patcher() (patcher, error) {
	switch patchType := types.PatchType(mediaType(q.Header.Get("Content-Type"))); {
	case patchType == types.MergePatchType:
		return mergePatcher(q.Body), nil
	case patchType == types.StrategicMergePatchType && !q.table.Custom:
		return func(document []byte) ([]byte, error) {
			return badRequest(strategicpatch.StrategicMergePatch(document, q.Body, q.table.rules.empty()))
		}, nil
	case patchType == types.JSONPatchType:
		return jsonPatcher(q.Body), nil
	case patchType == types.ApplyYAMLPatchType || patchType == types.ApplyCBORPatchType:
		return nil, unknown{errors.New("server-side apply is not modelled")}
	}
	return nil, unsupportedMediaType(string(types.JSONPatchType), string(types.MergePatchType))
}

func mergePatcher(patch []byte) patcher {
	return func(document []byte) ([]byte, error) { return badRequest(jsonpatch.MergePatch(document, patch)) }
}

func jsonPatcher(patch []byte) patcher {
	return func(document []byte) ([]byte, error) {
		operations, err := jsonpatch.DecodePatch(patch)
		if err != nil {
			return badRequest(nil, err)
		}
		patched, err := operations.Apply(document)
		if err != nil {
			return nil, statusError(
				http.StatusUnprocessableEntity,
				metav1.StatusReasonInvalid,
				"the server rejected our request due to an error in our request",
			)
		}
		return patched, nil
	}
}

func badRequest(patched []byte, err error) ([]byte, error) {
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	return patched, nil
}

// apply survives the patch libraries, which panic on some malformed patches. A real server uses the
// same ones, and fails only that request.
func (p patcher) apply(document []byte) (patched []byte, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = apierrors.NewInternalError(fmt.Errorf("the patch cannot be applied: %v", cause))
		}
	}()
	return p(document)
}

// into patches a document and decodes the result.
func (p patcher) into(o Object, document []byte) error {
	patched, err := p.apply(document)
	if err != nil {
		return err
	}
	if _, err := decodeJSON(patched, o); err != nil {
		return apierrors.NewInvalid(
			schema.GroupKind{},
			"",
			field.ErrorList{field.Invalid(field.NewPath("patch"), field.OmitValueType{}, err.Error())},
		)
	}
	return nil
}

func (t *table) patched(current *revision, patch patcher) (Object, error) {
	o := t.rules.empty()
	if err := patch.into(o, jsonFormat.typed(t.apiVersion, t.Kind, current.encode(jsonFormat))); err != nil {
		return nil, err
	}
	if uid := o.GetUID(); uid != "" && uid != current.object().GetUID() {
		return nil, apierrors.NewInvalid(
			t.groupKind(),
			o.GetName(),
			field.ErrorList{field.Invalid(metadataPath.Child("uid"), uid, "field is immutable")},
		)
	}
	return o, nil
}

func (q *request) patchProposal() (proposal, error) {
	patch, err := q.patcher()
	return func(current *revision) (Object, error) {
		o, err := q.table.patched(current, patch)
		if err != nil {
			return nil, err
		}
		return o, q.checkName(o)
	}, err
}

// Merge applies a JSON merge patch by someone other than the autoscaler, if the object exists. Admit
// stands in for the rule of that name, since such a writer may have rights that clients lack.
func (s Store[P]) Merge(
	namespace, name string,
	merge json.RawMessage,
	admit func(old, proposed P) field.ErrorList,
) (changed bool, err error) {
	t := s.table
	current := t.get(namespace, name)
	if current == nil {
		return false, nil
	}
	var stored *revision
	proposed, err := t.patched(current, mergePatcher(merge))
	if err == nil {
		stored, err = t.update(
			current,
			proposed,
			func(old, proposed Object) field.ErrorList { return admit(old.(P), proposed.(P)) },
		)
	}
	if err != nil {
		return false, fmt.Errorf("cannot patch the %s: %w", t.Kind, err)
	}
	return stored != current, nil
}
