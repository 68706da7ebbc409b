"""Each guard, tried on files, listeners and processes that the test makes itself.

Every attempt is also made without the sandbox, to show that it is the sandbox that stops it.
"""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

from gradeck.courses import find_course
from grader.engine import Grader
from grader.sandbox.worker.confinement import readable_paths
from tests.grader.conftest import submission
from tests.kernels import without_landlock

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


@pytest.fixture(scope="module")
def graders():
    course = find_course(None)
    with Grader(course, "required") as confined, Grader(course, "none") as free:
        yield confined, free


def tried(grader, action):
    """What a worker says after `action`."""
    code = f"import os, socket\ndef neuron(X, w, b, phi):\n    {action}\n    raise OSError('done')"
    return grader.grade(submission(code), 1, ["neuron"]).tasks[0].message


def assert_only_the_sandbox_stops(graders, action):
    confined, free = graders
    assert "PermissionError" in tried(confined, action)
    assert "done" in tried(free, action)


@pytest.mark.parametrize(
    "action",
    [
        "open({file!r}).read()",
        "os.listdir({folder!r})",
        "open({file!r}, 'a').write('x')",
        "open({folder!r} + '/new', 'w')",
        "os.truncate({file!r}, 0)",
        "os.remove({file!r})",
        "os.chmod({file!r}, 0o777)",
        "os.utime({file!r}, (0, 0))",
        "os.symlink({file!r}, str(id(X)) + str(len(os.listdir())))",
    ],
)
def test_other_files_are_out_of_reach(graders, tmp_path, action):
    file = tmp_path / "marks.csv"
    file.write_text("secret")
    action = action.format(file=str(file), folder=str(tmp_path))
    before = file.stat()
    assert "PermissionError" in tried(graders[0], action)
    assert (file.stat(), os.listdir(tmp_path)) == (before, ["marks.csv"])
    assert "PermissionError" not in tried(graders[1], action)


def test_the_solutions_cannot_be_read(graders):
    reference = find_course(None).reference("neuron")
    assert_only_the_sandbox_stops(graders, f"open({str(reference)!r}).read()")


def test_a_hidden_folder_beside_numpy_stays_hidden():
    hidden = Path(np.__file__).resolve().parent / "polynomial"
    allowed = readable_paths([hidden])
    assert str(hidden.with_name("linalg")) in allowed
    assert not any(hidden.is_relative_to(path) for path in allowed)
    with Grader(find_course(None), "required", [hidden]) as grader:
        assert "PermissionError" in tried(grader, f"open({str(hidden / '__init__.py')!r})")


@pytest.mark.parametrize("kind", ["tcp", "udp", "unix"])
def test_there_is_no_network(graders, tmp_path, kind):
    family = socket.AF_UNIX if kind == "unix" else socket.AF_INET
    style = socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM
    with socket.socket(family, style) as listener:
        listener.bind(str(tmp_path / "s") if kind == "unix" else ("127.0.0.1", 0))
        if kind != "udp":
            listener.listen(200)
        action = f"socket.socket({int(family)}, {int(style)}).connect({listener.getsockname()!r})"
        assert_only_the_sandbox_stops(graders, action)


@pytest.mark.parametrize(
    "action",
    [
        "os.kill({pid}, 0)",
        "open('/proc/{pid}/environ').read()",
        "open('/proc/{pid}/cmdline').read()",
        "import resource; resource.prlimit({pid}, resource.RLIMIT_CORE)",
        "os.setpriority(os.PRIO_PROCESS, {pid}, 19)",
        "os.fork() or os._exit(0)",
        "import subprocess; subprocess.run(['/bin/true'])",
    ],
)
def test_other_processes_are_out_of_reach(graders, action):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        assert_only_the_sandbox_stops(graders, action.format(pid=other.pid))


def test_limits_cannot_be_raised(graders):
    action = "import resource; resource.setrlimit(resource.RLIMIT_AS, (-1, -1))"
    assert "ValueError" in tried(graders[0], action)


def test_the_environment_stays_behind(monkeypatch):
    monkeypatch.setenv("LMS_TOKEN", "hunter2")
    with Grader(find_course(None), "required") as grader:
        said = tried(grader, "raise OSError(sorted(os.environ))")
    assert "HOME" in said
    assert "LMS_TOKEN" not in said


def test_scratch_is_writable_bounded_and_removed(grader):
    scratch = Path(tried(grader, "raise OSError(os.getcwd())").split()[-1].rstrip("."))
    kept = os.listdir(scratch.parent)  # the references' worker serves the whole class
    assert scratch.name not in kept
    assert "done" in tried(grader, "os.makedirs('a', exist_ok=True); open('a/b', 'w').write('hi')")
    assert "PermissionError" in tried(grader, "open('../for-the-next-student', 'w')")
    assert "File too large" in tried(grader, "open('big', 'wb').write(bytes(2**21))")
    many = "[open(str(n), 'wb').write(bytes(2**19)) for n in range(5)]"
    assert "wrote more than 1 MB" in tried(grader, many)
    assert os.listdir(scratch.parent) == kept


def test_a_worker_inherits_no_socket(graders):
    modes = "[os.fstat(n).st_mode for n in range(99) if os.path.exists(n)]"
    action = f"import stat; raise OSError(sum(map(stat.S_ISSOCK, {modes})))"
    assert tried(graders[0], action).endswith("OSError: 0.")


def test_another_graders_scratch_cannot_be_read(graders):
    scratch = Path(tried(graders[1], "raise OSError(os.getcwd())").split()[-1].rstrip("."))
    assert_only_the_sandbox_stops(graders, f"os.listdir({str(scratch.parent)!r})")


def test_a_folder_beside_the_scratch_folders_cannot_be_removed(graders):
    with tempfile.TemporaryDirectory() as empty:
        assert "PermissionError" in tried(graders[0], f"os.rmdir({empty!r})")


def test_another_workers_scratch_cannot_be_read(graders):
    root = Path(tried(graders[0], "raise OSError(os.getcwd())").split()[-1].rstrip(".")).parent
    (root / "other").write_text("secret")
    assert "PermissionError" in tried(graders[0], "open('../other')")


def test_shared_memory_cannot_dodge_the_limit(graders):
    assert_only_the_sandbox_stops(graders, "import mmap; mmap.mmap(-1, 2**31)")


def test_libraries_still_load(graders):
    action = "import scipy.special, scipy.linalg, sqlite3, decimal, numpy.testing"
    assert "done" in tried(graders[0], action)


@pytest.mark.parametrize("release", ["5.4.0-216-generic", "6.1.85+"])
def test_a_kernel_without_landlock_is_recognised_whatever_its_version(release):
    code = (
        f"import platform; platform.release = lambda: {release!r}\n"
        "from grader.sandbox.worker.confinement import Sandbox\n"
        "sandbox = Sandbox(); sandbox.prepare([], '.'); print(sandbox.missing)"
    )
    said = subprocess.check_output(without_landlock([sys.executable, "-c", code]), text=True)
    assert said.startswith("Landlock cannot be used")


def test_without_landlock_grade_refuses_and_check_runs(tmp_path):
    (tmp_path / "class" / "ada").mkdir(parents=True)
    work = tmp_path / "class" / "ada" / "neuron.py"
    work.write_bytes(find_course(None).reference("neuron").read_bytes())

    def run(*args):
        command = without_landlock([sys.executable, "-m", "gradeck", *args])
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    refused = run("grade", "class", "-o", "out")
    assert refused.returncode == 2
    assert all(word in refused.stderr for word in ("Landlock", "container", "WSL", "--no-sandbox"))
    assert run("grade", "class", "-o", "out", "--no-sandbox").returncode == 0
    assert run("check", str(work)).returncode == 0
