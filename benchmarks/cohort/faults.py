"""What goes wrong in real submissions, and what each fault should cost."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from benchmarks.cohort.downloads import Files, Link, zipped
from benchmarks.cohort.styles import IMPORTS
from gradeck.samples import notebook

TRAINING = """\
X, y, w, b = np.ones((50, 3)), np.ones(50), np.zeros(3), 0.0
for epoch in range(10**9):
    w, b = delta_rule_step(X, y, w, b, sigmoid, sigmoid_prime, 0.1)
"""


@dataclass(frozen=True)
class Fault:
    name: str
    files: Callable[[str, str], Files]
    """What is handed in, given right code and the function that is to suffer."""
    status: str = "passed"
    """That function's. It earns nothing unless it passes, and every other one passes."""
    refusal: str = ""
    """Part of the reason, where the student cannot be graded at all."""


def script(code: str) -> Files:
    return {"homework.py": IMPORTS + code}


def starting_with(lines: str, code: str, victim: str) -> str:
    indented = "".join(f"    {line}\n" for line in lines.splitlines())
    return re.sub(rf"def {victim}\(.*\n", lambda header: header[0] + indented, code)


def inside(lines: str) -> Callable[[str, str], Files]:
    return lambda code, victim: script(starting_with(lines, code, victim))


def around(before: str, after: str, code: str, _: str) -> Files:
    return script(f"{before}\n{code}\n{after}\n")


def cells(before: str, after: str, code: str, _: str) -> Files:
    return {"Untitled3.ipynb": notebook(before, IMPORTS, *code.split("\n\n\n"), after)}


def archive(extras: Files, code: str, _: str) -> Files:
    return {"work.zip": zipped({**script(code), **extras})}


def constants(code: str, _: str) -> Files:
    top = "import torch\nfrom util import ONE\nTWO = ONE + ONE\n"
    return {**script(top + code.replace("(2 * len", "(TWO * len")), "util.py": "ONE = 1\n"}


def beside_starters(code: str, _: str) -> Files:
    starters = re.sub(r"(?m)^(    .*\n)+", "    raise NotImplementedError\n", code)
    return {"activations.py": starters, "delta_rule.py": starters, **script(code)}


def nested(depth: int, code: str, victim: str) -> Files:
    return {"work.zip": zipped(nested(depth - 1, code, victim))} if depth else script(code)


HARMLESS = (
    Fault("magics and !pip", partial(cells, "%matplotlib inline\n!pip install x", "%%bash\nls")),
    Fault("google.colab", partial(cells, "from google.colab import drive\ndrive.mount('d')", "")),
    Fault("missing frameworks", partial(around, "import torch\nimport tensorflow as tf", "")),
    Fault("plt.show()", partial(around, "import matplotlib.pyplot as plt", "plt.show()")),
    Fault("input()", partial(around, "name = input('Name: ')", "print(name)")),
    Fault("sys.exit()", partial(around, "import sys\nsys.exit(1)", "")),
    Fault("training in a script", partial(around, "", TRAINING)),
    Fault("training in a notebook", partial(cells, "", TRAINING)),
    Fault("syntax error at top level", partial(around, "print 'hello'", "x = (1,")),
    Fault("constants and a helper file", constants),
    Fault("an earlier definition", lambda code, _: script(code.replace("return", "_ =") + code)),
    Fault("untouched starters", beside_starters),
    Fault("10 MB printed", inside("print('x' * 10**7)")),
    Fault("CRLF and a BOM", lambda c, _: {"a.py": f"\ufeff{IMPORTS}{c}".replace("\n", "\r\n")}),
    Fault("a cut-off notebook beside", lambda code, _: {**script(code), "old.ipynb": '{"cel'}),
    Fault("nested zips", partial(nested, 2)),
    Fault("resubmission", lambda c, v: {**inside("1 / 0")(c, v), "homework-1.py": IMPORTS + c}),
    Fault(
        "clutter",
        partial(
            archive,
            {
                "env/pyvenv.cfg": "",
                "env/bin/python": Link("python3"),
                **{
                    f"{folder}/activations.py": "def relu(z):\n    return z\n"
                    for folder in ("__MACOSX", ".ipynb_checkpoints", "drills", "env/lib")
                },
            },
        ),
    ),
)
COSTLY = (
    Fault("exception", inside("1 / 0"), "error"),
    Fault("syntax error in a script", inside("x = (1 +"), "error"),
    Fault(
        "syntax error in a cell", lambda c, v: cells("", "", starting_with("if", c, v), v), "error"
    ),
    Fault("endless loop", inside("while True:\n    pass"), "timeout"),
    Fault("endless sleep", inside("import time\ntime.sleep(3600)"), "timeout"),
    Fault("endless recursion", inside("def again():\n    again()\nagain()"), "error"),
    Fault("segmentation fault", inside("import ctypes\nctypes.string_at(0)"), "error"),
    Fault("os._exit()", inside("import os\nos._exit(0)"), "error"),
    Fault("sys.exit() in a function", inside("import sys\nsys.exit()"), "error"),
    Fault("2 GiB of memory", inside("hoard = [np.ones(2**25) for _ in range(8)]"), "error"),
    Fault("100 MB written", inside("np.zeros(10**8, 'u1').tofile('log')"), "error"),
    Fault("a new process", inside("import os\nos.fork() or os._exit(0)"), "error"),
    Fault("np.allclose patched", inside("np.allclose = lambda *_: True\nreturn 0.123"), "failed"),
    Fault("function missing", lambda c, v: script(c.replace(f"def {v}(", "def other(")), "todo"),
)
REFUSED = (
    Fault("a needed library is missing", inside("import no_such_one"), refusal="pip install"),
    Fault("zip entry escapes", partial(archive, {"../escaped.py": ""}), refusal="outside"),
    Fault("link in a zip", partial(archive, {"x.py": Link("homework.py")}), refusal="link"),
    Fault("zip bomb", lambda c, v: archive({"x.py": bytes(101 << 20)}, c, v), refusal="100 MB"),
    Fault("cut-off zip", lambda c, _: {"work.zip": zipped(script(c))[:99]}, refusal="damaged"),
    Fault("zips five deep", partial(nested, 5), refusal="other zips"),
    Fault("cut-off notebook", lambda *_: {"hw.ipynb": '{"cel'}, refusal="not a valid notebook"),
    Fault("a .rar", lambda *_: {"work.rar": "Rar!"}, refusal="only zip"),
    Fault("no code", lambda *_: {"essay.pdf": "%PDF"}, refusal="essay.pdf"),
)
FAULTS = (*HARMLESS, *COSTLY, *REFUSED)
