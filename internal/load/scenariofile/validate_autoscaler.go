package scenariofile

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// program checks the autoscaler, or a program alongside it.
func (v *validator) program(path string, a *scenarios.Autoscaler) {
	if a.Kind == scenarios.KindKarpenter && v.cloud != nil && !v.cloud.Pools {
		v.refuse(path+".kind", "karpenter does not run on %s", v.cloud.Name)
	}
	v.args(path, a)
	v.pod(path, a)
	if len(a.Defects) > 0 && a.Kind != scenarios.KindReference && a.Kind != "" {
		v.refuseKey(path+".defects", "only the reference autoscaler has defects")
	}
	for i, name := range a.Defects {
		if cause := v.defect(name); cause != "" {
			v.refuse(index(path+".defects", i), "%s", cause)
		}
	}
	if a.Config == nil {
		return
	}
	if a.Kind != scenarios.KindEscalator && a.Kind != "" {
		v.refuseKey(path+".config", "config is Escalator's; add kind: escalator")
	}
	seen := map[string]bool{}
	for i, g := range a.Config.NodeGroups {
		at := index(path+".config.node_groups", i) + ".name"
		v.groupName(at, g.Name)
		if seen[g.Name] && g.Name != "" {
			v.refuse(at, "there is already an entry for %q", g.Name)
		}
		seen[g.Name] = true
	}
}

var variableName = regexp.MustCompile(`^[A-Za-z_][\w.-]*$`)

// pod checks what a program's pod adds to its flags.
func (v *validator) pod(path string, a *scenarios.Autoscaler) {
	for _, name := range sortedKeys(a.Env) {
		if !variableName.MatchString(name) || strings.ContainsRune(a.Env[name], 0) {
			v.refuseKey(path+".env."+name, "%s is not a variable that a program can be given", prose.Quote(name))
		}
	}
	if a.LivenessProbe == nil {
		return
	}
	path += ".livenessProbe.httpGet"
	if get := a.LivenessProbe.HTTPGet; get.Port > math.MaxUint16 {
		v.refuse(path+".port", "%d is not a port", get.Port)
	} else if _, err := url.ParseRequestURI(get.Path); err != nil || get.Path[0] != '/' || strings.Contains(get.Path, " ") {
		v.refuse(path+".path", "%s is not a path, such as /healthz", prose.Quote(get.Path))
	}
}

// flagsAlone finds the mistakes in the flags of a scenario that has others. The catalog's checks need a
// valid scenario, so they get one that is cut down to what flags refer to.
func (v *validator) flagsAlone() {
	sc, a := v.sc, v.sc.Autoscaler
	if v.cloud == nil || a.Kind == "" || len(a.Args) == 0 {
		return
	}
	bare := &scenarios.Scenario{
		Name: sc.Name, Tags: sc.Tags, Cloud: sc.Cloud, Objects: sc.Objects,
		Autoscaler: scenarios.Autoscaler{Kind: a.Kind, Args: a.Args, Loop: true},
		Groups:     slices.DeleteFunc(sc.AllGroups(), func(g scenarios.Group) bool { return len(g.Zones) == 0 }),
	}
	for _, check := range v.cat.Checks {
		for _, p := range check(bare) {
			if !p.Warning && strings.HasPrefix(p.Path, "autoscaler.args[") {
				v.refuse(p.Path, "%s", p.Message)
			}
		}
	}
}

// defect says why a defect cannot be used here, or nothing if it can.
func (v *validator) defect(name string) string {
	if v.cat.Defects == nil {
		return ""
	}
	names := namesOf(v.cat.Defects, func(d scenarios.Defect) string { return d.Name })
	i := slices.Index(names, name)
	if i < 0 {
		return fmt.Sprintf("unknown defect %s; %s", prose.Quote(name), v.suggest(name, names))
	}
	if cloud := v.cat.Defects[i].Cloud; cloud != "" && v.cloud != nil && cloud != v.cloud.Name {
		return fmt.Sprintf("the defect %q is on %s, but the cloud is %s", name, cloud, v.cloud.Name)
	}
	return ""
}

func (v *validator) args(path string, a *scenarios.Autoscaler) {
	for i, arg := range a.Args {
		if variable := unexpanded.FindString(arg); variable != "" {
			v.refuse(index(path+".args", i), "nothing expands %s here; write its value", variable)
		}
	}
	// An arbitrary program may take more than flags.
	if a.Kind == scenarios.KindCommand || len(a.Args) == 0 {
		return
	}
	flags, origins := joinFlags(a.Args, func(i int, cause string) { v.refuse(index(path+".args", i), "%s", cause) })
	a.Args = flags
	// Later checks count the joined flags.
	if written := v.root.locate(path + ".args").value; written.kind == list {
		joined := *written
		joined.items = nil
		for _, i := range origins {
			item := *written.items[i]
			item.text = flags[len(joined.items)]
			joined.items = append(joined.items, &item)
		}
		owner := v.root.locate(path).value
		owner.entries[slices.IndexFunc(owner.entries, func(e entry) bool { return e.key == "args" })].value = &joined
	}
}

var (
	unexpanded = regexp.MustCompile(`\$\(\w+\)|\$\{\w+\}`)
	flagStart  = regexp.MustCompile(`^--?[a-zA-Z]`)
	// programNames are what a container's command may begin with.
	programNames = []string{scenarios.KindClusterAutoscaler, scenarios.KindEscalator, scenarios.KindDescheduler, "main"}
)

// joinFlags turns "--flag", "value" into "--flag=value", and says which argument began each flag.
func joinFlags(args []string, refuse func(i int, cause string)) (flags []string, origins []int) {
	for i, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		switch last := len(flags) - 1; {
		case flagStart.MatchString(arg) && strings.ContainsAny(name, " \t\n"):
			refuse(i, prose.Quote(arg)+" holds a space; write --flag=value, and each flag as its own item")
		case flagStart.MatchString(arg):
			flags, origins = append(flags, arg), append(origins, i)
		case i == 0 && slices.Contains(programNames, path.Base(arg)):
			// The program itself, pasted from a container's command.
		case last < 0 || strings.HasPrefix(arg, "--") || strings.HasPrefix(arg, "–") || strings.HasPrefix(arg, "—"):
			refuse(i, prose.Quote(arg)+" is not a flag; flags start with two plain hyphens")
		case strings.Contains(flags[last], "="):
			refuse(
				i,
				fmt.Sprintf(
					"%s follows %s and is not a flag; quote a flag whose value holds a comma",
					prose.Quote(arg),
					prose.Quote(flags[last]),
				),
			)
		default:
			flags[last] += "=" + arg
		}
	}
	return flags, origins
}

// WithArgs returns the settings with more flags, which replace all those of the same name.
func WithArgs(a scenarios.Autoscaler, extra []string) (scenarios.Autoscaler, error) {
	var err error
	if a.Kind != scenarios.KindCommand {
		extra, _ = joinFlags(extra, func(_ int, cause string) {
			if err == nil {
				err = errors.New(cause)
			}
		})
	}
	replaced := map[string]bool{}
	for _, arg := range extra {
		replaced[flagName(arg)] = true
	}
	var kept []string
	for i := 0; i < len(a.Args); i++ {
		arg := a.Args[i]
		if name := flagName(arg); name == "" || !replaced[name] {
			kept = append(kept, arg)
		} else if !strings.Contains(arg, "=") && i+1 < len(a.Args) && flagName(a.Args[i+1]) == "" {
			i++
		}
	}
	a.Args = slices.Concat(kept, extra)
	return a, err
}

func flagName(arg string) string {
	if !flagStart.MatchString(arg) {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name
}
