// Package rest holds what the fakes of JSON APIs share.
package rest

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/wire"
	"github.com/simrun/simrun/scenarios"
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
func JSON(status int, body any) wire.Response {
	data, err := json.Marshal(body)
	if err != nil {
		return wire.Response{Unknown: err}
	}
	return wire.Reply(status, "application/json", data)
}

// EachGroup visits the first groups and those that the timeline creates, each with its path in the file.
func EachGroup(sc *scenarios.Scenario, visit func(path string, g scenarios.Group)) {
	for i, g := range sc.Groups {
		visit(fmt.Sprintf("groups[%d]", i), g)
	}
	for i, step := range sc.Timeline {
		if step.CreateGroup != nil {
			visit(fmt.Sprintf("timeline[%d].createGroup", i), *step.CreateGroup)
		}
	}
}
