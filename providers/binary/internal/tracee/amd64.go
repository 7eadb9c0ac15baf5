//go:build linux && amd64

package tracee

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// This file holds all that depends on the processor.

const (
	auditArch = unix.AUDIT_ARCH_X86_64
	// firstForeignCall is where the numbers of the x32 ABI begin.
	firstForeignCall = 0x40000000
	// sharedAddress is above Go's heap and below the libraries.
	sharedAddress = 0x7e0000000000
	// pastTrap is how far a trap moves the program counter.
	pastTrap = 1

	clockSymbol  = "__vdso_clock_gettime"
	randomSymbol = "__vdso_getrandom"
)

var (
	// Newer processors have only clone and the epoll_pwait family.
	legacyForks     = []uint32{unix.SYS_FORK, unix.SYS_VFORK}
	legacyEpollWait = []uint32{unix.SYS_EPOLL_WAIT}

	trap            = []byte{0xcc}                         // int3
	syscallThenTrap = []byte{0x0f, 0x05, 0xcc}             // syscall; int3
	returnFailure   = []byte{0x48, 0x83, 0xc8, 0xff, 0xc3} // or rax, -1; ret
	// landingPad is empty, since Linux does not guard a program's branches here.
	landingPad []byte
)

type registers struct{ unix.PtraceRegs }

func (r *registers) load(thread int) error  { return r.transfer(unix.PTRACE_GETREGS, thread) }
func (r *registers) store(thread int) error { return r.transfer(unix.PTRACE_SETREGS, thread) }

func (r *registers) transfer(request uintptr, thread int) error {
	if _, _, errno := unix.RawSyscall6(
		unix.SYS_PTRACE,
		request,
		uintptr(thread),
		0,
		uintptr(unsafe.Pointer(r)),
		0,
		0,
	); errno != 0 {
		return errno
	}
	return nil
}

func (r *registers) call() uint64        { return r.Orig_rax }
func (r *registers) result() int64       { return int64(r.Rax) }
func (r *registers) instruction() uint64 { return r.Rip }

func (r *registers) frame() uint64  { return r.Rbp }
func (r *registers) jump(to uint64) { r.Rip = to }

// firstReturn is the return address of the function at whose first instruction it is.
func (s Stop) firstReturn() uint64 { return s.Word(s.regs.Rsp) }

// goArgument follows Go's own calling convention, not the kernel's.
func (r *registers) goArgument(i int) uint64 { return [...]uint64{r.Rax, r.Rbx, r.Rcx}[i] }

func (r *registers) slot(i int) *uint64 {
	return [...]*uint64{&r.Rdi, &r.Rsi, &r.Rdx, &r.R10, &r.R8, &r.R9}[i]
}

// skip makes the kernel leave out the call at which the thread is stopped.
func (r *registers) skip(result int64) {
	r.Orig_rax = ^uint64(0)
	r.Rax = uint64(result)
}

// prepare chooses the call that a syscall instruction will make.
func (r *registers) prepare(call uint64) { r.Rax = call }

// clockCode is a clock_gettime that adds step to the nanoseconds at address and returns them. It also counts
// down the word after those, and makes the real call once that is negative.
func clockCode(address uint64, step uint32) []byte {
	return slices.Concat(
		binary.LittleEndian.AppendUint64([]byte{0x48, 0xb9}, address), // mov rcx, address
		[]byte{
			0x48, 0xff, 0x49, 0x08, // dec qword [rcx+8]
			0x79, 0x08, // jns past the call
			0xb8, unix.SYS_CLOCK_GETTIME, 0x00, 0x00, 0x00, // mov eax, SYS_CLOCK_GETTIME
			0x0f, 0x05, // syscall
			0xc3, // ret
		},
		binary.LittleEndian.AppendUint32([]byte{0xb8}, step), // mov eax, step
		[]byte{
			0x48, 0x03, 0x01, // add rax, [rcx]
			0x48, 0x89, 0x01, // mov [rcx], rax
			0x31, 0xd2, // xor edx, edx
			0xb9, 0x00, 0xca, 0x9a, 0x3b, // mov ecx, 1e9
			0x48, 0xf7, 0xf1, // div rcx
			0x48, 0x89, 0x06, // mov [rsi], rax
			0x48, 0x89, 0x56, 0x08, // mov [rsi+8], rdx
			0x31, 0xc0, // xor eax, eax
			0xc3, // ret
		})
}

func jumpCode(from, to uint64) []byte {
	return binary.LittleEndian.AppendUint32([]byte{0xe9}, uint32(to-from-5))
}

// trapCycleCounter holds the arguments of the prctl that makes reading the counter a fault.
var trapCycleCounter = []uint64{unix.PR_SET_TSC, unix.PR_TSC_SIGSEGV}

// readCycleCounter carries out the instruction in code, if it reads the cycle counter.
func (r *registers) readCycleCounter(code [3]byte, cycles uint64) bool {
	switch {
	case code[0] == 0x0f && code[1] == 0x31: // rdtsc
		r.Rip += 2
	case code == [3]byte{0x0f, 0x01, 0xf9}: // rdtscp
		r.Rip += 3
		r.Rcx = 0
	default:
		return false
	}
	r.Rax, r.Rdx = cycles&0xffffffff, cycles>>32
	return true
}
