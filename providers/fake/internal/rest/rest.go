// Package rest holds what the fakes of JSON APIs share.
package rest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/simrun/simrun/internal/gateway"
)

// Match compares a path with a pattern in which * stands for one segment, and returns those segments.
func Match(pattern, path string) (args []string, ok bool) {
	for {
		want, patternRest, patternGoesOn := strings.Cut(pattern, "/")
		got, pathRest, pathGoesOn := strings.Cut(path, "/")
		switch {
		case patternGoesOn != pathGoesOn:
			return nil, false
		case want == "*" && got != "":
			args = append(args, got)
		case want != got:
			return nil, false
		}
		if !patternGoesOn {
			return args, true
		}
		pattern, path = patternRest, pathRest
	}
}

// OnlyParameters refuses a query with a parameter that the fake would otherwise silently ignore.
func OnlyParameters(query url.Values, known ...string) error {
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("the parameter %q is not modelled", name)
		}
	}
	return nil
}

// JSON returns a response with a JSON body.
func JSON(status int, body any) gateway.Response {
	data, err := json.Marshal(body)
	if err != nil {
		return gateway.Response{Unknown: err}
	}
	return gateway.Reply(status, "application/json", data)
}

const tokenPrefix = "simrun-token-"

// Token carries the time of its issue, so that a fake need not keep it. Its length never varies.
func Token(now time.Duration) string { return fmt.Sprintf("%s%019d", tokenPrefix, now) }

// ValidToken reports whether a token is one of ours, and younger than life.
func ValidToken(token string, now, life time.Duration) bool {
	digits, ours := strings.CutPrefix(token, tokenPrefix)
	issued, err := strconv.ParseInt(digits, 10, 64)
	return ours && err == nil && now-time.Duration(issued) < life
}
