"""What `gradeck submit` puts into a zip."""

import zipfile

from hypothesis import given
from hypothesis import strategies as st

from gradeck.samples import notebook
from gradeck.student.handin.packing import pack
from grader.submission.archives import read_zip
from grader.submission.files import Submission, read_work
from tests.classroom.classes import scores, write
from tests.classroom.server.running import PARTLY, RIGHT, work, write_course


def test_only_the_work_is_packed_and_grade_takes_it(gradeck, tmp_path):
    write_course(tmp_path / "course")
    wanted = {
        "twice.py": f"import json\ntwo = json.load(open('two.json'))\n{work('two * x')}",
        "two.json": "2",
        "notes/übung.ipynb": notebook("open('kaggle.json'), open('my_token.txt')"),
    }
    clutter = [".env", ".git/hook.py", ".gradeck/journal.json", "__pycache__/a.py", "twice.md"]
    clutter += ["env/pyvenv.cfg", "env/bin/a.py", "drills/a/twice.py", "unused.csv", "old.zip"]
    clutter += [".ipynb_checkpoints/a.ipynb", "kaggle.json", "my_token.txt", "secrets.py", "a.docx"]
    folder = write(tmp_path / "work", {**wanted, **dict.fromkeys(clutter, "private")})
    (folder / "link.py").symlink_to(tmp_path / "course/solutions/twice.py")

    shown = gradeck("submit", "work", "-o", "class/ada.zip", "--course", "course").stdout
    assert sorted(zipfile.ZipFile(tmp_path / "class/ada.zip").namelist()) == sorted(wanted)
    assert all(
        text in shown
        for text in ("12 / 12", *wanted, "kaggle.json was left out", "a.docx was left out")
    )

    write(tmp_path / "unfinished", {"hw.py": PARTLY + "def broken(:\n", "util.py": ""})
    shown = gradeck("submit", "--course", "../course", cwd=tmp_path / "unfinished").stdout
    assert "8 / 12" in shown
    gradeck("grade", "unfinished/submission.zip", "-o", "alone", "--course", "course", "-j", "1")
    assert scores(tmp_path / "alone") == {"submission": 8}
    (tmp_path / "unfinished/submission.zip").rename(tmp_path / "class/bo.zip")
    gradeck("grade", "class", "-o", "out", "--course", "course", "-j", "1")
    assert scores(tmp_path / "out") == {"ada": 12, "bo": 8}


def test_refusals_leave_the_work_alone(gradeck, tmp_path):
    assert "no .py file" in gradeck("submit", status=2).stderr
    assert "does not exist" in gradeck("submit", "gone", status=2).stderr
    (tmp_path / "twice.py").write_text(RIGHT)
    assert "ends in .zip" in gradeck("submit", "-o", "twice.py", status=2).stderr
    assert (tmp_path / "twice.py").read_text() == RIGHT


def test_only_an_earlier_submission_is_replaced_and_only_by_a_whole_one(gradeck, tmp_path):
    write(tmp_path / "work", {"twice.py": RIGHT})
    submit, output = ("submit", "work", "--no-check"), tmp_path / "submission.zip"
    gradeck(*submit)
    gradeck(*submit)
    earlier = output.read_bytes()
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))"
    system = write(tmp_path / "system", {"sitecustomize.py": full})
    gradeck(*submit, status=2, env={"PYTHONPATH": str(system), "PYTHONDONTWRITEBYTECODE": "1"})
    assert output.read_bytes() == earlier
    for mode in "aw":
        with zipfile.ZipFile(output, mode) as archive:
            archive.writestr("report.pdf", "my only copy")
        assert "did not pack" in gradeck(*submit, status=2).stderr
        assert zipfile.ZipFile(output).read("report.pdf") == b"my only copy"


def test_one_file_comes_with_what_it_imports_and_no_more(tmp_path):
    files = {
        "hw.ipynb": notebook("!pip install x\nfrom a import f\n%run c.py\ndef broken(:"),
        "a.py": "import numpy as np, b, lib\n",
        "c.py": "",
        "lib/__init__.py": "",
        "b.py": "import a\nopen('b.csv')",
        "b.csv": "",
        "diary.py": "open('diary.txt')",
        "diary.txt": "",
    }
    packed = pack(read_work(write(tmp_path, files) / "hw.ipynb"))
    assert set(packed.submission.files) == set(files) - {"diary.py", "diary.txt"}


@given(
    st.dictionaries(
        st.from_regex(r"([a-cé ]{1,3}/){0,2}[a-cé ]{1,4}\.(py|ipynb)", fullmatch=True),
        st.binary(),
        min_size=1,
    )
)
def test_packing_loses_nothing_and_twice_changes_nothing(files):
    files = {**files, "work.py": b"x = 1"}
    packed = pack(Submission(files))
    assert read_zip(packed.archive).files == files
    assert pack(read_zip(packed.archive)) == packed
