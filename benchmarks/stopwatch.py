"""`stopwatch.py REPORT COMMAND...` runs a command, and writes down what it used.

A process starts out with its parent's peak memory, so the parent has to be as small as this one.
"""

import os
import sys
import time

report, *command = sys.argv[1:]
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
seconds = time.perf_counter() - started
megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
with open(report, "w") as file:
    print(seconds, usage.ru_utime + usage.ru_stime, megabytes, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
