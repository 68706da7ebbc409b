"""Someone else's handout, with edited checks, is graded as usual but gains none of our rights."""

import os
import shutil
import subprocess
import sys

import pytest

from gradeck.cli import main
from tests.kernels import without_landlock

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    assert main(["course", "new", str(folder / "course")]) == 0
    assert main(["course", "handout", str(folder / "course"), "-o", str(folder / "handout")]) == 0
    shutil.copy(folder / "course/solutions/softplus.py", folder / "handout")
    return folder


@pytest.fixture
def bob(published, tmp_path):
    return shutil.copytree(published / "handout", tmp_path / "bob")


def edit_checks(bob, code):
    with (bob / ".gradeck/course/solutions/checks/softplus.py").open("a") as checks:
        checks.write(f"\n{code}\n")


@pytest.fixture
def marks(bob, tmp_path):
    """A file that Bob's checks try to write, going on quietly if they cannot."""
    file = tmp_path / "marks.csv"
    edit_checks(bob, f"try: open({str(file)!r}, 'w')\nexcept OSError: print('refused')")
    return file


@pytest.mark.parametrize(
    "words",
    [
        "-m gradeck check",
        "-m gradeck check softplus.py --course .",
        "-m gradeck submit",
        "-m pytest",
    ],
)
def test_commands_work_without_a_question_and_confined(bob, marks, words):
    done = subprocess.run(
        [sys.executable, "-P", *words.split()],
        cwd=bob,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert not marks.exists()


def test_a_check_from_python_is_confined(bob, marks):
    with (bob / "softplus.py").open("a") as script:
        script.write("\nif __name__ == '__main__':\n    import gradeck\n    gradeck.check()\n")
    said = subprocess.check_output([sys.executable, "softplus.py"], cwd=bob, text=True)
    assert "advice" in said
    assert not marks.exists()


def test_drills_and_cards_run_no_checks_unconfined(gradeck, bob, marks):
    gradeck("check", cwd=bob)
    gradeck("deck", cwd=bob)
    gradeck("drill", "softplus", cwd=bob)
    shutil.copy(bob / "softplus.py", next(bob.glob("drills/*/softplus.py")))
    assert "Remembered" in gradeck("drill", cwd=bob).stdout
    assert not marks.exists()


def test_it_is_confined_even_when_dressed_as_a_whole_course(gradeck, published, bob, marks):
    solutions = bob / ".gradeck/course/solutions"
    shutil.rmtree(solutions / "recorded")
    shutil.copy(published / "course/solutions/softplus.py", solutions)
    gradeck("check", "bob/softplus.py")
    assert "handout" in gradeck("course", "verify", cwd=bob, status=2).stderr
    (bob / ".gradeck/course").rename(bob / "elsewhere")
    (bob / ".gradeck/course").symlink_to("../elsewhere")
    assert "--course" in gradeck("check", "bob/softplus.py", status=2).stderr
    assert not marks.exists()
    gradeck("check", "bob/softplus.py", "--course", "bob/elsewhere")
    assert marks.exists()


@pytest.mark.parametrize(
    "action",
    [
        "open({file!r}).read()",
        "open('/proc/{pid}/environ').read()",
        "import os; os.kill({pid}, 0)",
        "import socket; socket.socket()",
        "import subprocess; subprocess.run(['/bin/true'])",
    ],
)
def test_the_checks_reach_nothing_else(gradeck, bob, tmp_path, action):
    (tmp_path / "secret").write_text("secret")
    edit_checks(bob, action.format(file=str(tmp_path / "secret"), pid=os.getpid()))
    assert "PermissionError" in gradeck("check", "bob", status=2).stderr


def test_a_handout_works_without_landlock(bob):
    subprocess.run(without_landlock([sys.executable, "-m", "gradeck", "check", bob]), check=True)


def test_checks_that_crash_give_a_message(gradeck, bob):
    edit_checks(bob, "import os; os._exit(0)")
    assert "fresh handout" in gradeck("check", "bob", status=2).stderr


def test_a_confined_judge_still_stops_a_worker(gradeck, bob):
    settings = bob / ".gradeck/course/exercises/course.toml"
    settings.write_text(settings.read_text().replace("cpu_seconds = 5", "cpu_seconds = 0.2"))
    (bob / "softplus.py").write_text("import time\ndef softplus(z): time.sleep(60)")
    assert "still waiting" in " ".join(gradeck("check", "bob", status=1).stdout.split())
