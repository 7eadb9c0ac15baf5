package catalog

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/simrun/simrun/scenarios"
)

// Provider says how cluster-autoscaler's provider for a cloud is configured.
type Provider struct {
	// Flags must be on its command line, in place of any of the same name.
	Flags []string
	// Config is the text of the file that --cloud-config names, if it needs one.
	Config string
	// Configure, if not nil, derives more from all of a scenario's groups, or says why it cannot run with them.
	Configure func([]scenarios.Group) (Setup, error)
	// Options are flags of this provider alone, which an exploration tries.
	Options []string

	// GPULabel is the label whose value --gpu-total takes for the type of a node's GPUs.
	GPULabel string
	// OptionPrefix starts the tags or annotations by which a group overrides a flag. It may be empty.
	OptionPrefix string
	// SelfDeclaring is set if the groups themselves say that they are managed, so that --nodes has no effect.
	SelfDeclaring bool
	// GroupID returns what --nodes calls a group, and ParseGroupID reads that back, giving its usual
	// spelling too. Both are nil if that is the group's name. With GroupID alone there is one spelling.
	GroupID      func(scenarios.Group) string
	ParseGroupID func(text string) (name, id string, err error)

	Discovery Discovery
}

// Setup is what a provider is given for one scenario.
type Setup struct {
	// Env holds variables, as NAME=VALUE.
	Env []string
	// Config is the text of the file that --cloud-config names.
	Config string
}

// Discovery is the grammar of --node-group-auto-discovery on one cloud. It is zero if there is none.
type Discovery struct {
	// Form shows the grammar, as in asg:tag=KEY[=VALUE],... Parse reads what follows its first colon.
	Form  string
	Parse func(settings string) (Selector, error)
	// Describe returns what a Selector is held against.
	Describe func(scenarios.Group) Discoverable
	// Hint ends the message about a flag that finds no group.
	Hint string
	// Example returns a value that finds the managed groups, given the start that their names share.
	Example func(namePrefix string) string
	// AnyTag is set if a group's owner can give it whatever tags a flag asks for.
	AnyTag bool
	// Exclusive is set if it cannot be used beside --nodes.
	Exclusive bool
	// InPlaceOfNodes, if set, returns the value to give upstream's provider for groups that --nodes cannot name.
	InPlaceOfNodes func([]scenarios.Group) string
}

// ErrMalformed is Parse's error when the grammar says all that there is to say.
var ErrMalformed = errors.New("malformed")

// Discoverable is what discovery can see of a group.
type Discoverable struct {
	Name, Namespace string
	Tags            map[string]string
}

// Selector is one discovery flag. Its zero value finds every group.
type Selector struct {
	Name      *regexp.Regexp
	Namespace string
	// Tags holds the keys that a group must have, each with the values that will do. With none, any will.
	Tags map[string][]string
	// Bounds is set if the flag gives them to the groups that it finds.
	Bounds *Range
}

// Finds reports whether the flag discovers a group.
func (s Selector) Finds(g Discoverable) bool {
	for key, wanted := range s.Tags {
		if value, ok := g.Tags[key]; !ok || len(wanted) > 0 && !slices.Contains(wanted, value) {
			return false
		}
	}
	return (s.Name == nil || s.Name.MatchString(g.Name)) && (s.Namespace == "" || s.Namespace == g.Namespace)
}

// Read parses the whole value of a flag.
func (d Discovery) Read(value string) (Selector, error) {
	kind, _, _ := strings.Cut(d.Form, ":")
	settings, ok := strings.CutPrefix(value, kind+":")
	selector, err := d.Parse(settings)
	switch {
	case !ok || errors.Is(err, ErrMalformed):
		return Selector{}, fmt.Errorf("%q is not %s", value, d.Form)
	case err != nil:
		return Selector{}, fmt.Errorf("%q is not %s: %w", value, d.Form, err)
	}
	return selector, nil
}

// Pairs reads k=v,k=v, and reports whether every key had a value.
func Pairs(list string) (values map[string]string, complete bool) {
	values, complete = map[string]string{}, true
	for item := range strings.SplitSeq(list, ",") {
		if item != "" {
			key, value, ok := strings.Cut(item, "=")
			values[key], complete = value, complete && ok
		}
	}
	return values, complete
}

// Range is a least and a greatest amount.
type Range struct{ Min, Max int }

// ParseRange reads two whole numbers of 0 or more, of which the first is no greater.
func ParseRange(least, most string) (Range, error) {
	low, err := strconv.Atoi(least)
	if err != nil || low < 0 {
		return Range{}, fmt.Errorf("the minimum %q is not a whole number of 0 or more", least)
	}
	high, err := strconv.Atoi(most)
	if err != nil || high < 0 {
		return Range{}, fmt.Errorf("the maximum %q is not a whole number of 0 or more", most)
	}
	if low > high {
		return Range{}, fmt.Errorf("the minimum %d is above the maximum %d", low, high)
	}
	return Range{low, high}, nil
}
