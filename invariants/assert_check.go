package invariants

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/simrun/simrun/internal/catalog"
	"github.com/simrun/simrun/internal/load/manifest"
	"github.com/simrun/simrun/internal/load/nodeshape"
	"github.com/simrun/simrun/internal/prose"
	"github.com/simrun/simrun/scenarios"
)

// checkAssertions compiles a scenario's assertions and checks the names in them. Ops are its cloud's.
func checkAssertions(sc *scenarios.Scenario, ops []catalog.Op) (problems []catalog.Problem) {
	names := map[string][]string{}
	for _, g := range sc.AllGroups() {
		names["groups"] = append(names["groups"], g.Name)
	}
	for _, wl := range manifest.ResolveAll(sc, nodeshape.Naming{}).Workloads {
		names["workloads"] = append(names["workloads"], wl.Name)
	}
	for i, a := range sc.Assert {
		if source(a) == "" {
			continue // The loader has refused it.
		}
		key := "always"
		if a.Eventually != "" {
			key = "eventually"
		} else if a.Finally != "" {
			key = "finally"
		}
		for _, complaint := range checkExpression(source(a), names, ops) {
			problems = append(problems, catalog.Problem{Path: fmt.Sprintf("assert[%d].%s", i, key), Message: complaint})
		}
	}
	return problems
}

func checkExpression(source string, names map[string][]string, ops []catalog.Op) (complaints []string) {
	e, err := compile(source)
	if err != nil {
		return []string{err.Error() + hint(source, err.Error(), names)}
	}
	for _, r := range e.references {
		switch r.table {
		case "calls":
			if !slices.ContainsFunc(ops, func(op catalog.Op) bool { return op.Matches(r.key) }) {
				var known []string
				for _, op := range ops {
					known = append(known, op.Name)
				}
				complaints = append(
					complaints,
					fmt.Sprintf("no operation on this cloud matches %q; %s", r.key, prose.Suggest(r.key, known)),
				)
			}
		case "nodes":
			cut := max(strings.LastIndexByte(r.key, '-'), 0)
			if n, err := strconv.Atoi(r.key[min(cut+1, len(r.key)):]); err != nil || r.key != r.key[:cut]+"-"+strconv.Itoa(n) {
				complaints = append(
					complaints,
					fmt.Sprintf("%q is no node's name; write GROUP-N, as in %q", r.key, names["groups"][0]+"-0"),
				)
			} else if !slices.Contains(names["groups"], r.key[:cut]) {
				complaints = append(
					complaints,
					fmt.Sprintf("the node %q belongs to no group; %s", r.key, prose.Suggest(r.key[:cut], names["groups"])),
				)
			}
		case "groups", "workloads":
			if !slices.Contains(names[r.table], r.key) {
				complaints = append(
					complaints,
					fmt.Sprintf("%s has no %q; %s", r.table, r.key, prose.Suggest(r.key, names[r.table])),
				)
			}
		}
	}
	return slices.Compact(complaints)
}

var fields = map[string][]string{
	"groups":    fieldsOf[Group](),
	"nodes":     fieldsOf[Node](),
	"workloads": fieldsOf[Workload](),
	"podWait":   fieldsOf[waits](),
}

func fieldsOf[Facts any]() (names []string) {
	for field := range reflect.TypeFor[Facts]().Fields() {
		names = append(names, field.Tag.Get("cel"))
	}
	return names
}

// hint names the likely fix for an expression that does not compile.
func hint(source, message string, names map[string][]string) string {
	for _, table := range []string{"groups", "workloads"} {
		for _, name := range names[table] {
			if strings.ContainsAny(name, "-.") && strings.Contains(source, table+"."+name) {
				return fmt.Sprintf("; write %s[%q]", table, name)
			}
		}
	}
	if strings.Contains(source, "nodes.") && strings.Contains(source, "-") {
		return fmt.Sprintf("; write nodes[%q]", names["groups"][0]+"-0")
	}
	_, word, _ := strings.Cut(message, "'")
	word, _, _ = strings.Cut(word, "'")
	switch {
	case strings.Contains(message, "token recognition error at: '="):
		return "; compare with =="
	case strings.Contains(message, "token recognition error") && strings.ContainsFunc(source, func(r rune) bool { return r > unicode.MaxASCII }):
		return "; retype any curly quote or no-break space that was pasted in"
	case strings.HasPrefix(message, "undefined field"):
		var valid []string
		for _, table := range []string{"groups", "nodes", "workloads", "podWait"} {
			if strings.Contains(source, table) {
				valid = append(valid, fields[table]...)
			}
		}
		return "; " + prose.Suggest(word, valid)
	case strings.HasPrefix(message, "undeclared reference"):
		return "; " + prose.Suggest(word, append([]string{"groups", "nodes", "workloads", "calls", "now"}, figures...))
	case strings.Contains(source, "now") || strings.Contains(source, "oldest") || strings.Contains(source, "podWait"):
		return `; write a length of time as duration("10m")`
	}
	return ""
}
