//go:build linux && (amd64 || arm64)

package tracee

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// Keys of the auxiliary vector.
const (
	atRandom = 25
	atVDSO   = 33
)

// replaceClockAndSeed takes over the two things that the kernel gives a program without a system
// call: the bytes that seed Go's maps and selects, and the vDSO's clock and randomness.
func (p *Process) replaceClockAndSeed(t *thread) error {
	vector, err := os.ReadFile("/proc/" + strconv.Itoa(t.id) + "/auxv")
	if err != nil {
		return err
	}
	aux := map[uint64]uint64{}
	for ; len(vector) >= 16; vector = vector[16:] {
		aux[binary.NativeEndian.Uint64(vector)] = binary.NativeEndian.Uint64(vector[8:])
	}
	if err := p.writeRandom(aux[atRandom], 16); err != nil {
		return fmt.Errorf("seed the program: %w", err)
	}
	if aux[atVDSO] == 0 {
		return nil // The clock is then read by a system call, which the filter stops.
	}
	if err := p.patchVDSO(t, aux[atVDSO]); err != nil {
		return fmt.Errorf("replace the vDSO's clock: %w", err)
	}
	return nil
}

func (p *Process) patchVDSO(t *thread, base uint64) error {
	const largestImage = 1 << 20
	image := io.NewSectionReader(p.memory, int64(base), largestImage)
	var header elf.Header64
	if err := binary.Read(image, binary.NativeEndian, &header); err != nil {
		return err
	}
	file, err := elf.NewFile(image)
	if err != nil {
		return err
	}
	symbols, err := file.DynamicSymbols()
	if err != nil {
		return err
	}
	// A function here may be only one jump long, so the new code goes over the section headers,
	// which are mapped with the code and which no loader reads.
	refusal := base + header.Shoff
	clock := refusal + uint64(len(returnFailure))
	patches := map[uint64][]byte{}
	for _, symbol := range symbols {
		address := base + symbol.Value - file.Progs[0].Vaddr
		switch symbol.Name {
		case clockSymbol:
			patches[clock] = clockCode(sharedAddress+clockAt, clockStep)
			patches[address] = redirect(address, symbol.Size, clock)
		case randomSymbol:
			patches[refusal] = returnFailure // Callers fall back to the system call.
			patches[address] = redirect(address, symbol.Size, refusal)
		}
	}
	if patches[clock] == nil {
		return errors.New("it has no clock_gettime")
	}
	for address, code := range patches {
		if _, err := unix.PtracePokeText(t.id, uintptr(address), code); err != nil {
			return err
		}
	}
	return nil
}

// redirect is a new start for a function. One that has no room for a landing pad had none before.
func redirect(function, size, to uint64) []byte {
	pad := uint64(len(landingPad))
	if size <= pad {
		return jumpCode(function, to)
	}
	return slices.Concat(landingPad, jumpCode(function+pad, to))
}
