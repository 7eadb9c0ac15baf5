package scenariofile

import (
	"io/fs"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// programs checks the autoscaler and the programs alongside it, and that they can be told apart.
func (v *validator) programs() {
	sc := v.sc
	if len(sc.Alongside) > catalog.MaxAlongside {
		v.refuseKey("alongside", "alongside has %d programs, over the limit of %d", len(sc.Alongside), catalog.MaxAlongside)
		return
	}
	v.program("autoscaler", &sc.Autoscaler)
	if sc.Autoscaler.Kind == scenarios.KindDescheduler {
		v.refuse(
			"autoscaler.kind",
			"the descheduler is no autoscaler; put it under alongside, beside `kind: none` if need be",
		)
	}
	before := v.failures
	for i := range sc.Alongside {
		v.alongside(index("alongside", i), &sc.Alongside[i])
	}
	if v.failures > before {
		return // Names that go by a mistaken kind would clash too.
	}
	ports, karpenters := map[int]bool{}, 0
	for i, a := range sc.Programs() {
		v.copies(manifest.ProgramPath(i), a)
		v.files(manifest.ProgramPath(i)+".files", a.Files)
		v.ports(manifest.ProgramPath(i), a, ports)
		if a.Kind == scenarios.KindKarpenter {
			karpenters++
		}
		if a.Kind == scenarios.KindKarpenter && karpenters > 1 {
			v.refuse(
				manifest.ProgramPath(i)+".kind",
				"one Karpenter tends every NodePool; for a second copy, give it replicas: 2",
			)
		}
	}
	named := map[string]bool{}
	for _, t := range catalog.Targets(sc) {
		if named[t.Name] && v.has(manifest.ProgramPath(t.Program)+".kind") {
			v.refuse(manifest.ProgramPath(t.Program), "there is already a program called %q; give this one another name", t.Name)
		}
		named[t.Name] = true
	}
}

func (v *validator) alongside(path string, a *scenarios.Autoscaler) {
	const kinds = "cluster-autoscaler, karpenter, escalator, descheduler or command"
	switch {
	case !v.has(path + ".kind"):
		v.refuse(path, `a program alongside needs "kind": %s`, kinds)
	case a.Kind == scenarios.KindReference || a.Kind == scenarios.KindNone:
		v.refuse(path+".kind", "a program alongside is a binary: %s", kinds)
	case !a.Loop:
		v.refuseKey(path+".loop", "a program alongside always runs its own loop")
	default:
		v.program(path, a)
	}
}

// copies checks a program's name, its replicas and as whom they run.
func (v *validator) copies(path string, a scenarios.Autoscaler) {
	switch {
	case a.Name == catalog.TheAutoscaler || a.Name == catalog.TheLeader:
		v.refuse(path+".name", "%q has a meaning of its own in a step; choose another name", a.Name)
	case v.has(path+".name") && len(content.IsDNS1123Label(a.Name)) > 0:
		v.refuse(path+".name", "the name %s must be lower-case letters, digits and hyphens", prose.Quote(a.Name))
	}
	if a.Replicas > catalog.MaxReplicas {
		v.refuse(path+".replicas", "%d replicas are over the limit of %d", a.Replicas, catalog.MaxReplicas)
	}
	namespace, name, _ := strings.Cut(a.ServiceAccount, "/")
	if v.has(path+".serviceAccount") && len(content.IsDNS1123Label(namespace))+len(content.IsDNS1123Subdomain(name)) > 0 {
		v.refuse(path+".serviceAccount", "%s is not NAMESPACE/NAME, such as kube-system/cluster-autoscaler",
			prose.Quote(a.ServiceAccount))
	}
}

// fileName keeps out the characters that a path in a message or in a problem could not hold.
var fileName = regexp.MustCompile(`^[\w./-]{1,200}$`)

func (v *validator) files(at string, files map[string]string) {
	// An absolute name shares the folder with the rest, without its first slash.
	local := map[string]bool{}
	for _, name := range sortedKeys(files) {
		inFolder := strings.TrimPrefix(name, "/")
		first, _, _ := strings.Cut(inFolder, "/")
		switch {
		case !fileName.MatchString(name) || !fs.ValidPath(inFolder) || inFolder == ".":
			v.refuseKey(at, "%s is not the name of a file, such as policy.yaml or /etc/app/config.yaml", prose.Quote(name))
		case name != inFolder && slices.Contains([]string{"dev", "proc", "sys"}, first):
			v.refuseKey(at, "no file can be put under /%s", first)
		case local[inFolder]:
			v.refuseKey(at, "%s and /%[1]s would be one file; rename one", inFolder)
		default:
			local[inFolder] = true
		}
	}
	for _, name := range sortedKeys(local) {
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			if local[folder] {
				v.refuseKey(at, "%s is a file, so it cannot hold %s", folder, name)
			}
		}
	}
}

func (v *validator) ports(path string, a scenarios.Autoscaler, taken map[int]bool) {
	if len(a.Ports) > 0 && a.Replicas > 1 {
		v.refuseKey(path+".ports", "a port leads to one process, so a program with ports takes no more replicas")
	}
	for i, port := range a.Ports {
		if port < 1 || port > math.MaxUint16 {
			v.refuse(index(path+".ports", i), "%d is not a port", port)
		} else if taken[port] {
			v.refuse(index(path+".ports", i), "the port %d is taken already", port)
		}
		taken[port] = true
	}
}

// target checks the program that a step names, if it names one.
func (v *validator) target(path, name string) {
	names := namesOf(catalog.Targets(v.sc), func(t catalog.Target) string { return t.Name })
	switch path += ".program"; {
	case !v.has(path) || slices.Contains(names, name):
	case name == catalog.TheLeader:
		v.refuse(path, "the autoscaler elects no leader; give it replicas")
	default:
		v.refuse(path, "there is no program %s; %s", prose.Quote(name), v.suggest(name, names))
	}
}

// notePrograms finds, before the objects are read, which of them the programs have a use for.
func (l *loader) notePrograms(root *node) {
	programs := []*node{root.get("autoscaler")}
	if alongside := root.get("alongside"); alongside != nil {
		programs = append(programs, alongside.items...)
	}
	l.forCommand, l.forRoles = false, false
	for _, p := range programs {
		if p != nil {
			l.forCommand = l.forCommand || p.word("kind") == scenarios.KindCommand
			l.forRoles = l.forRoles || p.word("serviceAccount") != ""
		}
	}
}
