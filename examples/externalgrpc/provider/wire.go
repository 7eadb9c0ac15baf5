package provider

import (
	"google.golang.org/protobuf/encoding/protowire"
)

// message is a protocol buffer as it is sent. The few fields that are needed here go by their numbers, so that the
// example needs no generated code. A server of your own would use cluster-autoscaler's.
type message []byte

// nested adds a field that holds a string, bytes or a message.
func (m message) nested(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

// number adds a field that holds an int32 or an enum.
func (m message) number(field protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

// fields holds what a message has under each field's number.
type fields struct {
	nested  map[protowire.Number][]message
	numbers map[protowire.Number]int
}

func (m message) parse() (fields, error) {
	f := fields{map[protowire.Number][]message{}, map[protowire.Number]int{}}
	for len(m) > 0 {
		field, kind, length := protowire.ConsumeField(m)
		if length < 0 {
			return f, protowire.ParseError(length)
		}
		_, _, tag := protowire.ConsumeTag(m)
		switch kind {
		case protowire.BytesType:
			value, _ := protowire.ConsumeBytes(m[tag:])
			f.nested[field] = append(f.nested[field], value)
		case protowire.VarintType:
			value, _ := protowire.ConsumeVarint(m[tag:])
			f.numbers[field] = int(int32(value))
		}
		m = m[length:]
	}
	return f, nil
}

// one returns a field that is not repeated. One that was left out is empty.
func (f fields) one(field protowire.Number) message {
	if all := f.nested[field]; len(all) > 0 {
		return all[len(all)-1]
	}
	return nil
}

// codec has gRPC pass each *message on as it is.
type codec struct{}

func (codec) Name() string                  { return "proto" }
func (codec) Marshal(v any) ([]byte, error) { return *v.(*message), nil }

func (codec) Unmarshal(data []byte, v any) error {
	*v.(*message) = append(message(nil), data...)
	return nil
}
