//go:build linux && arm64

package tracee

import (
	"encoding/binary"
	"math"
	"unsafe"

	"golang.org/x/sys/unix"
)

// This file holds all that depends on the processor.

const (
	auditArch = unix.AUDIT_ARCH_AARCH64
	// firstForeignCall is past every call: those of 32-bit code differ by their auditArch.
	firstForeignCall = math.MaxInt32
	// sharedAddress is below Go's heap, and exists even where the kernel has only 39 bits of address.
	sharedAddress = 0x3000000000
	// pastTrap is how far a trap moves the program counter.
	pastTrap = 0

	clockSymbol  = "__kernel_clock_gettime"
	randomSymbol = "__kernel_getrandom"
)

const (
	svc = 0xd4000001
	brk = 0xd4200000
	ret = 0xd65f03c0
)

var (
	legacyForks, legacyEpollWait []uint32

	trap            = instructions(brk)
	syscallThenTrap = instructions(svc, brk)
	returnFailure   = instructions(0x92800000, ret) // mov x0, -1
	// landingPad must begin a function where the kernel guards the vDSO's branches. Elsewhere it does nothing.
	landingPad = instructions(0xd503245f) // bti c
)

func instructions(words ...uint32) (code []byte) {
	for _, word := range words {
		code = binary.LittleEndian.AppendUint32(code, word)
	}
	return code
}

type registers struct {
	unix.PtraceRegs
	// Register 0 is both a call's first argument and its result, so the answer waits here until it is stored.
	skipped bool
	answer  int64
}

func (r *registers) load(thread int) error {
	r.skipped = false
	return transfer(unix.PTRACE_GETREGSET, thread, unix.NT_PRSTATUS, &r.PtraceRegs)
}

func (r *registers) store(thread int) error {
	if r.skipped {
		noCall := int32(-1)
		if err := transfer(unix.PTRACE_SETREGSET, thread, unix.NT_ARM_SYSTEM_CALL, &noCall); err != nil {
			return err
		}
		r.Regs[0], r.skipped = uint64(r.answer), false
	}
	return transfer(unix.PTRACE_SETREGSET, thread, unix.NT_PRSTATUS, &r.PtraceRegs)
}

func transfer[Set unix.PtraceRegs | int32](request uintptr, thread int, kind uintptr, set *Set) error {
	vector := unix.Iovec{Base: (*byte)(unsafe.Pointer(set)), Len: uint64(unsafe.Sizeof(*set))}
	_, _, errno := unix.RawSyscall6(
		unix.SYS_PTRACE,
		request,
		uintptr(thread),
		kind,
		uintptr(unsafe.Pointer(&vector)),
		0,
		0,
	)
	if errno != 0 {
		return errno
	}
	return nil
}

func (r *registers) call() uint64        { return r.Regs[8] }
func (r *registers) result() int64       { return int64(r.Regs[0]) }
func (r *registers) instruction() uint64 { return r.Pc }

func (r *registers) frame() uint64  { return r.Regs[29] }
func (r *registers) jump(to uint64) { r.Pc = to }

// firstReturn is the return address of the function at whose first instruction it is.
func (s Stop) firstReturn() uint64 { return s.regs.Regs[30] }

func (r *registers) goArgument(i int) uint64 { return r.Regs[i] }
func (r *registers) slot(i int) *uint64      { return &r.Regs[i] }

// skip makes the kernel leave out the call at which the thread is stopped.
func (r *registers) skip(result int64) { r.skipped, r.answer = true, result }

// prepare chooses the call that an svc instruction will make.
func (r *registers) prepare(call uint64) { r.Regs[8] = call }

// clockCode is a clock_gettime that adds step to the nanoseconds at address and returns them. It also counts
// down the word after those, and makes the real call once that is negative.
func clockCode(address uint64, step uint32) []byte {
	quarter := func(value uint64, i int) uint32 { return uint32(uint16(value>>(16*i))) << 5 }
	return instructions(
		0xd2800002|quarter(address, 0), // mov x2, address
		0xf2a00002|quarter(address, 1),
		0xf2c00002|quarter(address, 2),
		0xa9401043, // ldp x3, x4, [x2]
		0xf1000484, // subs x4, x4, 1
		0xf9000444, // str x4, [x2, 8]
		0x54000085, // b.pl past the call

		0xd2800008|quarter(unix.SYS_CLOCK_GETTIME, 0), // mov x8, SYS_CLOCK_GETTIME
		svc,
		ret,

		0x91000063|step<<10,        // add x3, x3, step
		0xf9000043,                 // str x3, [x2]
		0xd2800004|quarter(1e9, 0), // mov x4, 1e9
		0xf2a00004|quarter(1e9, 1),
		0x9ac40865, // udiv x5, x3, x4
		0x9b048ca6, // msub x6, x5, x4, x3
		0xa9001825, // stp x5, x6, [x1]
		0xd2800000, // mov x0, 0
		ret,
	)
}

func jumpCode(from, to uint64) []byte { return instructions(0x14000000 | uint32(to-from)>>2&0x3ffffff) }

// trapCycleCounter is empty, since Go's runtime here reads the clock in place of the counter.
var trapCycleCounter []uint64

func (r *registers) readCycleCounter([3]byte, uint64) bool { return false }
