"""Code as students hand it in."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.submission.cells import read_source
from grader.submission.files import Submission
from grader.submission.statements import statements
from tests.grader.conftest import submission

RIGHT = "def neuron(X, w, b, phi):\n    return phi(X @ w + b)\n"
WRONG = "def neuron(X, w, b, phi):\n    return phi(X @ w)\n"
TIMES_K = RIGHT.replace("+ b", "+ K * b")
STARTER = "def neuron(X, w, b, phi):\n    raise NotImplementedError\n"


def notebook(*cells):
    found = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"cells": [{"cell_type": "markdown", "source": "# Hi"}, *found]}).encode()


@pytest.mark.parametrize(
    "noise",
    [
        "import torch\nfrom google.colab import drive\ndrive.mount('/content')",
        "!pip install torch\n%matplotlib inline\nfiles = !ls\nnp.dot?",
        "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()",
        "name = input('Who? ')\nimport sys\nsys.exit(1)",
        "import os\nos._exit(3)",
        "w = 0\nwhile True:\n    w += 1",
        "X = np.load('missing.npy')\nfor epoch in range(10**12):\n    neuron(X, 1, 2, abs)",
        "if __name__ == '__main__':\n    assert False",
        "def other(:\n    pass",
        "def other():\n    return (1 +",
        "print 'hello'",
        'text = """never closed',
        "import time\nwhile True:\n    time.sleep(1)",
        "while True:\n    try:\n        sum(range(10**4))\n    except:\n        pass",
        "import ctypes\nctypes.string_at(0)",
    ],
)
def test_top_level_code_costs_nothing(check, noise):
    with_state = "T = {'k': 1}\n" + TIMES_K.replace("K", "T['k']")
    for files in (
        {"a.py": f"{RIGHT}{noise}\n"},
        {"a.ipynb": notebook(noise, with_state)},
        {"a.py": f"{noise}\n{RIGHT}"},
        {"My work (1).ipynb": notebook(noise, RIGHT, noise)},
    ):
        assert check("neuron", files)["neuron"].status == "passed", files


@pytest.mark.parametrize(
    "files",
    [
        "ONE = 2\nONE -= 1\ndef neuron(X, w, b, phi): return phi(X @ w + ONE * b)",
        "T = {}\nfor k in 0, 1:\n    T[k] = k\ndef neuron(X, w, b, f): return f(X @ w + T[1] * b)",
        "def neuron(X, w, b, phi): return phi(dot(X, w) + b)\nfrom numpy import *",
        "neuron = lambda X, w, b, phi: phi(X @ w + b)",
        "def mine(X, w, b, phi): return phi(X @ w + b)\nneuron = mine",
        "class L:\n    def z(s, X, w): return X @ w\n"
        "def neuron(X, w, b, phi): return phi(L().z(X, w) + b)",
        "from dataclasses import dataclass\n@dataclass\nclass L:\n    b: float\n"
        "def neuron(X, w, b, phi): return phi(X @ w + L(b).b)",
        "try:\n    import cupy as xp\nexcept ImportError:\n    xp = np\n"
        "def neuron(X, w, b, phi): return phi(xp.dot(X, w) + b)",
        "import torch\ndef neuron(X: torch.Tensor, w, b, phi): return phi(X @ w + b)",
        "import torch, math\ndef neuron(X, w, b, phi): return phi(X @ w + b * math.cos(0))",
        "from tqdm import tqdm\ndef neuron(X, w, b, f): return [f(x @ w + b) for x in tqdm(X)]",
        "def neuron(X, w, b, phi):\n    print('x' * 10**6)\n    return phi(X @ w + b)",
        {
            "hw/a.py": "from util.sums import z\ndef neuron(X, w, b, phi): return phi(z(X, w, b))",
            "hw/util/sums.py": "def z(X, w, b): return X @ w + b\nwhile True: pass",
        },
        {
            "a.py": "B = float(open('one.txt').read())\n"
            "def neuron(X, w, b, phi): return phi(X @ w + B * b)",
            "one.txt": b"1",
        },
        {"a.py": b"\xef\xbb\xbf" + RIGHT.replace("\n", "\r\n").encode()},
        {"a.py": "# Größe\n".encode("cp1252") + RIGHT.encode()},
        {"a.py": RIGHT.replace(" ", "\N{NO-BREAK SPACE}")},
        {
            "a.ipynb": notebook("%run sums.py", "def neuron(X, w, b, f): return f(z(X, w) + b)"),
            "sums.py": "def z(X, w): return X @ w",
        },
        {"a.ipynb": notebook("%%time\n" + RIGHT)},
        {"a.ipynb": notebook("%pylab inline", RIGHT.replace("X @ w", "max(0, 1) * dot(X, w)"))},
        "from numba import njit\n@njit(cache=True)\n" + RIGHT,
        TIMES_K + "if __name__ == '__main__':\n    K = 1\n    print(neuron(1, 2, 3, 4))",
        "K = 1\n" + TIMES_K + "if __name__ == '__main__':\n    K = 2",
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('-k', default=1)\n"
        "K = p.parse_args().k\n" + TIMES_K,
        "class L: pass\nL.k = 1\n" + TIMES_K.replace("K", "L.k"),
        "class L: pass\ndef add_to(c): return lambda f: setattr(c, f.__name__, f)\n"
        "@add_to(L)\ndef k(): return 1\n" + TIMES_K.replace("K", "L.k()"),
    ],
)
def test_what_a_function_needs_is_loaded(check, files):
    verdict = check("neuron", files)["neuron"]
    assert verdict.status == "passed", verdict.message


@pytest.mark.parametrize(
    ("files", "used", "status"),
    [
        ({"a.py": WRONG + RIGHT}, "a.py", "passed"),
        ({"a.py": RIGHT + WRONG}, "a.py", "failed"),
        ({"neuron.py": STARTER, "mine.ipynb": notebook(RIGHT)}, "mine.ipynb", "passed"),
        ({"neuron.py": WRONG, "a.py": RIGHT}, "neuron.py", "failed"),
        ({"draft.py": WRONG, "solution.py": RIGHT}, "solution.py", "passed"),
        ({"a.py": WRONG, "whole.py": f"{RIGHT}def mse(): 1"}, "whole.py", "passed"),
        ({"neuron.py": STARTER}, "neuron.py", "todo"),
        ({"neuron.py": "def nueron(): pass"}, None, "todo"),
    ],
)
def test_which_definition_counts(check, files, used, status):
    verdict = check("neuron", files)["neuron"]
    assert (verdict.file, verdict.status) == (used, status)


def test_a_syntax_error_costs_only_its_function(check):
    code = "def relu(z):\n    return np.maximum(z, 0\n\ndef relu_prime(z):\n    return z > 0\n"
    verdicts = check("activations", code)
    assert verdicts["relu_prime"].status == "passed"
    assert (verdicts["relu"].status, verdicts["relu"].mistake) == ("error", "syntax-error")
    assert verdicts["relu"].location.line == 3


@pytest.mark.parametrize(
    ("code", "said"),
    [
        (RIGHT.replace("neuron", "nueron"), "Is nueron meant"),
        ("class Net:\n    def neuron(self, X, w, b, phi): return 1", "Move it out"),
        ("import math as m from\n" + RIGHT.replace("+ b", "+ m.e"), "syntax error"),
        (RIGHT.replace("+ b", "+ b ^ 1"), "a power is `**`"),
    ],
)
def test_a_slip_of_the_pen_is_named(check, code, said):
    verdict = check("neuron", code)["neuron"]
    assert said in verdict.message + verdict.hint


def test_a_notebook_error_names_cell_and_line(check):
    files = {"a.ipynb": notebook("x = 1", "# mine\ndef neuron(X, w, b, phi):\n    return 1 / 0")}
    assert str(check("neuron", files)["neuron"].location) == "a.ipynb, cell 3, line 3"


def test_an_unreadable_file_is_named_and_the_rest_is_graded(grader):
    work = submission({"old.ipynb": b"{", "wide.py": RIGHT.encode("utf-16"), "a.py": RIGHT})
    result = grader.check(work, ["neuron"])
    assert result.passed
    assert [reason.split()[0] for reason in result.skipped] == ["old.ipynb", "wide.py"]


def test_an_edit_to_an_imported_file_is_checked_again(grader):
    main = b"from util import z\ndef neuron(X, w, b, phi): return phi(z(X, w, b))"
    for formula, passed in ((b"X @ w", False), (b"X @ w + b", True), (b"X @ w", False)):
        work = Submission({"a.py": main, "util.py": b"def z(X, w, b): return " + formula})
        assert grader.check(work, ["neuron"]).passed == passed


PIECES = [
    "def f(x):",
    "  ",
    "\t",
    "\n",
    "(",
    ")",
    '"""',
    "'",
    "x = 1",
    "!ls",
    "%t",
    "@",
    "é",
    ";",
    "\\",
]


@given(st.lists(st.sampled_from([*PIECES, "\f", "return", "class A:", "else:", "#"])).map("".join))
def test_any_text_is_cut_into_statements_in_order(text):
    lines = [s.line for s in statements(read_source("a.py", text.encode()))]
    assert lines == sorted(lines)


def test_a_file_matters_to_a_task_only_if_it_holds_the_whole_name(grader):
    def identity(other):
        work = submission({"mine.py": "def he(): pass", "other.py": other})
        return grader.key.syllabus.sources(work).identity(["he"])

    assert identity("the = 1") == identity("the = 2")
    assert identity("he = 1") != identity("he = 2")
