"""Confines a worker on Linux: Landlock for files, seccomp for the rest, and no capabilities."""

import ctypes
import os
import resource
import signal
import struct
from pathlib import Path

from landlock import LandlockError

from grader.sandbox.worker.file_rules import enforce, own_rules, shared_rules
from grader.sandbox.worker.limits import limit_resources
from grader.sandbox.worker.messages import Setup
from grader.sandbox.worker.syscalls import compile_filter

NOBODY = 65534
_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SECCOMP_MODE_FILTER = 2
_CAPABILITY_VERSION_3 = 0x20080522
_libc = ctypes.CDLL(None, use_errno=True)


class _FilterProgram(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class Sandbox:
    """Prepared once, in the process that workers fork from."""

    def __init__(self, isolation: str, hidden: list[Path], scratch_root: str) -> None:
        self.missing = ""
        """Why the sandbox is not whole, if it is not."""
        self._filter = b""
        self._rules = None
        self._as_nobody = False
        if isolation == "none":
            return
        try:
            self._filter = compile_filter()
        except (OSError, RuntimeError, ImportError) as error:
            self.missing = f"seccomp cannot be used ({error})"
        try:
            self._rules = shared_rules(hidden, scratch_root)
        except (OSError, LandlockError) as error:
            self.missing = f"Landlock cannot be used ({getattr(error, 'strerror', error)})"
        if self.missing and isolation == "other-user" and os.geteuid() == 0:
            self._as_nobody, self.missing = True, ""
            os.chmod(scratch_root, 0o711)

    def enter(self) -> None:
        """A new worker's first step, while it still has the descriptor of the shared rules."""
        if self._rules:
            enforce(self._rules)

    def confine(self, setup: Setup) -> None:
        if self._as_nobody:
            _become_nobody(setup.scratch)
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if self._rules:
            enforce(own_rules(setup.scratch))
        limit_resources(setup)
        if self._rules or self._filter:
            _prctl(_PR_SET_NO_NEW_PRIVS, 1)
            header = ctypes.create_string_buffer(struct.pack("Ii", _CAPABILITY_VERSION_3, 0))
            _checked(_libc.capset(header, ctypes.create_string_buffer(24)))
        if self._filter:
            program = _FilterProgram(len(self._filter) // 8, self._filter)
            _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program))


def _become_nobody(scratch: str) -> None:
    os.chown(scratch, NOBODY, NOBODY)
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    resource.setrlimit(resource.RLIMIT_NPROC, (0, 0))


def _prctl(*arguments: int) -> None:
    padded = (*arguments, 0, 0, 0)[:5]
    _checked(_libc.prctl(*map(ctypes.c_ulong, padded)))


def _checked(status: int) -> None:
    if status:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
