package apiserver_test

import (
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
)

// BenchmarkPodChurn is the cost of a pod's life, with a watcher, on a cluster of 1,000 nodes and 30,000 pods.
func BenchmarkPodChurn(b *testing.B) {
	const pods = 30000
	small := web(pods)
	small.CPU = 100
	c := start(b, scenario(1000, small), runtime.ContentTypeProtobuf)
	r := must(
		http.NewRequestWithContext(
			b.Context(),
			http.MethodGet,
			c.config.Host+"/api/v1/pods?watch=true&timeoutSeconds=99999999&resourceVersion="+c.podsVersion(),
			nil,
		),
	)
	r.Header.Set("Accept", runtime.ContentTypeProtobuf)
	response, err := c.RoundTrip(r)
	require.NoError(b, err)
	defer response.Body.Close()
	go io.Copy(io.Discard, response.Body) //nolint:errcheck // It ends when the body is closed.
	nodes := c.World.Groups[0].Servers
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		c.Do(func() { c.Cluster.DeletePod(nodes[i%len(nodes)].Node.Pods[0], 30*time.Second) })
		c.Wait(10 * time.Second)
	}
}

// BenchmarkFirstList is the cost of building that cluster and listing its pods.
func BenchmarkFirstList(b *testing.B) {
	small := web(30000)
	small.CPU = 100
	for b.Loop() {
		c := start(b, scenario(1000, small), runtime.ContentTypeProtobuf)
		must(c.client.CoreV1().RESTClient().Get().Resource("pods").DoRaw(b.Context()))
	}
}
