package aws

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/simrun/simrun/internal/gateway"
)

type poolTemplate struct {
	ID      string   `xml:"launchTemplateId"`
	Name    string   `xml:"launchTemplateName"`
	Version int      `xml:"latestVersionNumber"`
	Tags    []ec2Tag `xml:"tagSet>item"`

	tags           map[string]string
	image          string
	securityGroups []string
	kubelet        kubeletFlags
}

func (t *poolTemplate) field(name string) string {
	return map[string]string{"launch-template-name": t.Name}[name]
}

type oneTemplate struct {
	Template *poolTemplate `xml:"launchTemplate"`
}

func (q query) noSuchTemplate(name string) gateway.Response {
	return q.fail(http.StatusBadRequest, "InvalidLaunchTemplateName.NotFoundException",
		"The specified launch template, with template name "+name+", does not exist.")
}

func (c *backend) createLaunchTemplate(q query, call *gateway.Call) {
	const data = "LaunchTemplateData."
	name := q.Get("LaunchTemplateName")
	call.Incidental = true
	call.Apply = func() gateway.Response {
		if c.templates[name] != nil {
			return q.fail(http.StatusBadRequest, "InvalidLaunchTemplateName.AlreadyExistsException",
				"Launch template name already in use.")
		}
		kubelet, err := readUserData(q.Get(data + "UserData"))
		if err != nil {
			return gateway.Response{Unknown: fmt.Errorf("the aws fake cannot read the user data: %w", err)}
		}
		tags := q.tagsFor("launch-template")
		c.templates[name] = &poolTemplate{
			ID: fmt.Sprintf("lt-0%016x", c.world.Hash("aws/template/"+name, 0)), Name: name, Version: 1,
			Tags: ec2Tags(tags), tags: tags, image: q.Get(data + "ImageId"), kubelet: kubelet,
			securityGroups: append(q.list(data+"SecurityGroupId"), q.list(data+"NetworkInterface.1.SecurityGroupId")...),
		}
		return reply(q, &oneTemplate{c.templates[name]})
	}
}

func (c *backend) describeLaunchTemplates(q query, call *gateway.Call) {
	names, filters := q.list("LaunchTemplateName"), q.filters()
	call.Identity = fmt.Sprint(names, filters)
	call.Apply = func() gateway.Response {
		var result struct {
			Templates []*poolTemplate `xml:"launchTemplates>item"`
		}
		for _, name := range names {
			if c.templates[name] == nil {
				return q.noSuchTemplate(name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(c.templates)) {
			if t := c.templates[name]; (len(names) == 0 || slices.Contains(names, name)) && filters.match(t.tags, t.field) {
				result.Templates = append(result.Templates, t)
			}
		}
		return reply(q, &result)
	}
}

// template finds a launch template by its name, or else by its id.
func (c *backend) template(name, id string) *poolTemplate {
	for _, t := range c.templates {
		if t.Name == name || name == "" && t.ID == id {
			return t
		}
	}
	return nil
}

func (c *backend) deleteLaunchTemplate(q query, call *gateway.Call) {
	call.Incidental, call.Advisory = true, true
	call.Apply = func() gateway.Response {
		t := c.template(q.Get("LaunchTemplateName"), q.Get("LaunchTemplateId"))
		if t == nil {
			return q.noSuchTemplate(q.Get("LaunchTemplateName"))
		}
		delete(c.templates, t.Name)
		return reply(q, &oneTemplate{t})
	}
}

func (c *backend) describeLaunchTemplateVersions(q query, call *gateway.Call) {
	id, name := q.Get("LaunchTemplateId"), q.Get("LaunchTemplateName")
	call.Summary = name + id
	call.Apply = func() gateway.Response {
		n := slices.IndexFunc(
			c.groups,
			func(a *autoScalingGroup) bool { return a.launchTemplate().Name == name || a.launchTemplate().ID == id },
		)
		if n < 0 {
			return q.noSuchTemplate(name)
		}
		type version struct {
			ID      string       `xml:"launchTemplateId"`
			Name    string       `xml:"launchTemplateName"`
			Number  int          `xml:"versionNumber"`
			Default bool         `xml:"defaultVersion"`
			Data    templateData `xml:"launchTemplateData"`
		}
		a := c.groups[n]
		return reply(q, &struct {
			Versions []version `xml:"launchTemplateVersionSet>item"`
		}{[]version{{a.launchTemplate().ID, a.launchTemplate().Name, 1, true, a.templateData()}}})
	}
}
