package gce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"google.golang.org/api/compute/v1"
	"google.golang.org/api/googleapi"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/wellknown"
	"github.com/simrun/simrun/providers/internal/loop"
	"github.com/simrun/simrun/providers/reference/internal/defect"
	"github.com/simrun/simrun/providers/reference/internal/nodegroup"
)

// maxInstances is how many instances one request may name.
const maxInstances = 1000

type group struct {
	api                 *compute.Service
	defects             defect.Set
	project, zone, name string
	last                *compute.InstanceGroupManager
}

func (g *group) Read(ctx context.Context) (nodegroup.State, error) {
	found, err := g.api.InstanceGroupManagers.Get(g.project, g.zone, g.name).Context(ctx).Do()
	if refusal, ok := errors.AsType[*googleapi.Error](err); ok && refusal.Code == http.StatusNotFound {
		return nodegroup.State{}, nil
	} else if err != nil {
		return nodegroup.State{}, err
	}
	g.last = found
	state := nodegroup.State{Target: int(found.TargetSize), Bounds: catalog.Range{Max: math.MaxInt}}
	err = g.api.InstanceGroupManagers.ListManagedInstances(g.project, g.zone, g.name).Pages(ctx,
		func(page *compute.InstanceGroupManagersListManagedInstancesResponse) error {
			for _, instance := range page.ManagedInstances {
				state.Members = append(state.Members, g.member(instance))
			}
			if g.defects.Has(defect.FirstPage) {
				page.NextPageToken = ""
			}
			return nil
		})
	return state, err
}

func (g *group) member(instance *compute.ManagedInstance) nodegroup.Member {
	m := nodegroup.Member{Key: instance.Instance}
	m.NodeName = path.Base(instance.Instance)
	m.ID = "gce://" + g.project + "/" + g.zone + "/" + m.NodeName
	switch instance.CurrentAction {
	case "DELETING", "ABANDONING":
		m.State = loop.Deleting
	case "CREATING", "CREATING_WITHOUT_RETRIES", "RECREATING":
		m.State = loop.Creating
		if attempt := instance.LastAttempt; attempt != nil && attempt.Errors != nil && len(attempt.Errors.Errors) > 0 {
			m.State = loop.Failed
		}
	}
	return m
}

func (g *group) Template(ctx context.Context) (*corev1.Node, error) {
	template, err := g.api.InstanceTemplates.Get(g.project, path.Base(g.last.InstanceTemplate)).Context(ctx).Do()
	if err != nil || template.Properties == nil || template.Properties.Metadata == nil {
		return nil, err
	}
	var env struct {
		Vars string `yaml:"AUTOSCALER_ENV_VARS"`
	}
	for _, item := range template.Properties.Metadata.Items {
		if item.Key == "kube-env" && item.Value != nil {
			if err := yaml.Unmarshal([]byte(*item.Value), &env); err != nil {
				return nil, fmt.Errorf("kube-env: %w", err)
			}
		}
	}
	vars := map[string]string{}
	for pair := range strings.SplitSeq(env.Vars, ";") {
		key, value, _ := strings.Cut(pair, "=")
		vars[key] = value
	}
	machine, err := g.api.MachineTypes.Get(g.project, g.zone, path.Base(template.Properties.MachineType)).Context(ctx).Do()
	if err != nil {
		return nil, err
	}
	cpu, memory := resource.NewQuantity(
		machine.GuestCpus,
		resource.DecimalSI,
	), resource.NewQuantity(
		usableMemory(machine.MemoryMb<<20),
		resource.BinarySI,
	)
	reserved := nodegroup.Pairs(vars["kube_reserved"])
	for name, total := range map[string]*resource.Quantity{"cpu": cpu, "memory": memory} {
		amount, err := resource.ParseQuantity(cmp.Or(reserved[name], "0"))
		if err != nil {
			return nil, fmt.Errorf("kube_reserved: %w", err)
		}
		total.Sub(amount)
	}
	return nodegroup.Template{
		CPU:       cpu.String(),
		Memory:    memory.String(),
		Resources: nodegroup.Pairs(vars["extended_resources"]),
		Labels:    nodegroup.Pairs(vars["node_labels"]),
		Taints:    nodegroup.List(vars["node_taints"]),
		Zones:     []string{g.zone},
		Rough:     true,
	}.Node()
}

// usableMemory is at least what the kernel and the kubelet's eviction threshold leave of a machine.
// An estimate that was too low would leave a pod pending that a new node could take.
func usableMemory(total int64) int64 { return total - total/64 - 100<<20 }

// Grow makes its names from the time, so that they are the same in every run and new after a restart.
func (g *group) Grow(ctx context.Context, _, delta int) error {
	stamp := strconv.FormatInt(time.Since(wellknown.Earliest).Milliseconds(), 36)
	instances := make([]*compute.PerInstanceConfig, delta)
	for i := range instances {
		instances[i] = &compute.PerInstanceConfig{Name: fmt.Sprintf("%s-%s-%d", g.last.BaseInstanceName, stamp, i)}
	}
	for batch := range slices.Chunk(instances, maxInstances) {
		request := &compute.InstanceGroupManagersCreateInstancesRequest{Instances: batch}
		operation, err := g.api.InstanceGroupManagers.CreateInstances(g.project, g.zone, g.name, request).Context(ctx).Do()
		if err == nil {
			err = g.wait(ctx, operation)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *group) Remove(ctx context.Context, _ int, victims []nodegroup.Member) ([]nodegroup.Member, error) {
	for done := 0; done < len(victims); done += maxInstances {
		request := &compute.InstanceGroupManagersDeleteInstancesRequest{SkipInstancesOnValidationError: true}
		for _, victim := range victims[done:min(done+maxInstances, len(victims))] {
			request.Instances = append(request.Instances, victim.Key)
		}
		operation, err := g.api.InstanceGroupManagers.DeleteInstances(g.project, g.zone, g.name, request).Context(ctx).Do()
		if err == nil {
			err = g.wait(ctx, operation)
		}
		if err != nil {
			return victims[:done], err
		}
	}
	return victims, nil
}

func (g *group) wait(ctx context.Context, operation *compute.Operation) (err error) {
	for operation.Status != "DONE" {
		operation, err = g.api.ZoneOperations.Wait(g.project, g.zone, operation.Name).Context(ctx).Do()
		if err != nil {
			return err
		}
	}
	if operation.Error != nil && len(operation.Error.Errors) > 0 {
		return fmt.Errorf("%s: %s", operation.Error.Errors[0].Code, operation.Error.Errors[0].Message)
	}
	return nil
}
