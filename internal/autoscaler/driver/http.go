package driver

import (
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"syscall"
)

// ErrReset is what a client gets when a Sink is Reset.
var ErrReset error = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}

// ReadRequest reads and closes the body of a client's request.
func ReadRequest(r *http.Request) (*Request, error) {
	request := &Request{Method: r.Method, URL: r.URL, Header: r.Header}
	if r.Body == nil {
		return request, nil
	}
	var err error
	request.Body, err = io.ReadAll(r.Body)
	return request, errors.Join(err, r.Body.Close())
}

// NewResponse returns the head of an answer, for a body of unknown length.
func NewResponse(r *http.Request, status int, header http.Header) *http.Response {
	response := &http.Response{
		Status: strconv.Itoa(status) + " " + http.StatusText(status), StatusCode: status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: header.Clone(), ContentLength: -1, Request: r,
	}
	if response.Header == nil {
		response.Header = http.Header{}
	}
	return response
}
