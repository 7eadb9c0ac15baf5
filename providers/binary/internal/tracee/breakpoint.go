//go:build linux && (amd64 || arm64)

package tracee

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"
)

// breakpoint is an instruction whose start has been replaced by a trap. The program's clock
// stands still while it is handled, and the same thread goes on, so the program cannot tell.
type breakpoint struct {
	original []byte
	// hit reports whether the breakpoint is to stay.
	hit func(Stop) bool
}

// Stop is a thread that is at a breakpoint.
type Stop struct {
	process *Process
	regs    *registers
}

// Break calls hit whenever a thread is about to run the instruction at one of the addresses, which are
// sorted, until it returns false for that address. It is told the address's index.
func (p *Process) Break(addresses []uint64, hit func(index int, at Stop) bool) error {
	const longestGap = 4 * pageSize
	if p.breakpoints == nil {
		p.breakpoints = make(map[uint64]breakpoint, len(addresses))
	}
	// Neighbours are patched with one write.
	for first, next := 0, 1; first < len(addresses); first, next = next, next+1 {
		for next < len(addresses) && addresses[next]-addresses[next-1] < longestGap {
			next++
		}
		start := addresses[first]
		code := make([]byte, addresses[next-1]-start+uint64(len(trap)))
		if err := p.read(start, code); err != nil {
			return err
		}
		for i := first; i < next; i++ {
			at := code[addresses[i]-start:][:len(trap)]
			p.breakpoints[addresses[i]] = breakpoint{slices.Clone(at), func(s Stop) bool { return hit(i, s) }}
			copy(at, trap)
		}
		if err := p.write(start, code); err != nil {
			return err
		}
	}
	return nil
}

// trapped handles a SIGTRAP, and returns the signal to deliver.
func (p *Process) trapped(t *thread) (unix.Signal, error) {
	if stepped := t.steppedOver; stepped != 0 {
		t.steppedOver = 0
		return 0, p.write(stepped, trap)
	}
	if err := t.regs.load(t.id); err != nil {
		return 0, err
	}
	address := t.regs.instruction() - pastTrap
	point, ours := p.breakpoints[address]
	if !ours {
		return unix.SIGTRAP, nil
	}
	t.regs.jump(address)
	t.changed = true
	if point.hit(Stop{p, &t.regs}) {
		t.steppedOver = address
	} else {
		delete(p.breakpoints, address)
	}
	return 0, p.write(address, point.original)
}

// Argument returns a word of the arguments of the Go function at whose first instruction it is.
func (s Stop) Argument(i int) uint64 { return s.regs.goArgument(i) }

// Word reads the program's memory. A bad address gives 0.
func (s Stop) Word(address uint64) uint64 {
	var data [8]byte
	if s.process.read(address, data[:]) != nil {
		return 0
	}
	return binary.NativeEndian.Uint64(data[:])
}

// Text reads the Go string whose header is at the address. A bad or huge one is empty.
func (s Stop) Text(address uint64) string {
	const longest = 1 << 16
	length := s.Word(address + 8)
	if length > longest {
		return ""
	}
	data := make([]byte, length)
	if s.process.read(s.Word(address), data) != nil {
		return ""
	}
	return string(data)
}

// Returns lists the return addresses on the stack, innermost first, from a function's first instruction.
func (s Stop) Returns() []uint64 {
	const deepest = 128
	returns := []uint64{s.firstReturn()}
	for frame := s.regs.frame(); frame != 0 && len(returns) < deepest; {
		var saved [16]byte
		if s.process.read(frame, saved[:]) != nil {
			break
		}
		frame = binary.NativeEndian.Uint64(saved[:])
		returns = append(returns, binary.NativeEndian.Uint64(saved[8:]))
	}
	return slices.Clip(returns)
}
