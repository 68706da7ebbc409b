import shutil
import subprocess
import sys

from gradeck.courses import builtin_root


def run_pytest(folder, *args):
    command = [sys.executable, "-m", "pytest", "-q", *args]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def test_a_workspace_shows_its_functions_as_tests(gradeck, tmp_path):
    gradeck("init", "work")
    work = tmp_path / "work"
    shutil.copy(builtin_root() / "solutions" / "activations.py", work)
    (work / "neuron.py").write_text("def neuron(X, w, b, phi): return phi(X @ w)\nraise SystemExit")
    (work / "test_mine.py").write_text("def test_mine(): pass")

    listed = run_pytest(tmp_path, "work", "--collect-only").stdout.splitlines()
    assert listed[1].endswith("activations.py::sigmoid")
    assert "6 passed" in run_pytest(work).stdout
    one = run_pytest(work, "neuron.py::neuron")
    assert one.returncode == 1
    assert "1 failed" in one.stdout
    assert "bias" in one.stdout


def test_elsewhere_it_loads_nothing_and_collects_nothing(tmp_path):
    (tmp_path / "neuron.py").write_text("def neuron(): pass")
    (tmp_path / "test_it.py").write_text(
        "import sys\n"
        "def test_it():\n"
        "    assert 'gradeck.student.pytest_plugin' in sys.modules\n"
        "    assert not {'grader.engine', 'gradeck.student.pytest_items'} & sys.modules.keys()\n"
    )
    assert run_pytest(tmp_path).stdout.splitlines()[-1].startswith("1 passed")
