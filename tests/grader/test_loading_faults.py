"""Awkward but ordinary submissions get Python's mark, and the machine's faults cost nothing."""

import json
from dataclasses import replace

import pytest

from gradeck.courses import find_course
from grader.engine import Grader
from grader.errors import MachineError
from grader.submission.files import Submission, read_work
from tests.grader.conftest import submission
from tests.grader.test_loading import notebook

BODY = "np.exp(-np.logaddexp(0, -z))"
RIGHT = f"def sigmoid(z):\n    return {BODY}\n"
WRONG = "def sigmoid(z):\n    return z\n"
TIMES_K = RIGHT.replace("return", "return K *")
STABLE = RIGHT.replace("sigmoid", "stable")
CLASS = f"class Sig:\n    def forward(self, z): return {BODY}\n    __call__ = forward\n"
SLOW = "import time\nend = time.process_time() + 0.4\nwhile time.process_time() < end: pass\n"
ENDLESS = "for epoch in range(10**12):\n    sigmoid(np.ones(2))\n"


def cells(*texts):
    return {"hw.ipynb": notebook("import numpy as np", *texts)}


def inside(lines, top=""):
    indented = "".join(f"    {line}\n" for line in lines.splitlines())
    return f"{top}\ndef sigmoid(z):\n{indented}    return K * {BODY}\n"


@pytest.mark.parametrize(
    "files",
    [
        WRONG + STABLE + "sigmoid = stable",
        "def sigmoid(z):\n    raise NotImplementedError\n" + STABLE + "sigmoid = stable",
        CLASS + "sigmoid = Sig()",
        CLASS + "sigmoid = Sig().forward",
        f"def make(k): return lambda z: k * {BODY}\nsigmoid = make(1)",
        STABLE + "sigmoid, other = stable, 1",
        STABLE + "globals()['sigmoid'] = stable",
        "CFG = {}\ndef defaults(c): c['k'] = 1\ndefaults(CFG)\n" + inside("K = CFG['k']") + ENDLESS,
        "from math import exp\nfrom numpy import *\n" + RIGHT.replace("np.exp", "exp"),
        "from numpy import *\n"
        + RIGHT.replace("np.exp", "e ** ")
        + "if __name__ == '__main__':\n    for e in range(3): pass",
        "from dataclasses import dataclass\nfrom typing import ClassVar\n@dataclass\n"
        "class C:\n    a: ClassVar[int] = 1\n    b: int\n" + inside("K = C(0).a"),
        cells("%%writefile helper.py\nK = 1", "import helper", inside("K = helper.K")),
        cells("%%writefile k.txt\n1", "K = float(open('k.txt').read())", TIMES_K),
        cells(f"%%writefile mine.py\nimport numpy as np\n{RIGHT}"),
        cells(RIGHT, "%%timeit\n" + WRONG),
        cells(RIGHT, "print(undefined)\n" + WRONG),
        cells(WRONG, "X = np.load('on my laptop.npy')\n" + RIGHT),
        cells(WRONG, "n = int(input())\n" + RIGHT),
        *(cells(RIGHT, f"{stop}\n{WRONG}") for stop in ("1 / 0", "stop", "np.foo", "x = ()[0]")),
        RIGHT + "import sys\nsys.exit()\n" + WRONG,
        cells(">>> K = 1", "In [1]: J = 1", ">>> " + TIMES_K.replace("\n ", "\n...  ")),
        cells("%env ONE=1", inside("K = int(os.environ['ONE'])", "import os")),
        {**cells("%run ./my-k.py --fast", inside("K = _k")), "my-k.py": "_k = 1"},
        {**cells("J = 1", "%run -i k.py", TIMES_K), "k.py": "K = J"},
        {**cells("%run k.py", "J = 2", inside("K = k()")), "k.py": "J = 1\ndef k(): return J"},
        inside("K = os.write(sys.stderr.fileno(), b'!')", "import os, sys"),
        "import io, sys\nsys.stdout = io.TextIOWrapper(sys.stdout.detach())\n"
        + inside("K = print() or 1"),
        cells("print(undefined)\nK = 1\n" + TIMES_K),
        {
            "a.py": "import importlib, helper\nhelper = importlib.reload(helper)\n"
            + inside("K = helper.K"),
            "helper.py": "K = 1",
        },
        {"hw/a.py": "from .k import K\n" + TIMES_K, "hw/k.py": "K = 1"},
        {"a.py": "exec(open('k.py').read())\n" + TIMES_K, "k.py": "K = 1"},
        "from pylab import *\n" + inside("K = max(0, 1) * exp(0)\nplot(z)"),
        f"from numba import vectorize\n@vectorize(['f8(f8)'])\ndef sigmoid(z): return {BODY}",
        inside(
            "K = -2\nwith tqdm(range(3)) as bar:\n    for _ in bar: K += 1", "from tqdm import tqdm"
        ),
        inside(
            "K = len(list(trange(5))) - len(tnrange(4))", "from tqdm.auto import trange, tnrange"
        ),
        inside("K = sum(tqdm.notebook.tqdm([0, 0, 1], desc='x'))", "import tqdm.notebook"),
        inside("K = sum(track([0, 0, 1]))", "from rich.progress import track"),
        inside(
            "fig, (a, b, c) = plt.subplots(1, 3)\nline, = plt.plot(z)\n"
            "K = len(list(zip(plt.subplots(2, 2)[1].flat, 'abcde'))) - 3",
            "import matplotlib.pyplot as plt",
        ),
        inside("sys.stdout.buffer.write(b'hi')\nK = 1", "import sys"),
        {
            "a.py": f"# coding: cp1252\nimport numpy as np\ngröße = 1\n{TIMES_K}".replace(
                "K", "größe"
            ).encode("cp1252")
        },
        "K = 0\n" + (SLOW + "else: K = 1\n") + TIMES_K,
        "T = {'k': 0}\ndef fill(t):\n    " + SLOW.replace("\n", "\n    ") + "t['k'] = 1\n"
        "fill(T)\n" + inside("K = T['k']"),
        "import os\nos.environ.update(K='1')\n" + inside("K = int(os.getenv('K', 0))"),
        "CALLS = []\n" + inside("CALLS.append(1)\nK = 1") + ENDLESS,
    ],
)
def test_right_code_passes(check, files):
    verdict = check("activations", files, seed=1)["sigmoid"]
    assert verdict.status == "passed", verdict.message


def test_a_value_that_a_plot_computes_comes_from_the_real_library():
    code = inside("K = ONE", "import matplotlib.pyplot as plt\nONE = plt.hist([1], 1)[0][0]")
    with Grader(find_course(None), "if-available") as grader:
        assert grader.check(submission(code), ["activations"]).tasks[0].status == "passed"


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (cells(RIGHT, "def fast(z): return z", "sigmoid = fast"), "sigmoid itself is set again"),
        (cells("K = 1", TIMES_K, "for K in 1, 2: pass"), "down, in hw.ipynb, cell 5, line 1"),
        (inside("K = sum([1])") + "sum = 0", "sum, which it reads, is set again"),
        ("T = [1]\n" + inside("K = T[0]") + "alias = T\nalias.insert(0, 2)", "2 times too large"),
        (cells(WRONG, "1 / 0\n" + RIGHT), "just the argument z"),
        (WRONG + ENDLESS, "just the argument z"),
        ("T = [2]\n" + inside("K = T[0]") + SLOW, "2 times too large"),
        ("from neuron import K\n" + TIMES_K, "imports neuron"),
        ("import absent\n" + WRONG, "just the argument z"),
        ("import absent as np\nimport numpy as np\n" + RIGHT.replace("-z", "z"), "sign"),
    ],
)
def test_wrong_code_fails_with_its_cause(check, files, said):
    verdict = check("activations", files, seed=1)["sigmoid"]
    assert (verdict.score, said in verdict.message) == (0, True), verdict.message


@pytest.mark.parametrize(
    ("code", "remedy"),
    [
        ("from absent.special import expit as sigmoid", "pip install absent"),
        ("import absent\n" + inside("K = absent.one"), "pip install absent"),
        ("from absent import *\n" + TIMES_K, "pip install absent"),
        (inside("import absent\nK = 1"), "pip install absent"),
        ("import absent\nK = 0\nK = absent.one\n" + TIMES_K, "pip install absent"),
        (
            inside("import multiprocessing\nK = multiprocessing.Pool(2).apply(abs, [1])"),
            "start a process",
        ),
        ("K = np.ones(10**9)[0]\n" + TIMES_K, "memory_mb"),
        ("K = 0\nwhile True: K += 1e-12\n" + TIMES_K, "[limits]"),
    ],
)
def test_the_machines_fault_is_put_to_the_instructor(grader, check, code, remedy):
    with pytest.raises(MachineError) as raised:
        grader.grade(submission(code), 1, ["activations"])
    assert remedy in str(raised.value)
    assert remedy in "{0.message} {0.hint}".format(check("activations", code)["sigmoid"])


def test_data_past_the_limit_is_put_to_the_instructor(grader, tmp_path):
    (tmp_path / "k.txt").write_text("1" + " " * 9_000_000)
    (tmp_path / "a.py").write_text("import numpy as np\nK = int(open('k.txt').read())\n" + TIMES_K)
    with pytest.raises(MachineError, match="8 MB of data"):
        grader.grade(read_work(tmp_path), 1, ["activations"])


def test_work_that_cannot_be_run_is_named(grader):
    markdown = json.dumps({"cells": [{"cell_type": "markdown", "source": RIGHT}]}).encode()
    first = grader.check(Submission({"hw.ipynb": markdown}), ["activations"]).tasks[0]
    assert "Cell 1 of hw.ipynb has it, but as Markdown" in first.message
    work = replace(submission(RIGHT), unread=("backprop.docx",))
    assert "backprop.docx cannot be run" in grader.check(work, ["backprop"]).tasks[0].message
