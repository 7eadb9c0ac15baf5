package hetzner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/examples/hetzner"
	"github.com/simrun/simrun/providers/binary"
	"github.com/simrun/simrun/providers/fake"
	"github.com/simrun/simrun/sim/simtest"
)

func TestMain(m *testing.M) {
	fake.Register(hetzner.Cloud)
	os.Exit(m.Run())
}

func TestTheScenariosAreValid(t *testing.T) {
	files, err := filepath.Glob("scenarios/*.yaml")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		for document := range strings.SplitSeq(string(text), "---\n") {
			simtest.Parse(t, document)
		}
	}
}

func TestOnClusterAutoscaler(t *testing.T) {
	path, _, _ := strings.Cut(os.Getenv("SIMRUN_CLUSTER_AUTOSCALER"), ":") // the first, if several are listed
	if path == "" {
		t.Skip("set SIMRUN_CLUSTER_AUTOSCALER to a build of cluster-autoscaler")
	}
	program, err := binary.Open(path, binary.Options{})
	require.NoError(t, err)
	simtest.Run(t, program, "scenarios")
}
