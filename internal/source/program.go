package source

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// Program says which code is an autoscaler's own.
type Program struct {
	// Module is the main module and Main the import path of package main. Both are empty for an
	// autoscaler that runs in-process, whose own code is all but simrun and the client libraries.
	Module, Main string
	// Versions holds the version of each module that it depends on.
	Versions map[string]string
}

const (
	clusterAutoscaler = "k8s.io/autoscaler/cluster-autoscaler"
	// karpenterCore is a module of its own, which each cloud's Karpenter builds on.
	karpenterCore = "sigs.k8s.io/karpenter"
)

// Built describes a program by its build information.
func Built(info *debug.BuildInfo, mainModule string) Program {
	p := Program{Module: mainModule, Main: info.Path, Versions: map[string]string{}}
	if !strings.HasPrefix(p.Main, mainModule) {
		p.Main = mainModule // It was built from a list of files.
	}
	for _, dependency := range info.Deps {
		if dependency.Replace == nil {
			p.Versions[dependency.Path] = dependency.Version
		}
	}
	return p
}

// InProcess describes an autoscaler that is linked into this program.
var InProcess = sync.OnceValue(func() Program {
	info, _ := debug.ReadBuildInfo()
	return Program{Versions: Built(cmp.Or(info, &debug.BuildInfo{}), "").Versions}
})

// borrowed matches client libraries, also where an autoscaler keeps a copy in its own tree, and
// generated clients.
var borrowed = regexp.MustCompile(
	`^(k8s\.io/(client-go|apimachinery|klog)|sigs\.k8s\.io/controller-runtime|golang\.org|` +
		`google\.golang\.org|cloud\.google\.com|go\.opentelemetry\.io|go\.uber\.org)(/|$)|` +
		`/([\w.-]*(sdk|smithy|autorest)[\w.-]*|gophercloud|godo|vendor|clientset|informers|listers|applyconfiguration)(/|$)`,
)

var harness = regexp.MustCompile(
	`^github\.com/simrun/simrun/(internal|providers/adapter|providers/escalator)(/|$)`,
)

// Owns reports whether a package is the autoscaler's own.
func (p Program) Owns(importPath string) bool {
	for _, root := range []string{p.Module, karpenterCore} {
		if rest, within := strings.CutPrefix(importPath+"/", root+"/"); within {
			return !borrowed.MatchString("/" + rest)
		}
	}
	return p.Module == "" && !standard(importPath) && !borrowed.MatchString(importPath) && !harness.MatchString(importPath)
}

// standard tells the standard library by the lack of a domain. A module without one is mistaken for it.
func standard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return importPath == "." || !strings.Contains(first, ".") && first != "main"
}

// Own returns the frames that are in the autoscaler's own code.
func (p Program) Own(frames []Frame) []Frame {
	frames = slices.Clone(frames)
	for i, f := range frames {
		if f.Package() == "main" && p.Main != "" {
			frames[i].File = p.Main + "/" + path.Base(f.File)
		}
	}
	return slices.DeleteFunc(frames, func(f Frame) bool { return !p.Owns(f.Package()) || path.Ext(f.File) != ".go" })
}

// Link returns the address of a frame's line on GitHub, or "" if that or its version is not known.
// The release is the main module's, such as 1.36.1.
func (p Program) Link(f Frame, release string) string {
	const format = "https://github.com/%s/blob/%s/%s#L%d"
	if file, within := strings.CutPrefix(f.File, clusterAutoscaler+"/"); within && p.Module == clusterAutoscaler {
		if semver.Canonical("v"+release) != "v"+release || semver.Prerelease("v"+release) != "" {
			return ""
		}
		return fmt.Sprintf(format, "kubernetes/autoscaler", "cluster-autoscaler-"+release, "cluster-autoscaler/"+file, f.Line)
	}
	root, repository := karpenterCore, "kubernetes-sigs/karpenter"
	if parts := strings.SplitN(f.File, "/", 4); len(parts) == 4 && parts[0] == "github.com" {
		root, repository = path.Join(parts[:3]...), path.Join(parts[1:3]...)
	}
	revision := p.Versions[root]
	if root == p.Module {
		revision = "v" + release
	}
	file, within := strings.CutPrefix(f.File, root+"/")
	if !within || !semver.IsValid(revision) {
		return ""
	}
	if commit, err := module.PseudoVersionRev(revision); err == nil {
		revision = commit
	}
	return fmt.Sprintf(format, repository, revision, file, f.Line)
}
