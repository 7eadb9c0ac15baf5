package azure

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v6"
	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/catalog"
	fakeazure "github.com/simrun/simrun/providers/fake/azure"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/nodegroup"
)

const resourceGroup = fakeazure.ResourceGroup

type scaleSet struct {
	*provider
	name string
	last armcompute.VirtualMachineScaleSet
	// uncounted is how many failed VMs the capacity leaves out. The target that the loop sees has them.
	uncounted int

	// Only defects use the rest.
	cached   nodegroup.State
	cachedAt time.Time
	drift    int
	unknown  bool
}

func (s *scaleSet) Read(ctx context.Context) (nodegroup.State, error) {
	if s.defects.Has(defect.CachedCapacity) && time.Since(s.cachedAt) < 5*time.Minute {
		return s.cached, nil
	}
	state, err := s.read(ctx)
	if err != nil && s.defects.Has(defect.UnknownCapacity) && !s.cachedAt.IsZero() {
		s.unknown = true
		return s.cached, nil
	} else if err == nil {
		state.Unchecked, s.unknown = s.defects.Has(defect.CachedCapacity), false
		s.cached, s.cachedAt = state, time.Now()
	}
	return state, err
}

func (s *scaleSet) read(ctx context.Context) (nodegroup.State, error) {
	found, err := s.sets.Get(ctx, resourceGroup, s.name, nil)
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok && refusal.StatusCode == http.StatusNotFound {
		return nodegroup.State{}, nil
	} else if err != nil {
		return nodegroup.State{}, err
	}
	s.last = found.VirtualMachineScaleSet
	state := nodegroup.State{Target: int(*found.SKU.Capacity), Bounds: catalog.Range{Max: math.MaxInt}}
	staying, failed, creating := 0, 0, 0
	for pages := s.vms.NewListPager(resourceGroup, s.name, nil); pages.More(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return state, err
		}
		for _, vm := range page.Value {
			m := member(vm)
			state.Members = append(state.Members, m)
			switch m.State {
			case loop.Running:
				staying++
			case loop.Failed:
				failed++
			case loop.Creating:
				creating++
			}
		}
	}
	// A capacity is written whole, so one that is read too low would make a scale-up remove VMs.
	if state.Target < staying {
		return state, fmt.Errorf("the capacity of %s reads %d, but it has %d VMs", s.name, state.Target, staying)
	}
	s.uncounted = min(max(staying+failed+creating-state.Target, 0), failed)
	state.Target += s.uncounted
	return state, nil
}

func member(vm *armcompute.VirtualMachineScaleSetVM) nodegroup.Member {
	m := nodegroup.Member{Key: *vm.InstanceID}
	m.ID, m.NodeName = "azure://"+*vm.ID, strings.ToLower(*vm.Properties.OSProfile.ComputerName)
	switch *vm.Properties.ProvisioningState {
	case "Creating":
		m.State, m.Booting = loop.Creating, true
	case "Deleting":
		m.State = loop.Deleting
	case "Failed":
		m.State = loop.Failed
	}
	return m
}

func (s *scaleSet) Template(context.Context) (*corev1.Node, error) {
	const prefix = "k8s.io_cluster-autoscaler_node-template_"
	fromTag := strings.NewReplacer("_", "/", "~2", "_")
	t := nodegroup.Template{Resources: map[string]string{}, Labels: map[string]string{}}
	for tag, value := range tagsOf(&s.last) {
		sort, key, _ := strings.Cut(strings.TrimPrefix(tag, prefix), "_")
		switch key = fromTag.Replace(key); {
		case !strings.HasPrefix(tag, prefix):
		case sort == "label":
			t.Labels[key] = value
		case sort == "taint":
			t.Taints = append(t.Taints, key+"="+value)
		case sort == "resources" && key == "cpu":
			t.CPU = value
		case sort == "resources" && key == "memory":
			t.Memory = value
		case sort == "resources":
			t.Resources[key] = value
		}
	}
	slices.Sort(t.Taints)
	t.Labels[corev1.LabelInstanceTypeStable] = *s.last.SKU.Name
	for _, zone := range s.last.Zones {
		t.Zones = append(t.Zones, *s.last.Location+"-"+*zone)
	}
	return t.Node()
}

// Grow does not wait for the operation, whose outcome the next Read shows.
func (s *scaleSet) Grow(ctx context.Context, target, delta int) error {
	target -= s.uncounted + s.drift
	if s.unknown {
		target = -1
	}
	change := armcompute.VirtualMachineScaleSet{
		Location: s.last.Location, SKU: &armcompute.SKU{Name: s.last.SKU.Name, Capacity: new(int64(target + delta))},
	}
	unchanged := &armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions{IfMatch: s.last.Etag}
	s.drift = 0
	_, err := s.sets.BeginCreateOrUpdate(ctx, resourceGroup, s.name, change, unchanged)
	return err
}

// Remove looks whether the deletion has begun, since an accepted one can still fail.
func (s *scaleSet) Remove(ctx context.Context, _ int, victims []nodegroup.Member) ([]nodegroup.Member, error) {
	var named armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs
	for _, victim := range victims {
		named.InstanceIDs = append(named.InstanceIDs, &victim.Key)
	}
	if _, err := s.sets.BeginDeleteInstances(ctx, resourceGroup, s.name, named, nil); err != nil {
		return nil, err
	}
	for _, victim := range victims {
		if victim.State == loop.Failed && s.defects.Has(defect.DoubleDecrement) {
			s.drift++
		}
	}
	after, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	removed := slices.DeleteFunc(slices.Clone(victims), func(victim nodegroup.Member) bool {
		return slices.ContainsFunc(after.Members, func(m nodegroup.Member) bool {
			return m.Key == victim.Key && m.State != loop.Deleting
		})
	})
	if len(removed) < len(victims) {
		return removed, fmt.Errorf("%s has not begun to delete the VMs", s.name)
	}
	return removed, nil
}
