package source

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
)

// Code lists the functions of an autoscaler's own packages, by file and line. A line's index is its
// place among the lines of all of them.
type Code []Function

// Function is a declared function, with its closures.
type Function struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Lines are those that compile to instructions, and Reached those of them that have run.
	Lines   []int `json:"lines"`
	Reached []int `json:"reached,omitempty"`
}

// Tally follows which lines one run reaches, by their indexes.
type Tally struct {
	// Skip holds the lines that need no watching, since an earlier run has reached them.
	Skip    []int
	Reached []int
}

// With returns a copy in which the lines with these indexes have been reached.
func (code Code) With(reached map[int]bool) Code {
	code, index := slices.Clone(code), 0
	for i := range code {
		code[i].Reached = nil
		for _, line := range code[i].Lines {
			if reached[index] {
				code[i].Reached = append(code[i].Reached, line)
			}
			index++
		}
	}
	return code
}

// Merge returns the functions of both, with the lines that either has reached.
func (code Code) Merge(other Code) (merged Code) {
	places := map[[2]string]int{}
	for _, f := range slices.Concat(code, other) {
		key := [2]string{f.File, f.Name}
		i, seen := places[key]
		if !seen {
			places[key], merged = len(merged), append(merged, f)
			continue
		}
		merged[i].Reached = slices.Compact(slices.Sorted(slices.Values(slices.Concat(merged[i].Reached, f.Reached))))
	}
	merged.Sort()
	return merged
}

// Sort orders the functions by file and line.
func (code Code) Sort() {
	slices.SortFunc(code, func(a, b Function) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Lines[0]-b.Lines[0], cmp.Compare(a.Name, b.Name))
	})
}

// Package is how much of one package has run.
type Package struct {
	Package        string
	Lines, Reached int
}

// Entered reports whether more of it has run than what registers it.
func (p Package) Entered() bool { return p.Reached > p.Lines/20 }

// Packages sums the functions up by import path.
func (code Code) Packages() []Package {
	sums := map[string]Package{}
	for _, f := range code {
		name := path.Dir(f.File)
		sums[name] = Package{name, sums[name].Lines + len(f.Lines), sums[name].Reached + len(f.Reached)}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b Package) int { return cmp.Compare(a.Package, b.Package) })
}

// Unentered returns the functions of which no line has run, largest first. It leaves out the packages
// that were hardly entered, such as the providers of other clouds.
func (code Code) Unentered() Code {
	entered := map[string]bool{}
	for _, p := range code.Packages() {
		entered[p.Package] = p.Entered()
	}
	code = slices.DeleteFunc(slices.Clone(code), func(f Function) bool {
		return len(f.Reached) > 0 || !entered[path.Dir(f.File)]
	})
	slices.SortStableFunc(code, func(a, b Function) int { return len(b.Lines) - len(a.Lines) })
	return code
}

// WriteProfile writes what go tool cover reads, with one block for each line.
func (code Code) WriteProfile(w io.Writer) error {
	const lastColumn = 1000
	profile := []byte("mode: set\n")
	for _, f := range code {
		for _, line := range f.Lines {
			count := 0
			if slices.Contains(f.Reached, line) {
				count = 1
			}
			profile = fmt.Appendf(profile, "%s:%d.1,%[2]d.%d 1 %d\n", f.File, line, lastColumn, count)
		}
	}
	_, err := w.Write(profile)
	return err
}
