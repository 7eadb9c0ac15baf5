package importer

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"sigs.k8s.io/yaml"

	"github.com/simrun/simrun/internal/load/chatter"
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
	for line := 1; ; line++ {
		start, err := text.Peek(512)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		idle, err := chatter.Is(start)
		switch {
		case err != nil:
			return fmt.Errorf("line %d: %w", line, err)
		case idle:
			_, _ = text.ReadString('\n') // The next look meets the same error.
		case jsonStart.Match(start):
			return eachJSON(json.NewDecoder(text), visit)
		case bytes.HasPrefix(bytes.TrimSpace(start), []byte("[")):
			return errors.New("this is a bare list, as aws --query or jq prints; give the command's whole output")
		default:
			return eachYAML(text, line, visit)
		}
	}
}

var (
	jsonStart = regexp.MustCompile(`^\s*\{\s*"`)
	topKey    = regexp.MustCompile(`^(\w+):(\s|$)`)
	// continued matches, in a list's metadata, the token for its next page.
	continued = regexp.MustCompile(`\bcontinue"?: *["']?\w`)

	errOnePage = errors.New("this is only one page of a longer list; dump it again, with no limit on its items")
)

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
	if isList && continued.Match(fields["metadata"]) {
		return errOnePage
	} else if isList {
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
	inList, isList bool
	// keys holds those of the document's top level.
	keys []string
	// indent is that of the items' dashes, or -1 before the first.
	indent int
}

func eachYAML(r io.Reader, firstLine int, visit visitor) error {
	s := &yamlSplitter{visit: visit, line: firstLine}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxObjectSize)
	lines.Split(scanLines)
	for number := firstLine; lines.Scan(); number++ {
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
	if s.isList && slices.Contains(s.keys, "apiVersion") && !slices.Contains(s.keys, "kind") {
		return fmt.Errorf(`line %d: the list does not end with "kind: List"; was the dump cut short?`, s.line)
	}
	err := s.flush(next)
	if s.isList && err == nil {
		err = s.visit(nil, "")
	}
	s.inList, s.isList, s.keys, s.kind = false, false, nil, ""
	return err
}

// noteKey ends the document at a key that it already has, where the output of another command was appended.
func (s *yamlSplitter) noteKey(line []byte, number int) (err error) {
	match := topKey.FindSubmatch(line)
	if match == nil {
		return nil
	}
	key := string(match[1])
	if slices.Contains(s.keys, key) {
		// kubectl sorts an object's keys, and a few come before apiVersion.
		if last := s.keys[len(s.keys)-1]; key == "apiVersion" && last < key {
			return fmt.Errorf("line %d: %s may belong to either object; put a line of --- between them", number, last)
		}
		err = s.endDocument(number)
	}
	s.keys = append(s.keys, key)
	return err
}

func (s *yamlSplitter) take(line []byte, number int) (err error) {
	if idle, err := chatter.Is(line); err != nil {
		return fmt.Errorf("line %d: %w", number, err)
	} else if idle {
		return nil
	}
	if err := s.noteKey(line, number); err != nil {
		return err
	}
	content := bytes.TrimLeft(line, " ")
	indent := len(line) - len(content)
	content = bytes.TrimRightFunc(content, unicode.IsSpace)
	dash := bytes.HasPrefix(content, []byte("- ")) || string(content) == "-"
	switch {
	case len(content) == 0 || content[0] == '#':
	case indent == 0 && (string(content) == "---" || bytes.HasPrefix(content, []byte("--- #"))):
		return s.endDocument(number + 1)
	case indent == 0 && string(content) == "items:":
		if continued.Match(s.piece.Bytes()) {
			return fmt.Errorf("line %d: %w", s.line, errOnePage)
		}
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
		if continued.Match(line) {
			return fmt.Errorf("line %d: %w", number, errOnePage)
		}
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
	case string(object) == "null" || string(object) == "{}":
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
