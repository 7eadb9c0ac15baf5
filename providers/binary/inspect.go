package binary

import (
	"bytes"
	"cmp"
	"debug/buildinfo"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/simrun/simrun/internal/load/crd"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/internal/registry"
	"github.com/simrun/simrun/internal/source"
	"github.com/simrun/simrun/providers/internal/caflags"
	"github.com/simrun/simrun/scenarios"
)

// build is what a program's file says of it.
type build struct {
	kind, version, goVersion string
	program                  source.Program
	// clouds lists the providers that were compiled into cluster-autoscaler.
	clouds []string
	// definitions are the custom resources that Karpenter brings.
	definitions []*crd.Definition
}

const (
	clusterAutoscalerModule = "k8s.io/autoscaler/cluster-autoscaler"
	escalatorModule         = "github.com/atlassian/escalator"
	deschedulerPackage      = "sigs.k8s.io/descheduler/cmd/descheduler"
	karpenterPackage        = "github.com/aws/karpenter-provider-aws/cmd/controller"
)

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

func inspect(path string) (*Binary, error) {
	file, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such file", path)
	case err != nil:
		return nil, err
	case !file.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file: name the program itself", path)
	}
	info, err := buildinfo.ReadFile(path)
	if errors.Is(err, fs.ErrPermission) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf(
			"%s is not a Go binary, and only Go's runtime can be put on the virtual clock: name the program itself, not a script or an archive",
			path,
		)
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	program, err := elf.Open(path)
	if err == nil {
		defer program.Close()
	}
	if err != nil || program.Machine != machines[runtime.GOARCH] || cmp.Or(settings["GOOS"], "linux") != "linux" {
		return nil, fmt.Errorf(
			"%s is built for %s/%s, and an emulated program cannot be traced: get or build the one for linux/%s",
			path,
			settings["GOOS"],
			settings["GOARCH"],
			runtime.GOARCH,
		)
	}
	if file.Mode().Perm()&0o111 == 0 {
		return nil, fmt.Errorf("%s is not executable: run chmod +x on it", path)
	}

	b := &Binary{build: build{kind: scenarios.KindCommand, goVersion: strings.Fields(info.GoVersion + " go1")[0]}}
	b.path, err = filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	// A program that was built from a list of files names no main module, but lists it as a dependency.
	module := &info.Main
	for _, dep := range info.Deps {
		if module.Path == "" && dep.Version == "(devel)" {
			module = dep
		}
	}
	b.version, b.program = prose.Release(module.Version), source.Built(info, cmp.Or(module.Path, info.Path))
	switch {
	case info.Path == clusterAutoscalerModule, module.Path == clusterAutoscalerModule:
		b.kind, b.version = scenarios.KindClusterAutoscaler, ""
		if match := stampedVersion.FindStringSubmatch(settings["-ldflags"]); match != nil {
			b.version = prose.Release(match[1])
		}
		b.clouds, err = providersIn(path)
		if err != nil {
			return nil, err
		}
	case module.Path == escalatorModule:
		b.kind = scenarios.KindEscalator
	case info.Path == deschedulerPackage:
		b.kind = scenarios.KindDescheduler
		if match := stampedDescheduler.FindStringSubmatch(settings["-ldflags"]); match != nil {
			b.version = prose.Release(match[1])
		}
	case info.Path == karpenterPackage:
		b.kind = scenarios.KindKarpenter
		if match := stampedKarpenter.FindStringSubmatch(settings["-ldflags"]); match != nil {
			b.version = prose.Release(match[1])
		}
		b.definitions, err = definitionsIn(path)
		if err != nil {
			return nil, err
		}
	}
	return b, nil
}

var (
	stampedVersion = regexp.MustCompile(`ClusterAutoscalerVersion=(?:cluster-autoscaler-)?([^\s'"]+)`)
	// Its version may begin with the date of the build.
	stampedDescheduler = regexp.MustCompile(`version\.version=(?:v\d{8}-)?([^\s'"]+)`)
	stampedKarpenter   = regexp.MustCompile(`operator\.Version=([^\s'"]+)`)
)

// providersIn looks for each provider's constructor among the function names that Go keeps for
// stack traces, even in a stripped binary.
func providersIn(path string) (clouds []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var names io.Reader = file
	if program, err := elf.NewFile(file); err == nil && program.Section(".gopclntab") != nil {
		names = program.Section(".gopclntab").Open()
	}
	all := append(registry.Catalog().CloudNames(), caflags.External)
	found := map[string]bool{}
	const overlap = 128
	window := make([]byte, 1<<20)
	for err == nil && len(found) < len(all) {
		copy(window, window[len(window)-overlap:])
		_, err = io.ReadFull(names, window[overlap:])
		for _, cloud := range all {
			if !found[cloud] && bytes.Contains(window, []byte("/cloudprovider/"+cloud+".Build")) {
				found[cloud] = true
			}
		}
	}
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	for _, cloud := range all {
		if found[cloud] {
			clouds = append(clouds, cloud)
		}
	}
	return clouds, nil
}
