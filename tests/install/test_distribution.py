"""gradeck as people install it, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.install
CHECKOUT = Path(__file__).parents[2]


def run(*command, cwd, status=0):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A repository of the checkout's files as they are now."""
    copy = tmp_path / "source"
    for name in ("cards", "exercises", "gradeck", "grader", "solutions"):
        shutil.copytree(CHECKOUT / name, copy / name)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, copy)
    run("git", "init", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=T", "-c", "user.email=t@example.org", "commit", "-mT", cwd=copy)
    return copy


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_works_and_hides_its_solutions(source, tmp_path, way):
    wanted = f"git+{source.as_uri()}"
    if way == "wheel":
        run(sys.executable, "-m", "build", "-o", tmp_path / "dist", cwd=source)
        wanted = next((tmp_path / "dist").glob("*.whl"))
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    pip = sys.executable, "-m", "pip", "--python", scripts / "python"
    run(*pip, "install", "--no-compile", wanted, cwd=tmp_path)
    shutil.rmtree(source, ignore_errors=True)

    run(scripts / "gradeck", "demo", "demo", cwd=tmp_path)
    assert list((tmp_path / "demo").rglob("*.apkg"))
    assert json.loads(next((tmp_path / "demo").rglob("results.json")).read_text())["students"]
    run(scripts / "gradeck", "course", "new", "mine", cwd=tmp_path)
    run(scripts / "gradeck", "course", "verify", "mine", cwd=tmp_path)
    run(scripts / "python", "-c", "import solutions", cwd=tmp_path, status=1)

    reference = next((tmp_path / "env").rglob("builtin/solutions/neuron.py"))
    assert "4 / 4" in run(scripts / "gradeck", "check", reference, cwd=tmp_path)
    if sys.platform == "linux":
        (tmp_path / "neuron.py").write_text(f"def neuron(*_): open({str(reference)!r})")
        report = run(scripts / "gradeck", "check", "neuron.py", cwd=tmp_path, status=1)
        assert "PermissionError" in report
