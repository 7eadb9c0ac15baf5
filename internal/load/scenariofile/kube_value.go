package scenariofile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/simrun/simrun/internal/load/kept"
	"github.com/simrun/simrun/internal/prose"
)

// unmodelled holds the real fields that simrun's own structs for Karpenter's objects lack, which are no slips.
var unmodelled = map[string][]string{
	"EBS": {
		"deleteOnTermination", "encrypted", "iops", "kmsKeyID", "snapshotID", "throughput", "volumeInitializationRate",
		"volumeType",
	},
	"EC2NodeClassSpec": {
		"associatePublicIPAddress", "connectionTracking", "context", "cpuOptions", "detailedMonitoring",
		"ipPrefixCount", "metadataOptions", "networkInterfaces", "userData",
	},
	"Kubelet": {
		"clusterDNS", "cpuCFSQuota", "evictionMaxPodGracePeriod", "evictionSoft", "evictionSoftGracePeriod",
		"imageGCHighThresholdPercent", "imageGCLowThresholdPercent",
	},
}

// kubeValue returns the JSON value of a part of a manifest. Its type says how to read each scalar, so
// that a mistake is reported where it stands. The result is nil for a value that is left out.
func (l *loader) kubeValue(n *node, t reflect.Type, key string) any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	wanted, shape := scalar, "a single value"
	switch {
	case n.kind == null:
		return nil
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
	case t.Kind() == reflect.Slice:
		wanted, shape = list, "a list"
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		wanted, shape = mapping, "a mapping"
	}
	switch {
	case n.kind != wanted:
		l.reject(n, "%s takes %s, not %s", key, shape, n.describe())
		return nil
	case wanted == mapping:
		return l.kubeMapping(n, t, key)
	case wanted == scalar:
		value, err := kubeScalar(n, t)
		if err != nil {
			l.reject(n, "%s: %v", key, err)
			return nil
		}
		return value
	}
	items := []any{}
	for _, item := range n.items {
		if value := l.kubeValue(item, t.Elem(), "an item of "+key); value != nil {
			items = append(items, value)
		}
	}
	return items
}

func (l *loader) kubeMapping(n *node, t reflect.Type, key string) map[string]any {
	object := map[string]any{}
	var fields map[string]kept.Field
	if t.Kind() == reflect.Struct {
		fields = kept.Fields(t)
	}
	for _, e := range n.entries {
		of := fields[e.key].Type
		switch {
		case fields == nil:
			of = t.Elem()
		case of != nil && !fields[e.key].Read || slices.Contains(unmodelled[t.Name()], e.key):
			continue
		case of == nil:
			l.unknownField(e, key, sortedKeys(fields))
			continue
		}
		if value := l.kubeValue(e.value, of, e.key); value != nil {
			object[e.key] = value
		}
	}
	return object
}

// unknownField lets a stray field pass, as Helm does, unless it looks like a slip that would lose a rule.
func (l *loader) unknownField(e entry, parent string, known []string) {
	if meant := prose.Nearest(e.key, known); meant != "" {
		l.fail(e.at, "unknown key %s in %s; did you mean %q?", prose.Quote(e.key), parent, meant)
	} else {
		l.note(e.at, "the key %s in %s is unknown or not modelled, so it is ignored", prose.Quote(e.key), parent)
	}
}

func kubeScalar(n *node, t reflect.Type) (any, error) {
	word := strings.TrimSpace(n.text)
	switch {
	case t == reflect.TypeFor[resource.Quantity]():
		if _, ok := parseQuantity(word, 1<<50); !ok {
			return nil, fmt.Errorf("%s is not a quantity, such as 500m, 2 or 16Gi", prose.Quote(word))
		}
		return strings.ReplaceAll(word, " ", ""), nil
	case t == reflect.TypeFor[intstr.IntOrString]():
		if number, err := strconv.ParseInt(word, 10, 32); err == nil {
			return number, nil
		}
	case t.Kind() == reflect.Bool:
		return parseBool(word)
	case t.Kind() == reflect.Int32 || t.Kind() == reflect.Int64:
		// A file's mode is often written in octal.
		number, err := strconv.ParseInt(word, 0, t.Bits())
		if err != nil {
			return nil, fmt.Errorf("%s is not a whole number of at most %d bits", prose.Quote(word), t.Bits())
		}
		return number, nil
	}
	return n.text, nil
}
