package caflags

import (
	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/scenarios"
)

// External is the provider that passes each call on to a gRPC server, and so suits any cloud.
const External = "externalgrpc"

// ProviderOf returns what --cloud-provider is to be: External if the scenario says so, and otherwise its cloud.
func ProviderOf(sc *scenarios.Scenario) string {
	given, _ := split(sc.Autoscaler.Args) // Parse reports the mistakes.
	if name, _ := (&Flags{Given: given}).Lookup("cloud-provider"); name == External {
		return External
	}
	return sc.Cloud
}

// Provider says how the provider that the flags choose is configured.
func (f *Flags) Provider() catalog.Provider { return f.provider }

func (f *Flags) checkExternal(files map[string]string) []catalog.Problem {
	name, _ := f.Lookup("cloud-provider")
	if config, _ := f.Lookup("cloud-config"); name != External || files[config] != "" {
		return nil
	}
	return []catalog.Problem{{
		Path:    "autoscaler.args",
		Message: External + " needs --cloud-config to name one of the autoscaler's files, with its server's address",
	}}
}
