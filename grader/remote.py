"""The judge's end of one worker process. Nothing that comes back from it is trusted."""

import pickle
import re
import signal
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

from grader.course import Limits
from grader.errors import GraderError
from grader.launcher import Spawner
from grader.replies import read_outcome
from grader.scratch import MAX_ENTRIES, Scratch
from grader.source.program import Program
from grader.worker.messages import Begin, Call, Fault, Outcome, Setup, receive, send

WALL_CLOCK_FACTOR = 3
_WATCH_SECONDS = 0.05
_FRAME = re.compile(r'File "(.*)", line (\d+) in (\S+)')


class RemoteWorker:
    def __init__(self, launcher: Spawner, program: Program, limits: Limits) -> None:
        self._program, self._limits = program, limits
        scratch_bytes = int(limits.scratch_mb * 2**20)
        self._result_bytes = int(limits.result_mb * 2**20)
        self._last_words = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = launcher.start(self._last_words)
        self._scratch = Scratch(scratch_bytes + program.opened_bytes)
        self._cpu_seconds = self._wall_seconds_left = 0.0
        self._deadline: float | None = None
        self._pending: list[Begin] = []
        self._verdict: Fault | None = None
        self._status: int | None = None
        self._done = threading.Event()
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        self._watchdog.start()
        self.fatal: Fault | None = None
        """What ended the process."""
        memory = int(limits.memory_mb * 2**20)
        try:
            self._send(
                Setup(self._scratch.path, memory, scratch_bytes, self._result_bytes, program.pack())
            )
            problem = receive(self._process.replies).decode()
        except (EOFError, OSError):
            problem = "it ended at once"
        if problem:
            self.close()
            raise GraderError(f"A worker could not be set up: {problem}.")

    def begin(self, cpu_seconds: float, recorded: tuple[str, ...]) -> None:
        self._cpu_seconds = cpu_seconds
        self._wall_seconds_left = WALL_CLOCK_FACTOR * cpu_seconds + 1
        self._pending = [Begin(cpu_seconds, recorded)]

    def run(self, calls: Sequence[Call]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        if not self.fatal:
            self._deadline = time.monotonic() + self._wall_seconds_left
            try:
                while self._pending:
                    self._send(self._pending.pop())
                self._send([call.packed for call in calls])
                room = 2 * self._result_bytes
                for _ in calls:
                    reply = receive(self._process.replies, min(self._result_bytes, room))
                    room -= len(reply)
                    outcomes.append(read_outcome(reply))
                if self._scratch.is_overfull():
                    self._verdict = self._scratch_fault()
            except (EOFError, OSError):
                self.fatal = self._cause_of_death()
            except ValueError:
                self.fatal = Fault("crash", "sent a result that is too large or cannot be read")
            self._wall_seconds_left, self._deadline = self._deadline - time.monotonic(), None
            if self._verdict and self._verdict.kind == "crash":
                self.fatal, outcomes = self._verdict, []
        return outcomes + [Outcome(fault=self.fatal)] * (len(calls) - len(outcomes))

    def close(self) -> None:
        self._stop()
        for stream in (self._process.requests, self._process.replies, self._last_words):
            with suppress(OSError):
                stream.close()
        self._scratch.remove()

    def _send(self, message: object) -> None:
        send(self._process.requests, pickle.dumps(message))

    def _stop(self) -> int:
        if self._status is None:
            self._done.set()
            self._watchdog.join()
            self._process.kill()
            self._status = self._process.wait()
        return self._status

    def _watch(self) -> None:
        while not self._done.wait(_WATCH_SECONDS):
            deadline = self._deadline
            if self._scratch.is_overfull():
                self._verdict = self._scratch_fault()
            elif deadline and time.monotonic() > deadline:
                self._verdict = Fault("timeout", "was still waiting when its time ran out")
            else:
                continue
            self._process.ask_for_stack()
            self._done.wait(0.25)
            self._process.kill()
            return

    def _scratch_fault(self) -> Fault:
        return Fault(
            "crash", f"wrote more than {self._limits.scratch_mb:g} MB or {MAX_ENTRIES} files"
        )

    def _cause_of_death(self) -> Fault:
        status = self._stop()
        self._last_words.seek(0)
        last_words = self._last_words.read(50_000).decode(errors="replace")
        if self._verdict:
            fault = self._verdict
        elif -status == getattr(signal, "SIGPROF", None) or last_words.startswith("Timeout"):
            fault = Fault("timeout", f"did not finish within {self._cpu_seconds:g} s of CPU time")
        elif status < 0:
            fault = Fault("crash", f"crashed Python ({signal.strsignal(-status)})")
        else:
            fault = Fault("crash", f"ended the process with exit status {status}")
        paths = {p.encode("ascii", "backslashreplace").decode(): p for p in self._program.paths}
        own = [frame for frame in _FRAME.findall(last_words) if frame[0] in paths]
        if not own:
            return fault
        stack = tuple(name for _, _, name in reversed(own))
        return Fault(fault.kind, fault.text, paths[own[0][0]], int(own[0][1][:9]), stack)
