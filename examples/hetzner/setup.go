package hetzner

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hetznercloud/hcloud-go/v2/hcloud/schema"
	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/providers/fake"
)

// Image is the name of the one image.
const Image = "ubuntu-24.04"

// typeOf returns a group's server type. Without an instanceType it is named for its size, as in c4-m16.
func typeOf(g fake.GroupSpec) schema.ServerType {
	offers := g.Template.Status.Capacity
	t := schema.ServerType{
		Cores: int(offers.Cpu().Value()), Memory: float32(offers.Memory().Value()) / (1 << 30), Disk: 160,
		Architecture: "x86",
	}
	t.Name = cmp.Or(strings.ToLower(g.InstanceType), fmt.Sprintf("c%d-m%g", t.Cores, t.Memory))
	return t
}

// serverTypes returns those of the groups, each with a price where a group has it.
func serverTypes(r *fake.Request) (types []schema.ServerType) {
	for _, g := range r.Groups() {
		spec := g.Spec()
		t := typeOf(spec)
		i := slices.IndexFunc(types, func(other schema.ServerType) bool { return other.Name == t.Name })
		if i < 0 {
			i, t.ID = len(types), int64(len(types)+1)
			types = append(types, t)
		}
		if price := (schema.PricingServerTypePrice{Location: spec.Zones[0]}); !slices.Contains(types[i].Prices, price) {
			types[i].Prices = append(types[i].Prices, price)
		}
	}
	return types
}

func serverType(r *fake.Request, g *fake.Group) schema.ServerType {
	types, name := serverTypes(r), typeOf(g.Spec()).Name
	return types[slices.IndexFunc(types, func(t schema.ServerType) bool { return t.Name == name })]
}

func listTypes(r *fake.Request) fake.Reply { return page(r, "server_types", serverTypes(r)) }

func listImages(r *fake.Request) fake.Reply {
	if query := r.URL.Query(); query.Get("name") != Image || query.Get("architecture") != "x86" {
		return fake.Unmodelled("any image but " + Image + " for x86")
	}
	image := schema.Image{ID: 1, Name: new(Image), Type: "system", Status: "available", Architecture: "x86"}
	return page(r, "images", []schema.Image{image})
}

// clusterConfig is what the provider reads from HCLOUD_CLUSTER_CONFIG.
type clusterConfig struct {
	Images map[string]string     `json:"imagesForArch"`
	Nodes  map[string]nodeConfig `json:"nodeConfigs"`
}

type nodeConfig struct {
	Labels map[string]string `json:"labels"`
	Taints []corev1.Taint    `json:"taints"`
}

// configure tells the provider what the API cannot: the labels and taints of each group's Nodes.
func configure(groups []fake.GroupSpec) (fake.Setup, error) {
	config := clusterConfig{Images: map[string]string{"amd64": Image}, Nodes: map[string]nodeConfig{}}
	types := map[string]schema.ServerType{}
	for _, g := range groups {
		t := typeOf(g)
		if g.Template.Status.Capacity.Cpu().MilliValue()%1000 != 0 {
			return fake.Setup{}, fmt.Errorf("a server type has whole cores, and %s has not", g.Name)
		}
		if other, seen := types[t.Name]; seen && (other.Cores != t.Cores || other.Memory != t.Memory) {
			return fake.Setup{}, fmt.Errorf("%s gives the server type %s a second size", g.Name, t.Name)
		}
		types[t.Name], config.Nodes[g.Name] = t, nodeConfig{g.Template.Labels, g.Template.Spec.Taints}
	}
	text, err := json.Marshal(config)
	return fake.Setup{Env: []string{"HCLOUD_CLUSTER_CONFIG=" + base64.StdEncoding.EncodeToString(text)}}, err
}
