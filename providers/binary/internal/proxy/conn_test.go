package proxy_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/providers/binary/internal/proxy"
)

// The supervisor's tests cover TLS and streams, with a real client.

const post = "POST /a HTTP/1.1\r\nHost: cloud.invalid\r\nContent-Length: 2\r\n\r\nhi"

func TestARequestCanComeByTheByteAndBeAnsweredAtOnce(t *testing.T) {
	c := proxy.NewConn(nil, func(r *driver.Request, sink driver.Sink) func() {
		assert.Equal(t, "http://cloud.invalid/a", r.URL.String())
		sink.Reply(http.StatusOK, nil, r.Body)
		return func() { t.Error("an answered request was cancelled") }
	})
	defer c.Close()
	for _, b := range []byte(post + post) {
		require.NoError(t, c.Receive([]byte{b}))
	}
	c.Hangup()
	const reply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"
	assert.Equal(t, reply+reply, c.Out.String())
}

func TestWhatItCannotServeEndsTheConnection(t *testing.T) {
	for sent, want := range map[string]string{"hello\r\n": "malformed HTTP request", post + post: "a second request"} {
		c := proxy.NewConn(nil, func(*driver.Request, driver.Sink) func() { return func() {} })
		assert.ErrorContains(t, c.Receive([]byte(sent)), want)
		assert.True(t, c.Finished())
		c.Close()
	}
}
