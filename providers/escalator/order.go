package escalator

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strconv"

	"github.com/atlassian/escalator/pkg/controller"
	corev1 "k8s.io/api/core/v1"
)

// orderLists makes the order of Escalator's lists, which come from maps, a function of the seed.
func orderLists(listers map[string]*controller.NodeGroupLister, seed int64) {
	salt := strconv.FormatInt(seed, 10)
	for _, l := range listers {
		l.Nodes = shuffled[*corev1.Node]{l.Nodes.List, salt}
		l.Pods = shuffled[*corev1.Pod]{l.Pods.List, salt}
	}
}

type shuffled[Object interface{ GetName() string }] struct {
	list func() ([]Object, error)
	salt string
}

func (s shuffled[Object]) List() ([]Object, error) {
	type ranked struct {
		rank   uint64
		object Object
	}
	objects, err := s.list()
	// The objects lie all over the heap. A loop that only reads lets the processor fetch many at once.
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = object.GetName()
	}
	all := make([]ranked, len(objects))
	var text []byte
	for i, name := range names {
		h := fnv.New64a()
		text = append(append(text[:0], name...), s.salt...)
		h.Write(text)
		all[i] = ranked{h.Sum64(), objects[i]}
	}
	slices.SortFunc(all, func(a, b ranked) int { return cmp.Compare(a.rank, b.rank) })
	for i, r := range all {
		objects[i] = r.object
	}
	return objects, err
}
