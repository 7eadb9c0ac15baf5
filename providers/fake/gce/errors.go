package gce

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/providers/fake/internal/rest"
	"github.com/simrun/simrun/scenarios"
)

const (
	internalError = "Internal error. Please try again or contact Google Support."
	rateLimited   = "rateLimitExceeded"
)

func apiError(status int, reason, message string) gateway.Response {
	type item struct {
		Message string `json:"message"`
		Domain  string `json:"domain"`
		Reason  string `json:"reason"`
	}
	type detail struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
		Errors  []item `json:"errors"`
	}
	domain := "global"
	if reason == rateLimited {
		domain = "usageLimits"
	}
	response := rest.JSON(status, map[string]detail{"error": {status, message, []item{{message, domain, reason}}}})
	response.Note = reason
	return response
}

func notFound(path string) gateway.Response {
	return apiError(http.StatusNotFound, "notFound", "The resource '"+path+"' was not found")
}

func invalid(field, value, why string) gateway.Response {
	return apiError(
		http.StatusBadRequest,
		"invalid",
		fmt.Sprintf("Invalid value for field '%s': '%s'. %s", field, value, why),
	)
}

func unauthenticated() gateway.Response {
	return apiError(http.StatusUnauthorized, "authError", "Request had invalid authentication credentials.")
}

var usualReasons = map[int]string{
	http.StatusBadRequest:         "badRequest",
	http.StatusUnauthorized:       "authError",
	http.StatusForbidden:          "forbidden",
	http.StatusNotFound:           "notFound",
	http.StatusConflict:           "conflict",
	http.StatusPreconditionFailed: "conditionNotMet",
	http.StatusTooManyRequests:    rateLimited,
}

func (s computeService) Fail(_ *gateway.Call, f gateway.Failure) gateway.Response {
	status := cmp.Or(f.Status, http.StatusInternalServerError)
	switch f.Effect {
	case scenarios.EffectThrottle:
		status = http.StatusForbidden
		if s.model.Choice(throttleStatus) == "429" {
			status = http.StatusTooManyRequests
		}
		return apiError(cmp.Or(f.Status, status), cmp.Or(f.Code, rateLimited), "Rate Limit Exceeded")
	case scenarios.EffectConflict:
		status = cmp.Or(f.Status, http.StatusConflict)
	}
	if status >= http.StatusInternalServerError {
		return apiError(status, cmp.Or(f.Code, "backendError"), internalError)
	}
	return apiError(status, cmp.Or(f.Code, usualReasons[status], "badRequest"), http.StatusText(status))
}
