"""Generated scripts and notebooks give the loader the values that Python and IPython give."""

import json
import random
import subprocess
import sys

import numpy as np
import pytest

from grader.submission.files import Submission
from tests.grader.test_loading import notebook

PROGRAMS = 150
START = """\
import numpy as np
import functools, math
from dataclasses import dataclass
from typing import ClassVar
A, B = 1, 2
L, D, V = [1], {'k': 1}, np.ones(2)
class Box:
    k = 1
    def __call__(self, z): return self.k * z + A
box = Box()
def bump(c): c['k' if isinstance(c, dict) else 0] += 1
def set_a(n):
    global A
    A = n
def scaled(n): return lambda f: functools.wraps(f)(lambda z: n * f(z))
def first(z): return z + B
def relu(z): return z
"""
HELPER = "K = 1\nT = [1]\ndef get(): return K + T[0]\ndef put(n):\n    global K\n    K = n\n"
VALUES = ["A", "B", "L[0]", "len(L)", "D['k']", "V[0]", "box.k", "Box.k", "first(1)", "7"]
STEPS = [
    "A = {v} + {n}",
    "B += {v}",
    "A, B = B, {v}",
    "for B in range({n}): pass",
    "if {v} > {n}: A = {n}",
    "[(B := i) for i in range({n})]",
    "set_a({v})",
    "L.append({v})",
    "alias = {c}\nbump(alias)",
    "for c in [{c}]: bump(c)",
    "bump({c})",
    "V *= {n}",
    "np.add(V, {n}, out=V)",
    "box.k = {v}",
    "setattr(Box, 'k', {n})",
    "globals()['B'] = {n}",
    "exec('A = {n}')",
    "np.random.seed({n})\nB = np.random.rand()",
    "math.tau = {n}",
    "def first(z): return z * A",
    "def relu(z): return z + {v}",
    "def relu(z, k={v}): return z * k",
    "def relu(z): return z * math.tau",
    "@scaled({v})\ndef relu(z): return z - {v}",
    "relu = scaled({n})(relu)",
    "relu = first",
    "relu = box",
    "relu, B = Box().__call__, {n}",
    "relu = lambda z: z * {v}",
    "print(relu(V))",
    "from math import e\nfrom helper import *\ndef relu(z): return z * K + get()",
    "from math import exp\nfrom numpy import *\ndef relu(z): return exp(z) + e",
    "import helper\nhelper.K = {v}",
    "import helper as h\nh.put({n})",
    "from helper import T\nbump(T)",
    "from helper import put\nput({n})",
    "from helper import get as fetch\ndef relu(z): return z + fetch()",
    "def relu(z):\n    import helper\n    return z * helper.get()",
    "import helper, importlib\nhelper = importlib.reload(helper)",
    "@dataclass\nclass Rate:\n    base: ClassVar[int] = {n}\n    x: float\n"
    "def relu(z): return z * Rate({v}).x + Rate.base",
    "if __name__ == '__main__':\n    A = {n}",
]
IN_NOTEBOOKS = [
    "1 / 0",
    "print(undefined)",
    "assert {v} < {n}",
    "%time B = {v}",
    "%config Completer.use_jedi = False",
    "x = (1 +",
]
PLAIN = ["A = B + {n}", "B = {n}", "def relu(z): return z * A + {n}", "C = undefined", "C = {n}"]
PLAIN += ["def relu(z): return z - B", "1 / 0", "stop", "print(A)", "assert A < {n}", "A = {n}"]
WHOLE_CELLS = ["%%time\nA = {v}", "%%capture\nB = {v}", "%%timeit -n1 -r1\ndef relu(z): return 0"]
ORACLE = """
import contextlib, importlib, io, json, math, os, sys
import numpy as np
from IPython.core.interactiveshell import InteractiveShell
shell, found, tau = InteractiveShell.instance(), [], math.tau
for folder in json.loads(sys.argv[1]):
    sys.path.insert(0, folder)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        if os.path.exists(f"{folder}/work.py"):
            relu = importlib.import_module("work").relu
        else:
            shell.reset()
            for cell in json.load(open(f"{folder}/work.ipynb"))["cells"][1:]:
                shell.run_cell("".join(cell["source"]))
            relu = shell.user_ns["relu"]
        found.append(np.asarray(relu(np.array([1.0, 2.0])), float).tolist())
    sys.path.pop(0)
    math.tau = tau
    for name in ("work", "helper"):
        sys.modules.pop(name, None)
print(json.dumps(found))
"""


def program(seed):
    rng = random.Random(seed)

    def step(choices):
        text = rng.choice(choices)
        while "{v}" in text:
            text = text.replace("{v}", rng.choice(VALUES), 1)
        return text.format(n=rng.randint(2, 6), c=rng.choice("LDV"))

    if seed % 3 == 0:  # with no state, so that the loader leaves statements out
        cells = ["\n".join(step(PLAIN) for _ in range(rng.randint(1, 4))) for _ in range(4)]
        return {"work.ipynb": notebook("A = B = 1\ndef relu(z): return z + A", *cells)}
    if seed % 2:
        steps = [step(STEPS) for _ in range(rng.randint(2, 9))]
        return {"work.py": "\n".join([START, *steps]).encode(), "helper.py": HELPER.encode()}
    cells = [
        step(WHOLE_CELLS)
        if rng.random() < 0.1
        else "\n".join(step(STEPS + IN_NOTEBOOKS) for _ in range(rng.randint(1, 3)))
        for _ in range(rng.randint(2, 6))
    ]
    return {"work.ipynb": notebook(START, *cells), "helper.py": HELPER.encode()}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    folders = [tmp_path_factory.mktemp("program") for _ in range(PROGRAMS)]
    for seed, folder in enumerate(folders):
        for name, content in program(seed).items():
            (folder / name).write_bytes(content)
    command = [sys.executable, "-B", "-c", ORACLE, json.dumps(list(map(str, folders)))]
    done = subprocess.run(command, capture_output=True, text=True, env={"HOME": str(folders[0])})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_the_first_load_gives_pythons_values(grader, expected):
    assert len(set(map(tuple, expected))) > 20
    for seed, wanted in enumerate(expected):
        with grader.functions(Submission(program(seed)), cpu_seconds=5) as functions:
            found = functions["relu"](np.array([1.0, 2.0]))
        assert np.allclose(found, wanted), (seed, program(seed))
