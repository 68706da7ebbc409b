"""Downloads, as the tests need them."""

import json
import time

from benchmarks.cohort.downloads import zipped

RIGHT = "def neuron(X, w, b, phi):\n    return phi(X @ w + b)\n"
NO_BIAS = RIGHT.replace(" + b", "")


def write(path, files):
    """A zip or a folder, as the path's name says."""
    if path.suffix == ".zip":
        path.write_bytes(zipped(files))
        return path
    for name, text in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            (path / name).mkdir(exist_ok=True)
        else:
            (path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def results(folder):
    students = json.loads((folder / "results.json").read_text("utf-8"))["students"]
    return {student["student"]: student for student in students}


def doubling(answer="2 * x", seconds=0):
    """Work for the `course` fixture."""
    return f"import time\ndef double(x):\n    time.sleep({seconds})\n    return {answer}\n"


def slow_class(size):
    """All different, and every second one right."""
    return {f"s{n:02}.py": doubling(f"2 * x + {n % 2} # {n}", 0.03) for n in range(size)}


def scores(folder):
    return {name: student["score"] for name, student in results(folder).items()}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
