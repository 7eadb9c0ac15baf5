package inprocess

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"

	"github.com/simrun/simrun/internal/autoscaler/driver"
	"github.com/simrun/simrun/internal/source"
)

// RoundTrip carries a request to the engine, with no socket.
func (l *life) RoundTrip(r *http.Request) (*http.Response, error) {
	request, err := driver.ReadRequest(r)
	err = errors.Join(err, context.Cause(l.ctx), r.Context().Err())
	if err != nil {
		return nil, err
	}
	request.Sender = source.Here()
	a := &answer{life: l, ctx: r.Context(), changed: make(chan struct{}, 1)}
	l.bubble.inbox.put(
		message{life: l, request: request, deliver: func() { a.cancel = l.bubble.engine.Submit(request, a) }},
	)
	if err := a.await(func() bool { return a.status != 0 || a.end != nil }); err != nil {
		return nil, err
	}
	defer a.mu.Unlock()
	if a.status == 0 {
		return nil, a.end
	}
	response := driver.NewResponse(r, a.status, a.header)
	response.Body = answerBody{a}
	if a.whole {
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(a.body)), int64(len(a.body))
	}
	return response, nil
}

// answer is the sink of one request.
type answer struct {
	life *life
	ctx  context.Context
	// cancel belongs to the driver's goroutine.
	cancel  func()
	changed chan struct{}

	mu     sync.Mutex
	status int
	header http.Header
	body   []byte
	whole  bool
	// unread shares a stream's chunks with the fake, since a burst can be as large as the cluster.
	unread net.Buffers
	// end is io.EOF once the answer is complete, or why it broke off.
	end error
}

func (a *answer) update(change func()) {
	a.mu.Lock()
	change()
	a.mu.Unlock()
	select {
	case a.changed <- struct{}{}:
	default:
	}
}

func (a *answer) Reply(status int, header http.Header, body []byte) {
	a.update(func() { a.status, a.header, a.body, a.whole = status, header, body, true })
}

func (a *answer) Open(status int, header http.Header) {
	a.update(func() { a.status, a.header = status, header })
}

func (a *answer) Send(chunk []byte) { a.update(func() { a.unread = append(a.unread, chunk) }) }
func (a *answer) Close()            { a.update(func() { a.end = io.EOF }) }
func (a *answer) Reset()            { a.update(func() { a.end = driver.ErrReset }) }

// await returns with the lock held once ready holds, or with an error if the client gives up.
func (a *answer) await(ready func() bool) error {
	for {
		a.mu.Lock()
		if ready() {
			return nil
		}
		a.mu.Unlock()
		select {
		case <-a.changed:
		case <-a.life.ctx.Done():
			return errLifeOver
		case <-a.ctx.Done():
			a.hangUp()
			return a.ctx.Err()
		}
	}
}

func (a *answer) hangUp() {
	a.life.post(func() {
		if a.cancel != nil {
			a.cancel()
		}
	})
}

// answerBody is the body of an answer that stays open.
type answerBody struct{ *answer }

func (b answerBody) Read(p []byte) (int, error) {
	if err := b.await(func() bool { return len(b.unread) > 0 || b.end != nil }); err != nil {
		return 0, err
	}
	defer b.mu.Unlock()
	if len(b.unread) == 0 {
		return 0, b.end
	}
	n, _ := b.unread.Read(p) // Its only error says that it is now empty.
	return n, nil
}

func (b answerBody) Close() error {
	b.update(func() { b.unread, b.end = nil, http.ErrBodyReadAfterClose })
	b.hangUp()
	return nil
}

// dial returns an in-memory connection that speaks plain HTTP.
func (l *life) dial(context.Context, string, string) (net.Conn, error) {
	if l.ctx.Err() != nil {
		return nil, errLifeOver
	}
	client, server := net.Pipe()
	go l.serve(server)
	return client, nil
}

func (l *life) serve(conn net.Conn) {
	ctx, hangUp := context.WithCancel(l.ctx)
	defer hangUp()
	context.AfterFunc(ctx, func() { conn.Close() })
	// Reading goes on while a request waits, which is how a client that gives up is noticed.
	received, feed := io.Pipe()
	go func() {
		_, err := io.Copy(feed, conn)
		feed.CloseWithError(err)
		hangUp()
	}()
	defer received.Close()
	for reader := bufio.NewReader(received); ; {
		r, err := http.ReadRequest(reader)
		if err != nil {
			return
		}
		r.URL.Scheme, r.URL.Host = "http", r.Host
		response, err := l.RoundTrip(r.WithContext(ctx))
		if err != nil {
			return
		}
		if response.ContentLength < 0 {
			response.TransferEncoding = []string{"chunked"}
		}
		if err := errors.Join(response.Write(conn), response.Body.Close()); err != nil {
			return
		}
	}
}
