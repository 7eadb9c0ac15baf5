package scenariofile

import (
	"reflect"

	"github.com/simrun/simrun/scenarios"
)

// DefaultGroup returns what a file's group is if it gives only a name and a size, but for its kind.
func DefaultGroup(name string, size int) scenarios.Group {
	g := defaults[scenarios.Group]()
	g.Name, g.Size, g.Max = name, size, defaultMax(size)
	return g
}

// DefaultWorkload returns what a file's workload is if it gives only a name and its replicas.
func DefaultWorkload(name string, replicas int) scenarios.Workload {
	w := defaults[scenarios.Workload]()
	w.Name, w.Replicas = name, replicas
	return w
}

func defaults[T any]() (object T) {
	setDefaults(reflect.ValueOf(&object).Elem())
	return object
}

func defaultMax(size int) int { return max(10, 2*size) }
