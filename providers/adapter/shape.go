package adapter

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

var contextType = reflect.TypeFor[context.Context]()

// shape accepts the type of a parameter or a result, or says what is wrong with it.
type shape func(reflect.Type) error

// method is what the adapter expects of one, less a leading context.
type method struct {
	name     string
	in, out  []shape
	optional bool
}

// checkProvider refuses a type that the adapter could not drive, before anything runs.
func checkProvider(t reflect.Type) error {
	number := []shape{exactly[int]}
	failure := []shape{isError}
	group := having(
		method{name: "Id", out: []shape{exactly[string]}},
		method{name: "MinSize", out: number},
		method{name: "MaxSize", out: number},
		method{name: "TargetSize", out: []shape{exactly[int], isError}},
		method{name: "Nodes", out: []shape{sliceOf(isInstance), isError}},
		method{name: "IncreaseSize", in: number, out: failure},
		method{name: "DecreaseTargetSize", in: number, out: failure},
		method{name: "DeleteNodes", in: []shape{exactly[[]*corev1.Node]}, out: failure},
		method{
			name:     "TemplateNodeInfo",
			optional: true,
			out:      []shape{having(method{name: "Node", out: []shape{exactly[*corev1.Node]}}), isError},
		},
	)
	return having(
		method{name: "Refresh", out: failure},
		method{name: "NodeGroups", out: []shape{sliceOf(group)}},
		method{name: "Cleanup", optional: true, out: failure},
	)(t)
}

func having(methods ...method) shape {
	return func(t reflect.Type) error {
		for _, want := range methods {
			got, ok := t.MethodByName(want.name)
			if !ok && !want.optional {
				return fmt.Errorf("%s has no method %s", t, want.name)
			}
			if !ok {
				continue
			}
			in := slices.Collect(got.Type.Ins())
			if t.Kind() != reflect.Interface {
				in = in[1:]
			}
			if len(in) > 0 && in[0] == contextType {
				in = in[1:]
			}
			out := slices.Collect(got.Type.Outs())
			if len(in) != len(want.in) || len(out) != len(want.out) || got.Type.IsVariadic() {
				return fmt.Errorf("%s.%s is %s, unlike cluster-autoscaler's", t, want.name, got.Type)
			}
			shapes := slices.Concat(want.in, want.out)
			for i, part := range slices.Concat(in, out) {
				if err := shapes[i](part); err != nil {
					return fmt.Errorf("%s.%s: %w", t, want.name, err)
				}
			}
		}
		return nil
	}
}

func exactly[T any](t reflect.Type) error {
	if want := reflect.TypeFor[T](); t != want {
		return fmt.Errorf("%s should be %s", t, want)
	}
	return nil
}

func isError(t reflect.Type) error {
	if t.Kind() != reflect.Interface || !t.Implements(reflect.TypeFor[error]()) {
		return fmt.Errorf("%s should be error", t)
	}
	return nil
}

func sliceOf(element shape) shape {
	return func(t reflect.Type) error {
		if t.Kind() != reflect.Slice {
			return fmt.Errorf("%s should be a slice", t)
		}
		return element(t.Elem())
	}
}

func isInstance(t reflect.Type) error {
	if fieldOf(t, "Id", reflect.String) != nil {
		if status := fieldOf(t, "Status", reflect.Pointer); status != nil &&
			fieldOf(status.Elem(), "State", reflect.Int) != nil && fieldOf(status.Elem(), "ErrorInfo", reflect.Pointer) != nil {
			return nil
		}
	}
	return fmt.Errorf(
		"%s should be like cloudprovider.Instance: an Id, and a pointer Status with a State and a pointer ErrorInfo",
		t,
	)
}

// fieldOf returns the type of a struct's field of that kind, or nil.
func fieldOf(t reflect.Type, name string, kind reflect.Kind) reflect.Type {
	if t.Kind() == reflect.Struct {
		if field, ok := t.FieldByName(name); ok && field.Type.Kind() == kind {
			return field.Type
		}
	}
	return nil
}
