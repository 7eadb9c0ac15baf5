package invariants

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
)

var environment = sync.OnceValue(func() *cel.Env {
	mapOf := func(name string) *cel.Type { return cel.MapType(cel.StringType, cel.ObjectType("invariants."+name)) }
	env, err := cel.NewEnv(
		ext.NativeTypes(
			ext.ParseStructTags(true),
			reflect.TypeFor[Group](),
			reflect.TypeFor[Node](),
			reflect.TypeFor[Workload](),
			reflect.TypeFor[waits](),
		),
		cel.CrossTypeNumericComparisons(true),
		cel.Variable("now", cel.DurationType),
		cel.Variable("nodeHours", cel.DoubleType),
		cel.Variable("cost", cel.DoubleType),
		cel.Variable("evictions", cel.IntType),
		cel.Variable("podWait", cel.ObjectType("invariants.waits")),
		cel.Variable("groups", mapOf("Group")),
		cel.Variable("nodes", mapOf("Node")),
		cel.Variable("workloads", mapOf("Workload")),
		cel.Variable("calls", cel.MapType(cel.StringType, cel.IntType)),
	)
	if err != nil {
		panic(err)
	}
	return env
})

func inCEL[Facts Group | Node | Workload](find func(string) *Facts) func(string) ref.Val {
	return func(name string) ref.Val {
		if facts := find(name); facts != nil {
			return environment().CELTypeAdapter().NativeToValue(facts)
		}
		return nil
	}
}

// expression is a compiled assertion.
type expression struct {
	program cel.Program
	// references holds the entries that it names outright.
	references           []reference
	usesClock, usesCalls bool
}

// reference is TABLE[KEY] or TABLE[KEY].FIELD, or one of the figures, which has no key.
type reference struct{ table, key, field string }

var (
	// figures are the variables that sum up the whole run so far.
	figures = []string{"nodeHours", "cost", "evictions", "podWait"}
	// clocked are the variables and fields that change while nothing happens.
	clocked = []string{"now", "oldest", "nodeHours", "cost", "podWait"}
)

// costLimit ends an expression whose loops would run for minutes.
const costLimit = 10_000_000

func compile(source string) (*expression, error) {
	checked, issues := environment().Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf(
			"%s, at character %d of the expression",
			strings.TrimSuffix(first.Message, " (in container '')"),
			first.Location.Column()+1,
		)
	}
	if !checked.OutputType().IsExactType(cel.BoolType) {
		return nil, fmt.Errorf(
			"the expression must be true or false, but is of type %s; compare it with something",
			checked.OutputType(),
		)
	}
	e := &expression{}
	var options []cel.ProgramOption
	for _, part := range ast.MatchDescendants(ast.NavigateAST(checked.NativeRep()), ast.AllMatcher()) {
		switch part.Kind() {
		case ast.ComprehensionKind:
			options = []cel.ProgramOption{cel.CostLimit(costLimit)}
		case ast.SelectKind:
			e.usesClock = e.usesClock || slices.Contains(clocked, part.AsSelect().FieldName())
		case ast.IdentKind:
			e.usesClock = e.usesClock || slices.Contains(clocked, part.AsIdent())
			e.usesCalls = e.usesCalls || part.AsIdent() == "calls"
			if r, ok := referenceAt(part); ok && !slices.Contains(e.references, r) {
				e.references = append(e.references, r)
			}
		}
	}
	var err error
	e.program, err = environment().Program(checked, options...)
	return e, err
}

func referenceAt(ident ast.NavigableExpr) (reference, bool) {
	r := reference{table: ident.AsIdent()}
	entry, ok := ident.Parent()
	if slices.Contains(figures, r.table) {
		if ok && entry.Kind() == ast.SelectKind {
			r.field = entry.AsSelect().FieldName()
		}
		return r, true
	}
	if !ok || !slices.Contains([]string{"groups", "nodes", "workloads", "calls"}, r.table) {
		return r, false
	}
	switch {
	case entry.Kind() == ast.SelectKind:
		r.key = entry.AsSelect().FieldName()
	case entry.Kind() == ast.CallKind && entry.AsCall().FunctionName() == operators.Index:
		key, literal := entry.AsCall().Args()[1].AsLiteral().(types.String)
		if !literal {
			return r, false
		}
		r.key = string(key)
	default:
		return r, false
	}
	if field, ok := entry.Parent(); ok && field.Kind() == ast.SelectKind {
		r.field = field.AsSelect().FieldName()
	}
	return r, true
}

func (e *expression) eval(f *facts) (bool, error) {
	result, _, err := e.program.Eval(f)
	if err != nil {
		return false, err
	}
	holds, ok := result.(types.Bool)
	if !ok {
		return false, errors.New("it is neither true nor false")
	}
	return bool(holds), nil
}

// values tells what the expression's references are now.
func (e *expression) values(f *facts) string {
	var told []string
	for _, r := range e.references {
		var v ref.Val
		name := r.key
		if slices.Contains(figures, r.table) {
			figure, _ := f.ResolveName(r.table)
			v, name = figure.(ref.Val), r.table
		} else {
			v = f.tables[r.table].find(r.key)
		}
		if object, ok := v.(traits.Indexer); ok && r.field != "" {
			v, name = object.Get(types.String(r.field)), name+"."+r.field
		} else if ok || v == nil {
			continue
		}
		told = append(told, fmt.Sprintf("%s is %v", name, v.Value()))
	}
	if len(told) == 0 {
		return ""
	}
	return ": " + strings.Join(told, ", ")
}
