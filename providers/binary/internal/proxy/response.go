package proxy

import (
	"bytes"
	"fmt"
	"net/http"
)

// response writes one answer. It is a driver.Sink.
type response struct {
	conn     *Conn
	cancel   func()
	headOnly bool
}

var framingHeaders = map[string]bool{"Content-Length": true, "Transfer-Encoding": true}

func head(status int, header http.Header, room int) *bytes.Buffer {
	b := bytes.NewBuffer(make([]byte, 0, 256+room))
	fmt.Fprintf(b, "HTTP/1.1 %03d %s\r\n", status, http.StatusText(status))
	_ = header.WriteSubset(b, framingHeaders)
	return b
}

func (r *response) Reply(status int, header http.Header, body []byte) {
	b := head(status, header, len(body))
	fmt.Fprintf(b, "Content-Length: %d\r\n\r\n", len(body))
	if !r.headOnly && status != http.StatusNoContent && status != http.StatusNotModified {
		b.Write(body)
	}
	r.write(b.Bytes())
	r.conn.current = nil
}

func (r *response) Open(status int, header http.Header) {
	r.write(append(head(status, header, 0).Bytes(), "Transfer-Encoding: chunked\r\n\r\n"...))
}

func (r *response) Send(chunk []byte) {
	// An empty chunk would end the stream.
	if len(chunk) > 0 {
		r.write(fmt.Appendf(nil, "%x\r\n%s\r\n", len(chunk), chunk))
	}
}

func (r *response) Close() {
	r.write([]byte("0\r\n\r\n"))
	r.conn.current = nil
}

func (r *response) Reset() {
	r.conn.current = nil
	r.conn.finished = true
}

func (r *response) write(data []byte) {
	if r.conn.finished {
		return
	}
	if _, err := r.conn.writer.Write(data); err != nil {
		r.conn.finished = true
	}
}
