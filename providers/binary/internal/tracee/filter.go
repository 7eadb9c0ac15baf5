//go:build linux && (amd64 || arm64)

package tracee

import "golang.org/x/sys/unix"

// Offsets into struct seccomp_data.
const (
	callOffset = 0
	archOffset = 4
	argsOffset = 16
)

type program []unix.SockFilter

// filter decides in the kernel whatever needs no state, since a stop costs two context switches.
func filter(listens, mounts bool) program {
	const allow, trace = unix.SECCOMP_RET_ALLOW, unix.SECCOMP_RET_TRACE
	answer := func(errno unix.Errno) uint32 { return unix.SECCOMP_RET_ERRNO | uint32(errno) }

	p := program{
		load(archOffset), jump(unix.BPF_JEQ, auditArch, 1, 0), verdict(answer(unix.ENOSYS)),
		load(callOffset), jump(unix.BPF_JGE, firstForeignCall, 0, 1), verdict(answer(unix.ENOSYS)),
	}
	// A poll that does not wait is safe: nothing else moves while a thread runs.
	p.onArgument(3, jump(unix.BPF_JEQ, 0, 0, 1), allow, trace, append(legacyEpollWait, unix.SYS_EPOLL_PWAIT)...)
	p.on(trace, unix.SYS_FUTEX, unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP, unix.SYS_SCHED_YIELD,
		unix.SYS_CLOCK_GETTIME, unix.SYS_GETRANDOM, unix.SYS_SCHED_GETAFFINITY, unix.SYS_EPOLL_CREATE1, unix.SYS_EXIT,
		unix.SYS_SOCKET, unix.SYS_CONNECT, unix.SYS_GETSOCKNAME, unix.SYS_GETPEERNAME, unix.SYS_READLINKAT,
		unix.SYS_GETCWD, unix.SYS_UNAME)

	if mounts {
		p.on(trace, unix.SYS_OPENAT, unix.SYS_NEWFSTATAT)
	}
	if listens {
		p.on(trace, unix.SYS_BIND, unix.SYS_LISTEN, unix.SYS_ACCEPT4)
	}
	// A metrics server believes that it listens, so parallel runs never contend for a port.
	p.on(answer(0), unix.SYS_BIND, unix.SYS_LISTEN, unix.SYS_SETSOCKOPT)
	p.on(answer(unix.EAGAIN), unix.SYS_ACCEPT, unix.SYS_ACCEPT4)

	// Another process would be off the clock, and could outlive the run.
	p.onArgument(0, jump(unix.BPF_JSET, unix.CLONE_THREAD, 0, 1), allow, answer(unix.EPERM), unix.SYS_CLONE)
	p.on(answer(unix.EPERM), append(legacyForks, unix.SYS_EXECVE, unix.SYS_EXECVEAT)...)

	// Callers of these fall back to the calls above.
	p.on(answer(unix.ENOSYS), unix.SYS_CLONE3, unix.SYS_EPOLL_PWAIT2, unix.SYS_IO_URING_SETUP)
	return append(p, verdict(allow))
}

func (p *program) on(action uint32, calls ...uint32) {
	for _, call := range calls {
		*p = append(*p, jump(unix.BPF_JEQ, call, 0, 1), verdict(action))
	}
}

// onArgument tests the low half of an argument.
func (p *program) onArgument(index uint32, test unix.SockFilter, then, otherwise uint32, calls ...uint32) {
	for _, call := range calls {
		*p = append(*p, jump(unix.BPF_JEQ, call, 0, 4), load(argsOffset+8*index), test, verdict(then), verdict(otherwise))
	}
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func jump(test uint16, value uint32, ifTrue, ifFalse uint8) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: ifTrue, Jf: ifFalse}
}

func verdict(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
}
