package apiserver

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/scenarios"
)

// unknown is a request that a real server would serve and this one cannot.
type unknown struct{ error }

var errModified = errors.New(
	"the object has been modified; please apply your changes to the latest version and try again",
)

// refuse answers with a Status. Any other error ends the run.
func (f format) refuse(err error) gateway.Response {
	var refusal *apierrors.StatusError
	if !errors.As(err, &refusal) {
		return gateway.Response{Unknown: err}
	}
	status := refusal.ErrStatus
	response := f.status(int(status.Code), &status)
	response.Note = string(status.Reason)
	if d := status.Details; d != nil && d.RetryAfterSeconds > 0 {
		response.Header = response.Header.Clone()
		response.Header.Set("Retry-After", strconv.Itoa(int(d.RetryAfterSeconds)))
	}
	return response
}

func (f format) status(code int, s *metav1.Status) gateway.Response {
	s.TypeMeta = metav1.TypeMeta{}
	return f.reply(code, "v1", "Status", f.marshal(s))
}

func statusError(code int, reason metav1.StatusReason, message string) *apierrors.StatusError {
	return &apierrors.StatusError{
		ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: int32(code), Reason: reason, Message: message},
	}
}

func unsupportedMediaType(accepted ...string) error {
	return statusError(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
		"the body of the request was in an unknown format - accepted media types include: "+strings.Join(accepted, ", "))
}

func versionTooLarge(asked, current uint64) error {
	err := apierrors.NewTimeoutError(fmt.Sprintf("Too large resource version: %d, current: %d", asked, current), 1)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{
		{Type: metav1.CauseTypeResourceVersionTooLarge, Message: "Too large resource version"},
	}
	return err
}

// Fail implements gateway.Service. Every client accepts a Status in JSON.
func (a *API) Fail(call *gateway.Call, f gateway.Failure) gateway.Response {
	var err *apierrors.StatusError
	switch f.Effect {
	case scenarios.EffectThrottle:
		err = apierrors.NewTooManyRequests("Too many requests, please try again later.", 1)
	case scenarios.EffectConflict:
		resource, _, _ := strings.Cut(strings.TrimPrefix(call.Op.Name, "kube."), ".")
		name, _, _ := strings.Cut(call.Summary, " ")
		err = apierrors.NewConflict(schema.GroupResource{Resource: resource}, name, errModified)
	default:
		err = apierrors.NewInternalError(errors.New("etcdserver: request timed out"))
	}
	status := &err.ErrStatus
	if f.Status != 0 && f.Status != int(status.Code) {
		generic := apierrors.NewGenericServerResponse(
			f.Status,
			"",
			schema.GroupResource{},
			"",
			http.StatusText(f.Status),
			0,
			false,
		).ErrStatus
		status.Code, status.Reason, status.Message = generic.Code, generic.Reason, generic.Message
		if f.Status == http.StatusConflict {
			status.Reason = metav1.StatusReasonConflict
		}
	}
	status.Reason = cmp.Or(metav1.StatusReason(f.Code), status.Reason)
	return jsonFormat.refuse(err)
}
