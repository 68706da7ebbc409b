"""`gradeck grade`, from each platform's download to the zip that the platform takes back."""

import sys
import zipfile

import pytest

from tests.classroom.classes import doubling, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="grade needs the sandbox")

WORKSHEET = """\
Identifier,Full name,Group,Grade,Maximum Grade,Feedback comments
Participant 7,Al Other,Red,,4,
Participant 8,Jo_Ann O'Neil,Bob's team,,4,
Participant 9,Bob Ray,Bob's team,,4,
"""


@pytest.fixture
def feedback(gradeck, tmp_path, course):
    def feedback(entries, *options):
        download = write(tmp_path / "class.zip", dict.fromkeys(entries, doubling()))
        out = tmp_path / "out"
        feedback.printed = gradeck(
            "grade", download, "-o", out, "--course", course, *options
        ).stdout
        with zipfile.ZipFile(out / "feedback.zip") as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}

    return feedback


def test_each_page_has_the_name_that_its_platform_takes(feedback):
    stamp = "397063-255 - Eve Poe - Sep {}, 2026 926 PM"
    expected = {
        "doejane_LATE_123_4570_twice-1.py": ("doejane_123_4570_feedback.html", "doejane (123)"),
        "team_1_103_9003_twice.py": ("team-1_103_9003_feedback.html", "team_1 (103)"),
        "Bo Li_5_assignsubmission_file/a.py": (
            "Bo Li_5_assignsubmission_file/feedback.html",
            "Bo Li (5)",
        ),
        "Cy_Wu_6_assignsubmission_file_a.py": (
            "Cy Wu_6_assignsubmission_file_/feedback.html",
            "Cy_Wu (6)",
        ),
        "Roe_Di_dr_301/a.py": ("multi_feedback/Roe_Di_dr_301/feedback.html", "Di Roe (301)"),
        f"{stamp.format(24)}/a.py": (f"{stamp.format(24)}/feedback.html", "Eve Poe (397063)"),
    }
    earlier = ["doejane_123_4567_twice.py", f"{stamp.format(9)}/a.py"]
    pages = feedback([*expected, *earlier, "emailed.py"])
    assert pages.keys() == {name for name, _ in expected.values()}
    assert all(f"<h1>{label}</h1>" in pages[name] for name, label in expected.values())
    assert "<code>twice-1.py</code>" in pages["doejane_123_4570_feedback.html"]
    assert "could not place them: emailed." in feedback.printed


def test_each_member_of_a_moodle_group_gets_its_page(feedback, tmp_path):
    (tmp_path / "sheet.csv").write_text(WORKSHEET)
    entries = ["Bobs team_7_assignsubmission_file/a.py", "Blue_9_assignsubmission_file/a.py"]
    assert feedback(entries).keys() == {  # participants 7 and 9 must not get them
        "Bobs team_assignsubmission_file/feedback.html",
        "Blue_assignsubmission_file/feedback.html",
    }
    sheet = "--gradebook", str(tmp_path / "sheet.csv")
    jo = "Jo Ann ONeil_8_assignsubmission_file/feedback.html"
    assert feedback(entries, *sheet).keys() == {jo}  # 7 is also Al, and 9 is also Blue
    pages = feedback(["Bobs team_31_assignsubmission_file/a.py"], *sheet)
    assert pages.keys() == {
        jo,
        "Bob Ray_9_assignsubmission_file/feedback.html",
        "Bobs team_31_assignsubmission_file/feedback.html",
    }
    assert all("Bobs team" in page for page in pages.values())


def test_a_roster_names_plain_folders_and_who_handed_in_nothing(feedback, tmp_path):
    (tmp_path / "roster.csv").write_text("name,id\nJane Doe,1\nBo Li,2\n")
    entries = ["hw1-janedoe/a.py", "hw1-stranger/a.py"]
    pages = feedback(entries, "--roster", str(tmp_path / "roster.csv"))
    assert pages.keys() == {"Jane-Doe-1.html", "hw1-stranger.html"}
    assert "Bo Li,2,,,,,,,Nothing handed in." in (tmp_path / "out/grades.csv").read_text("utf-8")
    for report in (feedback.printed, (tmp_path / "out/index.html").read_text("utf-8")):
        assert "hw1-stranger is not on the roster." in report
        assert "Bo Li" in report


def test_a_system_with_ascii_file_names_gets_pages_too(gradeck, tmp_path, course):
    write(tmp_path / "class.zip", {"José.py": doubling(), "Bo.py": doubling()})
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    gradeck("grade", "class.zip", "-o", "out", "--course", course, env=ascii_only)
    assert "<h1>José</h1>" in (tmp_path / "out/feedback/Jos.html").read_text("utf-8")
