"""The autograder's two scripts, run in Gradescope's folder layout."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from gradeck.cli import main
from gradeck.courses import builtin_root
from tests.kernels import without_landlock

pytestmark = [
    pytest.mark.install,
    pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs Linux"),
]
RIGHT = (builtin_root() / "solutions" / "backprop.py").read_text()


@pytest.fixture(scope="module")
def root():
    # Not under pytest's folder, whose own mode would keep `nobody` out.
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        root.chmod(0o755)
        archive = root / "autograder.zip"
        assert main(["course", "gradescope", "-e", "backprop", "-o", str(archive)]) == 0
        with zipfile.ZipFile(archive) as opened:
            assert opened.getinfo("run_autograder").external_attr >> 16 & 0o100
            opened.extractall(root / "source")
        shutil.copy(root / "source" / "run_autograder", root)
        (root / "run_autograder").chmod(0o755)
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        subprocess.run(
            ["bash", root / "source" / "setup.sh"], check=True, env={**os.environ, "PATH": path}
        )
        yield root


def graded(root, code, wrap=list):
    (root / "submission").mkdir(exist_ok=True)
    (root / "submission" / "mine.py").write_text(code)
    subprocess.run(wrap([root / "run_autograder"]), check=True, cwd="/", env={"PATH": os.defpath})
    return json.loads((root / "results" / "results.json").read_text())


def test_marks_and_public_feedback(root, gradeck, tmp_path):
    assert graded(root, RIGHT)["score"] == 18
    wrong = RIGHT.replace("dZ.sum(", "dZ.mean(")
    results = graded(root, wrong)
    assert results["score"] == sum(test["score"] for test in results["tests"]) == 15.5
    (failed,) = (test for test in results["tests"] if test["status"] == "failed")
    assert (failed["output_format"], failed["visibility"]) == ("text", "visible")
    (tmp_path / "backprop.py").write_text(wrong)
    public = json.loads(gradeck("check", "backprop.py", "--json", status=1).stdout)["tasks"][1]
    assert all(line in failed["output"] for line in public["example"]["inputs"].splitlines())


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can change its user")
@pytest.mark.parametrize(
    "path", ["source/seed.txt", "source/course/solutions/backprop.py", "results/results.json"]
)
def test_without_landlock_workers_are_nobody(root, path):
    assert graded(root, RIGHT, without_landlock)["score"] == 18
    code = f"import os\ndef forward(*_):\n    print(os.getuid())\n    open({str(root / path)!r})"
    output = graded(root, code, without_landlock)["tests"][2]["output"]
    assert "PermissionError" in output
    assert "65534" in output
