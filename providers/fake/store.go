package fake

import "reflect"

type storeKey struct {
	of  reflect.Type
	key string
}

// Store keeps a value for the rest of the run, under its type and a key: a server's ID, say, or "" for the run's
// own. Only a route that writes may call it, since simrun repeats reads.
func Store[Value any](r *Request, key string, value Value) {
	if r.isWrite("stores a value") {
		r.cloud.stored[storeKey{reflect.TypeFor[Value](), key}] = value
	}
}

// Load returns what Store has kept under that type and key, or else the zero value.
func Load[Value any](r *Request, key string) Value {
	value, _ := r.cloud.stored[storeKey{reflect.TypeFor[Value](), key}].(Value)
	return value
}
