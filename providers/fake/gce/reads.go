package gce

import (
	"cmp"
	"maps"
	"slices"

	"github.com/simrun/simrun/internal/gateway"
)

// resource holds the fields that every resource has.
type resource struct {
	Kind     string `json:"kind"`
	ID       uint64 `json:"id,string"`
	Name     string `json:"name"`
	SelfLink string `json:"selfLink"`
	Created  string `json:"creationTimestamp,omitempty"`
}

type regionBody struct {
	resource
	Status string   `json:"status"`
	Zones  []string `json:"zones"`
}

type instanceGroupBody struct {
	resource
	Zone string `json:"zone"`
	Size int    `json:"size"`
}

type managerBody struct {
	resource
	Zone             string    `json:"zone"`
	InstanceGroup    string    `json:"instanceGroup"`
	BaseInstanceName string    `json:"baseInstanceName"`
	InstanceTemplate string    `json:"instanceTemplate"`
	Versions         []version `json:"versions"`
	TargetSize       int       `json:"targetSize"`
	CurrentActions   struct {
		None       int `json:"none"`
		Creating   int `json:"creating"`
		Recreating int `json:"recreating"`
		Deleting   int `json:"deleting"`
	} `json:"currentActions"`
	Status struct {
		IsStable bool `json:"isStable"`
	} `json:"status"`
	Paging string `json:"listManagedInstancesResults"`
}

type version struct {
	InstanceTemplate string `json:"instanceTemplate"`
}

type managedInstancesBody struct {
	ManagedInstances []managedInstance `json:"managedInstances,omitempty"`
	NextPageToken    string            `json:"nextPageToken,omitempty"`
}

type managedInstance struct {
	Instance       string       `json:"instance"`
	Name           string       `json:"name"`
	ID             uint64       `json:"id,string,omitempty"`
	CurrentAction  string       `json:"currentAction"`
	InstanceStatus string       `json:"instanceStatus,omitempty"`
	Version        version      `json:"version"`
	LastAttempt    *lastAttempt `json:"lastAttempt,omitempty"`
}

type lastAttempt struct {
	Errors struct {
		Errors []errorEntry `json:"errors"`
	} `json:"errors"`
}

type errorEntry struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

type instanceBody struct {
	resource
	Zone        string   `json:"zone"`
	Status      string   `json:"status"`
	MachineType string   `json:"machineType"`
	Metadata    metadata `json:"metadata"`
}

type metadata struct {
	Items []metadataItem `json:"items"`
}

type metadataItem struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

func (c *backend) getRegion(r request) (*gateway.Call, error) {
	path := projectPath + "/regions/" + r.name
	return &gateway.Call{Summary: r.name, Apply: func() gateway.Response {
		if r.name != Region {
			return notFound(path)
		}
		body := regionBody{
			resource: resource{Kind: "compute#region", ID: 1000, Name: r.name, SelfLink: linkRoot + path},
			Status:   "UP",
		}
		for _, zone := range slices.Sorted(maps.Keys(c.zones)) {
			body.Zones = append(body.Zones, linkRoot+zonePath(zone))
		}
		return showing(body)
	}}, nil
}

func (m *mig) resource(kind string) resource {
	return resource{"compute#" + kind, m.id, m.Name, zonalLink(m.zone, kind+"s", m.Name), timestamp(m.w, m.Created)}
}

func (c *backend) listInstanceGroups(r request) (*gateway.Call, error) {
	return c.listInZone(r, func(s selection) gateway.Response {
		page, next := pageOf(c.migsIn(r.zone), s)
		body := listBody[instanceGroupBody]{Kind: "compute#instanceGroupList", NextPageToken: next}
		for _, m := range page {
			body.Items = append(
				body.Items,
				instanceGroupBody{m.resource("instanceGroup"), linkRoot + zonePath(m.zone), m.Count.Servers},
			)
		}
		return showing(body, page...)
	})
}

func (in *instance) actionInLists() string { return cmp.Or(in.listedAction, in.action) }

// describeManager gives the group as it is, or as lists show it.
func (c *backend) describeManager(m *mig, inList bool) managerBody {
	body := managerBody{
		resource:         m.resource("instanceGroupManager"),
		Zone:             linkRoot + zonePath(m.zone),
		InstanceGroup:    zonalLink(m.zone, "instanceGroups", m.Name),
		BaseInstanceName: m.baseName,
		InstanceTemplate: m.templateLink(),
		Versions:         []version{{m.templateLink()}},
		TargetSize:       m.Target,
		Paging:           "PAGELESS",
	}
	if inList {
		body.TargetSize = m.listedTarget
	}
	body.TargetSize = c.w.ShownSize(m.Group, body.TargetSize)
	if c.model.Bool(paginated) {
		body.Paging = "PAGINATED"
	}
	counts := &body.CurrentActions
	for _, in := range m.instances {
		action := in.action
		if inList {
			if !in.listed {
				continue
			}
			action = in.actionInLists()
		}
		switch action {
		case actionNone:
			counts.None++
		case actionCreating:
			counts.Creating++
		case actionRecreating:
			counts.Recreating++
		case actionDeleting:
			counts.Deleting++
		}
	}
	body.Status.IsStable = counts.Creating+counts.Recreating+counts.Deleting == 0
	return body
}

func (c *backend) listManagers(r request) (*gateway.Call, error) {
	return c.listInZone(r, func(s selection) gateway.Response {
		page, next := pageOf(c.migsIn(r.zone), s)
		body := listBody[managerBody]{Kind: "compute#instanceGroupManagerList", NextPageToken: next}
		for _, m := range page {
			body.Items = append(body.Items, c.describeManager(m, true))
		}
		return showing(body, page...)
	})
}

func (c *backend) getManager(r request) (*gateway.Call, error) {
	return c.onMIG(r, func(m *mig) gateway.Response { return showing(c.describeManager(m, false), m) }), nil
}

func (c *backend) listManagedInstances(r request) (*gateway.Call, error) {
	call := callOn(c.findMIG(r.zone, r.name), r.zone+"/"+r.name)
	var err error
	call.Apply, err = c.selecting(r, func(s selection) gateway.Response {
		return c.withMIG(r, func(m *mig) gateway.Response {
			page := slices.DeleteFunc(slices.Clone(m.instances), func(in *instance) bool { return !in.listed })
			var body managedInstancesBody
			if c.model.Bool(paginated) {
				page, body.NextPageToken = pageOf(page, s)
			}
			for _, in := range page {
				body.ManagedInstances = append(body.ManagedInstances, in.asManaged())
			}
			return showing(body, m)
		})
	})
	return call, err
}

func (in *instance) link() string { return zonalLink(in.mig.zone, "instances", in.name) }

func (in *instance) asManaged() managedInstance {
	body := managedInstance{
		Instance:       in.link(),
		Name:           in.name,
		CurrentAction:  in.actionInLists(),
		InstanceStatus: in.status(),
		Version:        version{in.mig.templateLink()},
	}
	if in.exists() {
		body.ID = in.id
	}
	if in.failure != nil {
		body.LastAttempt = &lastAttempt{}
		body.LastAttempt.Errors.Errors = []errorEntry{*in.failure}
	}
	return body
}

func (in *instance) asVM() instanceBody {
	m := in.mig
	return instanceBody{
		resource:    resource{"compute#instance", in.id, in.name, in.link(), timestamp(in.mig.w, in.server.Launched)},
		Zone:        linkRoot + zonePath(m.zone),
		Status:      in.status(),
		MachineType: zonalLink(m.zone, "machineTypes", m.machine.name()),
		Metadata: metadata{
			[]metadataItem{
				{"created-by", "projects/" + projectNumber + "/zones/" + m.zone + "/instanceGroupManagers/" + m.Name},
			},
		},
	}
}

func (c *backend) listInstances(r request) (*gateway.Call, error) {
	return c.listInZone(r, func(s selection) gateway.Response {
		all := slices.DeleteFunc(slices.Clone(c.abandoned), func(in *instance) bool { return in.mig.zone != r.zone })
		for _, m := range c.migsIn(r.zone) {
			all = append(all, m.instances...)
		}
		all = slices.DeleteFunc(all, func(in *instance) bool { return !in.listed || !in.exists() })
		slices.SortFunc(all, func(a, b *instance) int { return a.serial - b.serial })
		page, next := pageOf(all, s)
		body := listBody[instanceBody]{Kind: "compute#instanceList", NextPageToken: next}
		for _, in := range page {
			body.Items = append(body.Items, in.asVM())
		}
		return showing(body)
	})
}

func (c *backend) getInstance(r request) (*gateway.Call, error) {
	call := callOn(nil, r.name)
	if in := c.instances[zonalName{r.zone, r.name}]; in != nil {
		call = callOn(in.mig, r.name)
		call.Summary = in.label()
	}
	call.Apply = func() gateway.Response {
		in := c.findInstance(r.zone, r.name)
		if in == nil || !in.exists() {
			return notFound(zonePath(r.zone) + "/instances/" + r.name)
		}
		return showing(in.asVM())
	}
	return call, nil
}
