package linetable

import (
	"encoding/binary"
	"math"
	"slices"
)

// Function is one function that has code of its own.
type Function struct {
	Entry  uint64
	table  *Table
	record []byte
}

// Position is a line of the source. Function has its package's import path.
type Position struct {
	Function, File string
	Line           int
}

// Stretch is a run of instructions, from Address on, that come from one line.
type Stretch struct {
	Address uint64
	Position
}

// Where the fields of a function's record are, in bytes.
const (
	nameAt       = 4
	filesAt      = 20
	linesAt      = 24
	tableCountAt = 28
	unitAt       = 32
)

// Which of the lists that follow a record tell of inlined calls.
const (
	inlineIndexTable = 2
	inlineTreeExtra  = 3
)

// Name has the package's import path.
func (f Function) Name() string { return text(f.table.names, u32(f.record, nameAt)) }

// File is the one that declares it. Its first instruction can be from another, if that was inlined.
func (f Function) File() string {
	positions := f.Positions(f.Entry)
	return positions[len(positions)-1].File
}

// Positions returns an instruction's line, and then that of each inlined call that led to it.
func (f Function) Positions(address uint64) (positions []Position) {
	lines := f.lines()
	for {
		position, callSite := lines.at(address)
		positions = append(positions, position)
		if callSite == 0 {
			return positions
		}
		address = callSite
	}
}

// Stretches divides the function's instructions by the line that they come from.
func (f Function) Stretches() (stretches []Stretch) {
	lines := f.lines()
	var starts []uint64
	for _, s := range slices.Concat(lines.files, lines.numbers, lines.inlined) {
		starts = append(starts, s.from)
	}
	slices.Sort(starts)
	for _, address := range slices.Compact(starts) {
		position, _ := lines.at(address)
		stretches = append(stretches, Stretch{address, position})
	}
	return stretches
}

// lines holds a function's three tables from addresses to values.
type lines struct {
	Function
	files, numbers, inlined steps
	tree                    []byte
}

func (f Function) lines() lines {
	l := lines{Function: f}
	l.files, l.numbers = f.decode(u32(f.record, filesAt)), f.decode(u32(f.record, linesAt))
	head := 40
	if f.table.modern {
		head = 44
	}
	tables, extras := int(u32(f.record, tableCountAt)), int(f.record[head-1])
	if tables <= inlineIndexTable || extras <= inlineTreeExtra {
		return l
	}
	if tree := u32(f.record, head+4*(tables+inlineTreeExtra)); tree != math.MaxUint32 {
		l.tree, l.inlined = f.table.extras[tree:], f.decode(u32(f.record, head+4*inlineIndexTable))
	}
	return l
}

// at returns an instruction's line and, if it was inlined, the address that stands for the call.
func (l lines) at(address uint64) (position Position, callSite uint64) {
	position = Position{Function: l.Name(), File: l.fileName(l.files.at(address)), Line: l.numbers.at(address)}
	index := l.inlined.at(address)
	if index < 0 {
		return position, 0
	}
	// An entry of the tree has the name and then the call site, after fields that Go 1.20 dropped.
	at := 20*index + 12
	if l.table.modern {
		at = 16*index + 4
	}
	position.Function = text(l.table.names, u32(l.tree, at))
	return position, l.Entry + uint64(u32(l.tree, at+4))
}

func (f Function) fileName(index int) string {
	if index < 0 {
		return ""
	}
	at := u32(f.table.units, 4*(int(u32(f.record, unitAt))+index))
	if at == math.MaxUint32 {
		return ""
	}
	return text(f.table.files, at)
}

// steps give a value to each address, from one step to the next.
type steps []step

type step struct {
	from  uint64
	value int
}

func (all steps) at(address uint64) int {
	next, _ := slices.BinarySearchFunc(all, address, func(s step, address uint64) int {
		if s.from > address {
			return 1
		}
		return -1
	})
	if next == 0 {
		return -1
	}
	return all[next-1].value
}

// decode reads pairs of a change in value and a length.
func (f Function) decode(at uint32) (all steps) {
	if at == 0 {
		return nil
	}
	data, next := f.table.steps[at:], step{f.Entry, -1}
	for {
		change, n := binary.Varint(data)
		if change == 0 && len(all) > 0 {
			return all
		}
		length, m := binary.Uvarint(data[n:])
		data = data[n+m:]
		next.value += int(change)
		all = append(all, next)
		next.from += length * f.table.quantum
	}
}
