package azure

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/providers/fake/internal/rest"
)

type skuBody struct {
	Name     string `json:"name"`
	Tier     string `json:"tier"`
	Capacity int    `json:"capacity"`
}

type setBody struct {
	ID         string            `json:"id"`
	Name       string            `json:"name"`
	Type       string            `json:"type"`
	Location   string            `json:"location"`
	ETag       string            `json:"etag,omitempty"`
	Tags       map[string]string `json:"tags"`
	Zones      []string          `json:"zones"`
	SKU        skuBody           `json:"sku"`
	Properties struct {
		ProvisioningState string `json:"provisioningState"`
		OrchestrationMode string `json:"orchestrationMode"`
		Overprovision     bool   `json:"overprovision"`
		Profile           struct {
			Priority       string `json:"priority"`
			EvictionPolicy string `json:"evictionPolicy,omitempty"`
		} `json:"virtualMachineProfile"`
	} `json:"properties"`
}

type statusBody struct {
	Code string `json:"code"`
}

type instanceView struct {
	Statuses []statusBody `json:"statuses"`
}

type vmBody struct {
	ID         string   `json:"id"`
	Name       string   `json:"name"`
	InstanceID string   `json:"instanceId"`
	Location   string   `json:"location"`
	Zones      []string `json:"zones"`
	Properties struct {
		ProvisioningState string `json:"provisioningState"`
		OSProfile         struct {
			ComputerName string `json:"computerName"`
		} `json:"osProfile"`
		InstanceView *instanceView `json:"instanceView,omitempty"`
	} `json:"properties"`
}

type listBody[T setBody | vmBody] struct {
	Value    []T    `json:"value"`
	NextLink string `json:"nextLink,omitempty"`
}

func hasETags(apiVersion string) bool { return apiVersion >= "2023-09-01" }

func (set *scaleSet) quotedETag() string { return `"` + strconv.Itoa(set.etag) + `"` }

func shortZone(zone string) string { return strings.TrimPrefix(zone, naming.ZonePrefix) }

func (c *backend) describeSet(set *scaleSet, r request) setBody {
	body := setBody{
		ID: set.resourceID(), Name: set.Name, Type: "Microsoft.Compute/virtualMachineScaleSets", Location: Location,
		Tags: c.tagsOf(set), SKU: skuBody{skuOf(set.Spec), "Standard", c.w.ShownSize(set.Group, set.Target)},
	}
	if hasETags(r.apiVersion()) {
		body.ETag = set.quotedETag()
	}
	for _, zone := range set.Spec.Zones {
		body.Zones = append(body.Zones, shortZone(zone))
	}
	p := &body.Properties
	p.ProvisioningState, p.OrchestrationMode, p.Profile.Priority = succeeded, "Uniform", "Regular"
	switch {
	case set.Deleted:
		p.ProvisioningState = deleting
	case set.latest != nil && set.latest.status == inProgress:
		p.ProvisioningState = updating
	case set.latest != nil && set.latest.status == failed:
		p.ProvisioningState = failed
	}
	if set.Spec.Spot {
		p.Profile.Priority, p.Profile.EvictionPolicy = "Spot", "Delete"
		if set.StopsOnReclaim {
			p.Profile.EvictionPolicy = "Deallocate"
		}
	}
	return body
}

func (c *backend) showSet(set *scaleSet, r request) gateway.Response {
	response := rest.JSON(http.StatusOK, c.describeSet(set, r))
	response.Shows = append(response.Shows, set.Group)
	return response
}

func (v *vm) describe(withView bool) vmBody {
	id := strconv.Itoa(v.id)
	body := vmBody{
		ID:         v.resourceID(),
		Name:       v.set.Name + "_" + id,
		InstanceID: id,
		Location:   Location,
		Zones:      []string{shortZone(v.zone)},
	}
	body.Properties.ProvisioningState, body.Properties.OSProfile.ComputerName = v.state, v.computerName()
	if !withView {
		return body
	}
	view := &instanceView{[]statusBody{{"ProvisioningState/" + strings.ToLower(v.state)}}}
	if power := v.power(); power != "" {
		view.Statuses = append(view.Statuses, statusBody{"PowerState/" + power})
	}
	body.Properties.InstanceView = view
	return body
}

// power is empty for a VM that got no machine.
func (v *vm) power() string {
	switch s := v.server; {
	case s == nil:
		return ""
	case !s.State.Running && s.Reclaimed:
		return "deallocated"
	case !s.State.Running:
		return "stopped"
	case v.state == creating:
		return "starting"
	}
	return "running"
}

// page returns the items that a request asks for, and the address of the rest.
func page[Item *scaleSet | *vm](c *backend, r request, all []Item) (items []Item, nextLink string) {
	query, size := r.URL.Query(), c.w.Scenario.API.PageSize
	skipped, _ := strconv.Atoi(query.Get(pageParameter))
	skipped = min(max(skipped, 0), len(all))
	if size == 0 || skipped+size >= len(all) {
		return all[skipped:], ""
	}
	query.Set(pageParameter, strconv.Itoa(skipped+size))
	next := url.URL{Scheme: "https", Host: managementHost, Path: r.URL.Path, RawQuery: query.Encode()}
	return all[skipped : skipped+size], next.String()
}

func (c *backend) listSets(r request) (*gateway.Call, error) {
	return &gateway.Call{Identity: r.URL.RawQuery, Apply: func() gateway.Response {
		sets, next := page(c, r, c.sets)
		body := listBody[setBody]{[]setBody{}, next}
		for _, set := range sets {
			body.Value = append(body.Value, c.describeSet(set, r))
		}
		response := rest.JSON(http.StatusOK, body)
		for _, set := range sets {
			response.Shows = append(response.Shows, set.Group)
		}
		return response
	}}, nil
}

func (c *backend) getSet(r request) (*gateway.Call, error) {
	call := callOn(c.findSet(r.name), r.name)
	call.Apply = func() gateway.Response {
		return c.withSet(r, func(set *scaleSet) gateway.Response { return c.showSet(set, r) })
	}
	return call, nil
}

func (c *backend) listVMs(r request) (*gateway.Call, error) {
	call, withView := callOn(c.findSet(r.name), r.name), strings.EqualFold(r.URL.Query().Get("$expand"), "instanceView")
	call.Identity = r.URL.RawQuery
	call.Apply = func() gateway.Response {
		return c.withSet(r, func(set *scaleSet) gateway.Response {
			vms, next := page(c, r, slices.DeleteFunc(slices.Clone(set.vms), func(v *vm) bool { return v.hidden }))
			body := listBody[vmBody]{[]vmBody{}, next}
			for _, v := range vms {
				body.Value = append(body.Value, v.describe(withView))
			}
			return rest.JSON(http.StatusOK, body)
		})
	}
	return call, nil
}

// listPlainVMs finds none, since those of a uniform set are not among them.
func (c *backend) listPlainVMs(request) (*gateway.Call, error) {
	return &gateway.Call{Apply: func() gateway.Response {
		return rest.JSON(http.StatusOK, listBody[vmBody]{Value: []vmBody{}})
	}}, nil
}
