import pytest

from gradeck.classroom.platforms.download import open_download
from gradeck.classroom.platforms.matching import with_roster
from gradeck.classroom.platforms.roster import read_roster
from tests.classroom.classes import write

ROSTER = """\
name,id,email,GitHub username
"Doe, Jane",2700101,jd@example.edu,@Jane-D
José Núñez,2700102,jn@example.edu,jane
Bo Li,2700103,bl@example.edu,
Bo Li,2700104,bl2@example.edu,
"""


@pytest.fixture
def match(tmp_path):
    def match(*entries, roster=ROSTER):
        (tmp_path / "roster.csv").write_text(roster, "utf-8")
        files = {entry + "neuron.py" * entry.endswith("/"): "" for entry in entries}
        with open_download(write(tmp_path / "class.zip", files), ["neuron"]) as download:
            return with_roster(download.students, read_roster(tmp_path / "roster.csv"))

    return match


def ids(matched):
    return [student.enrolment and student.enrolment.id for student in matched.students]


@pytest.mark.parametrize(
    "pattern", ["{}/", "hw1-{}/", "hw1-submissions/lab-1-nets-{}/", "{}_final.py", "HW 1 ({})/"]
)
@pytest.mark.parametrize("name", ["jane-d", "JD", "janedoe", "Doe_Jane", "jd@example.edu"])
def test_a_plain_folder_takes_the_rosters_name(match, pattern, name):
    matched = match(pattern.format(name), pattern.format("jose-nunez"))
    people = {(student.name, student.id) for student in matched.students}
    assert people == {("Doe, Jane", "2700101"), ("José Núñez", "2700102")}
    assert ([person.id for person in matched.absent], matched.unknown) == (
        ["2700103", "2700104"],
        [],
    )


def test_a_login_inside_anothers_name_is_not_matched(match):
    matched = match("hw1-jane-d/", "hw1-jane-smith/", "hw1-bl/", "hw1-bl2/", "late 2700102 v2/")
    assert ids(matched) == ["2700103", "2700104", "2700101", None, "2700102"]
    assert matched.unknown == ["hw1-jane-smith is not on the roster."]


def test_what_is_doubtful_goes_to_nobody_and_nobody_in_doubt_is_called_absent(match):
    matched = match("Bo Li/", "jd.py", "jane-d/")
    assert ids(matched) == [None] * 3
    assert matched.unknown == [
        "Bo Li may be Bo Li (2700103) or Bo Li (2700104).",
        "jane-d is one of several entries of Doe, Jane (2700101).",
        "jd is one of several entries of Doe, Jane (2700101).",
    ]
    assert [person.name for person in matched.absent] == ["José Núñez"]


def test_github_classrooms_own_roster(match):
    roster = (
        '"identifier","github_username","github_id","name"\nJane Doe,jd7,1,\nbl@example.edu,,,\n'
    )
    matched = match("hw1-jd7/", roster=roster)
    assert (matched.students[0].name, matched.absent[0].id) == ("Jane Doe", "bl@example.edu")


def test_a_platforms_entry_keeps_its_id_which_is_not_taken_for_the_rosters(match):
    matched = match(
        "doejane_2700102_9000001_neuron.py",
        "Al Other_2700102_assignsubmission_file/",
        "Li_Bo_bl2_7/",
        "libo_2700103_9000002_neuron.py",
    )
    assert ids(matched) == [None, "2700104", "2700101", "2700103"]
    assert [student.id for student in matched.students] == ["2700102", "7", "2700102", "2700103"]
    assert matched.students[2].name == "Doe, Jane"
