package inprocess

import (
	"context"
	"math/rand"
	"os"
	"slices"
	"strings"

	"github.com/go-logr/logr/funcr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
)

// networkVariables start the names of what would lead any client to the user's cluster, or to a proxy.
var networkVariables = []string{"KUBE", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}

// isolate takes over the process-wide state that any in-process autoscaler depends on.
func isolate(seed int64, cloudVariables []string, log func(line string)) (restore func()) {
	environment := os.Environ()
	for _, entry := range environment {
		name, _, _ := strings.Cut(entry, "=")
		starts := func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(name), prefix) }
		if slices.ContainsFunc(networkVariables, starts) || slices.ContainsFunc(cloudVariables, starts) {
			os.Unsetenv(name)
		}
	}
	// client-go draws its jitter from the global source, which only this setting lets us seed.
	os.Setenv("GODEBUG", strings.TrimPrefix(os.Getenv("GODEBUG")+",randseednop=0", ","))
	rand.Seed(seed) //nolint:staticcheck // The code under test uses the global source.

	logging := klog.CaptureState()
	klog.SetLogger(funcr.New(func(_, text string) { log(text) }, funcr.Options{}))
	// The usual handlers include a throttle that remembers a real time, and would sleep until then.
	handlers := utilruntime.ErrorHandlers
	utilruntime.ErrorHandlers = []utilruntime.ErrorHandler{
		func(_ context.Context, err error, message string, details ...any) {
			klog.ErrorS(err, message, details...)
		},
	}

	return func() {
		utilruntime.ErrorHandlers = handlers
		logging.Restore()
		for _, entry := range os.Environ() {
			if name, _, _ := strings.Cut(entry, "="); !slices.Contains(environment, entry) {
				os.Unsetenv(name)
			}
		}
		for _, entry := range environment {
			name, value, _ := strings.Cut(entry, "=")
			os.Setenv(name, value)
		}
	}
}
