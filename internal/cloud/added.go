package cloud

import (
	"fmt"
	"slices"
	"sync"
)

// added holds the clouds that other modules have registered.
var added struct {
	sync.Mutex
	clouds []Definition
	from   []*Definition
}

// Add registers a cloud for the whole program. To add the same one again changes nothing.
func Add(defined Defined) error {
	added.Lock()
	defer added.Unlock()
	d := defined.definition()
	switch {
	case slices.Contains(added.from, d):
		return nil
	case !d.Custom:
		return fmt.Errorf("%s is built in, and needs no registering", d.Name)
	case slices.ContainsFunc(added.clouds, func(other Definition) bool { return other.Name == d.Name }):
		return fmt.Errorf("another cloud is already called %s; call Define once, and keep what it returns", d.Name)
	}
	added.clouds, added.from = append(added.clouds, Of(defined)), append(added.from, d)
	return nil
}

// Added returns the registered clouds.
func Added() []Definition {
	added.Lock()
	defer added.Unlock()
	return slices.Clone(added.clouds)
}
