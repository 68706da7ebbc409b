"""Workers behave alike whether they are forked or spawned, and find the course's libraries."""

import ctypes
import io
import sys
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest

from gradeck import terminal
from gradeck.courses import find_course
from grader import engine
from grader.engine import Grader
from grader.errors import GraderError
from grader.limits import Limits
from grader.sandbox import launcher
from tests.grader.conftest import submission


def test_spawned_workers_give_the_same_verdicts(grader, monkeypatch):
    work = submission(
        """
        def sigmoid(z): return 1 / (1 + np.exp(z))
        def relu(z):
            while True: pass
        def relu_prime(z): return z > 0
        """
    )
    forked = grader.check(work, ["activations"])
    monkeypatch.setattr(launcher, "Forker", launcher.Spawner)
    with Grader(grader.key.syllabus.course, "if-available") as spawning:
        assert spawning.check(work, ["activations"]) == forked
    assert [task.status for task in forked.tasks if task.file] == ["failed", "timeout", "passed"]


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs the library `big`, and has every grader preload it."""

    def run(code):
        (tmp_path / "site-packages").mkdir()
        (tmp_path / "site-packages" / "big.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path / "site-packages")
        preloading = partial(launcher.open_launcher, libraries=["big"])
        monkeypatch.setattr(engine, "open_launcher", lambda *given, **_: preloading(*given[:2]))

    return run


@pytest.mark.parametrize("kind", [launcher.Forker, launcher.Spawner])
def test_a_preloaded_library_does_not_count_against_the_limits(install, monkeypatch, kind):
    monkeypatch.setattr(launcher, "Forker", kind)
    install("import tempfile; tempfile.gettempdir(); print('hello'); TABLE = b'x' * 200 * 2**20")
    work = """
        import tempfile, time, big
        def neuron(X, w, b, phi):
            tempfile.TemporaryFile().close(), np.empty(30 * 2**20, 'u1'), time.sleep(0.01)
            return phi(X @ w + b * bool(big.TABLE))
        """
    with Grader(replace(find_course(None), limits=Limits(memory_mb=50)), "if-available") as grader:
        (task,) = grader.check(submission(work), ["neuron"]).tasks
    assert task.status == "passed", task.message


def test_a_missing_library_is_named_with_the_remedy():
    with pytest.raises(GraderError, match=r"needs absent_library.*pip install"):
        launcher.open_launcher("none", [], ["absent_library.nn"])


@pytest.mark.skipif(sys.platform != "linux", reason="only the launcher loads them once")
def test_a_broken_library_is_named(install):
    install("raise OSError('libbig.so is missing')")
    with pytest.raises(GraderError, match=r"needs big.*libbig"), Grader(find_course(None)):
        pass


@pytest.mark.parametrize("can_colour", [True, False])
def test_the_windows_console_never_shows_raw_codes(monkeypatch, can_colour):
    class Console(io.StringIO):
        mode = 0

        def isatty(self):
            return True

        def fileno(self):
            return 1

    def set_mode(handle, mode):
        console.mode = mode
        return can_colour

    console = Console()
    kernel = SimpleNamespace(GetConsoleMode=lambda *_: True, SetConsoleMode=set_mode)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel), raising=False)
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(get_osfhandle=int))
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.delenv("NO_COLOR", raising=False)
    terminal.say(("right", "green"), file=console)
    assert console.mode & 4
    assert console.getvalue() == ("\x1b[32mright\x1b[0m\n" if can_colour else "right\n")
