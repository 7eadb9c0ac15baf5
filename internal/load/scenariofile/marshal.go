package scenariofile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// Marshal writes a scenario for others to read: without what may be secret, which a comment then names.
func Marshal(sc *scenarios.Scenario) ([]byte, error) {
	shared := kept.Share(sc)
	text, err := MarshalWithSecrets(shared.Scenario)
	names := shared.Withheld()
	if err != nil || len(names) == 0 {
		return text, err
	}
	const shown = 8
	list := fmt.Sprintf("%+q", names[:min(len(names), shown)])
	if len(names) > shown {
		list += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return append([]byte("# Withheld, unless listed under public: "+list+"\n"), text...), nil
}

// MarshalWithSecrets writes a scenario as YAML that Load reads back the same, leaving out the defaults. An
// Escalator config that was given by path is written inline. The text must not leave the process.
func MarshalWithSecrets(sc *scenarios.Scenario) ([]byte, error) {
	for _, step := range sc.Timeline {
		if step.Patch != nil && !json.Valid(step.Patch.Merge) {
			return nil, fmt.Errorf("the merge of a patch step is not JSON: %q", step.Patch.Merge)
		}
	}
	root := encode(reflect.ValueOf(sc))
	stateCloudDefaults(sc, root)
	return writeDocument(root)
}

func writeDocument(root *yaml.Node) ([]byte, error) {
	for i := 0; i < len(root.Content); i += 2 {
		layOut(root.Content[i].Value, root.Content[i+1])
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return nil, err
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// layOut gives each group, workload and verb one line, as people write them.
func layOut(key string, n *yaml.Node) {
	blockLevels := map[string]int{"tags": 0, "api": 0, "timeline": 2, "assert": 2, "known": 2, "objects": 3}
	levels, ok := blockLevels[key]
	if !ok {
		levels = 1
	}
	flowBelow(n, levels)
	if key == "objects" {
		blockText(n)
		for _, object := range n.Content {
			layOutSpec(object, 3)
		}
	}
	if key == "autoscaler" {
		layOutProgram(n)
	}
	for i := 0; key == "alongside" && i < len(n.Content); i++ {
		n.Content[i].Style = 0
		layOutProgram(n.Content[i])
	}
}

func layOutProgram(n *yaml.Node) {
	for i := 0; i < len(n.Content); i += 2 {
		switch value := n.Content[i+1]; n.Content[i].Value {
		case "args":
			value.Style = 0
		case "files":
			value.Style = 0
			blockText(value)
		case "config":
			value.Style = 0
			flowBelow(value, 2)
		}
	}
}

// layOutSpec gives each key of a spec a line, down to those of a pod's.
func layOutSpec(n *yaml.Node, levels int) {
	for i := 0; i+1 < len(n.Content) && levels > 0; i += 2 {
		switch value := n.Content[i+1]; n.Content[i].Value {
		case "spec", "template":
			value.Style = 0
			flowBelow(value, 1)
			layOutSpec(value, levels-1)
		case "metadata":
			value.Style = yaml.FlowStyle
		}
	}
}

// severalLines matches the texts that a block keeps exactly.
var severalLines = regexp.MustCompile(`^[[:graph:]][[:print:]]*(\n[[:print:]]*[[:graph:]])+\n?$`)

// blockText lets the document in a ConfigMap read as one, unless a CI log might take a line for a command.
func blockText(n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && severalLines.MatchString(n.Value) && !strings.Contains(n.Value, "::") {
		n.Style = yaml.LiteralStyle
	}
	for _, child := range n.Content {
		blockText(child)
	}
}

func flowBelow(n *yaml.Node, levels int) {
	if levels == 0 && n.Kind != yaml.ScalarNode {
		n.Style = yaml.FlowStyle
		return
	}
	for _, child := range n.Content {
		flowBelow(child, levels-1)
	}
}

func plain(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }

func textNode(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if text == "<<" || strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func encode(v reflect.Value) *yaml.Node {
	if v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		if v.IsNil() {
			return plain("null")
		}
		v = v.Elem()
	}
	switch value := v.Interface().(type) {
	case string:
		return textNode(value)
	case time.Duration:
		return plain(prose.Duration(value))
	case scenarios.MilliCPU:
		return plain(formatCPU(value))
	case scenarios.Bytes:
		return plain(formatMemory(value))
	case scenarios.Amount:
		return plain(formatAmount(value))
	case scenarios.Fraction:
		return plain(formatFraction(value))
	case float64:
		return plain(strconv.FormatFloat(value, 'f', -1, 64))
	case json.RawMessage:
		return encodeJSON(value)
	case scenarios.Series:
		return encodeSeries(value)
	case scenarios.Object:
		return encodeManifest(value)
	case scenarios.Goals, scenarios.Goal:
		if v.FieldByName("Off").Bool() {
			return plain("off")
		}
	case scenarios.InvariantSettings:
		if value.Off {
			return plain("off")
		}
		if value.On {
			return plain("on")
		}
	}
	switch v.Kind() {
	case reflect.Struct:
		return encodeObject(v)
	case reflect.Slice:
		n := &yaml.Node{Kind: yaml.SequenceNode}
		for i := range v.Len() {
			n.Content = append(n.Content, encode(v.Index(i)))
		}
		return n
	case reflect.Map:
		n := &yaml.Node{Kind: yaml.MappingNode}
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			n.Content = append(n.Content, textNode(key.String()), encode(v.MapIndex(key)))
		}
		return n
	default:
		return plain(fmt.Sprint(v.Interface()))
	}
}

func encodeJSON(data json.RawMessage) *yaml.Node {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return textNode(string(data))
	}
	return encode(reflect.ValueOf(&value).Elem())
}

func encodeManifest(o scenarios.Object) *yaml.Node {
	if o.Kind == "ConfigMap" {
		return encodeObject(reflect.ValueOf(o))
	}
	// Its default namespace is not the one that the tags give.
	namespace := o.Metadata.Namespace
	o.Metadata.Namespace = defaults[scenarios.ObjectMeta]().Namespace
	meta := encode(reflect.ValueOf(o.Metadata))
	if namespace != "" && namespace != metav1.NamespaceDefault {
		meta.Content = slices.Insert(meta.Content, 2, plain("namespace"), textNode(namespace))
	}
	n := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{
		plain(
			"apiVersion",
		),
		textNode(cmp.Or(manifest.Kinds[o.Kind].APIVersion, o.APIVersion)),
		plain("kind"),
		textNode(o.Kind),
		plain("metadata"),
		meta,
	}}
	if len(o.Body) > 0 {
		n.Content = append(n.Content, encodeJSON(o.Body).Content...)
	}
	return n
}

func encodeObject(v reflect.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	always, never := dependentDefaults(v.Interface())
	for _, f := range fieldsOf(v.Type()) {
		value := v.FieldByIndex(f.index)
		empty := (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0
		isDefault := empty || reflect.DeepEqual(value.Interface(), f.fallback.Interface())
		if never[f.key] || isDefault && !f.required && !always[f.key] {
			continue
		}
		key := f.key
		if key == "zones" && value.Len() == 1 {
			key, value = "zone", value.Index(0)
		}
		n.Content = append(n.Content, plain(key), encode(value))
	}
	return n
}

// dependentDefaults names the keys to write or leave out because of their neighbours' values.
func dependentDefaults(object any) (always, never map[string]bool) {
	switch o := object.(type) {
	case scenarios.Scenario:
		return nil, map[string]bool{"version": true}
	case scenarios.Group:
		return map[string]bool{
				"max": true,
			}, map[string]bool{
				"max":  o.Max == defaultMax(o.Size),
				"kind": o.Kind == scenarios.MachineDeployment,
			}
	case scenarios.Workload:
		return map[string]bool{"replicas": !o.DaemonSet}, nil
	case scenarios.Step:
		return map[string]bool{"at": o.Before == "" && o.After == ""}, map[string]bool{"nth": o.Nth == 1}
	case scenarios.Call:
		return nil, map[string]bool{"group": len(o.DeleteNodes) > 0}
	case scenarios.Patch:
		return nil, map[string]bool{"group": namesOne(o), "object": o.Object == scenarios.ObjectNode && o.Node != ""}
	}
	return nil, map[string]bool{"group": namesOne(object)}
}

// namesOne reports whether a verb names a node, which gives its group.
func namesOne(verb any) bool {
	node := reflect.ValueOf(verb).FieldByName("Node")
	if !node.IsValid() {
		return false
	}
	_, ok := splitNodeName(node.String())
	return ok
}
