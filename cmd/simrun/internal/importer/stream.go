package importer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/yaml"
)

// maxObjectSize is well above the largest object that an API server stores.
const maxObjectSize = 16 << 20

// visitor is given one object as JSON, and the kind of the list's items if the list tells it.
// For a list itself it is given nil.
type visitor func(object []byte, kind string) error

// eachObject streams the objects of YAML or JSON documents, and the items of those that are lists.
// It holds one object at a time.
func eachObject(r io.Reader, visit visitor) error {
	text := bufio.NewReaderSize(transform.NewReader(r, textunicode.BOMOverride(transform.Nop)), 1<<16)
	start, err := text.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	rest, ok := bytes.CutPrefix(bytes.TrimSpace(start), []byte("{"))
	if ok &&
		bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`)) {
		return eachJSON(json.NewDecoder(text), visit)
	}
	return eachYAML(text, visit)
}

func itemKind(listKind string) string {
	return strings.TrimSuffix(strings.Trim(listKind, "\" \r\n"), "List")
}

func eachJSON(d *json.Decoder, visit visitor) error {
	for {
		err := jsonDocument(d, visit)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("near byte %d: %w", d.InputOffset(), err)
		}
	}
}

var errCutShort = errors.New("the JSON ends too soon; was the dump cut short?")

// jsonDocument returns io.EOF only if there is no document left.
func jsonDocument(d *json.Decoder, visit visitor) (err error) {
	if open, err := d.Token(); err != nil {
		return err
	} else if open != json.Delim('{') {
		return errors.New("this is not a Kubernetes object")
	}
	defer func() {
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = errCutShort
		}
	}()
	fields, isList := map[string]json.RawMessage{}, false
	for d.More() {
		key, err := d.Token()
		if err != nil {
			return err
		}
		var value json.RawMessage
		if key == "items" {
			isList, err = true, jsonItems(d, itemKind(string(fields["kind"])), visit)
		} else {
			err = d.Decode(&value)
			fields[fmt.Sprint(key)] = value
		}
		if err != nil {
			return err
		}
	}
	if _, err := d.Token(); err != nil {
		return err
	}
	if isList {
		return visit(nil, "")
	}
	object, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return visit(object, "")
}

func jsonItems(d *json.Decoder, kind string, visit visitor) error {
	if open, err := d.Token(); err != nil || open == nil {
		return err
	} else if open != json.Delim('[') {
		return errors.New("items is not a list")
	}
	for d.More() {
		var item json.RawMessage
		if err := d.Decode(&item); err != nil {
			return err
		}
		if err := visit(item, kind); err != nil {
			return err
		}
	}
	_, err := d.Token()
	return err
}

// yamlSplitter cuts a stream at its documents and at the items of a top-level list. No YAML parser
// streams within a document, but indentation alone tells where an item ends.
type yamlSplitter struct {
	visit visitor
	piece bytes.Buffer
	// line is where the piece starts.
	line int
	kind string
	// inList is set from "items:" to the next top-level key, and isList to the end of the document.
	inList, isList      bool
	hasVersion, hasKind bool
	// indent is that of the items' dashes, or -1 before the first.
	indent int
}

func eachYAML(r io.Reader, visit visitor) error {
	s := &yamlSplitter{visit: visit, line: 1}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxObjectSize)
	lines.Split(scanLines)
	for number := 1; lines.Scan(); number++ {
		if err := s.take(lines.Bytes(), number); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("after line %d: %w", s.line, err)
	}
	return s.endDocument(0)
}

// scanLines is bufio.ScanLines, but that a carriage return alone ends a line too.
func scanLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	if end >= 0 && end+1 < len(data) && data[end] == '\r' && data[end+1] != '\n' {
		return end + 1, data[:end], nil
	}
	return bufio.ScanLines(data, atEOF)
}

// endDocument refuses a list that has no kind. kubectl prints that after the items.
func (s *yamlSplitter) endDocument(next int) error {
	if s.isList && s.hasVersion && !s.hasKind {
		return fmt.Errorf(`line %d: the list does not end with "kind: List"; was the dump cut short?`, s.line)
	}
	err := s.flush(next)
	if s.isList && err == nil {
		err = s.visit(nil, "")
	}
	s.inList, s.isList, s.hasVersion, s.hasKind, s.kind = false, false, false, false, ""
	return err
}

func (s *yamlSplitter) take(line []byte, number int) (err error) {
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	content = bytes.TrimRightFunc(content, unicode.IsSpace)
	dash := bytes.HasPrefix(content, []byte("- ")) || string(content) == "-"
	s.hasVersion = s.hasVersion || bytes.HasPrefix(line, []byte("apiVersion:"))
	s.hasKind = s.hasKind || bytes.HasPrefix(line, []byte("kind:"))
	switch {
	case len(content) == 0 || content[0] == '#':
	case indent == 0 && (string(content) == "---" || bytes.HasPrefix(content, []byte("--- #"))):
		return s.endDocument(number + 1)
	case indent == 0 && string(content) == "items:":
		s.piece.Reset()
		s.inList, s.isList, s.indent = true, true, -1
		return nil
	case s.inList && dash && (s.indent < 0 || indent == s.indent):
		err = s.flush(number)
		s.indent, line[indent] = indent, ' '
	case indent == 0 && s.inList:
		err = s.flush(number)
		s.inList = false
	case indent == 0 && bytes.HasPrefix(content, []byte("kind:")):
		s.kind = itemKind(string(content[len("kind:"):]))
	}
	if s.isList && !s.inList {
		return err
	}
	s.piece.Write(line)
	s.piece.WriteByte('\n')
	if s.piece.Len() > maxObjectSize {
		return fmt.Errorf(
			"line %d: this is larger than any Kubernetes object; give the output of kubectl get -o yaml, or -o json",
			s.line,
		)
	}
	return err
}

// flush hands over the piece, and starts the next at a line.
func (s *yamlSplitter) flush(next int) error {
	line := s.line
	defer func() { s.piece.Reset(); s.line = next }()
	object, err := yaml.YAMLToJSON(s.piece.Bytes())
	switch {
	case err != nil:
		// The parser's own message can quote a value, which may be a secret.
		return fmt.Errorf("line %d: the object that starts here is not valid YAML", line)
	case string(object) == "null":
		return nil
	case object[0] != '{':
		return fmt.Errorf(
			"line %d: this is not a Kubernetes object; give the output of kubectl get -o yaml, or -o json",
			line,
		)
	case s.inList:
		err = s.visit(object, s.kind)
	default:
		err = jsonDocument(json.NewDecoder(bytes.NewReader(object)), s.visit)
	}
	if err != nil {
		return fmt.Errorf("line %d: %w", line, err)
	}
	return nil
}
