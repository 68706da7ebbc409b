import sys

_NO_LANDLOCK = """
import errno, os, sys, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)  # landlock_create_ruleset
rules.load()
os.execv(sys.argv[1], sys.argv[1:])
"""


def without_landlock(command):
    """The command, to be run as on a kernel that lacks Landlock."""
    return [sys.executable, "-c", _NO_LANDLOCK, *map(str, command)]
