// Package tracee runs an unmodified Go program on a virtual clock, one thread at a time.
//
// The program is traced with ptrace. A seccomp filter stops it only at the system calls that wait,
// draw random bytes or reach the network; all others run at full speed. It reads the time, without
// a system call, from a page that it shares with the tracer.
//
// Its TCP sockets are secretly Unix sockets. Those deliver before the write returns, so no byte is
// ever in flight, and they lead nowhere but to the harness.
//
// Every method but Interrupt must be called on one goroutine that is locked to its thread.
package tracee
