package scenariofile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// Setting is a value, as YAML, for what a dotted path leads to. An item of a list goes by its name, and an
// autoscaler's flag by its own: workloads.api.replicas, autoscaler.args.expander.
type Setting struct{ Path, Value string }

// SplitValues splits a list of values at the commas that are outside brackets and quotes.
func SplitValues(text string) (values []string, err error) {
	var all []yaml.Node
	if err := yaml.Unmarshal([]byte("["+text+"]"), &all); err != nil {
		return nil, errors.New("separate the values with commas, and quote one that has a comma or a bracket of its own")
	}
	for _, n := range all {
		written, err := yaml.Marshal(&n)
		if err != nil {
			return nil, err
		}
		values = append(values, strings.TrimSpace(string(written)))
	}
	return values, nil
}

// Vary loads the scenario that starts on a line of a sound file, as if the settings had been written there. So a
// default that follows from one of them changes with it.
func Vary(file string, data []byte, line int, settings []Setting, cat catalog.Catalog) (*scenarios.Scenario, error) {
	l := &loader{}
	var unmatched error
	l.edit = func(root *node) {
		if root.line != line {
			return
		}
		if objects := root.get("objects"); objects != nil {
			l.gatherObjects(objects)
		}
		for _, s := range settings {
			edited, err := l.set(root, s)
			if err != nil {
				unmatched = fmt.Errorf("%s: %w", s.Path, err)
				return
			}
			*root = *edited
		}
	}
	all, _, err := l.load(file, data, cat)
	var mistakes Mistakes
	if unmatched != nil {
		return nil, unmatched
	} else if errors.As(err, &mistakes) {
		var words []string
		for _, s := range settings {
			words = append(words, s.Path+"="+s.Value)
		}
		return nil, fmt.Errorf("%s: %s", strings.Join(words, " "), mistakes[0].Message)
	}
	return all[slices.IndexFunc(all, func(sc *scenarios.Scenario) bool { return sc.Line == line })], nil
}

// flagPath matches a path to one flag of a program.
var flagPath = regexp.MustCompile(`^((?:autoscaler|alongside\.([^.]+))\.args)\.(.*)`)

func (l *loader) set(root *node, s Setting) (*node, error) {
	values := l.parse(root.file, []byte(s.Value))
	if len(values) != 1 {
		return nil, fmt.Errorf("%s is not one value", prose.Quote(s.Value))
	}
	match := flagPath.FindStringSubmatch(s.Path)
	if match == nil {
		return l.withValue(root, s.Path, values[0], pathSoFar{root: root})
	}
	flags, flag, at := match[1], match[3], match[1]
	if others := root.get("alongside"); match[2] != "" && others != nil {
		i, _, err := itemOn(others, match[2], pathSoFar{root, "alongside."})
		if err != nil {
			return nil, err
		}
		at = index("alongside", i) + ".args"
	}
	var written scenarios.Autoscaler
	if p := root.locate(at); p.found {
		for _, arg := range p.value.items {
			written.Args = append(written.Args, arg.text)
		}
	}
	merged, err := WithArgs(written, []string{"--" + strings.TrimLeft(flag, "-") + "=" + values[0].text})
	if err != nil {
		return nil, err
	}
	args := &node{position: root.position, kind: list}
	for _, arg := range merged.Args {
		args.items = append(args.items, &node{position: root.position, kind: scalar, text: arg, quoted: true})
	}
	return l.withValue(root, flags, args, pathSoFar{root: root})
}

// pathSoFar is the part of a path that has matched, with its last dot.
type pathSoFar struct {
	root *node
	text string
}

// freeKeys are the mappings whose keys may hold dots, and have no mapping below them.
var freeKeys = []string{
	"labels",
	"annotations",
	"env",
	"model",
	"cloudTags",
	"nodeSelector",
	"limits",
	"requests",
	"data",
}

// withValue returns a copy of n with a value at the end of a path. An alias may share n, so it is left as it is.
func (l *loader) withValue(n *node, path string, value *node, before pathSoFar) (_ *node, err error) {
	if path == "" {
		return value, nil
	}
	n = new(*n)
	if strings.HasSuffix(before.text, "autoscaler.config.") && n.kind == scalar {
		l.include(n)
	}
	into := func(child *node, name string) (*node, error) {
		rest := strings.TrimPrefix(path[len(name):], ".")
		return l.withValue(child, rest, value, pathSoFar{before.root, before.text + name + "."})
	}
	if n.kind == list {
		i, name, err := itemOn(n, path, before)
		if err != nil {
			return nil, err
		}
		n.items = slices.Clone(n.items)
		n.items[i], err = into(n.items[i], name)
		return n, err
	}
	if n.kind == scalar {
		return nil, fmt.Errorf("%s is a single value, with nothing under it", strings.TrimSuffix(before.text, "."))
	}
	n.kind, n.entries = mapping, slices.Clone(n.entries)
	i := slices.IndexFunc(n.entries, func(e entry) bool { return startsPath(path, e.key) })
	if i < 0 {
		// A key that the file leaves to its default is added, and the loader then says whether there is such a key.
		key, _, _ := strings.Cut(path, ".")
		if slices.ContainsFunc(freeKeys, func(free string) bool { return strings.HasSuffix("."+before.text, "."+free+".") }) {
			key = path
		}
		added := &node{position: n.position}
		if before.text == "" && slices.Contains(namedLists, key) {
			added.kind = list
		}
		i, n.entries = len(n.entries), append(n.entries, entry{key, n.position, added})
	}
	n.entries[i].value, err = into(n.entries[i].value, n.entries[i].key)
	return n, err
}

var namedLists = []string{"groups", "workloads", "objects", "alongside"}

func startsPath(path, name string) bool {
	return name != "" && (path == name || strings.HasPrefix(path, name+"."))
}

// namesInPath returns what a path may call an item of a list, the shortest first. The last is its place, from 0.
func namesInPath(item *node, place int) (names []string) {
	if name := item.word("metadata", "name"); name != "" {
		names = []string{name, item.word("kind") + "/" + name}
		if namespace := item.word("metadata", "namespace"); namespace != "" {
			names = append(names, namespace+"/"+name, item.word("kind")+"/"+namespace+"/"+name)
		}
	} else if name := cmp.Or(item.word("name")+item.word("key"), item.word("kind")); name != "" {
		names = []string{name}
	}
	return append(names, strconv.Itoa(place))
}

// itemOn returns the item of a list that a path starts with. Of several with one name, it is the one that has
// most of the rest of the path.
func itemOn(n *node, path string, before pathSoFar) (place int, name string, err error) {
	var named []int
	for i, item := range n.items {
		for _, own := range namesInPath(item, i) {
			if !startsPath(path, own) || len(own) < len(name) {
				continue
			} else if len(own) > len(name) {
				name, named = own, nil
			}
			named = append(named, i)
		}
	}
	if len(named) == 0 {
		return 0, "", noItem(n, path, before)
	}
	for rest := path[len(name):] + "."; rest != ""; {
		rest = rest[:strings.LastIndexByte(rest, '.')]
		having := slices.DeleteFunc(slices.Clone(named), func(i int) bool { return !n.items[i].locate(rest).found })
		if len(having) == 1 {
			return having[0], name, nil
		}
	}
	var choices []string
	for _, i := range named {
		names := namesInPath(n.items[i], i)
		if len(names) > 2 {
			names = names[:len(names)-1]
		}
		choices = append(choices, before.text+names[len(names)-1]+path[len(name):])
	}
	return 0, "", fmt.Errorf("several items are called %s; write one of %s", name, strings.Join(choices, ", "))
}

// noItem names the nearest path that does match.
func noItem(n *node, path string, before pathSoFar) error {
	word, _, _ := strings.Cut(path, ".")
	names := func(n *node) (all []string) {
		for i, item := range n.items {
			all = append(all, namesInPath(item, i)[0])
		}
		return all
	}
	missing := fmt.Sprintf("%s has no %s", strings.TrimSuffix(before.text, "."), prose.Quote(word))
	if near := prose.Nearest(word, names(n)); near != "" {
		return fmt.Errorf("%s; did you mean %s?", missing, before.text+near+path[len(word):])
	}
	for _, other := range namedLists {
		if items := before.root.get(other); items != nil && slices.Contains(names(items), word) {
			return fmt.Errorf("%s; did you mean a path under %s.%s?", missing, other, word)
		}
	}
	return fmt.Errorf("%s; %s", missing, prose.Suggest(word, slices.Compact(names(n))))
}
