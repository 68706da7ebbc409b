import os
import sys
import zipfile
from datetime import datetime

import pytest

from benchmarks.cohort.downloads import zipped
from gradeck.classroom.platforms.download import open_download
from gradeck.classroom.platforms.students import read_uploads
from grader.errors import GraderError
from grader.submission.archives import SUBMISSION_COMMENT
from tests.classroom.classes import write


@pytest.fixture(params=["class", "class.zip"])
def read(request, tmp_path):
    """Each student's work by name and id. A folder and a zip must give the same."""

    def read(files):
        path = write(tmp_path / request.param, files)
        with open_download(path, ["neuron", "activations"]) as download:
            read.strays = download.strays
            return {(s.name, s.id): s.read(["neuron", "activations"]) for s in download.students}

    return read


def files(works):
    return {
        who: work.submission
        and {path: text.decode() for path, text in work.submission.files.items()}
        for who, work in works.items()
    }


def test_each_plain_entry_is_a_student(read):
    works = read(
        {
            "alice.py": "a",
            "bob.ipynb": "b",
            "carol.zip": zipped({"hw/neuron.py": "c"}),
            "dave/neuron.py": "d",
            "dave/lib/util.py": "u",
            "Zoe\u0308/neuron.py": "z",
        }
    )
    assert files(works) == {
        ("alice", ""): {"alice.py": "a"},
        ("bob", ""): {"bob.ipynb": "b"},
        ("carol", ""): {"hw/neuron.py": "c"},
        ("dave", ""): {"neuron.py": "d", "lib/util.py": "u"},
        ("Zoë", ""): {"neuron.py": "z"},
    }


def test_entries_with_one_stem_stay_apart(read):
    assert list(read({"kim.py": "1", "kim.ipynb": "2"})) == [("kim.ipynb", ""), ("kim.py", "")]


def test_clutter_and_course_files_are_ignored(read):
    clutter = [
        "__MACOSX/a/._neuron.py",
        ".DS_Store",
        "a/.ipynb_checkpoints/hw-checkpoint.ipynb",
        "a/.gradeck/course/solutions/neuron.py",
        "a/drills/neuron.py",
        "a/myenv/pyvenv.cfg",
        "a/myenv/bin/tool.py",
        "a/ml/conda-meta/history",
        "a/ml/lib/os.py",
    ]
    works = read({"a/neuron.py": "a", "b.py": "b", **dict.fromkeys(clutter, "x")})
    assert files(works) == {("a", ""): {"neuron.py": "a"}, ("b", ""): {"b.py": "b"}}
    assert not read.strays


def test_a_suffix_that_an_editor_added_is_dropped(read):
    works = read({"a/hw.ipynb.json": "1", "b/x.py.txt": "2", "b/x.py": "3", "c_1_2_c.pdf": ""})
    assert files(works)["a", ""] == {"hw.ipynb": "1"}
    assert files(works)["b", ""] == {"x.py": "3"}
    assert works["c", "1"].problem == "There is no .py file or notebook, only c.pdf."


def test_what_is_not_graded_has_a_reason(read):
    works = read({"a.py": "", "b/essay.pdf": "", "c/": "", "d.rar": "", "e.pdf": "", "f/x.7z": ""})
    assert "only essay.pdf" in works["b", ""].problem
    assert "no .py file" in works["c", ""].problem
    assert "x.7z was not opened" in works["f", ""].problem
    assert [stray.split()[0] for stray in read.strays] == ["d.rar", "e.pdf"]


@pytest.mark.parametrize(
    ("download", "names"),
    [
        ({"hw/a/neuron.py": "", "hw/b/x.py": ""}, ["a", "b"]),
        ({"term/hw/a.zip": "", "term/hw/b/x.py": "", "notes.txt": ""}, ["a", "b"]),
        ({"all.zip": zipped({"a.py": "", "b.py": ""})}, ["a", "b"]),
        ({"hw/doe_1_2_neuron.py": ""}, ["doe"]),
        ({"a/neuron.py": "", "a/util.py": ""}, ["a"]),
        ({"a/hw/neuron.py": ""}, ["a"]),
        ({"hw/a.py": "def neuron(): 1", "hw/b.py": "def neuron(): 2"}, ["a", "b"]),
        ({"a.zip": zipped({"neuron.py": "", "util.py": ""})}, ["a"]),
        ({"a/src/x.py": "", "a/tests/y.py": "", "b/essay.pdf": ""}, ["a", "b"]),
    ],
)
def test_a_lone_folder_is_the_class_unless_it_is_one_students(read, download, names):
    assert [name for name, _ in read(download)] == names


@pytest.mark.parametrize("given", [".", "ana.zip"])
def test_a_zip_from_gradeck_submit_is_one_student(tmp_path, given):
    with zipfile.ZipFile(write(tmp_path / "ana.zip", {"hw.ipynb": "", "u.py": ""}), "a") as archive:
        archive.comment = SUBMISSION_COMMENT
    with open_download(tmp_path / given) as download:
        (ana,) = download.students
        assert (ana.name, list(ana.read().submission.files)) == ("ana", ["hw.ipynb", "u.py"])


def test_canvas(read):
    works = read(
        {
            "doejane_123_4567_neuron.py": "old",
            "doejane_LATE_123_4999_neuron-1.py": "new",
            "doejane_123_4568_my_helpers-2.py": "helpers",
            "doejane_124_4570_hw (1)-1.ipynb": "namesake",
            "núñezjosé_7_8_work-1.zip": zipped({"neuron.py": "zipped"}),
            "LATE_anon_aB3x9_55_neuron.py": "anonymous",
            "roerick_9_text.html": "",
            "शर्मा_10_60_Neuron.py": "old",
            "शर्मा_10_61_neuron-3f2a9c1e-1b2c-4d5e-8f90-123456789abc.py": "new",
        }
    )
    assert files(works) == {
        ("doejane", "123"): {"neuron.py": "new", "my_helpers.py": "helpers"},
        ("doejane", "124"): {"hw.ipynb": "namesake"},
        ("núñezjosé", "7"): {"neuron.py": "zipped"},
        ("anon", "aB3x9"): {"neuron.py": "anonymous"},
        ("roerick", "9"): None,
        ("शर्मा", "10"): {"neuron.py": "new"},
    }
    assert [number for (_, number), work in works.items() if work.late] == ["aB3x9", "123"]
    assert works["doejane", "123"].notes == ("neuron.py was replaced by a newer upload.",)


@pytest.mark.parametrize(
    ("entries", "owners"),
    [
        ("team_1_103_9003_neuron.py", "team_1 103"),
        ("team_1_LATE_103_9003_neuron.py", "team_1 103"),
        ("team_2027_103_9003_neuron.py", "team_2027 103"),
        ("lab_2_3_103_9003_neuron.py", "lab_2_3 103"),
        ("team_1_103_9003_1_neuron.py", "team_1 103"),
        ("team_1_103_text.html", "team_1 103"),
        ("g_1_7_9003_x.py doe_8_9004_x.py", "doe 8, g_1 7"),
        ("g_101_203_9003_x.py g_102_204_9004_x.py", "g_101 203, g_102 204"),
        ("doe_103_9003_1_neuron.py", "doe 103"),
        ("doe_103_9003_20271234_hw.py", "doe 103"),
        ("doe_7_9003_20271234_hw.py roe_8_9004_x.py", "doe 7, roe 8"),
        ("doe_7_9003_9004_hw.py doe_7_9005_x.py", "doe 7"),
    ],
)
def test_numbers_in_a_canvas_groups_or_files_name_are_not_the_users_id(read, entries, owners):
    assert ", ".join(map(" ".join, read(dict.fromkeys(entries.split(), "")))) == owners


def test_the_gradebooks_ids_settle_a_canvas_name(tmp_path):
    with open_download(write(tmp_path, {"g_101_203_9003_x.py": ""}), known_ids={"203"}) as found:
        assert [student.id for student in found.students] == ["203"]


def test_a_class_whose_names_only_look_like_canvas_is_not_one_student(read):
    names = [f"lab_1_2026{n}_{name}" for n, name in enumerate(["al", "bo", "cy", "di"])]
    assert list(read({f"{name}.py": "" for name in names})) == [(name, "") for name in names]


def test_folders_that_only_look_like_ilias_keep_their_names(read):
    names = ["al_roe_hw_1", "bo_doe_hw_1"]
    assert list(read({f"{name}/x.py": "" for name in names})) == [(name, "") for name in names]


def test_the_downloads_of_several_sections_make_one_class(read):
    first = zipped({"a_1_10_x.py": "a", "b_2_11_x.py": "b"})
    works = read({"monday.zip": first, "friday/c_3_12_x.py": "c"})
    assert list(works) == [("a", "1"), ("b", "2"), ("c", "3")]


def test_late_work_replaces_what_it_rewrites_under_any_name(read):
    old, new = "def neuron(): 1", "def neuron(): 2"
    works = read(
        {
            "a_1_10_neuron.py": old,
            "a_1_11_util.py": "def total(): 1",
            "a_LATE_1_20_fixed.zip": zipped({"v2.py": new}),
            "b_2_12_hw.py": old,
            "b_LATE_2_21_neuron.py": "def neuron(): raise NotImplementedError",
        }
    )
    assert list(files(works)["a", "1"]) == ["fixed/v2.py", "util.py"]
    assert list(files(works)["b", "2"]) == ["hw.py", "neuron.py"]


def test_a_copy_that_was_handed_in_beside_its_original_does_not_remove_it(read):
    works = read({f"Al_1_assignsubmission_file/neuron{n}.py": n for n in ("", " (1)")})
    assert files(works)["Al", "1"] == {"neuron.py": " (1)", "older/neuron.py": ""}


def test_numbered_parts_are_not_versions_of_one_file(read):
    works = read(
        {
            "a_1_10_part-1.py": "def relu(): 1",
            "a_1_11_part-2.py": "def neuron(): 2",
            "b_2_9_hw-9.py": "def neuron(): 1",
            "b_2_10_hw-10.py": "def neuron(): 2",
            "c_3_12_hw.py": "open('data-1.csv'), open('table.csv')",
            "c_3_13_data-1.csv": "",
            "c_3_14_table-1.csv": "",
        }
    )
    assert list(files(works)["a", "1"]) == ["part-1.py", "part-2.py"]
    assert files(works)["b", "2"] == {"hw.py": "def neuron(): 2"}
    assert set(files(works)["c", "3"]) == {"hw.py", "data-1.csv", "table.csv"}


def test_moodle(read):
    works = read(
        {
            "Jane Doe_123_assignsubmission_file/neuron.py": "1",
            "Jane Doe_123_assignsubmission_onlinetext/onlinetext.html": "",
            "Jane Doe_124_assignsubmission_file_/src/neuron.py": "2",
            "Jürgen Groß_5_assignsubmission_file_neuron.py": "3",
            "Jürgen Groß_5_assignsubmission_file_my_util.py": "4",
            "Default group_assignsubmission_file/neuron.py": "5",
        }
    )
    assert files(works) == {
        ("Jane Doe", "123"): {"neuron.py": "1"},
        ("Jane Doe", "124"): {"src/neuron.py": "2"},
        ("Jürgen Groß", "5"): {"neuron.py": "3", "my_util.py": "4"},
        ("Default group", ""): {"neuron.py": "5"},
    }


def test_blackboard(read):
    works = read(
        {
            "HW_1_jdoe_attempt_2026-01-30-08-00-00_first.py": "old",
            "HW_1_jdoe_attempt_2026-01-31-23-59-01_neuron(1).py": "new",
            "HW_1_jdoe_attempt_2026-01-31-23-59-01.txt": "Name: Jane Doe (jdoe)\r\nAssignment: HW",
            "HW_1_jdoe_attempt_2026-02-01-09-00-00_essay.pdf": "",
            "HW_1_r_roe_attempt_2026-01-31-09-00-00_neuron.py": "old",
            "HW_1_r_roe_attempt_2026-01-31-10-00-00_neuron.py.txt": "rick",
        }
    )
    assert files(works) == {
        ("Jane Doe", "jdoe"): {"neuron.py": "new"},
        ("r_roe", "r_roe"): {"neuron.py": "rick"},
    }
    assert works["Jane Doe", "jdoe"].time == datetime(2026, 1, 31, 23, 59, 1)
    assert len(works["Jane Doe", "jdoe"].notes) == 2


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Sep 24, 2026 926 PM", "Sep 24, 2026 1005 PM"),
        ("Sep 24, 2026 1259 PM", "Sep 24, 2026 101 PM"),
        ("Sep 30, 2026 1159 PM", "Oct 1, 2026 1200 AM"),
        ("9 September 2026 2126", "10 September 2026 0815"),
    ],
)
def test_brightspace(read, older, newer):
    works = read(
        {
            f"397063-2557369 - Jane Doe - {older}/first.py": "old",
            f"397063-2557369 - Jane Doe - {newer}/neuron.py": "new",
            f"397064-2557369 - Jane Doe - {older} - a - b.py": "flat",
            "index.html": "",
        }
    )
    assert files(works) == {
        ("Jane Doe", "397063"): {"neuron.py": "new"},
        ("Jane Doe", "397064"): {"a - b.py": "flat"},
    }
    assert not read.strays


def test_a_file_that_was_not_sent_again_still_counts(read):
    old, new = (f"1-2 - Ana - Sep {day}, 2026 926 PM" for day in (9, 10))
    works = read(
        {
            f"{old}/work.zip": zipped({"activations.py": "def relu(): 1", "util.py": "def f(): 1"}),
            f"{old}/neuron.py": "def neuron(): 1",
            f"{new}/fixed.py": "def neuron(): 2",
            f"{new}/util.py": "",
        }
    )
    assert files(works)["Ana", "1"] == {
        "Sep 9, 2026 926 PM/work/activations.py": "def relu(): 1",
        "fixed.py": "def neuron(): 2",
        "util.py": "",
    }


def test_attempts_whose_order_is_unknown_are_not_guessed(read):
    works = read({f"1-2 - Ana - {day} okt. 2026 926/x.py": "" for day in (9, 10)})
    assert "newest attempt is unknown" in works["Ana", "1"].problem


def test_ilias(read):
    works = read(
        {
            "Blatt 1/Blatt 1.xlsx": "",
            "Blatt 1/Abgaben/Team 7/Doe_Jane_jdoe_123/neuron.py": "old",
            "Blatt 1/Abgaben/Team 7/Doe_Jane_jdoe_123/Late Submission - neuron (2).py": "new",
            "Blatt 1/Abgaben/Team_8/Roe_Rick_r_roe_124/neuron.py": "rick",
            "Blatt 1/Abgaben/Team_8/notes.txt": "",
            "Blatt 1/Abgaben/van Dam_Eva_4711_125/neuron.py": "eva",
        }
    )
    assert files(works) == {
        ("Jane Doe", "123"): {"neuron.py": "new"},
        ("Rick Roe", "124"): {"neuron.py": "rick"},
        ("Eva van Dam", "125"): {"neuron.py": "eva"},
    }
    assert [who for who, work in works.items() if work.late] == [("Jane Doe", "123")]


@pytest.mark.parametrize("team", ["", "Team 7/"])
def test_ilias_names_with_letters_that_became_underscores(read, team):
    folders = ["Nguy___n_An_an1_301", "__ukasz___ak_lz_302", "________u3_303", "Doe_J2_jd_304"]
    works = read({f"{team}{folder}/x.py": "" for folder in folders})
    assert sorted(own_id for _, own_id in works) == ["301", "302", "303", "304"]
    assert ("An Nguy___n", "301") in works


def test_each_member_of_an_ilias_team_gets_all_of_its_files(read):
    jane, rick = "Team 7/Doe_Jane_jd_1/", "Team 7/Roe_Rick_rr_2/"
    shared = {f"{member}util.py": "u" for member in (jane, rick)}
    works = read({f"{jane}a.py": "a", f"{rick}b.py": "b", "Team 7/Poe_Al_ap_3/": "", **shared})
    assert list(files(works).values()) == [{"a.py": "a", "b.py": "b", "util.py": "u"}] * 3


def test_numbered_zips_are_all_read(read):
    first, second = zipped({"activations.py": "1"}), zipped({"neuron.py": "2"})
    works = read({"a_1_10_exercise-1.zip": first, "a_1_11_exercise-2.zip": second})
    assert sorted(files(works)["a", "1"].values()) == ["1", "2"]


@pytest.mark.parametrize(
    ("download", "document"),
    [
        ({"a/x.py": "", "a/backprop.docx": "", "b.py": ""}, "backprop.docx"),
        ({"a.zip": zipped({"x.py": "", "hw/Backprop.PDF": ""}), "b.py": ""}, "hw/Backprop.PDF"),
        ({"a_1_2_x.py": "", "a_1_3_backprop-1.docx": ""}, "backprop-1.docx"),
        (
            {
                "1-2 - Ana - Sep 9, 2026 926 PM/x.py": "",
                "1-2 - Ana - Sep 10, 2026 926 PM/x.py": "",
                "1-2 - Ana - Sep 10, 2026 926 PM/backprop.docx": "",
            },
            "backprop.docx",
        ),
    ],
)
def test_a_document_beside_the_code_is_passed_on_as_unread(read, download, document):
    assert next(iter(read(download).values())).submission.unread == (document,)


def test_a_file_name_cannot_claim_to_be_another_students(read):
    works = read({"a_1_2_b_3_4_x.py": "a", "b_3_4_x.py": "b", "c/b_3_9_x.py": "c"})
    assert files(works)["b", "3"] == {"x.py": "b"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and named pipes")
def test_links_and_pipes_in_a_folder_are_not_read(tmp_path):
    folder = write(tmp_path / "class", {"a/util.py": "a"})
    (tmp_path / "secret.py").write_text("secret")
    (folder / "a" / "neuron.py").symlink_to(tmp_path / "secret.py")
    (folder / "b").symlink_to(tmp_path)
    os.mkfifo(folder / "a" / "pipe.py")
    with open_download(folder) as download:
        (work,) = [student.read() for student in download.students]
    assert work.submission.files == {"util.py": b"a"}
    assert [note.split()[0] for note in work.notes] == ["neuron.py", "pipe.py"]
    assert download.strays[0].startswith("b is a link")


@pytest.mark.parametrize(
    ("name", "message"),
    [("missing", "does not exist"), ("one.py", "gradeck check"), ("x.tar", "not a zip")],
)
def test_what_is_no_class(tmp_path, name, message):
    write(tmp_path, {"one.py": "", "x.tar": "junk"})
    with pytest.raises(GraderError, match=message), open_download(tmp_path / name):
        pass


def test_renamed_files_keep_their_original_names():
    work = read_uploads(
        {
            "neuron.py": b"1",
            "neuron (2).py": b"2",
            "util.py.txt": b"3",
            "more.zip": zipped({"a.py": "4"}),
            "same.py": b"5",
        },
        ["neuron"],
    )
    names = {work.originals.get(path, path): text for path, text in work.submission.files.items()}
    assert names == {
        "neuron.py": b"1",
        "neuron (2).py": b"2",
        "util.py.txt": b"3",
        "more.zip/a.py": b"4",
        "same.py": b"5",
    }
    assert work.submission.files["neuron.py"] == b"2"


def test_written_answers_are_read_with_or_without_code():
    files = {"report.pdf": b"old", "report (1).pdf": b"new", "fig-1.png": b"1", "fig-2.png": b"2"}
    work = read_uploads(files, wants=lambda path: path == "report.pdf" or path.endswith(".png"))
    assert work.answers == {"report.pdf": b"new", "fig-1.png": b"1", "fig-2.png": b"2"}
    assert (work.submission.files, work.submission.unread, work.problem) == ({}, (), "")
    assert work.notes == ("report.pdf was replaced by a newer upload.",)
