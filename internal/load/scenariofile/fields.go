package scenariofile

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// field is one key of the format, as a struct's tags declare it: yaml is the key, default its value
// as a file would write it, oneof its choices, and is lists "required" and "positive". The decoder
// and the writer share these, so they cannot disagree.
type field struct {
	key                string
	index              []int
	required, positive bool
	choices            []string
	// fallback is the value of the key when it is left out.
	fallback reflect.Value
}

var fieldCache sync.Map

func fieldsOf(t reflect.Type) []field {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.([]field)
	}
	var fields []field
	for _, sf := range reflect.VisibleFields(t) {
		key := sf.Tag.Get("yaml")
		if sf.Anonymous || key == "-" {
			continue
		}
		is := strings.Split(sf.Tag.Get("is"), ",")
		f := field{
			key: key, index: sf.Index, choices: strings.Fields(sf.Tag.Get("oneof")),
			required: slices.Contains(is, "required"), positive: slices.Contains(is, "positive"),
			fallback: reflect.New(sf.Type).Elem(),
		}
		if text, ok := sf.Tag.Lookup("default"); ok {
			new(loader).decode(&node{kind: scalar, text: text}, f.fallback, f)
		} else if sf.Type.Kind() == reflect.Struct {
			setDefaults(f.fallback)
		}
		fields = append(fields, f)
	}
	fieldCache.Store(t, fields)
	return fields
}

func setDefaults(v reflect.Value) {
	for _, f := range fieldsOf(v.Type()) {
		fallback := f.fallback
		if fallback.Kind() == reflect.Slice {
			// A copy, so that no two scenarios share it.
			fallback = reflect.AppendSlice(reflect.Zero(fallback.Type()), fallback)
		}
		v.FieldByIndex(f.index).Set(fallback)
	}
}

func keysOf(t reflect.Type) []string {
	var keys []string
	for _, f := range fieldsOf(t) {
		keys = append(keys, f.key)
	}
	return keys
}
