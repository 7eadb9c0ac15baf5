package aws

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/simrun/simrun/internal/gateway"
)

// The ways in which a group can say what it launches.
const (
	byTemplate             = "template"
	byConfiguration        = "launchConfiguration"
	byOverrideRequirements = "overrideRequirements"
	byTemplateRequirements = "templateRequirements"
)

// requirements picks instance types by their attributes, in Auto Scaling's spelling.
type requirements struct {
	VCPUs             span     `xml:"VCpuCount"`
	MiB               span     `xml:"MemoryMiB"`
	CPUMakers         []string `xml:"CpuManufacturers>member"`
	Accelerators      *span    `xml:"AcceleratorCount"`
	AcceleratorTypes  []string `xml:"AcceleratorTypes>member"`
	AcceleratorMakers []string `xml:"AcceleratorManufacturers>member"`
}

type span struct{ Min, Max *int }

// ec2Requirements is the same in EC2's spelling.
type ec2Requirements struct {
	VCPUs             ec2Span  `xml:"vCpuCount"`
	MiB               ec2Span  `xml:"memoryMiB"`
	CPUMakers         []string `xml:"cpuManufacturerSet>item"`
	Accelerators      *ec2Span `xml:"acceleratorCount"`
	AcceleratorTypes  []string `xml:"acceleratorTypeSet>item"`
	AcceleratorMakers []string `xml:"acceleratorManufacturerSet>item"`
}

type ec2Span struct {
	Min *int `xml:"min"`
	Max *int `xml:"max"`
}

func makerName(maker string) string {
	if maker == "aws" {
		return "amazon-web-services"
	}
	return maker
}

// requirementsOf says no more than an owner would need to: asking for a GPU already asks for at least one.
func requirementsOf(t *machineType) *requirements {
	r := &requirements{VCPUs: span{&t.VCPUs, &t.VCPUs}, MiB: span{&t.MiB, &t.MiB}}
	if t.Maker != "" {
		r.CPUMakers = []string{makerName(t.Maker)}
	}
	switch {
	case t.GPU.Count > 1:
		r.Accelerators = &span{Min: &t.GPU.Count}
	case t.GPU.Count+t.Accelerator.Count == 0:
		r.Accelerators = &span{Max: new(0)}
	}
	if t.GPU.Count > 0 {
		r.AcceleratorTypes, r.AcceleratorMakers = []string{"gpu"}, []string{makerName(t.GPU.Maker)}
	}
	return r
}

// statement returns how the group says what it launches, and its type if that is by requirements.
func (a *autoScalingGroup) statement() (way string, t *machineType) {
	way = a.cloud.world.Model.Choice(typeStatedBy)
	switch {
	case len(a.Spec.MixedInstances) > 0:
		return byTemplate, nil
	case way == byTemplate, way == byConfiguration:
		return way, nil
	}
	t = findType(a.cloud.types(), instanceType(a.Spec))
	if t == nil {
		return byTemplate, nil // Only a name can tell of a type that has no known attributes.
	}
	return way, t
}

func (a *autoScalingGroup) stateType(d *groupDescription) {
	switch way, t := a.statement(); way {
	case byTemplate:
		d.LaunchTemplate = new(a.launchTemplate())
	case byConfiguration:
		d.LaunchConfiguration = a.configurationName()
	case byOverrideRequirements:
		d.MixedInstancesPolicy = &mixedPolicy{a.launchTemplate(), []override{{InstanceRequirements: requirementsOf(t)}}}
	case byTemplateRequirements:
		d.MixedInstancesPolicy = &mixedPolicy{Template: a.launchTemplate()}
	}
}

type templateData struct {
	InstanceType string           `xml:"instanceType,omitempty"`
	Image        string           `xml:"imageId,omitempty"`
	Requirements *ec2Requirements `xml:"instanceRequirements"`
}

func (a *autoScalingGroup) templateData() templateData {
	way, t := a.statement()
	if t == nil {
		return templateData{InstanceType: instanceType(a.Spec)}
	}
	data := templateData{Image: parameterImage(t.Arch).id(0)}
	if r := requirementsOf(t); way == byTemplateRequirements {
		data.Requirements = &ec2Requirements{
			ec2Span(r.VCPUs), ec2Span(r.MiB), r.CPUMakers, (*ec2Span)(r.Accelerators), r.AcceleratorTypes, r.AcceleratorMakers,
		}
	}
	return data
}

func (a *autoScalingGroup) configurationName() string { return a.Name + "-configuration" }

func (c *backend) describeLaunchConfigurations(q query, call *gateway.Call) {
	names := q.list("LaunchConfigurationNames.member")
	call.Apply = func() gateway.Response {
		type configuration struct {
			LaunchConfigurationName, InstanceType, CreatedTime string
			Image                                              string `xml:"ImageId"`
		}
		var result struct {
			All []configuration `xml:"LaunchConfigurations>member"`
		}
		for _, a := range c.groups {
			if way, _ := a.statement(); way == byConfiguration && allows(names, a.configurationName()) {
				result.All = append(result.All,
					configuration{a.configurationName(), instanceType(a.Spec), timestamp(c.world, a.Created), amd64Image.id(0)})
			}
		}
		return reply(q, &result)
	}
}

// allows reports whether a list has a value, or is empty and so asks for nothing.
func allows(list []string, value string) bool { return len(list) == 0 || slices.Contains(list, value) }

// getTypesFromRequirements heeds the attributes that a group states. It answers in the order of names, as the real
// order is not published.
func (c *backend) getTypesFromRequirements(q query, call *gateway.Call) {
	const prefix = "InstanceRequirements."
	within := func(attribute string, n int) bool {
		least, _ := strconv.Atoi(q.Get(prefix + attribute + ".Min")) // None is 0.
		most, err := strconv.Atoi(q.Get(prefix + attribute + ".Max"))
		return n >= least && (err != nil || n <= most)
	}
	call.Identity = q.Encode()
	call.Apply = func() gateway.Response {
		type item struct {
			Name string `xml:"instanceType"`
		}
		var result struct {
			Types []item `xml:"instanceTypeSet>item"`
		}
		for _, t := range c.types() {
			kind := ""
			if t.GPU.Count > 0 {
				kind = "gpu"
			}
			if within("VCpuCount", t.VCPUs) && within("MemoryMiB", t.MiB) &&
				within("AcceleratorCount", t.GPU.Count+t.Accelerator.Count) &&
				allows(q.list("ArchitectureType"), ec2Architectures[t.Arch]) &&
				allows(q.list(prefix+"CpuManufacturer"), makerName(t.Maker)) &&
				allows(q.list(prefix+"AcceleratorType"), kind) &&
				allows(q.list(prefix+"AcceleratorManufacturer"), makerName(cmp.Or(t.GPU.Maker, t.Accelerator.Maker))) {
				result.Types = append(result.Types, item{t.Name})
			}
		}
		return reply(q, &result)
	}
}
