package aws

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/cloud"
	"github.com/simrun/simrun/internal/gateway"
	"github.com/simrun/simrun/internal/world"
)

type groupListing struct {
	Groups    []groupDescription `xml:"AutoScalingGroups>member"`
	NextToken string             `xml:",omitempty"`
}

type groupDescription struct {
	AutoScalingGroupName string
	AutoScalingGroupARN  string
	LaunchTemplate       *launchTemplate
	LaunchConfiguration  string `xml:"LaunchConfigurationName,omitempty"`
	MixedInstancesPolicy *mixedPolicy
	SuspendedProcesses   []suspendedProcess `xml:"SuspendedProcesses>member"`
	MinSize              int
	MaxSize              int
	DesiredCapacity      int
	DefaultCooldown      int
	AvailabilityZones    []string `xml:"AvailabilityZones>member"`
	HealthCheckType      string
	Instances            []memberDescription `xml:"Instances>member"`
	CreatedTime          string
	VPCZoneIdentifier    string
	Status               string `xml:",omitempty"`
	Tags                 []tag  `xml:"Tags>member"`
}

type launchTemplate struct {
	ID      string `xml:"LaunchTemplateId"`
	Name    string `xml:"LaunchTemplateName"`
	Version string
}

type mixedPolicy struct {
	Template  launchTemplate `xml:"LaunchTemplate>LaunchTemplateSpecification"`
	Overrides []override     `xml:"LaunchTemplate>Overrides>member"`
}

type override struct {
	InstanceType         string `xml:",omitempty"`
	InstanceRequirements *requirements
	WeightedCapacity     string `xml:",omitempty"`
}

type suspendedProcess struct{ ProcessName, SuspensionReason string }

type memberDescription struct {
	InstanceID           string `xml:"InstanceId"`
	InstanceType         string
	AvailabilityZone     string
	LifecycleState       string
	HealthStatus         string
	ProtectedFromScaleIn bool
	WeightedCapacity     string `xml:",omitempty"`
}

type tag struct {
	ResourceID        string `xml:"ResourceId"`
	ResourceType      string
	Key               string
	Value             string
	PropagateAtLaunch bool
}

type activity struct {
	ActivityID           string `xml:"ActivityId"`
	AutoScalingGroupName string
	Description          string
	Cause                string
	StartTime            string
	StatusCode           string
	StatusMessage        string `xml:",omitempty"`
	Progress             int

	// unfinished is nil for an activity that failed at once.
	unfinished func() bool
}

// now returns the activity with its present status.
func (act activity) now() activity {
	switch {
	case act.unfinished == nil:
		act.StatusCode, act.Progress = "Failed", 100
	case act.unfinished():
		act.StatusCode = "InProgress"
	default:
		act.StatusCode, act.Progress = "Successful", 100
	}
	return act
}

func (a *autoScalingGroup) describe() groupDescription {
	w := a.cloud.world
	d := groupDescription{
		AutoScalingGroupName: a.Name,
		AutoScalingGroupARN: "arn:aws:autoscaling:" + Region + ":" + accountID + ":autoScalingGroup:" +
			w.UUID("aws/group/"+a.Name) + ":autoScalingGroupName/" + a.Name,
		MinSize: a.Min, MaxSize: a.Max, DesiredCapacity: w.ShownSize(a.Group, a.Target), DefaultCooldown: 300,
		HealthCheckType: "EC2", CreatedTime: timestamp(a.cloud.world, a.Created), Tags: a.tags,
	}
	if a.Deleted {
		d.Status, d.MinSize, d.MaxSize = "Delete in progress", 0, 0
	}
	if len(a.Spec.MixedInstances) == 0 {
		a.stateType(&d)
	} else {
		d.MixedInstancesPolicy = &mixedPolicy{Template: a.launchTemplate()}
		for n, shape := range a.Shapes {
			d.MixedInstancesPolicy.Overrides = append(
				d.MixedInstancesPolicy.Overrides,
				override{InstanceType: shape.InstanceType, WeightedCapacity: a.weightOf(n)},
			)
		}
	}
	for _, name := range a.Spec.SuspendedProcesses {
		d.SuspendedProcesses = append(d.SuspendedProcesses, suspendedProcess{name, "User suspended at " + d.CreatedTime})
	}
	var subnets []string
	for _, zone := range a.Spec.Zones {
		d.AvailabilityZones = append(d.AvailabilityZones, w.CloudZone(zone))
		subnets = append(subnets, a.subnet(zone))
	}
	d.VPCZoneIdentifier = strings.Join(subnets, ",")
	for _, s := range a.Servers {
		if !s.State.Member {
			continue
		}
		i, health := a.cloud.instances[s.ID], "Healthy"
		if i.unhealthy {
			health = "Unhealthy"
		}
		d.Instances = append(d.Instances, memberDescription{
			InstanceID: s.ID, InstanceType: a.typeOf(s.Shape), AvailabilityZone: w.CloudZone(s.Zone),
			LifecycleState: i.lifecycleState(), HealthStatus: health, WeightedCapacity: a.weightOf(s.Shape),
		})
	}
	// The real order is by id, and so says nothing of age.
	slices.SortFunc(d.Instances, func(x, y memberDescription) int { return strings.Compare(x.InstanceID, y.InstanceID) })
	return d
}

// weightOf is "" in a group that has no weights.
func (a *autoScalingGroup) weightOf(shape int) string {
	if !slices.ContainsFunc(a.Shapes, func(s *world.Shape) bool { return s.Weight > 1 }) {
		return ""
	}
	return strconv.Itoa(a.Shapes[shape].Weight)
}

// listed reports whether describing shows the group. A deleted one stays until its instances have gone.
func (a *autoScalingGroup) listed() bool {
	return !a.Deleted || slices.ContainsFunc(a.Servers, func(s *world.Server) bool { return s.State.Member })
}

type filter struct {
	name   string
	values []string
}

func (f filter) known() bool {
	return f.name == "tag-key" || f.name == "tag-value" || strings.HasPrefix(f.name, "tag:")
}

func (f filter) accepts(t tag) bool {
	switch f.name {
	case "tag-key":
		return slices.Contains(f.values, t.Key)
	case "tag-value":
		return slices.Contains(f.values, t.Value)
	}
	return f.name == "tag:"+t.Key && slices.Contains(f.values, t.Value)
}

// groupsPerPage is also the most names that a request may give, unless its MaxRecords is higher.
const groupsPerPage = 50

func (c *backend) describeAutoScalingGroups(q query, call *gateway.Call) {
	names := q.list("AutoScalingGroupNames.member")
	slices.Sort(names)
	c.aboutGroups(call, names...)
	var filters []filter
	var words []string
	for n, name := range q.fields("Filters.member", ".Name") {
		f := filter{name, q.list(fmt.Sprintf("Filters.member.%d.Values.member", n+1))}
		filters = append(filters, f)
		words = append(words, name+"="+strings.Join(f.values, ","))
	}
	slices.Sort(words)
	call.Summary = strings.TrimSpace(strings.Join(names, ",") + " " + strings.Join(append(words, q.Get("NextToken")), " "))
	call.Apply = func() gateway.Response {
		if i := slices.IndexFunc(filters, func(f filter) bool { return !f.known() }); i >= 0 {
			return q.invalid("Filter type %s is not correct.", filters[i].name)
		}
		if asked, _ := strconv.Atoi(q.Get("MaxRecords")); len(names) > max(asked, groupsPerPage) {
			return q.invalid("The number of group names that may be passed in is limited to %d", max(asked, groupsPerPage))
		}
		var asked, found []*autoScalingGroup
		for _, name := range slices.Compact(slices.Clone(names)) {
			asked = append(asked, c.named[name]...)
		}
		if len(names) == 0 {
			asked = c.groups
		}
		for _, a := range asked {
			misses := func(f filter) bool { return !slices.ContainsFunc(a.tags, f.accepts) }
			if a.listed() && !slices.ContainsFunc(filters, misses) {
				found = append(found, a)
			}
		}
		slices.SortStableFunc(found, func(x, y *autoScalingGroup) int { return strings.Compare(x.Name, y.Name) })
		from, to, next, refusal := c.page(q, len(found), groupsPerPage, 100)
		if refusal != nil {
			return *refusal
		}
		result := groupListing{NextToken: next}
		var shown []*world.Group
		for _, a := range found[from:to] {
			result.Groups, shown = append(result.Groups, a.describe()), append(shown, a.Group)
		}
		// Most scans get the answer that the last one got, and comparing is cheaper than encoding.
		if c.listed.Body == nil || !reflect.DeepEqual(&result, &c.listing) {
			c.listing, c.listed = result, reply(q, &result)
		}
		response := c.listed
		response.Shows = shown
		return response
	}
}

func (q query) noSuchGroup(name string) gateway.Response {
	return q.invalid("AutoScalingGroup name not found - AutoScalingGroup '%s' not found", name)
}

func (c *backend) setDesiredCapacity(q query, call *gateway.Call) {
	name := q.Get("AutoScalingGroupName")
	c.aboutGroups(call, name)
	call.Summary = name + " DesiredCapacity=" + q.Get("DesiredCapacity")
	call.Apply = func() gateway.Response {
		a := c.group(name)
		desired, err := strconv.Atoi(q.Get("DesiredCapacity"))
		switch {
		case a == nil:
			return q.noSuchGroup(name)
		case err != nil:
			return q.invalid("Value at 'desiredCapacity' failed to satisfy constraint: Member must be an integer")
		}
		c.world.Ask(a.Group, desired)
		switch {
		case desired > a.Max:
			return q.invalid("New SetDesiredCapacity value %d is above max value %d for the AutoScalingGroup.", desired, a.Max)
		case desired < a.Min:
			return q.invalid("New SetDesiredCapacity value %d is below min value %d for the AutoScalingGroup.", desired, a.Min)
		case desired > catalog.MaxNodes:
			return cloud.TooLarge()
		}
		a.setDesired(desired)
		return q.done()
	}
}

func (c *backend) terminateInstanceInGroup(q query, call *gateway.Call) {
	id, decrement := q.Get("InstanceId"), q.Get("ShouldDecrementDesiredCapacity") == "true"
	call.Summary = c.aboutInstances(call, id) + " ShouldDecrementDesiredCapacity=" + strconv.FormatBool(decrement)
	call.Apply = func() gateway.Response {
		i := c.instances[id]
		if i == nil || i.group == nil || !i.State.Member {
			return q.invalid("Instance Id not found - No managed instance found for instance ID: %s", id)
		}
		a, weight := i.group, i.Shaped().Weight
		lowers := decrement && (!i.State.Deleting || c.world.Model.Bool(repeatTerminateDecrements))
		if lowers {
			c.world.AskBy(a.Group, -weight)
			if a.Target-weight < a.Min {
				return q.invalid(
					"Currently, desiredSize equals minSize (%d). Terminating instance without replacement will violate group's min size constraint.",
					a.Min,
				)
			}
		}
		c.world.Choose(i.Server)
		if lowers {
			c.world.SetTarget(a.Group, a.Target-weight)
		}
		act := a.terminate(i, world.Removal{Shrink: lowers})
		a.wake()
		return reply(q, &struct{ Activity activity }{act})
	}
}

const attachLimit = 20

func (c *backend) attachInstances(q query, call *gateway.Call) {
	name, ids := q.Get("AutoScalingGroupName"), q.list("InstanceIds.member")
	c.aboutGroups(call, name)
	call.Summary = name + " " + c.aboutInstances(call, ids...)
	call.Apply = func() gateway.Response {
		a := c.group(name)
		if a == nil {
			return q.noSuchGroup(name)
		}
		if len(ids) == 0 || len(ids) > attachLimit {
			return q.invalid("The number of instance ids must be between 1 and %d.", attachLimit)
		}
		ids := slices.Compact(slices.Sorted(slices.Values(ids)))
		for _, id := range ids {
			switch i := c.instances[id]; {
			case i == nil:
				return q.invalid("Invalid Instance ID(s): [%s] specified", id)
			case i.State.Member && i.group != nil:
				return q.invalid("The Instance: %s is already part of AutoScalingGroup:%s", id, i.Group.Name)
			case i.state().Name != "running":
				return q.invalid("Instance %s is not in correct state. Instance(s) must be in 'running' state.", id)
			case i.group != a:
				return gateway.Response{
					Unknown: fmt.Errorf("%s was launched in another group's subnet, and the aws fake cannot move it", i.Name),
				}
			}
		}
		desired := a.Target
		for _, id := range ids {
			desired += c.instances[id].Shaped().Weight
		}
		c.world.AskBy(a.Group, desired-a.Target)
		if desired > a.Max {
			return q.invalid(
				"AutoScalingGroup %s has min-size=%d, max-size=%d, and desired-size=%d. To attach %d instance(s), please update the AutoScalingGroup sizes appropriately.",
				name,
				a.Min,
				a.Max,
				a.Target,
				len(ids),
			)
		}
		c.world.SetTarget(a.Group, desired)
		for _, id := range ids {
			c.world.Attach(c.instances[id].Server)
		}
		return q.done()
	}
}

func (c *backend) createOrUpdateTags(q query, call *gateway.Call) {
	var tags []tag
	var words []string
	for n, key := range q.fields("Tags.member", ".Key") {
		field := func(name string) string { return q.Get(fmt.Sprintf("Tags.member.%d.%s", n+1, name)) }
		t := tag{field("ResourceId"), "auto-scaling-group", key, field("Value"), field("PropagateAtLaunch") == "true"}
		tags, words = append(tags, t), append(words, t.ResourceID+" "+key+"="+t.Value)
		c.aboutGroups(call, t.ResourceID)
	}
	call.Summary = strings.Join(words, ", ")
	call.Apply = func() gateway.Response {
		for _, t := range tags {
			if c.group(t.ResourceID) == nil {
				return q.noSuchGroup(t.ResourceID)
			}
		}
		for _, t := range tags {
			a := c.group(t.ResourceID)
			a.tags = append(slices.DeleteFunc(slices.Clone(a.tags), func(old tag) bool { return old.Key == t.Key }), t)
		}
		return q.done()
	}
}

func (c *backend) describeScalingActivities(q query, call *gateway.Call) {
	name := q.Get("AutoScalingGroupName")
	c.aboutGroups(call, name)
	call.Summary = strings.TrimSpace(name + " " + q.Get("NextToken"))
	call.Apply = func() gateway.Response {
		var all []activity
		for _, a := range c.groups {
			if a.listed() && (name == "" || a.Name == name) {
				for _, act := range a.activities {
					all = append(all, act.now())
				}
			}
		}
		slices.Reverse(all)
		// Those still in progress come first, and then the latest.
		slices.SortStableFunc(all, func(x, y activity) int {
			return cmp.Or(x.Progress-y.Progress, strings.Compare(y.StartTime, x.StartTime))
		})
		from, to, next, refusal := c.page(q, len(all), 100, 100)
		if refusal != nil {
			return *refusal
		}
		return reply(q, &struct {
			Activities []activity `xml:"Activities>member"`
			NextToken  string     `xml:",omitempty"`
		}{all[from:to], next})
	}
}
