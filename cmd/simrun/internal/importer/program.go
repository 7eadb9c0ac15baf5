package importer

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/simrun/simrun/scenarios"
)

// program is an autoscaler's container.
type program struct {
	kind  string
	flags []flag
	// unread is set if a script starts it in a way that does not show its flags.
	unread bool
	// variables holds only their names.
	variables []string
	probe     *scenarios.Probe
	// account is its service account, as NAMESPACE/NAME.
	account string
}

type flag struct {
	name, value string
	// bare tells --name from --name=, which differ in that the first may take the next word.
	bare bool
}

func (f flag) String() string {
	if f.bare {
		return "--" + f.name
	}
	return "--" + f.name + "=" + f.value
}

func (p *program) value(name string) (value string) {
	for _, f := range p.flags {
		if f.name == name {
			value = f.value
		}
	}
	return value
}

// programIn returns the autoscaler among a pod's containers, or nil.
func programIn(namespace string, spec *corev1.PodSpec) *program {
	for _, c := range spec.Containers {
		image, _, _ := strings.Cut(path.Base(strings.Split(c.Image, "@")[0]), ":")
		for _, kind := range []string{scenarios.KindClusterAutoscaler, scenarios.KindEscalator} {
			if image == kind || image == kind+"-amd64" || image == kind+"-arm64" ||
				len(c.Command) > 0 && path.Base(c.Command[0]) == kind {
				p := newProgram(kind, slices.Concat(c.Command, c.Args))
				for _, variable := range c.Env {
					p.variables = append(p.variables, variable.Name)
				}
				p.probe, p.account = probeOf(c), accountOf(namespace, spec)
				return p
			}
		}
	}
	return nil
}

// probeOf returns a container's liveness probe, if it is cluster-autoscaler's. It goes to the usual
// port, since the flag that sets another is not copied.
func probeOf(c corev1.Container) *scenarios.Probe {
	given := c.LivenessProbe
	if given == nil || given.HTTPGet == nil || given.HTTPGet.Path != "/health-check" {
		return nil
	}
	return &scenarios.Probe{
		HTTPGet: scenarios.HTTPGet{Path: given.HTTPGet.Path, Port: 8085}, InitialDelaySeconds: int(given.InitialDelaySeconds),
		PeriodSeconds: cmp.Or(int(given.PeriodSeconds), 10), TimeoutSeconds: cmp.Or(int(given.TimeoutSeconds), 1),
		FailureThreshold: cmp.Or(int(given.FailureThreshold), 3),
	}
}

func newProgram(kind string, words []string) *program {
	scripted := len(words) > 0 && slices.Contains([]string{"sh", "ash", "bash", "dash"}, path.Base(words[0]))
	if scripted {
		words = argumentsIn(strings.Join(words[1:], "\n"))
	}
	return &program{kind: kind, flags: flagsOf(words), unread: scripted && len(words) == 0}
}

var (
	// invocation matches a script's line that gives an autoscaler a flag, and is no comment.
	invocation = regexp.MustCompile(`(?m)^[^#\n]*?(?:autoscaler|escalator)(?:-amd64|-arm64)?[ \t]+(-.*)`)
	// commandEnd matches a redirection, a pipe, another command or a comment.
	commandEnd = regexp.MustCompile(`;|\s(\d?[<>]|[&|#])`)
)

// argumentsIn returns the words that a shell's script gives to the autoscaler.
func argumentsIn(script string) []string {
	match := invocation.FindStringSubmatch(strings.NewReplacer("\\\n", " ", `"`, "", "'", "").Replace(script))
	if match == nil {
		return nil
	}
	return strings.Fields(commandEnd.Split(match[1], 2)[0])
}

func flagsOf(words []string) (flags []flag) {
	for _, word := range words {
		if last := len(flags) - 1; strings.HasPrefix(word, "-") && strings.Trim(word, "-0123456789") != "" {
			name, value, given := strings.Cut(strings.TrimLeft(word, "-"), "=")
			flags = append(flags, flag{name, value, !given})
		} else if last >= 0 && flags[last].bare {
			flags[last].value, flags[last].bare = word, false
		}
	}
	return flags
}
