package gce

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/scenarios"
)

const (
	mib = 1 << 20
	gib = 1 << 30

	bootDiskGB = 100
	// evictionThreshold is the memory that a kubelet holds back by default.
	evictionThreshold = 100 * mib
)

// machine is the smallest machine type, in whole cores and GiB, that offers what a group's nodes do.
type machine struct {
	cpus, memory int64
	// given is the name that the scenario gives it, if any.
	given string
}

// customMachine matches the names that state their cores and MiB, which clients do not look up.
var customMachine = regexp.MustCompile(`^(?:\w+-)?custom-(\d{1,6})-(\d{1,8})(?:-ext)?$`)

// machineOf returns a group's machine type. One that several groups name is large enough for each.
func machineOf(sc *scenarios.Scenario, g scenarios.Group) machine {
	if size := customMachine.FindStringSubmatch(g.InstanceType); size != nil {
		cpus, _ := strconv.ParseInt(size[1], 10, 64)
		memory, _ := strconv.ParseInt(size[2], 10, 64)
		return machine{cpus, memory * mib, g.InstanceType}
	}
	for _, other := range sc.AllGroups() {
		if g.InstanceType != "" && other.InstanceType == g.InstanceType {
			g.CPU, g.Memory = max(g.CPU, other.CPU), max(g.Memory, other.Memory)
		}
	}
	return machineFor(g)
}

func machineFor(g scenarios.Group) machine {
	m := machine{
		cpus:   int64(g.CPU+999) / 1000,
		memory: (int64(g.Memory) + int64(g.Memory)/64) / gib * gib,
		given:  g.InstanceType,
	}
	for m.usableMemory() < int64(g.Memory) {
		m.memory += gib
	}
	return m
}

func (m machine) name() string {
	return cmp.Or(m.given, fmt.Sprintf("sim-%d-%d", m.cpus, m.memory/mib))
}

// usableMemory is what is left for pods and kube_reserved. The kernel's share is the one that
// cluster-autoscaler expects of Container-Optimized OS, so that its template matches the real node.
func (m machine) usableMemory() int64 {
	kernel := m.memory/64 + 16*mib + min(int64(0.00175*float64(m.memory)), 248*mib)
	if m.memory > 3*gib {
		kernel += 64 * mib
	}
	if m.memory <= 8*gib {
		kernel += 8 * mib
	}
	return m.memory - kernel - evictionThreshold
}

type machineTypeBody struct {
	resource
	Zone      string `json:"zone"`
	GuestCPUs int64  `json:"guestCpus"`
	MemoryMB  int64  `json:"memoryMb"`
	MaxDiskGB int64  `json:"maximumPersistentDisksSizeGb,string"`
}

type templateBody struct {
	resource
	Properties struct {
		MachineType string            `json:"machineType"`
		Disks       []disk            `json:"disks"`
		Metadata    metadata          `json:"metadata"`
		Labels      map[string]string `json:"labels,omitempty"`
		Scheduling  struct {
			ProvisioningModel string `json:"provisioningModel"`
		} `json:"scheduling,omitzero"`
	} `json:"properties"`
}

type disk struct {
	Boot             bool   `json:"boot"`
	Type             string `json:"type"`
	InitializeParams struct {
		DiskSizeGB int64  `json:"diskSizeGb,string"`
		DiskType   string `json:"diskType"`
	} `json:"initializeParams"`
}

const templatesPath = projectPath + "/global/instanceTemplates/"

func (m *mig) templateLink() string { return linkRoot + templatesPath + m.template() }

func (c *backend) getTemplate(r request) (*gateway.Call, error) {
	call := callOn(c.templates[r.name], r.name)
	call.Apply = func() gateway.Response {
		m := c.templates[r.name]
		if m == nil {
			return notFound(templatesPath + r.name)
		}
		boot := disk{Boot: true, Type: "PERSISTENT"}
		boot.InitializeParams.DiskSizeGB, boot.InitializeParams.DiskType = bootDiskGB, "pd-balanced"
		body := templateBody{
			resource: resource{"compute#instanceTemplate", m.id + 1, r.name, m.templateLink(), timestamp(c.w, m.Created)},
		}
		body.Properties.MachineType, body.Properties.Disks = m.machine.name(), []disk{boot}
		body.Properties.Metadata.Items = []metadataItem{{"kube-env", c.kubeEnv(m)}}
		body.Properties.Labels = m.Spec.CloudTags
		if m.Spec.Spot {
			body.Properties.Scheduling.ProvisioningModel = "SPOT"
		}
		return showing(body)
	}
	return call, nil
}

// kubeEnv is the YAML from which cluster-autoscaler learns what a node of an empty group would be.
func (c *backend) kubeEnv(m *mig) string {
	labels, taints := cloud.NodeText(c.w.Template(m.Group))
	vars := []string{
		"os=linux",
		"os_distribution=cos",
		"arch=amd64",
		"node_labels=" + labels,
		fmt.Sprintf(
			"kube_reserved=cpu=%dm,memory=%d",
			m.machine.cpus*1000-int64(m.Spec.CPU),
			m.machine.usableMemory()-int64(m.Spec.Memory),
		),
	}
	var extended []string
	told := nodeshape.Told(m.Spec).Resources
	for _, name := range slices.Sorted(maps.Keys(told)) {
		extended = append(extended, name+"="+strconv.Itoa(told[name]))
	}
	if len(extended) > 0 {
		vars = append(vars, "extended_resources="+strings.Join(extended, ","))
	}
	if taints != "" {
		vars = append(vars, "node_taints="+taints)
	}
	return "AUTOSCALER_ENV_VARS: " + strconv.Quote(strings.Join(vars, ";")) + "\n"
}

func (c *backend) getMachineType(r request) (*gateway.Call, error) {
	return &gateway.Call{Summary: r.zone + " " + r.name, Apply: func() gateway.Response {
		for _, g := range c.w.Groups {
			if m := c.byGroup[g].machine; m.name() == r.name {
				return showing(machineTypeBody{
					resource: resource{
						Kind:     "compute#machineType",
						ID:       c.numericID(r.name, 0),
						Name:     r.name,
						SelfLink: zonalLink(r.zone, "machineTypes", r.name),
					},
					Zone:      r.zone,
					GuestCPUs: m.cpus,
					MemoryMB:  m.memory / mib,
					MaxDiskGB: 263168,
				})
			}
		}
		return notFound(zonePath(r.zone) + "/machineTypes/" + r.name)
	}}, nil
}
