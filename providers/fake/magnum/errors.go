package magnum

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

// Each service has its own shape of error. An empty code stands for the usual one of the status.

func keystoneError(status int, code, message string) gateway.Response {
	type detail struct {
		Code    int    `json:"code"`
		Title   string `json:"title"`
		Message string `json:"message"`
	}
	return rest.JSON(status, map[string]detail{"error": {status, cmp.Or(code, http.StatusText(status)), message}})
}

// unauthorized is the same everywhere, since Keystone's middleware guards every service.
func unauthorized() gateway.Response {
	return keystoneError(http.StatusUnauthorized, "", "The request you have made requires authentication.")
}

func magnumError(status int, code, message string) gateway.Response {
	type detail struct {
		RequestID string `json:"request_id"`
		Code      string `json:"code"`
		Status    int    `json:"status"`
		Title     string `json:"title"`
		Detail    string `json:"detail"`
		Links     []link `json:"links"`
	}
	side := "client"
	if status >= http.StatusInternalServerError {
		side = "server"
	}
	title, _, _ := strings.Cut(message, ".")
	return rest.JSON(status, map[string][]detail{"errors": {{"", cmp.Or(code, side), status, title, message, []link{}}}})
}

func heatError(status int, code, message string) gateway.Response {
	type detail struct {
		Type      string  `json:"type"`
		Message   string  `json:"message"`
		Traceback *string `json:"traceback"`
	}
	title := http.StatusText(status)
	return rest.JSON(status, struct {
		Code        int    `json:"code"`
		Title       string `json:"title"`
		Explanation string `json:"explanation"`
		Error       detail `json:"error"`
	}{status, title, message, detail{Type: cmp.Or(code, "HTTP"+strings.ReplaceAll(title, " ", "")), Message: message}})
}

var novaFaults = map[int]string{
	http.StatusBadRequest:         "badRequest",
	http.StatusForbidden:          "forbidden",
	http.StatusNotFound:           "itemNotFound",
	http.StatusConflict:           "conflictingRequest",
	http.StatusTooManyRequests:    "overLimit",
	http.StatusServiceUnavailable: "serviceUnavailable",
}

func novaError(status int, code, message string) gateway.Response {
	type detail struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	}
	return rest.JSON(status, map[string]detail{cmp.Or(code, novaFaults[status], "computeFault"): {status, message}})
}
