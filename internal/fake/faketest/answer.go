package faketest

import (
	"bytes"
	"net/http"
	"sync"
)

// answer is the sink of one request.
type answer struct {
	changed *sync.Cond
	cancel  func()
	status  int
	header  http.Header
	body    bytes.Buffer
	ended   bool
}

func (a *answer) Reply(status int, header http.Header, body []byte) {
	a.Open(status, header)
	a.Send(body)
	a.Close()
}

func (a *answer) Open(status int, header http.Header) { a.status, a.header = status, header }
func (a *answer) Send(chunk []byte)                   { a.body.Write(chunk); a.changed.Broadcast() }
func (a *answer) Close()                              { a.ended = true; a.changed.Broadcast() }
func (a *answer) Reset()                              { a.Close() }

// body reads an answer. On an open stream it blocks until the test moves time on.
type body struct{ *answer }

func (b body) Read(p []byte) (int, error) {
	b.changed.L.Lock()
	defer b.changed.L.Unlock()
	for b.body.Len() == 0 && !b.ended {
		b.changed.Wait()
	}
	return b.body.Read(p)
}

func (b body) Close() error {
	b.changed.L.Lock()
	defer b.changed.L.Unlock()
	b.cancel()
	b.answer.Close()
	return nil
}
