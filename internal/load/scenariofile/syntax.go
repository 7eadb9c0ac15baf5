package scenariofile

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// parse returns the file's documents, less the empty ones, up to its first syntax error.
func (l *loader) parse(file string, data []byte) []*node {
	start := position{file, 1, 1}
	if len(data) > MaxFileSize {
		l.fail(start, "the file is larger than the limit of 4 MiB")
		return nil
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		l.fail(start, "the file is not text: %v", err)
		return nil
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if l.pasted {
		var ok bool
		text, ok = l.withoutChatter(file, text)
		if !ok {
			return nil
		}
	}
	text = jsonAsYAML(text)
	bangs, ok := l.scan(file, text)
	if !ok {
		return nil
	}

	tooMany := func() []*node {
		const fix = "split it, or use repeat for steps that recur"
		l.fail(start, "the file has more keys and values than the limit of %d; %s", maxValues, fix)
		return nil
	}
	if estimateValues(text) > maxValues {
		return tooMany()
	}

	b := &builder{loader: l, file: file, bangs: bangs, anchored: map[*yaml.Node]*node{}}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var documents []*node
	values := 0
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents
		} else if err != nil {
			l.syntaxError(file, text, err)
			return documents
		}
		values += descendants(document.Content[0])
		if values > maxValues {
			return tooMany()
		}
		before := l.failures
		root := b.build(document.Content[0], 1)
		if b.overLimit {
			return nil
		}
		root.flawed = l.failures > before
		if root.kind != null {
			documents = append(documents, root)
		}
	}
}

// descendants counts the keys and values below a node. An alias counts as one.
func descendants(y *yaml.Node) (n int) {
	for _, child := range y.Content {
		n += 1 + descendants(child)
	}
	return n
}

var jsonEscape = regexp.MustCompile(`(?i)\\ud[89ab]..\\u....|\\.`)

// unescapeForYAML spells out the two escapes of JSON that the parser lacks: \/ and surrogate pairs.
func unescapeForYAML(escape string) string {
	var text string
	if escape != `\/` && len(escape) != len(`\ud83d\ude00`) || json.Unmarshal([]byte(`"`+escape+`"`), &text) != nil {
		return escape
	}
	return text
}

// spot is a line and a column, in one number that sorts in file order.
type spot int64

func spotAt(line, column int) spot { return spot(line)<<32 | spot(column) }

// scan refuses what is not text, and finds each "!", since the parser drops a bare tag silently.
func (l *loader) scan(file, text string) (bangs []spot, ok bool) {
	at := position{file, 1, 1}
	previous := ' '
	for i, r := range text {
		switch {
		case r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)):
			l.fail(at, "the byte 0x%02x is not UTF-8; save the file as UTF-8", text[i])
			return nil, false
		case r < ' ' && r != '\n' && r != '\t', r == 0x7f:
			l.fail(at, "the control character 0x%02x is not text; save the file as UTF-8", r)
			return nil, false
		case r == '!' && previous != '!':
			bangs = append(bangs, spotAt(at.line, at.column))
		}
		at.column++
		if isLineBreak(r) {
			at.line, at.column = at.line+1, 1
		}
		previous = r
	}
	return bangs, true
}

func isLineBreak(r rune) bool { return r == '\n' || r == '\u0085' || r == '\u2028' || r == '\u2029' }
