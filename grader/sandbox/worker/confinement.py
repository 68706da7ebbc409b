"""The sandbox on Linux: Landlock for files, seccomp for system calls, and no capabilities.

A process restricts itself while it has one thread. Later threads inherit every restriction.
"""

import ctypes
import errno
import fcntl
import mmap
import os
import resource
import signal
import socket
import struct
import sys
import tempfile
import termios
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from landlock import FSAccess, Ruleset

NOBODY = 65534
_libc = ctypes.CDLL(None, use_errno=True)
_libc_prctl, _libc_capset = _libc.prctl, _libc.capset  # looked up once, and not in each worker


class Sandbox:
    """Slow to prepare and quick to enter, so the launcher prepares one for all its workers."""

    def __init__(self) -> None:
        self.missing = ""
        """Why the sandbox is not whole, if it is not."""
        self._filter = b""
        self._rules: Ruleset | None = None
        self._branches: set[str] = set()
        self._narrowed = FSAccess(0)

    def prepare(self, readable: list[str], writable: str, is_judge: bool = False) -> None:
        """Prepares as much as this kernel offers."""
        try:
            self._filter = _compile_filter(is_judge)
        except (OSError, RuntimeError, ImportError) as error:
            self.missing = f"seccomp cannot be used ({error})"
        try:
            self._rules = _file_rules([*readable, "/proc"], writable)
            self._branches = _branches(readable, writable)
            self._narrowed = FSAccess.all() & ~FSAccess.READ_DIR
            _writing_to(writable, self._narrowed)  # each mix of flags is slow the first time
        except OSError as error:
            self.missing = f"Landlock cannot be used ({error.strerror})"

    def allow_removing(self, folder: str) -> None:
        """This covers empty folders beside it too, until `narrow_to` takes the right away."""
        if self._rules:
            ctypes.set_errno(0)
            self._rules.allow(os.path.dirname(folder), rules=FSAccess.REMOVE_DIR)

    def restrict_files(self) -> None:
        if self._rules:
            _enforce(self._rules)

    def restrict_calls(self) -> None:
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if self._rules or self._filter:
            _prctl(_PR_SET_NO_NEW_PRIVS, 1)
            _checked(_libc_capset(*_NO_CAPABILITIES))
        if self._filter:
            program = _FilterProgram(len(self._filter) // 8, self._filter)
            _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program))

    def become_nobody(self, scratch: str) -> None:
        """For root. Where Landlock is missing, file modes can still keep another user out."""
        os.chown(scratch, NOBODY, NOBODY)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
        if not self._filter:  # the only other way to refuse processes, though threads go too
            resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))

    def narrow_to(self, scratch: str) -> None:
        """Closes other workers' scratch folders, and what /proc says about other processes.

        These rules are a second layer, and a file must pass both.
        """
        if self._rules:
            rules = _writing_to(scratch, self._narrowed)
            rules.allow(*self._branches, rules=FSAccess.READ_FILE)
            for path in filter(os.path.exists, _PROC_FILES):
                os.open(path, os.O_PATH)  # a rule on a file of /proc lasts only while it is open
                rules.allow(path, rules=FSAccess.READ_FILE)
            _enforce(rules)


def volunteer_for_oom_kill() -> None:
    """If memory runs out, the kernel should end this process or its children, not the judge."""
    with suppress(OSError), open("/proc/self/oom_score_adj", "wb", buffering=0) as score:
        score.write(b"1000")


# Files

_SHARED_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib")
_SYSTEM_DATA = """
    /etc/ld.so.cache /dev/urandom /dev/zero /etc/localtime /usr/share/zoneinfo /etc/mime.types
    /sys/devices/system/cpu /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu
"""
_PROC_FILES = ("/proc/cpuinfo", "/proc/meminfo", "/proc/self/maps", "/proc/self/status")
_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_READING = FSAccess.READ_FILE | FSAccess.READ_DIR
_FILE = FSAccess.READ_FILE | FSAccess.WRITE_FILE | FSAccess.TRUNCATE
_ENTRIES = FSAccess.MAKE_REG | FSAccess.REMOVE_FILE | FSAccess.MAKE_DIR | FSAccess.REMOVE_DIR


def readable_paths(hidden: Iterable[Path]) -> list[str]:
    """The Python installation and what its libraries load, without the hidden folders.

    Landlock can only allow. To hide a folder inside an allowed one, we allow its siblings instead.
    """
    stdlib, folders = Path(os.__file__).resolve().parent, _python_folders()
    # Any installation may hold a copy of gradeck, and the built-in solutions with it.
    closed = [folder / "gradeck" for folder in folders]
    closed += [stdlib / name for name in _PACKAGE_FOLDERS if stdlib / name not in folders]
    closed = _existing([*closed, *hidden])
    shut, above = set(map(str, closed)), {str(p) for path in closed for p in path.parents}

    def without_closed(path: str) -> Iterator[str]:
        if path in above and path not in shut:
            for child in os.scandir(path):
                if not child.is_symlink():
                    yield from without_closed(child.path)
        elif path not in shut:
            yield path

    # Compiled modules load shared objects, which Debian keeps in a folder such as x86_64-linux-gnu.
    libraries = [
        path
        for folder in _existing([*map(Path, _SHARED_LIBRARIES), stdlib.parent])
        for path in (*folder.glob("*-linux-*"), *folder.glob("lib*.so*"))
    ]
    data = [*map(Path, _SYSTEM_DATA.split()), stdlib.parents[1] / "share" / "zoneinfo"]
    allowed = _existing([*folders, *libraries, *data])
    return [path for start in allowed for path in without_closed(str(start))]


def _branches(readable: Iterable[str], avoided: str) -> set[str]:
    """A few large folders that cover the hundreds of readable paths, but not `avoided`."""
    trunk = os.path.realpath(avoided)

    def branch(path: str) -> str:
        shared = os.path.commonpath([path, trunk])
        return os.path.join(shared, path.removeprefix(shared).lstrip("/").partition("/")[0])

    return set(map(branch, readable))


def _python_folders() -> list[Path]:
    return _existing(map(Path, sys.path))


def _existing(paths: Iterable[Path]) -> list[Path]:
    return list(dict.fromkeys(path.resolve() for path in paths if os.path.exists(path)))


def _file_rules(readable: Iterable[str], writable: str) -> Ruleset:
    # Ask the kernel first: on failure the library parses its version, and fails on "6.1.85+".
    _checked(min(_libc.syscall(_LANDLOCK_CREATE_RULESET, None, ctypes.c_size_t(0), 1), 0))
    ctypes.set_errno(0)  # the library takes a stale errno for a failure
    rules = _writing_to(writable, FSAccess.all())
    for path in readable:
        ctypes.set_errno(0)
        rules.allow(path, rules=_READING if os.path.isdir(path) else FSAccess.READ_FILE)
    # Importing needs to list a folder, even one of which only some entries may be read.
    rules.allow(*filter(Path.is_dir, _python_folders()), rules=FSAccess.READ_DIR)
    return rules


def _writing_to(folder: str, handled: FSAccess) -> Ruleset:
    ctypes.set_errno(0)
    rules = Ruleset(handled)
    rules.allow(folder, rules=(_READING | _FILE | _ENTRIES | FSAccess.REFER) & handled)
    rules.allow(os.devnull, rules=_FILE & handled)
    return rules


def _enforce(rules: Ruleset) -> None:
    ctypes.set_errno(0)
    rules.apply()


# System calls. Those not named here fail with EPERM: among them new processes, the network,
# signals to others, ptrace, and chmod, chown, utime and xattr, which Landlock does not cover.

_ALLOWED = """
    read readv pread64 write writev pwrite64 lseek _llseek close dup dup2 dup3 ftruncate fsync
    fdatasync stat lstat fstat newfstatat statx access faccessat faccessat2 getdents getdents64
    readlink readlinkat getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat
    renameat2 umask close_range

    brk munmap mremap mprotect madvise mbind get_mempolicy

    futex set_robust_list rseq membarrier sched_yield sched_getaffinity sched_getparam
    sched_getscheduler sched_get_priority_min sched_get_priority_max getcpu

    poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait pipe pipe2 eventfd2
    sendto recvfrom getsockname

    rt_sigaction rt_sigprocmask rt_sigreturn sigreturn sigaltstack restart_syscall getitimer
    setitimer alarm pause nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time
    times getrusage

    getpid getppid gettid getuid geteuid getgid getegid getrandom getrlimit uname sysinfo exit
    exit_group landlock_create_ruleset landlock_add_rule landlock_restrict_self
"""
# These would affect other processes, so they report success and do nothing. OpenMP aborts if it
# cannot choose its cores.
_IGNORED = ("sched_setaffinity", "flock")
_HARMLESS_FCNTL = (
    fcntl.F_GETFD,
    fcntl.F_SETFD,
    fcntl.F_GETFL,
    fcntl.F_SETFL,
    fcntl.F_GETLK,
    fcntl.F_DUPFD,
    fcntl.F_DUPFD_CLOEXEC,
)
_CLONE_THREAD, _CLONE_NAMESPACES = 0x10000, 0x7E020000
_SOCKET_TYPE = 0xF


def _compile_filter(is_judge: bool) -> bytes:
    """The seccomp filter, as BPF."""
    import pyseccomp as seccomp

    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))
    with suppress(OSError):  # as a tree, which the kernel takes on in half the time
        rules.set_attr(seccomp.Attr.CTL_OPTIMIZE, 2)

    def add(action: int, name: str, *conditions: object) -> None:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, name) != -1:
            rules.add_rule(action, name, *conditions)

    def allow(name: str, *conditions: object) -> None:
        add(seccomp.ALLOW, name, *conditions)

    def argument(position: int, value: int, mask: int = 2**32 - 1) -> object:
        return seccomp.Arg(position, seccomp.MASKED_EQ, mask, value)

    for name in _ALLOWED.split():
        allow(name)
    for name in _IGNORED:
        add(seccomp.ERRNO(0), name)
    for command in (fcntl.F_SETLK, fcntl.F_SETLKW):  # SQLite's locks
        add(seccomp.ERRNO(0), "fcntl", argument(1, command))
    for command in _HARMLESS_FCNTL:
        allow("fcntl", argument(1, command))
    for option in (_PR_SET_NAME, _PR_GET_NAME, _PR_SET_NO_NEW_PRIVS):
        allow("prctl", argument(0, option))
    allow("prlimit64", argument(0, 0))
    # Threads, but no processes. A filter cannot read clone3's flags, so libc must use clone.
    allow("clone", argument(0, _CLONE_THREAD, _CLONE_THREAD | _CLONE_NAMESPACES))
    add(seccomp.ERRNO(errno.ENOSYS), "clone3")
    # asyncio wakes itself through a pair of stream sockets, which can reach only each other.
    allow("socketpair", argument(0, socket.AF_UNIX), argument(1, socket.SOCK_STREAM, _SOCKET_TYPE))
    allow("ioctl", argument(1, termios.FIONBIO))
    add(seccomp.ERRNO(errno.ENOTTY), "ioctl", seccomp.Arg(1, seccomp.NE, termios.FIONBIO))
    # Memory that is both shared and anonymous would escape the memory limit.
    for name in ("mmap", "mmap2"):
        for flag in (mmap.MAP_SHARED, mmap.MAP_ANONYMOUS):
            allow(name, argument(3, 0, flag))
    # Before Linux 6.2, Landlock lets O_RDONLY | O_TRUNC empty a file that may only be read.
    for name, flags in (("open", 1), ("openat", 2)):
        allow(name, argument(flags, 0, os.O_TRUNC))
        for mode in (os.O_WRONLY, os.O_RDWR):
            allow(name, argument(flags, mode, os.O_ACCMODE))
    if is_judge:
        allow("sendmsg")  # to hand a new worker's streams to the launcher
    with tempfile.TemporaryFile() as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.read()


# The C library

_PR_SET_PDEATHSIG, _PR_SET_NAME, _PR_GET_NAME = 1, 15, 16
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 22, 38
_SECCOMP_MODE_FILTER = 2
_CAPABILITY_VERSION_3 = 0x20080522
_NO_CAPABILITIES = (
    ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION_3, 0)),
    ctypes.create_string_buffer(24),
)
_LANDLOCK_CREATE_RULESET = 444


class _FilterProgram(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def _prctl(*arguments: int) -> None:
    padded = (*arguments, 0, 0, 0)[:5]
    _checked(_libc_prctl(*map(ctypes.c_ulong, padded)))


def _checked(status: int) -> None:
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
