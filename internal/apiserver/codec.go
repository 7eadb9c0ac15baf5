package apiserver

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/simrun/simrun/internal/gateway"
)

// format is an encoding. Objects are encoded once, with no kind, and answers are joined from those bytes.
type format int

const (
	jsonFormat format = iota
	protobuf
	formats
)

var (
	protobufMagic = []byte("k8s\x00")
	replyHeaders  = [formats]http.Header{
		{"Content-Type": {runtime.ContentTypeJSON}},
		{"Content-Type": {runtime.ContentTypeProtobuf}},
	}
	watchHeaders = [formats]http.Header{
		{"Content-Type": {runtime.ContentTypeJSON}},
		{"Content-Type": {runtime.ContentTypeProtobuf + ";stream=watch"}},
	}
)

type runtimeObject interface{ GetObjectKind() schema.ObjectKind }

type protoMessage interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// negotiate picks the first format in an Accept header that the resource has.
func negotiate(accept string, jsonOnly bool) (format, error) {
	for clause := range strings.SplitSeq(accept, ",") {
		if strings.Contains(clause, "as=") {
			continue
		}
		switch mediaType(clause) {
		case "", "*/*", "application/*", runtime.ContentTypeJSON:
			return jsonFormat, nil
		case runtime.ContentTypeProtobuf:
			if !jsonOnly {
				return protobuf, nil
			}
		}
	}
	return 0, fmt.Errorf("it accepts only %s", accept)
}

func mediaType(contentType string) string {
	name, _, _ := strings.Cut(contentType, ";")
	return strings.TrimSpace(name)
}

func (f format) marshal(v any) (data []byte) {
	var err error
	if f == protobuf {
		data, err = v.(protoMessage).Marshal()
	} else {
		data, err = json.Marshal(v)
	}
	must(err)
	return data
}

// typed adds its kind to an encoded object.
func (f format) typed(apiVersion, kind string, object []byte) []byte {
	return f.appendTyped(make([]byte, 0, len(object)+len(apiVersion)+len(kind)+40), apiVersion, kind, object)
}

func (f format) appendTyped(b []byte, apiVersion, kind string, object []byte) []byte {
	if f == protobuf {
		var scratch [128]byte
		b = append(b, protobufMagic...)
		b = appendField(b, 1, appendField(appendField(scratch[:0], 1, apiVersion), 2, kind))
		return appendField(b, 2, object)
	}
	b = append(append(b, `{"kind":"`...), kind...)
	b = append(append(b, `","apiVersion":"`...), apiVersion...)
	return append(append(b, `",`...), object[1:]...)
}

// appendField appends a length-delimited protobuf field.
func appendField[V string | []byte](b []byte, number byte, value V) []byte {
	b = binary.AppendUvarint(append(b, number<<3|2), uint64(len(value)))
	return append(b, value...)
}

// list encodes a listing. Only a custom resource's items say their kind.
func (f format) list(t *table, meta *metav1.ListMeta, items []*revision) []byte {
	size := 128 + len(meta.Continue)
	for _, item := range items {
		size += len(item.encode(f)) + 4
	}
	b := make([]byte, 0, size)
	if f == protobuf {
		b = appendField(b, 1, f.marshal(meta))
		for _, item := range items {
			b = appendField(b, 2, item.encode(f))
		}
		return b
	}
	b = append(append(append(b, `{"metadata":`...), f.marshal(meta)...), `,"items":[`...)
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		if t.Custom {
			b = f.appendTyped(b, t.apiVersion, t.Kind, item.encode(f))
		} else {
			b = append(b, item.encode(f)...)
		}
	}
	return append(b, "]}"...)
}

// event returns one frame of a watch, around an object that has its kind.
func (f format) event(eventType string, object []byte) []byte {
	b := make([]byte, 0, len(object)+40)
	if f == jsonFormat {
		b = append(append(append(b, `{"type":"`...), eventType...), `","object":`...)
		return append(append(b, object...), "}\n"...)
	}
	b = appendField(append(b, 0, 0, 0, 0), 1, eventType)
	var scratch [binary.MaxVarintLen64]byte
	wrapped := 1 + binary.PutUvarint(scratch[:], uint64(len(object))) + len(object)
	b = binary.AppendUvarint(append(b, 2<<3|2), uint64(wrapped))
	b = appendField(b, 1, object)
	binary.BigEndian.PutUint32(b, uint32(len(b)-4))
	return b
}

func (f format) reply(status int, apiVersion, kind string, object []byte) gateway.Response {
	return gateway.Response{Status: status, Header: replyHeaders[f], Body: f.typed(apiVersion, kind, object)}
}

// decode reads the request's body, which must be of that kind if it names one.
func (q *request) decode(kind string, into runtimeObject) error {
	var sent string
	var err error
	switch contentType := mediaType(q.Header.Get("Content-Type")); {
	case contentType == runtime.ContentTypeProtobuf && !q.jsonOnly():
		sent, err = decodeProtobuf(q.Body, into.(protoMessage))
	case contentType == runtime.ContentTypeJSON || contentType == "":
		sent, err = decodeJSON(q.Body, into)
	case contentType == runtime.ContentTypeYAML:
		return unknown{errors.New("its body is YAML")}
	default:
		return unsupportedMediaType(runtime.ContentTypeJSON)
	}
	// A custom object must say its kind, and a wrong one is left to validation.
	switch custom := q.table.Custom && kind == q.table.Kind; {
	case err != nil || sent == kind:
	case custom && sent != "":
		q.flaws = field.ErrorList{field.Invalid(field.NewPath("kind"), sent, "must be "+kind)}
	case custom || sent != "":
		err = fmt.Errorf("the body's kind is %q", sent)
	}
	if err != nil {
		return apierrors.NewBadRequest(fmt.Sprintf("the request cannot be handled as a %s: %v", kind, err))
	}
	return nil
}

func decodeProtobuf(data []byte, into protoMessage) (kind string, err error) {
	data, ok := bytes.CutPrefix(data, protobufMagic)
	if !ok {
		return "", errors.New("the body does not start as protobuf must")
	}
	var envelope runtime.Unknown
	if err := envelope.Unmarshal(data); err != nil {
		return "", err
	}
	return envelope.Kind, into.Unmarshal(envelope.Raw)
}

// decodeJSON leaves the object with no kind, as stored objects are.
func decodeJSON(data []byte, into runtimeObject) (kind string, err error) {
	err = kjson.Unmarshal(data, into)
	typeMeta := into.GetObjectKind().(*metav1.TypeMeta)
	kind, *typeMeta = typeMeta.Kind, metav1.TypeMeta{}
	return kind, err
}
