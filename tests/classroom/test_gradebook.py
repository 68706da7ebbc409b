import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gradeck.classroom.model import GradedStudent
from gradeck.classroom.platforms.gradebook import read_gradebook
from gradeck.classroom.platforms.sheets import read_sheet
from gradeck.classroom.reports.tables import grades_csv
from gradeck.errors import UserError
from grader.results import Result, TaskResult

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Neurons (77),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,10.00,(read only)
"Doe, Jane",123,0042,jdoe,A,{},88.5
"Doe, Jane",124,0043,jdoe2,A,{},
"Núñez, José",125,0044,jn@example.edu,B,{},
"""
MOODLE = """\
Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 123,Jane Doe,Submitted,{},100.00,-,"Two
lines"
Participant 124,Jane Doe,Submitted,{},100.00,-,
"""
GERMAN = """\
ID;Vollständiger Name;Matrikelnummer;Gruppe;Bewertung;Bestwertung;Zuletzt geändert (Bewertung)
Teilnehmer/in123;Jörg Groß;4711;Rot;{};12,00;-
Teilnehmer/in124;Eva Weiß;4712;Blau;{};12,00;-
Teilnehmer/in125;Uwe Alt;4713;Blau;{};12,00;-
"""


def student(name, id="", platform="", score=3):
    result = Result((TaskResult("neuron", "neuron", "failed", score, 4),))
    return GradedStudent(name, id, result, platform=platform)


@pytest.fixture
def fill(tmp_path):
    def fill(content, *students, column=None):
        path = tmp_path / "sheet.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_gradebook(path, column).fill(students)

    return fill


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("title", ["", "sep=,\n", "Autumn term\n\n"])
def test_only_the_grades_of_a_canvas_sheet_change(fill, encoding, newline, title):
    def saved(*grades):
        return (title + CANVAS.format(*grades)).replace("\n", newline).encode(encoding)

    namesake, stranger = student("doejane", "124", "Canvas"), student("doejane", "9", "Canvas")
    filled = fill(saved("EX", "1", ""), namesake, stranger, GradedStudent("nunez", "125"))
    assert filled.content == saved("EX", "7.5", "")
    assert filled.unmatched == ["doejane (9)"]
    assert filled.untouched == ["Doe, Jane (123)", "Núñez, José (125)"]


@pytest.mark.parametrize("maximum", ["100", "100.00", "100.000", "100.00000"])
def test_moodle(fill, maximum):
    sheet = MOODLE.replace("100.00", maximum)
    filled = fill(sheet.format("", ""), student("Jane Doe", "124", "Moodle"))
    assert filled.content.decode() == sheet.format("", "75")


@pytest.mark.parametrize("saved", ["1000.0", '"1,000"', '"1,000.00"', "1.000"])
def test_an_id_that_a_spreadsheet_took_for_a_number(fill, saved):
    sheet = f"Student,ID,HW (5)\nAl,{saved},"
    assert fill(sheet, student("x", "1000", "Canvas")).grades == 1


@pytest.mark.parametrize("before", ["", "12,00"])
@pytest.mark.parametrize("titles", ["Bewertung;Bestwertung", "Cijfer;Maximum"])
def test_a_translated_worksheet_with_decimal_commas(fill, before, titles):
    sheet = GERMAN.replace("Bewertung;Bestwertung", titles)
    filled = fill(sheet.format(*[before] * 3), student("Jörg Groß", "123", "Moodle", 2.5))
    assert filled.content.decode() == sheet.format("7,5", before, before)


def test_a_groups_id_is_not_taken_for_a_participants(fill):
    filled = fill(GERMAN.format("", "", ""), student("Blau", "123", "Moodle"))
    assert filled.content.decode() == GERMAN.format("", "9", "9")


@pytest.mark.parametrize("name", ["jose_nunez", "José Núñez", "jn", "0044"])
def test_without_an_id_only_a_name_that_one_row_has_is_matched(fill, name):
    others = [student("Jane Doe"), student("Al Other", "123", "ILIAS")]
    filled = fill(CANVAS.format("", "", ""), student(name), *others)
    assert filled.content.decode() == CANVAS.format("", "", "7.5")
    assert filled.unmatched == ["Jane Doe", "Al Other (123)"]


def test_two_students_who_match_one_row_get_neither_grade(fill):
    filled = fill(CANVAS.format("", "", ""), student("jn"), student("jose nunez"))
    assert (filled.grades, len(filled.unmatched)) == (0, 2)


def test_among_several_assignments_the_instructor_chooses(fill):
    sheet = "Student,ID,HW 1 (5),HW 10 (6)\nAl,1,{},\n"
    with pytest.raises(UserError, match=r"--column.*'HW 1 \(5\)', 'HW 10 \(6\)'"):
        fill(sheet.format(""))
    filled = fill(sheet.format(""), student("al", "1", "Canvas"), column="hw 1")
    assert filled.content.decode() == sheet.format("3")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "neither"),
        (CANVAS.replace("10.00", "10 kg"), "not '10 kg'"),
        (CANVAS.replace("10.00", "1.000"), "not '1.000'"),
        (MOODLE.replace("100.00", "50.00", 1), "not '100.00' and '50.00'"),
        (b"a,b,c\n1,2,3\n", "neither"),
        (b"PK\x03\x04workbook", "CSV UTF-8"),
        (b"Identifier,Full name,Grade,Scale\nParticipant 1,Al,,pass fail\n", "scale"),
    ],
)
def test_other_files_are_refused(fill, content, message):
    with pytest.raises(UserError, match=message):
        fill(content)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text('abé李ßЖ ,;"\n', max_size=8), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_saved_sheet_reads_back(tmp_path, names, delimiter, encoding):
    rows = [["name", "id", "email"], *([name, "1", "x"] for name in names)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    (tmp_path / "s.csv").write_bytes(text.getvalue().encode(encoding))
    sheet = read_sheet(tmp_path / "s.csv")
    assert sheet.rows == rows
    assert sheet.to_bytes() == text.getvalue().encode(encoding)


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1", "a;=1", "a\n=1"])
@pytest.mark.parametrize("delimiter", ",;")
def test_no_name_becomes_a_formula(name, delimiter):
    text = grades_csv([student(name, name), GradedStudent("b", problem=name)]).decode("utf-8-sig")
    rows = csv.reader(io.StringIO(text), delimiter=delimiter)
    assert not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@"))]


def test_grades_csv():
    assert grades_csv([student("Zoë", "7"), GradedStudent("Al", problem="Empty.")]).decode() == (
        "\ufeffstudent,id,score,max_score,percent,late,neuron,note\r\n"
        "Zoë,7,3,4,75,,3,\r\n"
        "Al,,,,,,,Not graded: Empty.\r\n"
    )
