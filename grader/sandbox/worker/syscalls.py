"""The system calls that a worker may make. All others fail with EPERM.

Left out, among the rest: new processes and threads, sockets, signals to others, ptrace, shared
memory, and chmod, chown, utime and xattr, which Landlock does not cover.
"""

import errno
import fcntl
import os
import tempfile

_ALLOWED = """
    read readv pread64 write writev pwrite64 lseek _llseek close dup dup2 dup3 ftruncate fsync
    fdatasync stat lstat fstat newfstatat statx access faccessat faccessat2 getdents getdents64
    readlink readlinkat getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat
    renameat2 brk mmap mmap2 munmap mremap mprotect madvise mbind futex rt_sigaction rt_sigprocmask
    rt_sigreturn sigreturn sigaltstack restart_syscall getitimer setitimer alarm pause nanosleep
    clock_nanosleep clock_gettime clock_getres gettimeofday time times getrusage poll ppoll select
    pselect6 sched_yield getpid gettid getuid geteuid getgid getegid getrandom getrlimit uname
    sysinfo exit exit_group
"""
_HARMLESS_FCNTL = (
    fcntl.F_GETFD,
    fcntl.F_SETFD,
    fcntl.F_GETFL,
    fcntl.F_DUPFD,
    fcntl.F_DUPFD_CLOEXEC,
)


def compile_filter() -> bytes:
    """The filter as BPF. Compiling is slow, so it is done once and loaded in each worker."""
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(name: str, *conditions: object) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:
            rules.add_rule(seccomp.ALLOW, name, *conditions)

    for name in _ALLOWED.split():
        allow(name)
    for command in _HARMLESS_FCNTL:
        allow("fcntl", seccomp.Arg(1, seccomp.EQ, command))
    for name in ("prlimit64", "sched_getaffinity"):
        allow(name, seccomp.Arg(0, seccomp.EQ, 0))
    # Before Linux 6.2, Landlock lets O_RDONLY | O_TRUNC empty a file that may only be read.
    for name, flags in (("open", 1), ("openat", 2)):
        allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            allow(name, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    rules.add_rule(seccomp.ERRNO(errno.ENOTTY), "ioctl")
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()
