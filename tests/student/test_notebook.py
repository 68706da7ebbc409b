import json
import subprocess
import sys

_SESSION = """
import json, sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
for cell in json.loads(sys.argv[1]):
    last = shell.run_cell(cell, store_history=True)
print(json.dumps(shell.display_formatter.format(last.result)[0]))
"""


def run(folder, *args):
    done = subprocess.run(
        [sys.executable, *args], cwd=folder, capture_output=True, encoding="utf-8", check=True
    )
    return done.stdout


def test_the_cells_run_so_far_are_graded_as_a_table(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    cells = [
        "import numpy as np, gradeck\n%pwd",
        "def relu(z): return z",
        "def relu(z): return np.maximum(z, 0)",
        "def sigmoid(z):\n    raise ValueError('<b>mine</b>')",
        "gradeck.check()",
    ]
    shown = json.loads(run(tmp_path, "-c", _SESSION, json.dumps(cells)).splitlines()[-1])
    rows = {
        row.split("<code>")[1].split("<")[0]: row for row in shown["text/html"].split("<tr>")[1:]
    }
    assert list(rows) == ["sigmoid", "sigmoid_prime", "tanh_prime", "relu", "relu_prime"]
    assert 'title="passed"' in rows["relu"]
    assert "cell 4, line 2" in rows["sigmoid"]
    assert "&lt;b&gt;mine" in rows["sigmoid"]
    assert "not a mark" in shown["text/html"]
    assert "Fix first: sigmoid" in shown["text/plain"]


def test_a_script_checks_itself(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import gradeck\n"
        "def neuron(X, w, b, phi): return phi(X @ w + b)\n"
        "assert gradeck.check('neuron').result.passed\n"
    )
    assert "4 / 4" in run(tmp_path, "mine.py")
