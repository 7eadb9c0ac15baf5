// Package linetable reads the table in which Go keeps the function, file and line of each
// instruction. A stripped binary still has it. debug/gosym reads it too, but it knows nothing of
// inlined calls, and cannot list the instructions of a line.
package linetable

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"
)

// The first word of the table tells its layout.
const (
	sinceGo118 = 0xfffffff0
	sinceGo120 = 0xfffffff1
)

// Table is the line table of one 64-bit Linux program.
type Table struct {
	modern bool
	// quantum is the unit in which lengths of code are counted, in bytes.
	quantum uint64
	// The parts of the table, each from its start to the table's end.
	names, units, files, steps, functions []byte
	count                                 int
	// text is the address from which the offsets of functions count.
	text uint64
	// extras is the data that functions point to, which holds their trees of inlined calls.
	extras []byte
}

// Open reads a program's table. Its errors say why a sound program has none that can be used.
func Open(path string) (t *Table, err error) {
	program, err := elf.Open(path)
	if err != nil {
		return nil, err
	}
	defer program.Close()
	if program.Type != elf.ET_EXEC {
		return nil, errors.New("it is position-independent; build it without -buildmode=pie")
	}
	section := program.Section(".gopclntab")
	if section == nil {
		return nil, errors.New("its line table has been removed")
	}
	data, err := section.Data()
	if err != nil {
		return nil, err
	}
	if len(data) < 72 || u32(data, 0) != sinceGo118 && u32(data, 0) != sinceGo120 {
		return nil, errors.New("its line table is from a Go before 1.18, or from one newer than this simrun knows")
	}
	defer func() {
		// Every offset comes from the file, so a damaged one indexes out of range.
		if cause := recover(); cause != nil {
			t, err = nil, fmt.Errorf("its line table is damaged: %v", cause)
		}
	}()
	t = &Table{modern: u32(data, 0) == sinceGo120, quantum: uint64(data[6]), count: int(word(data, 1))}
	t.names, t.units, t.files = data[word(data, 4):], data[word(data, 5):], data[word(data, 6):]
	t.steps, t.functions = data[word(data, 7):], data[word(data, 8):]
	return t, t.readModule(program, section.Addr)
}

// readModule finds the runtime's own record of the program, which begins with the table's address.
func (t *Table) readModule(program *elf.File, table uint64) error {
	const textAt, typesFrom, length = 22, 35, 48 // in words
	start := binary.LittleEndian.AppendUint64(nil, table)
	for _, name := range []string{".go.module", ".noptrdata"} {
		section := program.Section(name)
		if section == nil {
			continue
		}
		data, err := section.Data()
		if err != nil {
			return err
		}
		at := bytes.Index(data, start)
		if at < 0 {
			continue
		}
		var record [length]uint64
		for i := range record {
			record[i] = word(data[at:], i)
		}
		t.text = record[textAt]
		// Releases of Go add fields, but the extras' address always follows a repeat of the types' address.
		for i := typesFrom + 1; i < length-1; i++ {
			if slices.Contains(record[typesFrom:i], record[i]) {
				return t.readExtras(program, record[i+1])
			}
		}
	}
	return errors.New("the Go runtime's record of it was not found")
}

func (t *Table) readExtras(program *elf.File, address uint64) error {
	for _, section := range program.Sections {
		if section.Addr <= address && address < section.Addr+section.Size {
			t.extras = make([]byte, section.Addr+section.Size-address)
			_, err := section.ReadAt(t.extras, int64(address-section.Addr))
			return err
		}
	}
	return errors.New("its trees of inlined calls were not found")
}

// Functions yields every function that has code of its own, by address.
func (t *Table) Functions() iter.Seq[Function] {
	return func(yield func(Function) bool) {
		for i := 0; i < t.count && yield(t.function(i)); {
			i++
		}
	}
}

// Find returns the function that holds an instruction.
func (t *Table) Find(address uint64) (Function, bool) {
	next := sort.Search(t.count+1, func(i int) bool { return t.entry(i) > address })
	if next == 0 || next > t.count {
		return Function{}, false
	}
	return t.function(next - 1), true
}

func (t *Table) entry(i int) uint64 { return t.text + uint64(u32(t.functions, 8*i)) }

func (t *Table) function(i int) Function {
	return Function{table: t, Entry: t.entry(i), record: t.functions[u32(t.functions, 8*i+4):]}
}

func u32(data []byte, at int) uint32 { return binary.LittleEndian.Uint32(data[at:]) }
func word(data []byte, i int) uint64 { return binary.LittleEndian.Uint64(data[8*i:]) }

func text(data []byte, at uint32) string {
	before, _, _ := bytes.Cut(data[at:], []byte{0})
	return string(before)
}
