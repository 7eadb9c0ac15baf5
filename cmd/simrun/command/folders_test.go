package command

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestABinaryLosesItsFoldersAndKeepsItsName(t *testing.T) {
	for given, want := range map[string]string{
		"simrun --binary /opt/bin/ca":             "simrun --binary ./ca",
		"simrun --binary /opt/a=b/ca":             "simrun --binary ./ca",
		"simrun --binary '/my files/ca'":          "simrun --binary './ca'",
		"simrun --binary my-server=/opt/bin/grpc": "simrun --binary my-server=./grpc",
		"simrun --binary 'server=/my files/grpc'": "simrun --binary 'server=./grpc'",
	} {
		assert.Equal(t, want, withoutFolders(given))
	}
}
