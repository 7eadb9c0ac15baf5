//go:build !(linux && (amd64 || arm64))

package supervisor

import (
	"context"
	"fmt"
	"runtime"

	"github.com/simrun/simrun/internal/autoscaler/driver"
)

// Supported returns why this system cannot supervise a binary.
func Supported() error {
	return fmt.Errorf("a binary runs on the virtual clock only on Linux, on amd64 or arm64, and this is "+
		"%s/%s: run simrun in such a machine or container, or use the reference or escalator kind, which run anywhere",
		runtime.GOOS, runtime.GOARCH)
}

// Run fails as Supported does.
func Run(context.Context, driver.Engine, ...Spec) error { return Supported() }
