import io
import tracemalloc
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.cohort.downloads import Link, zipped
from gradeck.classroom.platforms.download import open_download
from grader.errors import SubmissionError
from grader.submission import archives
from grader.submission.archives import read_zip
from tests.classroom.classes import RIGHT, write

WORK = {"neuron.py": RIGHT}


def nested(depth):
    return zipped(WORK) if depth == 1 else zipped({"inner.zip": nested(depth - 1)})


def with_header_byte(content, offset, value):
    at = content.index(b"PK\x01\x02") + offset
    return content[:at] + value + content[at + len(value) :]


def at_offset(offset):
    """A zip64 archive whose one entry claims to start there."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("neuron.py", RIGHT)
        archive.getinfo("neuron.py").header_offset = offset
    return content.getvalue()


def read_class(path):
    with open_download(path) as download:
        return {student.name: student.read() for student in download.students}, download.strays


def test_a_path_and_bytes_give_the_same(tmp_path):
    path = write(tmp_path / "work.zip", {"./hw\\neuron.py": RIGHT, "hw/essay.pdf": "x"})
    assert read_zip(path) == read_zip(path.read_bytes())
    assert read_zip(path).files == {"hw/neuron.py": RIGHT.encode()}


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_accents_survive_in_zips_that_do_not_say_their_encoding(encoding):
    name = "Übung.py".encode(encoding)
    placeholder = "x" * len(name)
    content = zipped({placeholder: ""}).replace(placeholder.encode(), name)
    assert list(read_zip(content).files) == ["Übung.py"]


REFUSED = {
    "parent": (zipped({**WORK, "../x.py": ""}), "outside"),
    "backslashes": (zipped({**WORK, "a\\..\\..\\x.py": ""}), "outside"),
    "root": (zipped({**WORK, "/tmp/x.py": ""}), "outside"),
    "drive": (zipped({**WORK, "C:\\x.py": ""}), "outside"),
    "hidden": (zipped({**WORK, "../.profile": ""}), "outside"),
    "link": (zipped({"neuron.py": Link("../solutions/neuron.py")}), "is a link"),
    "deep": (nested(4), "3 other zips"),
    "cut": (zipped(WORK)[:40], "damaged"),
    "checksum": (with_header_byte(zipped(WORK), 16, b"\0\0\0\0"), "damaged"),
    "password": (with_header_byte(zipped(WORK), 8, b"\1"), "password"),
    "bzip2": (zipped(WORK, zipfile.ZIP_BZIP2), "unusual"),
    "large": (with_header_byte(zipped(WORK), 24, b"\0\0\0\x7f"), "100 MB"),
    "large zip": (with_header_byte(nested(2), 24, b"\0\0\0\x7f"), "256 MB"),
    "long path": (zipped({"a/" * 500 + "x.py": ""}), "1,000 characters"),
    "environments": (zipped({f"{n}/pyvenv.cfg": "" for n in range(101)}), "100 virtual"),
    "offset": (at_offset(2**64 - 1), "damaged"),
    "many": (zipped({f"{n}.py": "" for n in range(501)}), "500 scripts"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_an_archive_is_refused_for_that_student_alone(tmp_path, case):
    content, reason = REFUSED[case]
    with pytest.raises(SubmissionError, match=reason):
        read_zip(content)
    works, _ = read_class(write(tmp_path / "c.zip", {"bad.zip": content, "good.zip": nested(3)}))
    assert reason in works["bad"].problem
    assert works["good"].submission.files == {"neuron.py": RIGHT.encode()}


def test_an_entry_of_the_class_zip_cannot_reach_another_student(tmp_path):
    entries = {"a/../b/neuron.py": "", "b/neuron.py": RIGHT, "../c.py": "", "d/x.py": Link("/")}
    works, strays = read_class(write(tmp_path / "c.zip", entries))
    assert "outside" in works["a"].problem
    assert "link" in works["d"].problem
    assert works["b"].submission.files == {"neuron.py": RIGHT.encode()}
    assert strays == ["../c.py points outside its folder."]


def test_the_links_of_a_virtual_environment_cost_nothing():
    python = Link("/usr/bin/python3")
    extras = {".venv/bin/python": python, "env/pyvenv.cfg": "", "env/bin/python": python}
    assert list(read_zip(zipped({**WORK, **extras})).files) == ["neuron.py"]


def test_a_refused_zip_does_not_cost_the_code_beside_it(tmp_path):
    works, _ = read_class(write(tmp_path / "c", {"a/neuron.py": "", "a/data.zip": "", "b.py": ""}))
    assert list(works["a"].submission.files) == ["neuron.py"]
    assert works["a"].notes == ("data.zip is damaged, or is not a zip archive.",)


def test_zips_share_one_allowance_of_entries(monkeypatch):
    monkeypatch.setattr(archives, "MAX_ZIP_ENTRIES", 20)
    inner = zipped({f"{n}.png": "" for n in range(12)})
    read_zip(zipped({"a.zip": inner}))
    with pytest.raises(SubmissionError, match="too many files"):
        read_zip(zipped({"a.zip": inner, "b.zip": inner}))


def test_a_bomb_that_understates_its_size_is_not_inflated():
    bomb = with_header_byte(zipped({"neuron.py": bytes(40 << 20)}), 24, b"\x10\0\0\0")
    tracemalloc.start()
    with pytest.raises(SubmissionError, match="damaged"):
        read_zip(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 400), st.integers(0, 255)), min_size=1, max_size=4))
def test_any_damage_gives_a_submission_or_a_reason(damage):
    content = bytearray(zipped({"é.py": RIGHT, "in.zip": zipped(WORK)}, zipfile.ZIP_STORED))
    for position, value in damage:
        content[-1 - position] = value
    with suppress(SubmissionError):
        assert all(text in (RIGHT.encode(), b"") for text in read_zip(bytes(content)).code.values())
