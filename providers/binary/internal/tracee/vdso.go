//go:build linux && amd64

package tracee

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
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
	// A function here may be only five bytes long, so the new clock goes over the section headers,
	// which are mapped with the code and which no loader reads.
	clock := base + header.Shoff
	patches := map[uint64][]byte{}
	for _, symbol := range symbols {
		address := base + symbol.Value - file.Progs[0].Vaddr
		switch symbol.Name {
		case "__vdso_clock_gettime":
			patches[clock] = clockCode(sharedAddress+clockAt, clockStep)
			patches[address] = jumpCode(address, clock)
		case "__vdso_getrandom":
			patches[address] = returnFailure // Callers fall back to the system call.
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
