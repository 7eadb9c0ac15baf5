package aws

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/karpenter"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

// image is one of those to which every alias, name and tag leads, whatever its family and version.
type image int

const (
	amd64Image image = iota + 1
	arm64Image
	gpuImage
	armGPUImage
	neuronImage
)

// imagesPerRelease spaces the ids of one release from those of the next.
const imagesPerRelease = 16

// id is that of the image in a release. Release 0 is there at the start.
func (i image) id(release int) string {
	return fmt.Sprintf("ami-%017x", release*imagesPerRelease+int(i))
}

// findImage is the reverse of id. The image is 0 for an id that is the scenario's own.
func (c *backend) findImage(id string) (_ image, release int) {
	n, _ := strconv.ParseInt(strings.TrimPrefix(id, "ami-"), 16, 32)
	i, release := image(n%imagesPerRelease), int(n/imagesPerRelease)
	if release > len(c.releases) || i.id(release) != id {
		return 0, 0
	}
	return i, release
}

// ReleaseImage implements cloud.Notifier.
func (c *backend) ReleaseImage() { c.releases = append(c.releases, c.world.Now()) }

var ec2Architectures = map[string]string{"amd64": "x86_64", "arm64": "arm64"}

// parameterImage returns the image that a parameter names.
func parameterImage(name string) image {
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
func (c *backend) architectureOf(id string) string {
	known, _ := c.findImage(id)
	arm := known == arm64Image || known == armGPUImage
	for _, class := range c.world.Manifests.NodeClasses {
		place := slices.Index(idsIn(class.Spec.Images), id)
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

// aliasImage returns the image that a family has for a type, or 0.
func aliasImage(family string, t *machineType) image {
	arm, gpu, neuron := t.Arch == "arm64", t.GPU.Name != "", t.Accelerator.Name != ""
	switch {
	case arm && gpu && family == "al2":
		return 0
	case arm && gpu:
		return armGPUImage
	case arm:
		return arm64Image
	case gpu, neuron && family == "al2":
		return gpuImage
	case neuron && family == "al2023":
		return neuronImage
	}
	return amd64Image
}

// imageFor returns the image that a class has for a type at the start, or "".
func (c *backend) imageFor(class *karpenter.EC2NodeClass, t *machineType) string {
	family := familyOf(class)
	if family == "al2023" && strings.HasPrefix(t.Name, "a1.") {
		return "" // It does not run on the first Gravitons.
	}
	for _, term := range class.Spec.Images {
		id := term.ID
		switch {
		case term.Alias != "":
			if i := aliasImage(family, t); i != 0 {
				return i.id(0)
			}
			continue
		case term.SSMParameter != "":
			id = parameterImage(term.SSMParameter).id(0)
		case id == "" && t.Arch == "arm64":
			return arm64Image.id(0)
		case id == "":
			return amd64Image.id(0)
		}
		if c.architectureOf(id) == t.Arch {
			return id
		}
	}
	return ""
}

type imageDescription struct {
	ID             string `xml:"imageId"`
	Name           string `xml:"name"`
	State          string `xml:"imageState"`
	Architecture   string `xml:"architecture"`
	Virtualization string `xml:"virtualizationType"`
	Created        string `xml:"creationDate"`
	Deprecated     string `xml:"deprecationTime,omitempty"`
}

func (c *backend) describeImage(id string) imageDescription {
	d := imageDescription{ID: id, Name: "node-" + id, State: "available", Virtualization: "hvm"}
	d.Architecture, d.Created = ec2Architectures[c.architectureOf(id)], timestamp(c.world, -720*time.Hour)
	known, release := c.findImage(id)
	if release > 0 {
		d.Created = timestamp(c.world, c.releases[release-1])
	}
	if known != 0 && release < len(c.releases) && c.world.Model.Bool(releaseDeprecates) {
		d.Deprecated = timestamp(c.world, c.releases[release])
	}
	return d
}

func (c *backend) describeImages(q query, call *gateway.Call) {
	filters := q.filters()
	call.Identity = filters.String()
	call.Apply = func() gateway.Response {
		ids := append(filters.values("image-id"), q.list("ImageId")...)
		if len(ids) == 0 {
			// A name with a wildcard finds the newest. Any other name or tag is that of one release.
			release := 0
			if strings.Contains(strings.Join(filters.values("name"), ""), "*") {
				release = len(c.releases)
			}
			ids = []string{amd64Image.id(release), arm64Image.id(release)}
		}
		var result struct {
			Images []imageDescription `xml:"imagesSet>item"`
		}
		for _, id := range slices.Sorted(slices.Values(ids)) {
			result.Images = append(result.Images, c.describeImage(id))
		}
		return reply(q, &result)
	}
}

// getParameter leads to the newest release, unless the parameter is AWS's own for one version.
func (c *backend) getParameter(q query, call *gateway.Call) {
	name := q.json.Name
	call.Summary = name
	call.Apply = func() gateway.Response {
		type parameter struct{ Name, Type, Value string }
		release := len(c.releases)
		if strings.HasPrefix(name, "/aws/") && !strings.Contains(name, "/recommended/") &&
			!strings.Contains(name, "/latest/") {
			release = 0
		}
		return rest.JSON(http.StatusOK, struct{ Parameter parameter }{
			parameter{name, "String", parameterImage(name).id(release)},
		})
	}
}
