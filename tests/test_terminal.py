import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

WORK = """
import sys, threading, time
from gradeck import terminal

def work():
    with terminal.progress("Counting", 1500) as update:
        update(1200)
        time.sleep(0.4)
        terminal.warn(f"{{threading.active_count()}} threads")

terminal.PATIENCE_SECONDS = {patience}
{start}
"""


def on_a_terminal(program):
    ours, theirs = pty.openpty()
    with subprocess.Popen([sys.executable, "-c", program], stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # on Linux, that is how a terminal's output ends
            while part := os.read(ours, 4096):
                shown += part
    os.close(ours)
    assert process.returncode == 0
    return shown.decode()


@pytest.mark.parametrize("start", ["work()", "threading.Thread(target=work).start()"])
def test_slow_work_shows_a_line_that_makes_way_for_others_and_goes(start):
    shown = on_a_terminal(WORK.format(patience=0, start=start))
    assert "Counting: 1,200 of 1,500, " in shown
    assert " s\r\x1b[K" in shown.partition("warning")[0]
    assert shown.endswith("\r\x1b[K")


def test_quick_work_shows_nothing_and_may_still_fork():
    shown = on_a_terminal(WORK.format(patience=60, start="work()"))
    assert "Counting" not in shown and "1 threads" in shown


def test_a_pipe_gets_no_progress():
    program = WORK.format(patience=0, start="work()")
    ran = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ran.stderr == "warning: 1 threads\n"
