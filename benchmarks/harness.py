"""What the benchmarks share: peers' environments, timing whole processes, and tables."""

import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from platformdirs import user_cache_path

GRADECK = (sys.executable, "-P", "-m", "gradeck")
_PEERS = user_cache_path("gradeck-benchmarks", False)
_STOPWATCH = Path(__file__).with_name("stopwatch.py")

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    """Of the process and of the children that it waited for."""
    megabytes: float
    """The peak of the largest process."""
    output: str


Timed = Callable[[], Timing]


def peer(name: str, *requirements: str) -> Path:
    """The `bin` folder of a kept environment that holds `requirements` (default: `name`)."""
    folder, wanted = _PEERS / name, requirements or (name,)
    receipt = folder / "installed.txt"
    if not receipt.is_file() or receipt.read_text() != repr(wanted):
        print(f"Installing {' '.join(wanted)} into {folder}", file=sys.stderr)
        run([sys.executable, "-m", "venv", "--clear", folder])
        run([folder / "bin" / "python", "-m", "pip", "install", "-q", *wanted])
        receipt.write_text(repr(wanted))
    return folder / "bin"


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder, whose `cache` and `data` stand in for the user's while it lasts."""
    with tempfile.TemporaryDirectory(prefix="gradeck-bench-") as name:
        folder = Path(name).resolve()
        private = {"XDG_CACHE_HOME": str(folder / "cache"), "XDG_DATA_HOME": str(folder / "data")}
        with mock.patch.dict(os.environ, private):
            os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # installed programs are compiled
            yield folder


def run(
    command: Command,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    status: int = 0,
) -> Timing:
    """Runs a whole process. Another exit status than `status` stops the benchmark."""
    with tempfile.NamedTemporaryFile() as report, tempfile.TemporaryFile() as log:
        process = subprocess.run(
            [sys.executable, "-S", "-P", _STOPWATCH, report.name, *command],
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
        log.seek(0)
        output, used = log.read().decode(errors="replace"), report.read()
    if process.returncode != status:
        sys.exit(
            f"{' '.join(map(str, command))} ended with {process.returncode}:\n{output[-3000:]}"
        )
    wall, cpu, megabytes = map(float, used.split())
    return Timing(wall, cpu, megabytes, output)


def measure(
    command: Command,
    *,
    runs: int = 5,
    before: Callable[[], object] = lambda: None,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    status: int = 0,
) -> Timing:
    """The medians of several runs, with the last one's output. `before` is not timed."""
    timings = []
    for _ in range(runs):
        before()
        timings.append(run(command, cwd=cwd, env=env, status=status))
    return _medians(timings)


def checked(
    command: Command, did_work: Callable[[str], bool], *, cwd: Path | None = None, status: int = 0
) -> Timed:
    """A run for `in_turns`. `did_work` is given its output, and can stop the benchmark."""

    def timed() -> Timing:
        timing = run(command, cwd=cwd, status=status)
        assert did_work(timing.output), timing.output
        return timing

    return timed


def in_turns(rounds: int, *timed: Timed) -> list[Timing]:
    """The medians of each. They take turns, as a machine's speed drifts."""
    timings = [[one() for one in timed] for _ in range(rounds)]
    return list(map(_medians, zip(*timings, strict=True)))


def _medians(timings: Sequence[Timing]) -> Timing:
    return Timing(
        statistics.median(timing.seconds for timing in timings),
        statistics.median(timing.cpu_seconds for timing in timings),
        max(timing.megabytes for timing in timings),
        timings[-1].output,
    )


def seconds(value: float) -> str:
    return f"{value:.2f} s" if value < 10 else f"{value:.1f} s"


def ratio(peer_seconds: float, own_seconds: float) -> str:
    """How many times as fast as the peer."""
    return f"{peer_seconds / own_seconds:.2f}x"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown. Each row appears as soon as it is known."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
