package aws_test

import (
	"testing"

	sdk "github.com/aws/aws-sdk-go/aws"
	"github.com/aws/aws-sdk-go/service/autoscaling"
	"github.com/aws/aws-sdk-go/service/ec2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/scenarios"
)

func statedBy(t *testing.T, way, instanceType string) *account {
	return newAccount(t, func(sc *scenarios.Scenario) {
		sc.Model["aws.typeStatedBy"], sc.Groups[0].InstanceType = way, instanceType
	})
}

func TestALaunchConfigurationNamesTheType(t *testing.T) {
	a := statedBy(t, "launchConfiguration", "c5.large")
	group := a.describe()
	assert.Nil(t, group.LaunchTemplate)
	out, err := a.asg.DescribeLaunchConfigurations(
		&autoscaling.DescribeLaunchConfigurationsInput{LaunchConfigurationNames: []*string{group.LaunchConfigurationName}})
	require.NoError(t, err)
	require.Len(t, out.LaunchConfigurations, 1)
	assert.Equal(t, "c5.large", *out.LaunchConfigurations[0].InstanceType)
}

func TestAnOverrideStatesRequirementsInPlaceOfAType(t *testing.T) {
	overrides := statedBy(
		t,
		"overrideRequirements",
		"g4dn.12xlarge",
	).describe().
		MixedInstancesPolicy.LaunchTemplate.Overrides
	require.Len(t, overrides, 1)
	assert.Nil(t, overrides[0].InstanceType)
	r := overrides[0].InstanceRequirements
	assert.Equal(t, []int64{48, 4}, []int64{*r.VCpuCount.Min, *r.AcceleratorCount.Min})
	assert.Equal(t, []string{"nvidia"}, sdk.StringValueSlice(r.AcceleratorManufacturers))
}

func TestATemplatesRequirementsLeadToItsType(t *testing.T) {
	a := statedBy(t, "templateRequirements", "m5.xlarge")
	template := a.describe().MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification
	versions, err := a.ec2.DescribeLaunchTemplateVersions(
		&ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateName: template.LaunchTemplateName})
	require.NoError(t, err)
	data := versions.LaunchTemplateVersions[0].LaunchTemplateData
	assert.Nil(t, data.InstanceType)
	r := data.InstanceRequirements
	out, err := a.ec2.GetInstanceTypesFromInstanceRequirements(&ec2.GetInstanceTypesFromInstanceRequirementsInput{
		ArchitectureTypes: []*string{new("x86_64")}, VirtualizationTypes: []*string{new("hvm")},
		InstanceRequirements: &ec2.InstanceRequirementsRequest{
			VCpuCount:        &ec2.VCpuCountRangeRequest{Min: r.VCpuCount.Min, Max: r.VCpuCount.Max},
			MemoryMiB:        &ec2.MemoryMiBRequest{Min: r.MemoryMiB.Min, Max: r.MemoryMiB.Max},
			AcceleratorCount: &ec2.AcceleratorCountRequest{Max: r.AcceleratorCount.Max},
			CpuManufacturers: r.CpuManufacturers,
		},
	})
	require.NoError(t, err)
	var names []string
	for _, found := range out.InstanceTypes {
		names = append(names, *found.InstanceType)
	}
	assert.Subset(t, names, []string{"m5.xlarge", "m6i.xlarge"})
	for _, other := range []string{"m5.large", "c5.xlarge", "m5a.xlarge", "m6g.xlarge", "g4dn.xlarge"} {
		assert.NotContains(t, names, other)
	}
}
