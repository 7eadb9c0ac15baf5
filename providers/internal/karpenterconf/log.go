package karpenterconf

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// unread are the fields of Karpenter's log that say the same on every line, or repeat another.
var unread = []string{
	"time", "logger", "commit", "caller", "controllerGroup", "controllerKind", "reconcileID", "namespace", "name",
	"command-id", "allocatable", "stacktrace", "aws-request-id",
}

var routine = []string{"Starting EventSource", "Starting Controller", "Starting workers"}

const longestValue = 200

// ShortLine restates a line of Karpenter's JSON log as its level, its message and the fields that matter. It returns
// "" for the hundreds of lines with which its controllers start.
func ShortLine(line string) string {
	var fields map[string]json.RawMessage
	if !strings.HasPrefix(line, `{"level"`) || json.Unmarshal([]byte(line), &fields) != nil {
		return line
	}
	take := func(key string) string {
		defer delete(fields, key)
		return plainValue(fields[key])
	}
	if slices.Contains(routine, plainValue(fields["message"])) {
		return ""
	}
	short := "level=" + strings.ToLower(take("level"))
	if controller := take("controller"); controller != "" {
		short += " " + controller + ":"
	}
	short += " " + take("message")
	if cause := take("error"); cause != "" {
		short += ": " + cause
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if value := take(key); value != "" && !slices.Contains(unread, key) {
			if len(value) > longestValue {
				value = strings.ToValidUTF8(value[:longestValue], "") + "..."
			}
			short += " " + key + "=" + value
		}
	}
	return short
}

// plainValue gives text without its quotes, and an object by its name.
func plainValue(value json.RawMessage) (text string) {
	var object struct{ Name, Namespace string }
	switch {
	case len(value) == 0, json.Unmarshal(value, &text) == nil:
		return text
	case json.Unmarshal(value, &object) == nil && object.Name != "":
		return path.Join(object.Namespace, object.Name)
	}
	return strings.ReplaceAll(string(value), `"`, "")
}
