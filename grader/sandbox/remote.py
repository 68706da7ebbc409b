"""The judge's end of one worker process. Nothing that comes back from it is trusted."""

import pickle
import re
import signal
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress

from grader.course.folder import Limits
from grader.errors import GraderError
from grader.sandbox.launcher import Spawner
from grader.sandbox.replies import read_outcome
from grader.sandbox.scratch import Scratch
from grader.sandbox.watchdog import Watchdog, out_of_cpu
from grader.sandbox.worker.messages import Begin, Call, Fault, Outcome, Setup, receive, send

_FRAME = re.compile(r'File "(.*)", line (\d+) in (\S+)')


class RemoteWorker:
    def __init__(self, launcher: Spawner, limits: Limits) -> None:
        self._limits = limits
        self._paths: list[str] = []
        memory_bytes, scratch_bytes = int(limits.memory_mb * 2**20), int(limits.scratch_mb * 2**20)
        self._result_bytes = int(limits.result_mb * 2**20)
        self._last_words = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = launcher.start(self._last_words)
        self._scratch = Scratch(launcher.scratch_root, scratch_bytes)
        self._watchdog = Watchdog(self._process, self._scratch, limits)
        self._pending: list[Begin] = []
        self._status: int | None = None
        self.fatal: Fault | None = None
        """What ended the process."""
        sizes = memory_bytes, scratch_bytes, self._result_bytes
        try:
            self._send(Setup(self._scratch.path, *sizes))
            problem = receive(self._process.replies).decode()
        except (EOFError, OSError):
            problem = "it ended at once"
        if problem:
            self.close()
            raise GraderError(f"A worker could not be set up: {problem}.")

    def begin(self, request: Begin) -> None:
        self._paths = list(request.code.statements)
        self._scratch.make_room_for(request.code.files)
        self._watchdog.renew()
        self._pending = [request]

    def run(self, calls: Sequence[Call]) -> list[Outcome]:
        outcomes: list[Outcome] = []
        packed = [call.packed for call in calls]
        if not self.fatal:
            try:
                with self._watchdog.waiting():
                    for outcome in self._exchange(packed):
                        outcomes.append(outcome)
            except (EOFError, OSError):
                self.fatal = self._cause_of_death()
            except ValueError:
                self.fatal = Fault("crash", "sent a result that is too large or cannot be read")
            # Whether the watchdog was in time to see it must not decide the mark.
            if overfull := self._watchdog.scratch_fault():
                self.fatal, outcomes = overfull, []
        return outcomes + [Outcome(fault=self.fatal)] * (len(calls) - len(outcomes))

    def close(self) -> None:
        self._stop()
        for stream in (self._process.requests, self._process.replies, self._last_words):
            with suppress(OSError):
                stream.close()
        self._scratch.remove()

    def _exchange(self, calls: list[bytes]) -> Iterator[Outcome]:
        while self._pending:
            self._send(self._pending.pop())
        self._send(calls)
        room = 2 * self._result_bytes
        for _ in calls:
            reply = receive(self._process.replies, min(self._result_bytes, room))
            room -= len(reply)
            yield read_outcome(reply)

    def _send(self, message: object) -> None:
        send(self._process.requests, pickle.dumps(message))

    def _stop(self) -> int:
        if self._status is None:
            self._watchdog.stop()
            self._process.kill()
            self._status = self._process.wait()
        return self._status

    def _cause_of_death(self) -> Fault:
        status = self._stop()
        self._last_words.seek(0)
        last_words = self._last_words.read(50_000).decode(errors="replace")
        if self._watchdog.verdict:
            fault = self._watchdog.verdict
        elif -status == getattr(signal, "SIGPROF", None) or last_words.startswith("Timeout"):
            fault = out_of_cpu(self._limits.cpu_seconds)
        elif status < 0:
            fault = Fault("crash", f"crashed Python ({signal.strsignal(-status)})")
        else:
            fault = Fault("crash", f"ended the process with exit status {status}")
        paths = {p.encode("ascii", "backslashreplace").decode(): p for p in self._paths}
        own = [frame for frame in _FRAME.findall(last_words) if frame[0] in paths]
        if not own:
            return fault
        stack = tuple(name for _, _, name in reversed(own))
        return Fault(fault.kind, fault.text, paths[own[0][0]], int(own[0][1][:9]), stack)
