package aws

import (
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

// Every alias, name and tag leads to these images, whatever its family and version.
const (
	amd64Image  = "ami-00000000000000001"
	arm64Image  = "ami-00000000000000002"
	gpuImage    = "ami-00000000000000003"
	armGPUImage = "ami-00000000000000004"
	neuronImage = "ami-00000000000000005"
)

var ec2Architectures = map[string]string{"amd64": "x86_64", "arm64": "arm64"}

// parameterImage returns the image that a parameter names.
func parameterImage(name string) string {
	arm, gpu := strings.Contains(name, "arm64"), strings.Contains(name, "nvidia") || strings.Contains(name, "-gpu")
	switch {
	case strings.Contains(name, "neuron"):
		return neuronImage
	case arm && gpu:
		return armGPUImage
	case arm:
		return arm64Image
	case gpu:
		return gpuImage
	}
	return amd64Image
}

// architectureOf takes an id that a class names second to be arm64, and any of a class whose pools all need that.
func (c *backend) architectureOf(image string) string {
	arm := image == arm64Image || image == armGPUImage
	for _, class := range c.world.Manifests.NodeClasses {
		place := slices.Index(idsIn(class.Spec.Images), image)
		takesAMD64 := func(p *karpenter.NodePool) bool {
			spec := p.Spec.Template.Spec
			return spec.NodeClassRef.Name == class.Name && !slices.ContainsFunc(spec.Requirements, needsARM64)
		}
		arm = arm || place == 1 || place == 0 && !slices.ContainsFunc(c.world.Manifests.Pools, takesAMD64)
	}
	if arm {
		return "arm64"
	}
	return "amd64"
}

func needsARM64(r karpenter.Requirement) bool {
	return r.Key == corev1.LabelArchStable && r.Operator == "In" && slices.Equal(r.Values, []string{"arm64"})
}

// imageFor returns the image that a class has for a type, or "".
func (c *backend) imageFor(class *karpenter.EC2NodeClass, t *machineType) string {
	for _, term := range class.Spec.Images {
		images := []string{amd64Image, arm64Image}
		switch {
		case term.ID != "":
			images = []string{term.ID}
		case term.SSMParameter != "":
			images = []string{parameterImage(term.SSMParameter)}
		case term.Alias != "" && t.GPUs > 0:
			images = []string{gpuImage, armGPUImage}
		}
		if i := slices.IndexFunc(images, func(id string) bool { return c.architectureOf(id) == t.Arch }); i >= 0 {
			return images[i]
		}
	}
	return ""
}

func (c *backend) describeImages(q query, call *gateway.Call) {
	type image struct {
		ID           string `xml:"imageId"`
		Name         string `xml:"name"`
		State        string `xml:"imageState"`
		Architecture string `xml:"architecture"`
		Created      string `xml:"creationDate"`
	}
	call.Identity = q.filters().String()
	ids := append(q.filters().values("image-id"), q.list("ImageId")...)
	if len(ids) == 0 {
		ids = []string{amd64Image, arm64Image}
	}
	call.Apply = func() gateway.Response {
		var result struct {
			Images []image `xml:"imagesSet>item"`
		}
		for _, id := range slices.Sorted(slices.Values(ids)) {
			architecture := ec2Architectures[c.architectureOf(id)]
			result.Images = append(
				result.Images,
				image{id, "node-" + id, "available", architecture, timestamp(c.world, -720*time.Hour)},
			)
		}
		return reply(q, &result)
	}
}

func (c *backend) getParameter(q query, call *gateway.Call) {
	call.Summary = q.json.Name
	call.Apply = func() gateway.Response {
		type parameter struct{ Name, Type, Value string }
		image := parameterImage(q.json.Name)
		return rest.JSON(http.StatusOK, struct{ Parameter parameter }{parameter{q.json.Name, "String", image}})
	}
}
