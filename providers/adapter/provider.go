package adapter

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/scenarios"
)

// object is a value of the user's whose type has passed checkProvider.
type object struct {
	// life is passed in place of the loop's contexts, whose deadlines cluster-autoscaler does not set.
	life  context.Context
	value reflect.Value
}

func (o object) has(name string) bool {
	_, ok := o.value.Type().MethodByName(name)
	return ok
}

func (o object) call(name string, args ...reflect.Value) []reflect.Value {
	method := o.value.MethodByName(name)
	if method.Type().NumIn() > len(args) {
		args = append([]reflect.Value{reflect.ValueOf(o.life)}, args...)
	}
	return method.Call(args)
}

// try calls a method whose last result is an error, unless the autoscaler has been killed.
func (o object) try(name string, args ...reflect.Value) (first reflect.Value, err error) {
	if o.life.Err() != nil {
		return first, context.Cause(o.life)
	}
	results := o.call(name, args...)
	err, _ = results[len(results)-1].Interface().(error)
	return results[0], err
}

// provider is the user's CloudProvider as a loop.Provider.
type provider struct {
	object
	specs  []scenarios.Group
	exit   func(error)
	groups []loop.Group
	// unrefreshed is the error of the last Refresh, after which cluster-autoscaler touches no group.
	unrefreshed error
}

func (p *provider) Refresh(context.Context) error {
	_, p.unrefreshed = p.try("Refresh")
	if p.unrefreshed != nil {
		return p.unrefreshed
	}
	p.groups = nil
	for _, value := range p.call("NodeGroups")[0].Seq2() {
		g := &group{object: object{p.life, value}, provider: p}
		g.id = g.call("Id")[0].String()
		g.name = nameOf(g.id, p.specs)
		if g.name == "" {
			// Carrying on would fail each call step before it reached the provider, and test nothing.
			err := fmt.Errorf(
				"the node group %q is none of the scenario's: its Id must be NAME, end in /NAME, or be NAME-SUFFIX",
				g.id,
			)
			p.exit(err)
			return err
		}
		p.groups = append(p.groups, g)
	}
	slices.SortFunc(p.groups, func(a, b loop.Group) int { return cmp.Compare(a.ID(), b.ID()) })
	return nil
}

func (p *provider) Groups() []loop.Group { return p.groups }

// nameOf finds the group behind an id: a name on AWS, KIND/NAMESPACE/NAME on Cluster API, a URL on
// Compute Engine, NAME-UUID on Magnum.
func nameOf(id string, groups []scenarios.Group) (name string) {
	last := path.Base(id)
	for _, g := range groups {
		if len(g.Name) > len(name) && (last == g.Name || strings.HasPrefix(last, g.Name+"-")) {
			name = g.Name
		}
	}
	return name
}

// group is the user's NodeGroup as a loop.Group.
type group struct {
	object
	provider *provider
	id, name string
}

func (g *group) ID() string   { return g.id }
func (g *group) Name() string { return g.name }
func (g *group) MinSize() int { return int(g.call("MinSize")[0].Int()) }
func (g *group) MaxSize() int { return int(g.call("MaxSize")[0].Int()) }

func (g *group) try(name string, args ...reflect.Value) (reflect.Value, error) {
	if err := g.provider.unrefreshed; err != nil {
		return reflect.Value{}, err
	}
	return g.object.try(name, args...)
}

func (g *group) TargetSize(context.Context) (int, error) {
	size, err := g.try("TargetSize")
	if err != nil {
		return 0, err
	}
	return int(size.Int()), nil
}

// The values of cloudprovider.InstanceState.
const (
	instanceCreating = 2
	instanceDeleting = 3
)

func (g *group) Instances(context.Context) ([]loop.Instance, error) {
	list, err := g.try("Nodes")
	if err != nil {
		return nil, err
	}
	var instances []loop.Instance
	for _, value := range list.Seq2() {
		instance := loop.Instance{ID: value.FieldByName("Id").String()}
		if status := value.FieldByName("Status").Elem(); status.IsValid() {
			switch state := status.FieldByName("State").Int(); {
			case state == instanceDeleting:
				instance.State = loop.Deleting
			case state == instanceCreating && status.FieldByName("ErrorInfo").IsNil():
				instance.State = loop.Creating
			case state == instanceCreating:
				instance.State = loop.Failed
			}
		}
		instances = append(instances, instance)
	}
	// Providers list from maps, whose order would differ in each run.
	slices.SortStableFunc(instances, func(a, b loop.Instance) int { return cmp.Compare(a.ID, b.ID) })
	return instances, nil
}

// Template never fails: many providers have none, and say so with an error of their own.
func (g *group) Template(context.Context) (*corev1.Node, error) {
	if !g.has("TemplateNodeInfo") {
		return nil, nil
	}
	info, err := g.try("TemplateNodeInfo")
	if err != nil || info.IsZero() {
		return nil, nil
	}
	node, _ := object{g.life, info}.call("Node")[0].Interface().(*corev1.Node)
	if node == nil {
		return nil, nil
	}
	// As in cluster-autoscaler, a real node of the group counts for more.
	node = node.DeepCopy()
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, loop.FallbackTemplate, "true")
	return node, nil
}

func (g *group) IncreaseSize(_ context.Context, delta int) error {
	_, err := g.try("IncreaseSize", reflect.ValueOf(delta))
	return err
}

func (g *group) DecreaseTargetSize(_ context.Context, n int) error {
	_, err := g.try("DecreaseTargetSize", reflect.ValueOf(-n))
	return err
}

func (g *group) DeleteNodes(_ context.Context, nodes []*corev1.Node) error {
	copies := make([]*corev1.Node, len(nodes))
	for i, node := range nodes {
		copies[i] = node.DeepCopy()
		if node.UID == "" {
			// cluster-autoscaler's own stand-ins say why they have no Node.
			metav1.SetMetaDataAnnotation(&copies[i].ObjectMeta, "k8s.io/cluster-autoscaler/fake-node-reason", "unregistered")
		}
	}
	_, err := g.try("DeleteNodes", reflect.ValueOf(copies))
	return err
}
