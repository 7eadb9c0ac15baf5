package scenariofile

import (
	"cmp"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

type verb struct {
	name  string
	doc   string
	check func(v *validator, path string, s *scenarios.Step)
}

// verbs is sorted by name. Each has the field of Step with that key.
var verbs = []verb{
	{"apiFault", "Requests that match op fail, slow down, hang, or lose their reply.",
		func(v *validator, path string, s *scenarios.Step) {
			v.apiFault(path, s.APIFault)
			v.target(path, s.APIFault.Program)
		}},
	{"apply", "Objects and workloads are made or changed, as by kubectl apply. A changed pod template rolls out.",
		func(*validator, string, *scenarios.Step) {}},
	{"call", "Calls the autoscaler's provider directly, after one refresh and never during its loop. " +
		"Sizes are positive, and retries follow an error.",
		func(v *validator, path string, s *scenarios.Step) {
			v.call(path, s.Call)
			v.notOnPool(path, s.Call.Group, "scale a workload")
		}},
	{"createGroup", "A group appears. It is unmanaged unless the autoscaler's discovery covers it.",
		func(v *validator, path string, s *scenarios.Step) {
			if s.Repeat != nil {
				v.refuseKey(path, "a group is created once, so createGroup takes no repeat")
			}
		}},
	{"curve", "A workload's replicas or its load follow a series, from a CSV file or inline.",
		func(v *validator, path string, s *scenarios.Step) { v.curve(path, s.Curve) }},
	{"deleteGroup", "A group is deleted, with its servers.",
		func(v *validator, path string, s *scenarios.Step) { v.needGroup(path, &s.DeleteGroup.Group) }},
	{"deleteNode", "Only the Node object is deleted, and it does not register again.",
		func(v *validator, path string, s *scenarios.Step) { v.nodes(path, s.DeleteNode, false) }},
	{"deleteServer", "A server is deleted behind its group's back.",
		func(v *validator, path string, s *scenarios.Step) { v.nodes(path, s.DeleteServer, false) }},
	{"deploy", "A workload's pods are replaced, as by kubectl rollout restart. Broken ones never turn ready.",
		func(v *validator, path string, s *scenarios.Step) { v.deploy(path, s.Deploy) }},
	{"detachServer", "An operator takes a running server out of its group. Its Node stays.",
		func(v *validator, path string, s *scenarios.Step) {
			v.nodes(path, s.DetachServer, false)
			v.notOnPool(path, s.DetachServer.Group, "try deleteServer or deleteNode")
			if v.cloud != nil && !v.cloud.Detaches {
				v.refuseKey(path, "on %s a server cannot leave its group and run on; try deleteServer", v.cloud.Name)
			}
		}},
	{"drain", "An operator cordons a node and evicts its pods, as kubectl drain does. " +
		"After for, the operator gives up and uncordons it.",
		func(v *validator, path string, s *scenarios.Step) { v.nodes(path, &s.Drain.Nodes, false) }},
	{"dropWatch", "Watches of a Kubernetes resource end, and resume with 410 Gone.",
		func(v *validator, path string, s *scenarios.Step) {
			v.dropWatch(path, s.DropWatch)
			v.target(path, s.DropWatch.Program)
		}},
	{"holdDeletion", "A finalizer or a lifecycle hook holds up the deletion of a server, or of a whole group's.",
		func(v *validator, path string, s *scenarios.Step) { v.nodes(path, &s.HoldDeletion.Nodes, true) }},
	{"load", "A workload's ready pods now share this much CPU, and its HorizontalPodAutoscaler follows.",
		func(v *validator, path string, s *scenarios.Step) { v.loadable(path, s.Load.Name) }},
	{"neverJoin", "New servers run, but never register as Nodes.",
		func(v *validator, path string, s *scenarios.Step) { v.needGroup(path, &s.NeverJoin.Group) }},
	{"neverReady", "New servers register as Nodes, and never turn Ready.",
		func(v *validator, path string, s *scenarios.Step) { v.needGroup(path, &s.NeverReady.Group) }},
	{"patch", "Someone else applies a JSON merge patch to a node, a machine, a group or a NodePool. " +
		"Left out, object is the node if one is named, and else the group.",
		func(v *validator, path string, s *scenarios.Step) { v.patch(path, s.Patch) }},
	{"reclaim", "A spot server is taken back after a notice. " +
		"On azure the default is 30s. The step has fired only once the notice has run out.",
		func(v *validator, path string, s *scenarios.Step) { v.reclaim(path, s.Reclaim) }},
	{"recommendRebalance", "The cloud warns that a spot server is at a higher risk of being taken back.",
		func(v *validator, path string, s *scenarios.Step) { v.notice(path, s.RecommendRebalance) }},
	{"releaseImage", "A newer node image appears behind every alias.",
		func(v *validator, path string, _ *scenarios.Step) { v.releaseImage(path) }},
	{"resize", "An operator changes a group's size or bounds.",
		func(v *validator, path string, s *scenarios.Step) { v.resize(path, s.Resize) }},
	{"restart", "The autoscaler's leader, or another program, is killed, and starts again with empty memory.",
		func(v *validator, path string, s *scenarios.Step) { v.target(path, s.Restart.Program) }},
	{"rollout", "The cloud replaces every server of a group, one at a time.",
		func(v *validator, path string, s *scenarios.Step) {
			v.needGroup(path, &s.Rollout.Group)
			v.notOnPool(path, s.Rollout.Group, "patch its template, so that its nodes drift")
		}},
	{"scaleWorkload", "A workload's number of replicas changes.",
		func(v *validator, path string, s *scenarios.Step) { v.scalable(path, s.ScaleWorkload.Name) }},
	{"scheduleRetirement", "The cloud announces a scheduled event, and then ends the server.",
		func(v *validator, path string, s *scenarios.Step) { v.notice(path, &s.ScheduleRetirement.Nodes) }},
	{"setPrice", "What an hour of one of a NodePool's instance types costs changes.",
		func(v *validator, path string, _ *scenarios.Step) { v.setPrice(path) }},
	{"slowJoin", "New servers run, but register late.",
		func(v *validator, path string, s *scenarios.Step) { v.needGroup(path, &s.SlowJoin.Group) }},
	{"staleReads", "Reads and watches that match op show the past. " +
		"A read never made before, and a watch's first listing, show the present. Of two lags the longer counts.",
		func(v *validator, path string, s *scenarios.Step) {
			v.staleReads(path, s.StaleReads)
			v.target(path, s.StaleReads.Program)
		}},
	{"stockout", "Launches fail in a group or a zone, or of an instance type or a capacity type. " +
		"allow lets so many more through first.",
		func(v *validator, path string, s *scenarios.Step) { v.stockout(path, s.Stockout) }},
	{"stopNode", "A kubelet goes silent.",
		func(v *validator, path string, s *scenarios.Step) { v.nodes(path, &s.StopNode.Nodes, false) }},
	{"upgrade", "An operator drains each node of a group in turn, and then puts it back in service.",
		func(v *validator, path string, s *scenarios.Step) { v.needGroup(path, &s.Upgrade.Group) }},
	{"zoneOutage", "A zone's servers stop, and its launches and zonal calls fail.",
		func(v *validator, path string, s *scenarios.Step) { v.zoneName(path+".zone", s.ZoneOutage.Zone) }},
	{"zoneSplit", "A zone's servers run on, cut off from the control plane, and its zonal calls time out.",
		func(v *validator, path string, s *scenarios.Step) { v.zoneName(path+".zone", s.ZoneSplit.Zone) }},
}

// stepKeys and stepFields are read straight from Step's tags, as the decoder depends on the verbs.
var stepKeys, stepFields = func() ([]string, map[string]int) {
	keys, indexes := []string{}, map[string]int{}
	for f := range reflect.TypeFor[scenarios.Step]().Fields() {
		keys = append(keys, f.Tag.Get("yaml"))
		indexes[f.Tag.Get("yaml")] = f.Index[0]
	}
	return keys, indexes
}()

// of returns the step's fields for this verb, if it has them.
func (b verb) of(s *scenarios.Step) (reflect.Value, bool) {
	v := reflect.ValueOf(s).Elem().Field(stepFields[b.name])
	return v, !v.IsNil()
}

// Verb describes something that a step can do.
type Verb struct {
	Name   string
	Fields []string
	// Usage has each field with any default or choices, as in notice=2m.
	Usage []string
	Doc   string
}

// Verbs returns every verb, sorted by name.
func Verbs() []Verb {
	described := make([]Verb, len(verbs))
	for i, b := range verbs {
		v, _ := b.of(&scenarios.Step{})
		described[i] = Verb{Name: b.name, Fields: keysOf(v.Type().Elem()), Doc: b.doc}
		for _, f := range fieldsOf(v.Type().Elem()) {
			values := cmp.Or(strings.Join(f.choices, "|"), v.Type().Elem().FieldByIndex(f.index).Tag.Get("default"))
			described[i].Usage = append(described[i].Usage, strings.TrimSuffix(f.key+"="+values, "="))
		}
	}
	return described
}

// Describe gives a step's verb and its fields on one line, as in "deleteServer node=workers-0".
func Describe(s scenarios.Step) string {
	name := s.Verb()
	if name == "" {
		return "no verb"
	}
	if text := describeMotion(s); text != "" {
		return text
	}
	v, _ := verb{name: name}.of(&s)
	words := []string{name}
	fields := encode(v).Content
	for i := 0; i < len(fields); i += 2 {
		words = append(words, fields[i].Value+"="+oneLine(fields[i+1]))
	}
	return strings.Join(words, " ")
}

func oneLine(n *yaml.Node) string {
	var parts []string
	switch n.Kind {
	case yaml.SequenceNode:
		for _, item := range n.Content {
			parts = append(parts, oneLine(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case yaml.MappingNode:
		for i := 0; i < len(n.Content); i += 2 {
			parts = append(parts, oneLine(n.Content[i])+": "+oneLine(n.Content[i+1]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if n.Value == "" || n.Style == yaml.DoubleQuotedStyle {
		return prose.Quote(n.Value)
	}
	return n.Value
}
