"""Downloads, as the tests need them."""

import io
import json
import stat
import zipfile

RIGHT = "def neuron(X, w, b, phi):\n    return phi(X @ w + b)\n"
NO_BIAS = RIGHT.replace(" + b", "")


class Link(str):
    """In `zipped`, the target of a symbolic link."""


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, text in files.items():
            info = zipfile.ZipInfo(name)
            if isinstance(text, Link):
                info.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(info, text, method)
    return content.getvalue()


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


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


def results(folder):
    students = json.loads((folder / "results.json").read_text("utf-8"))["students"]
    return {student["student"]: student for student in students}
