package scenariofile

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// decode stores n in v, and reports whatever does not have the shape that f asks for.
func (l *loader) decode(n *node, v reflect.Value, f field) {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	isObject := v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[scenarios.Amount]()
	if isObject {
		setDefaults(v)
	}
	if n.kind == null {
		l.rejectNull(n, f.key, isObject)
		return
	}
	switch target := v.Addr().Interface().(type) {
	case *json.RawMessage:
		*target = l.mergePatch(n)
		return
	case *scenarios.InvariantSettings:
		if n.kind == scalar {
			on, err := parseBool(n.text)
			if err != nil {
				l.reject(n, "%s takes on, off, or settings such as {within: 20m}, not %s", f.key, n.describe())
			}
			target.Off, target.On = !on, on
			return
		}
	case *scenarios.Goals, *scenarios.Goal:
		if n.kind == scalar {
			on, err := parseBool(n.text)
			if err != nil {
				l.reject(n, "%s takes off, or settings in braces, not %s", f.key, n.describe())
			}
			v.FieldByName("Off").SetBool(!on)
			return
		}
	case *scenarios.EscalatorConfig:
		if n.kind == scalar && !l.include(n) {
			return
		}
	case *scenarios.EscalatorGroup, *scenarios.EscalatorAWS:
		gatherExtraKeys(n, keysOf(v.Type()))
	case *[]scenarios.Object:
		l.gatherObjects(n)
	case *scenarios.Object:
		if n.kind == mapping {
			l.decodeObject(n, v, f)
			return
		}
	case *scenarios.Curve:
		l.column = n.word("column")
	case *scenarios.Series:
		*target = l.series(n, f.key)
		return
	case *scenarios.Template:
		liftSizes(n)
	case *map[string]string:
		if f.key == "model" && f.index != nil {
			flattenServices(n)
		}
	case *scenarios.Group:
		l.oneZone(n)
	}
	switch {
	case isObject:
		l.object(n, v, f)
	case v.Kind() == reflect.Map:
		l.table(n, v, f)
	case v.Kind() == reflect.Slice:
		l.sequence(n, v, f)
	case n.kind != scalar:
		l.reject(n, "%s takes a single value, not %s; quote it if it is text", f.key, n.describe())
	default:
		if err := parseScalar(n.text, v, f); err != nil {
			l.reject(n, "%s: %v", f.key, err)
		}
	}
}

func (l *loader) rejectNull(n *node, key string, isObject bool) {
	if isObject {
		l.reject(n, "%s has no value; give its fields, or {} for none", key)
	} else {
		l.reject(n, "%s has no value; give one or leave the key out", key)
	}
}

func (l *loader) object(n *node, v reflect.Value, parent field) {
	fields := fieldsOf(v.Type())
	if n.kind != mapping {
		l.reject(n, "%s takes a mapping with keys such as %s, not %s",
			parent.key, strings.Join(keysOf(v.Type())[:min(3, len(fields))], ", "), n.describe())
		return
	}
	if line := v.FieldByName("Line"); line.IsValid() {
		line.SetInt(int64(n.line))
	}
	for i := range n.entries {
		e := &n.entries[i]
		find := func(f field) bool { return f.key == e.key }
		muted := l.muted
		if !slices.ContainsFunc(fields, find) {
			meant := l.unknownKey(n, *e, v.Type(), parent)
			if meant == "" || n.get(meant) != nil {
				continue
			}
			// Reading it as what was meant keeps one slip from causing more messages.
			e.key, e.value.rejected, l.muted = meant, true, true
		}
		f := fields[slices.IndexFunc(fields, find)]
		l.decode(e.value, v.FieldByIndex(f.index), f)
		l.muted = muted
	}
	for _, f := range fields {
		switch value := n.get(f.key); {
		case !f.required || n.rejected:
		case value == nil:
			l.fail(n.position, "%s needs %q", parent.key, f.key)
		case value.kind == scalar && strings.TrimSpace(value.text) == "", value.kind == list && len(value.items) == 0:
			l.reject(value, "%s must not be empty", f.key)
		}
	}
}

// synonyms are the words that people reach for, each with the keys that it may stand for.
var synonyms = map[string][]string{
	"time": {"at"}, "when": {"at"}, "duration": {"for"}, "steps": {"timeline"}, "events": {"timeline"},
	"provider": {"cloud"}, "nodeGroups": {"groups"}, "assertions": {"assert"}, "flags": {"args"},
	"replicas": {"size"}, "desired": {"size"}, "count": {"size", "replicas"}, "size": {"replicas"},
	"minSize": {"min"}, "maxSize": {"max"}, "mem": {"memory"}, "workload": {"name"}, "name": {"group"},
	"type": {"kind", "effect"}, "machineType": {"instanceType"}, "flavor": {"instanceType"}, "selector": {"nodeSelector"},
}

// unknownKey reports a key, and returns the one that was probably meant.
func (l *loader) unknownKey(n *node, e entry, t reflect.Type, parent field) (meant string) {
	if l.full() {
		l.fail(e.at, "unknown key")
		return ""
	}
	keys := keysOf(t)
	if t == reflect.TypeFor[scenarios.Step]() {
		for _, verb := range Verbs() {
			if n.get(verb.Name) != nil && slices.Contains(verb.Fields, e.key) {
				l.fail(e.at, "%q is a field of %s; move it inside", e.key, verb.Name)
				return ""
			}
		}
	}
	if t == reflect.TypeFor[scenarios.Group]() {
		keys = slices.Insert(keys, slices.Index(keys, "zones"), "zone")
	}
	meant = prose.Nearest(e.key, keys)
	for _, key := range synonyms[e.key] {
		if slices.Contains(keys, key) {
			meant = key
		}
	}
	switch {
	case strings.Contains(e.key, ":") && e.value.kind == null:
		l.fail(e.at, "unknown key %s in %s; put a space after the colon", prose.Quote(e.key), parent.key)
		meant, _, _ = strings.Cut(e.key, ":")
	case meant != "":
		l.fail(e.at, "unknown key %s in %s; did you mean %q?", prose.Quote(e.key), parent.key, meant)
	case e.value.kind == null && e.value.text == "" && e.at.line == n.line && e.at != n.position:
		l.fail(
			e.at,
			"unknown key %s in %s; if it is part of the value before it, quote that value",
			prose.Quote(e.key),
			parent.key,
		)
	default:
		l.fail(e.at, "unknown key %s in %s; %s", prose.Quote(e.key), parent.key, prose.Suggest(e.key, keys))
	}
	if meant == "zone" && t == reflect.TypeFor[scenarios.Group]() {
		return "zones"
	}
	if !slices.Contains(keys, meant) {
		return ""
	}
	return meant
}

func (l *loader) table(n *node, v reflect.Value, f field) {
	if n.kind != mapping {
		l.reject(n, "%s takes a mapping, not %s", f.key, n.describe())
		return
	}
	if len(n.entries) > 0 {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for _, e := range n.entries {
		value := reflect.New(v.Type().Elem()).Elem()
		if f.key == "resources" && value.Kind() == reflect.Int && measuredInBytes(e.key) {
			var size scenarios.Bytes
			l.decode(e.value, reflect.ValueOf(&size).Elem(), field{key: e.key})
			value.SetInt(int64(size))
		} else {
			l.decode(e.value, value, field{key: e.key})
		}
		v.SetMapIndex(reflect.ValueOf(e.key), value)
	}
}

var (
	itemNames = map[string]string{
		"groups":        "a group",
		"objects":       "an object",
		"workloads":     "a workload",
		"timeline":      "a step",
		"assert":        "an assertion",
		"taints":        "a taint",
		"startupTaints": "a start-up taint",
		"tolerations":   "a toleration",
	}
	itemLimits = map[string]int{"groups": maxGroups, "timeline": maxSteps, "assert": maxAssertions}
)

func (l *loader) sequence(n *node, v reflect.Value, f field) {
	items := n.items
	switch limit := itemLimits[f.key]; {
	case n.kind == scalar && v.Type().Elem().Kind() == reflect.String &&
		(f.key == "assertion" || f.key == "logged" || !strings.ContainsAny(n.text, ", \n")):
		items = []*node{n}
	case n.kind != list:
		l.reject(n, `%s takes a list, not %s; start each item with "- ", or write [a, b]`, f.key, n.describe())
		return
	case limit > 0 && len(items) > limit:
		l.reject(n, "%s has %d items, over the limit of %d", f.key, len(items), limit)
		return
	}
	v.SetZero()
	name, ok := itemNames[f.key]
	if !ok {
		name = "an item of " + f.key
	}
	for i, item := range items {
		if l.full() {
			return
		}
		v.Grow(1)
		v.SetLen(i + 1)
		l.decode(item, v.Index(i), field{key: name})
	}
}

// oneZone lets a group write `zone` for `zones`.
func (l *loader) oneZone(n *node) {
	i := slices.IndexFunc(n.entries, func(e entry) bool { return e.key == "zone" })
	if i < 0 {
		return
	}
	if n.get("zones") != nil {
		l.fail(n.entries[i].at, "a group takes zone or zones, not both")
		n.entries = slices.Delete(n.entries, i, i+1)
		return
	}
	n.entries[i].key = "zones"
}

// liftSizes lets a template write cpu and memory among its resources, as the clouds' tags do.
func liftSizes(n *node) {
	if resources := n.get("resources"); resources != nil {
		resources.entries = slices.DeleteFunc(resources.entries, func(e entry) bool {
			lift := (e.key == "cpu" || e.key == "memory") && n.get(e.key) == nil
			if lift {
				n.entries = append(n.entries, e)
			}
			return lift
		})
	}
}

// gatherExtraKeys moves the unknown keys that are no slip for a known one under "extra". Only the
// autoscaler that is to run can say whether they are mistakes.
func gatherExtraKeys(n *node, known []string) {
	for _, e := range slices.Clone(n.entries) {
		if !slices.Contains(known, e.key) && prose.Nearest(e.key, known) == "" {
			n.entries = slices.DeleteFunc(n.entries, func(other entry) bool { return other.key == e.key })
			extra := n.supply("extra", &node{kind: mapping})
			extra.entries = append(extra.entries, e)
		}
	}
}

// flattenServices reads {aws: {x: 1}} as {aws.x: 1}.
func flattenServices(n *node) {
	var flat []entry
	for _, e := range n.entries {
		if e.value.kind != mapping {
			flat = append(flat, e)
		}
		for _, inner := range e.value.entries {
			flat = append(flat, entry{e.key + "." + inner.key, inner.at, inner.value})
		}
	}
	n.entries = flat
}

// include replaces a path with the document that it names, whose mistakes then point into that file.
func (l *loader) include(n *node) bool {
	documents := l.documents(n, "config")
	if len(documents) != 1 || documents[0].kind != mapping {
		l.reject(n, "config: %s must hold one YAML document, with node_groups", includedPath(n))
		return false
	}
	*n = *documents[0]
	return true
}

func includedPath(n *node) string {
	if filepath.IsAbs(n.text) {
		return n.text
	}
	return filepath.Join(filepath.Dir(n.file), n.text)
}

// documents reads the file whose path is the value of a key.
func (l *loader) documents(n *node, key string) []*node {
	if strings.Contains(n.text, "\n") {
		l.reject(n, `%s takes a mapping or a path, not a block of text; remove the "|"`, key)
		return nil
	}
	path := includedPath(n)
	documents, ok := l.readOnce(n, key, path)
	if ok && len(documents) == 0 {
		l.reject(n, "%s: %s holds no YAML document", key, path)
	}
	return documents
}

// readOnce returns the documents of a file that n names, or false if it cannot be read.
func (l *loader) readOnce(n *node, key, path string) (_ []*node, ok bool) {
	if documents, read := l.included[path]; read {
		return documents, true
	}
	data, err := readRegularFile(path)
	if err != nil {
		l.reject(n, "%s: %v", key, err)
		return nil, false
	}
	if l.included == nil {
		l.included = map[string][]*node{}
	}
	l.included[path] = l.parse(path, data)
	return l.included[path], true
}
