package engine

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/simrun/simrun/internal/autoscaler/driver"
)

// answer is the sink of one of a Manual's requests. The Manual's lock guards it.
type answer struct {
	changed *sync.Cond
	cancel  func()
	status  int
	header  http.Header
	unread  bytes.Buffer
	// end is io.EOF once the answer is complete, or why it broke off.
	end error
}

func (a *answer) Reply(status int, header http.Header, body []byte) {
	a.Open(status, header)
	a.Send(body)
	a.Close()
}

func (a *answer) Open(status int, header http.Header) { a.status, a.header = status, header }
func (a *answer) Close()                              { a.finish(io.EOF) }
func (a *answer) Reset()                              { a.finish(driver.ErrReset) }

func (a *answer) Send(chunk []byte) {
	a.unread.Write(chunk)
	a.changed.Broadcast()
}

func (a *answer) finish(why error) {
	a.end = cmp.Or(a.end, why)
	a.changed.Broadcast()
}

// open returns the answer's body, which ends with ctx.
func (a *answer) open(ctx context.Context) io.ReadCloser {
	return body{a, context.AfterFunc(ctx, func() { a.hangUp(ctx.Err()) })}
}

func (a *answer) hangUp(why error) {
	a.changed.L.Lock()
	defer a.changed.L.Unlock()
	a.cancel()
	a.finish(why)
}

// body reads an answer. On an open stream it blocks until the test moves time on.
type body struct {
	*answer
	forgetContext func() bool
}

func (b body) Read(p []byte) (int, error) {
	b.changed.L.Lock()
	defer b.changed.L.Unlock()
	for b.unread.Len() == 0 && b.end == nil {
		b.changed.Wait()
	}
	if b.unread.Len() == 0 {
		return 0, b.end
	}
	return b.unread.Read(p)
}

func (b body) Close() error {
	b.forgetContext()
	b.hangUp(http.ErrBodyReadAfterClose)
	return nil
}
