// Package proxy is the server's side of an HTTP proxy that answers every request itself. It is
// given bytes and gives bytes back, so that its caller decides when anything happens.
package proxy

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"iter"
	"net"
	"net/http"
	"net/url"

	"github.com/simrun/simrun/internal/autoscaler/driver"
)

// Submit passes on a request, as driver.Engine does.
type Submit func(*driver.Request, driver.Sink) (cancel func())

// Conn is one connection of HTTP/1.1, plain or in a TLS tunnel.
type Conn struct {
	// Out holds the bytes that are due to the client. The caller takes them.
	Out bytes.Buffer

	authority *Authority
	submit    Submit
	in        bytes.Buffer
	// The standard library's parsers block, so they run as a coroutine that yields nil when it
	// has used up the input.
	next   func() (*driver.Request, bool)
	stop   func()
	writer io.Writer
	// current is the request that is being answered.
	current  *response
	finished bool
	err      error
}

// NewConn returns a connection that awaits its first request.
func NewConn(authority *Authority, submit Submit) *Conn {
	c := &Conn{authority: authority, submit: submit}
	c.writer = &c.Out
	c.next, c.stop = iter.Pull(func(yield func(*driver.Request) bool) { c.err = c.parse(yield) })
	return c
}

// Receive takes bytes from the client, and submits the request that they complete. An error means
// that the client does not speak HTTP, or does not trust the authority.
func (c *Conn) Receive(data []byte) error {
	c.in.Write(data)
	for !c.finished {
		request, more := c.next()
		switch {
		case !more:
			c.finished = true
			if !errors.Is(c.err, io.EOF) {
				return c.err
			}
		case request == nil:
			return nil
		case c.current != nil:
			c.finished = true
			return errors.New("a second request came before the first was answered")
		default:
			// An answer that comes at once clears c.current.
			answer := &response{conn: c, headOnly: request.Method == http.MethodHead}
			c.current = answer
			answer.cancel = c.submit(request, answer)
		}
	}
	return nil
}

// Finished reports whether the connection is to be closed, once Out has been sent.
func (c *Conn) Finished() bool { return c.finished }

// Answering reports whether a request awaits the end of its answer.
func (c *Conn) Answering() bool { return c.current != nil }

// Hangup tells whoever is answering that the client has gone.
func (c *Conn) Hangup() {
	if current := c.current; current != nil {
		c.current = nil
		current.cancel()
	}
}

// Close frees the parser. It calls nobody.
func (c *Conn) Close() {
	c.finished = true
	c.stop()
}

func (c *Conn) parse(yield func(*driver.Request) bool) error {
	var stream net.Conn = &pipe{conn: c, yield: yield}
	reader, scheme := bufio.NewReader(stream), "http"
	for {
		request, err := http.ReadRequest(reader)
		if err != nil {
			return err
		}
		if request.Method == http.MethodConnect {
			config, err := c.authority.serverConfig(request.URL.Hostname())
			if err != nil {
				return err
			}
			fmt.Fprint(c.writer, "HTTP/1.1 200 OK\r\n\r\n")
			stream = tls.Server(stream, config)
			c.writer, scheme = stream, "https"
			reader.Reset(stream)
			continue
		}
		if request.Header.Get("Expect") == "100-continue" {
			fmt.Fprint(c.writer, "HTTP/1.1 100 Continue\r\n\r\n")
		}
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return err
		}
		if !yield(
			&driver.Request{Method: request.Method, URL: absolute(request, scheme), Header: request.Header, Body: body},
		) {
			return io.EOF
		}
	}
}

func absolute(request *http.Request, scheme string) *url.URL {
	if request.URL.Host == "" {
		request.URL.Scheme, request.URL.Host = scheme, request.Host
	}
	return request.URL
}

// pipe is the connection as the parsers see it. crypto/tls uses no other method of net.Conn here.
type pipe struct {
	net.Conn
	conn   *Conn
	yield  func(*driver.Request) bool
	closed bool
}

func (p *pipe) Read(into []byte) (int, error) {
	for p.conn.in.Len() == 0 {
		p.closed = p.closed || !p.yield(nil)
		if p.closed {
			return 0, io.EOF
		}
	}
	return p.conn.in.Read(into)
}

func (p *pipe) Write(data []byte) (int, error) { return p.conn.Out.Write(data) }
