package scenariofile

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/simrun/simrun/internal/prose"
)

type position struct {
	file         string
	line, column int
}

type nodeKind uint8

const (
	null nodeKind = iota
	scalar
	list
	mapping
)

// node is a YAML value with its aliases and merge keys resolved. Scalars stay text, as written.
type node struct {
	position
	text    string
	items   []*node
	entries []entry

	// weight and height are its size and depth with every alias expanded.
	weight, height int
	kind           nodeKind
	quoted         bool
	// rejected is set once a mistake is reported here, and flawed on a document whose YAML has one.
	rejected, flawed bool
}

type entry struct {
	key   string
	at    position
	value *node
}

func (n *node) describe() string {
	switch n.kind {
	case list:
		return "a list"
	case mapping:
		return "a mapping"
	case scalar:
		return prose.Quote(n.text)
	default:
		return "nothing"
	}
}

func (n *node) get(key string) *node {
	for _, e := range n.entries {
		if e.key == key {
			return e.value
		}
	}
	return nil
}

// place is where a path leads, or the nearest enclosing value if it is not found.
type place struct {
	value *node
	// key is where the value's key is written, or the value itself if it has none.
	key             position
	found, rejected bool
}

// locate follows a path such as autoscaler.args[2]. Keys may hold dots.
func (n *node) locate(path string) place {
	p := place{value: n, key: n.position, rejected: n.rejected}
	for path != "" {
		path = strings.TrimPrefix(path, ".")
		var next *node
		length := 0
		if index, _, ok := strings.Cut(path, "]"); ok && strings.HasPrefix(index, "[") {
			if i, err := strconv.Atoi(index[1:]); err == nil && i >= 0 && i < len(p.value.items) {
				next, length = p.value.items[i], len(index)+1
				p.key = next.position
			}
		}
		for _, e := range p.value.entries {
			rest, ok := strings.CutPrefix(path, e.key)
			if ok && len(e.key) > length && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				next, length, p.key = e.value, len(e.key), e.at
			}
		}
		if next == nil {
			return p
		}
		p.value, p.rejected, path = next, p.rejected || next.rejected, path[length:]
	}
	p.found = true
	return p
}

// builder turns the parser's nodes into ours. An alias shares its anchor's node, so a file that
// would expand without end costs no more than its own size.
type builder struct {
	*loader
	file      string
	bangs     []spot
	anchored  map[*yaml.Node]*node
	weight    int
	overLimit bool
}

func (b *builder) build(y *yaml.Node, depth int) *node {
	at := position{b.file, y.Line, y.Column}
	if y.Kind == yaml.AliasNode {
		n := b.anchored[y.Alias]
		if n == nil {
			b.stop(at, "the alias *"+y.Value+" is inside its own anchor")
			return &node{position: at}
		}
		b.charge(at, n.weight, depth+n.height)
		return n
	}
	n := &node{position: at}
	start := b.weight
	b.charge(at, len(y.Value)+1, depth)
	if b.overLimit {
		return n
	}
	switch y.Kind {
	case yaml.SequenceNode:
		n.kind, n.items = list, make([]*node, len(y.Content))
		for i := range y.Content {
			n.items[i] = b.child(y, i, depth)
			n.height = max(n.height, n.items[i].height+1)
		}
	case yaml.MappingNode:
		b.mapping(n, y, depth)
	default:
		n.text, n.quoted = y.Value, y.Style != 0
		if y.Tag != "!!null" {
			n.kind = scalar
		}
	}
	if b.tagged(y) {
		b.reject(n, `YAML reads a leading "!" as a tag, and scenarios use none; quote this expression or value`)
	}
	n.weight = b.weight - start
	if y.Anchor != "" {
		b.anchored[y] = n
	}
	return n
}

// child builds one of y's children and lets go of it, so that the two trees are never both whole.
func (b *builder) child(y *yaml.Node, i, depth int) *node {
	n := b.build(y.Content[i], depth+1)
	y.Content[i] = nil
	return n
}

func (b *builder) tagged(y *yaml.Node) bool {
	column := y.Column
	if y.Anchor != "" {
		column += len("& ") + len(y.Anchor)
	}
	_, bang := slices.BinarySearch(b.bangs, spotAt(y.Line, column))
	return bang || y.Style&yaml.TaggedStyle != 0
}

func (b *builder) mapping(n *node, y *yaml.Node, depth int) {
	n.kind, n.entries = mapping, make([]entry, 0, len(y.Content)/2)
	// places holds, from 1, where each key is among the entries.
	places := map[string]int{}
	var bases []*node
	for i := 0; i+1 < len(y.Content) && !b.overLimit; i += 2 {
		key, value := b.child(y, i, depth), b.child(y, i+1, depth)
		n.height = max(n.height, value.height+1)
		switch {
		case key.kind == list || key.kind == mapping:
			b.fail(key.position, "a key must be a word, not %s; is this a template that was not expanded?", key.describe())
		case key.text == "<<" && !key.quoted && value.kind == list:
			bases = append(bases, value.items...)
		case key.text == "<<" && !key.quoted:
			bases = append(bases, value)
		case places[key.text] != 0:
			b.repeated(key, value, n.entries[places[key.text]-1], depth)
		default:
			places[key.text] = len(n.entries) + 1
			n.entries = append(n.entries, entry{key.text, key.position, value})
		}
	}
	for _, base := range bases {
		if base.kind != mapping && !b.overLimit {
			b.fail(base.position, "the merge key << takes a mapping, not %s", base.describe())
		}
		for _, e := range base.entries {
			if places[e.key] == 0 {
				places[e.key] = len(n.entries) + 1
				n.entries = append(n.entries, e)
			}
		}
	}
}

// repeated reports a key that a mapping already has. A chart's helpers often give a label twice, which does no harm.
func (b *builder) repeated(key, value *node, first entry, depth int) {
	const cause = "duplicate key %s, first given on line %d"
	switch {
	case b.pasted && depth == 1:
		b.fail(key.position, cause+"; put a line of --- between objects", prose.Quote(key.text), first.at.line)
	case !b.pasted || value.kind != scalar || first.value.kind != scalar || value.text != first.value.text:
		b.fail(key.position, cause, prose.Quote(key.text), first.at.line)
	}
}

func (b *builder) charge(at position, weight, depth int) {
	b.weight += weight
	switch {
	case depth > maxDepth:
		b.stop(at, "nested deeper than the limit of 100 levels")
	case b.weight > MaxFileSize:
		b.stop(at, "with its aliases expanded, the file is larger than the limit of 4 MiB")
	}
}

func (b *builder) stop(at position, cause string) {
	if !b.overLimit {
		b.fail(at, "%s", cause)
	}
	b.overLimit = true
}

// word returns the text of the scalar that the keys lead to, or "".
func (n *node) word(keys ...string) string {
	for _, key := range keys {
		n = n.get(key)
		if n == nil {
			return ""
		}
	}
	if n.kind != scalar {
		return ""
	}
	return n.text
}
