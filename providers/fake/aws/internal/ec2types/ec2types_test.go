package ec2types

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheTableIsReadWhole(t *testing.T) {
	_, rows, _ := strings.Cut(table, Header+"\n")
	for i, row := range strings.Fields(rows) {
		read := All()[i]
		require.Equal(t, row, strings.Join(read.Row(), ","))
		found, _ := Find(read.Name)
		require.Equal(t, read, found)
		require.Positive(t, min(read.VCPUs, read.MiB, read.Interfaces, read.Addresses), read.Name)
		require.Positive(t, read.Price, read.Name)
	}
	require.Greater(t, len(All()), 1000)
}
