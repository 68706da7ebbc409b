import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gradeck.assignments import Question
from gradeck.classroom.model import GradedStudent
from gradeck.classroom.platforms.recognise import read_gradebook
from gradeck.classroom.platforms.sheets import read_sheet
from gradeck.classroom.reports.tables import grades_csv, term_csv
from gradeck.errors import UserError
from grader.results import Result, Verdict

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
COMMENT = "Automatic feedback: {} The feedback file has the details."


def student(name, id="", platform="", score=3, **more):
    result = Result((Verdict("neuron", "neuron", "failed", score, 4),))
    return GradedStudent(name, id, result, platform=platform, **more)


def table(filled):
    """As the platforms' importers read it by default: UTF-8, commas, and the headings first."""
    return list(csv.reader(io.StringIO(filled.content.decode(), newline="")))


def grades(filled, column=-1):
    return [row[column] for row in table(filled)[1:] if row[0] != "Points Possible"]


@pytest.fixture
def fill(tmp_path):
    def fill(content, *students, column=None):
        path = tmp_path / "sheet.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_gradebook(path, column).fill(students)

    return fill


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("title", ["", "sep={}\n", "Autumn term\n\n"])
def test_a_canvas_sheet_is_written_as_canvas_imports_it(fill, encoding, newline, title, delimiter):
    text = io.StringIO()
    rows = csv.reader(CANVAS.format("EX", "1", "").splitlines())
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    saved = (title.format(delimiter) + text.getvalue()).replace("\n", newline).encode(encoding)
    namesake, stranger = student("doejane", "124", "Canvas"), student("doejane", "9", "Canvas")
    filled = fill(saved, namesake, stranger, GradedStudent("nunez", "125"))
    assert table(filled) == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Neurons (77)"],
        ["Points Possible", "", "", "", "", "10"],
        ["Doe, Jane", "124", "0043", "jdoe2", "A", "7.5"],
    ]
    assert filled.unmatched == ["doejane (9)"]
    assert filled.untouched == ["Doe, Jane (123)", "Núñez, José (125)"]


@pytest.mark.parametrize("word", ["EX", "ex", "Excused", "N/A", "B+"])
def test_a_word_stays_and_a_replaced_grade_is_listed(fill, word):
    everyone = [student("x", own_id, "Canvas") for own_id in ("123", "124", "125")]
    filled = fill(CANVAS.format(word, "9.00", "7.50"), *everyone)
    assert (grades(filled), filled.grades) == (["7.5", "7.5"], 2)
    assert grades(filled, 1) == ["124", "125"]
    assert filled.kept == [f"Doe, Jane (123): {word}, though the work earns 7.5"]
    assert filled.replaced == ["Doe, Jane (124): 9.00 becomes 7.5"]


@pytest.mark.parametrize("maximum", ["100", "100.00", "100.000", "100.00000"])
def test_moodle(fill, maximum):
    sheet = MOODLE.replace("100.00", maximum)
    filled = fill("Term\n" + sheet.format("", "80.00"), student("Jane Doe", "124", "Moodle"))
    expected = list(csv.reader(io.StringIO(sheet.format("", "75"))))
    expected[2][-1] = COMMENT.format("3 of 4 points. Points were lost in neuron.")
    assert table(filled) == expected
    assert filled.replaced == ["Jane Doe (124): 80.00 becomes 75"]


def test_canvas_is_not_sent_an_earlier_grade_that_may_have_changed_since(fill):
    ungraded = GradedStudent("x", "124", problem="Damaged.", platform="Canvas")
    filled = fill(CANVAS.format("4", "5", "6"), student("x", "123", "Canvas"), ungraded)
    assert (grades(filled, 1), grades(filled)) == (["123"], ["7.5"])


def test_a_sheet_gets_no_partial_grade_and_excuses_where_it_can(fill):
    def outcomes(platform):
        essay = (Question("hw", "essay", 4),)
        excused = student("Jane Doe", "123", platform, excused=True)
        return excused, student("Jane Doe", "124", platform, questions=essay)

    waiting = "Jane Doe (124): essay is not marked yet."
    filled = fill(CANVAS.format("0", "", ""), *outcomes("Canvas"))
    assert (grades(filled, 1), grades(filled), filled.held) == (["123"], ["EX"], [waiting])
    assert filled.replaced == ["Doe, Jane (123): 0 becomes EX"]
    filled = fill(MOODLE.format("", ""), *outcomes("Moodle"))
    assert (grades(filled, 3), filled.held) == (["", ""], ["Jane Doe (123) is excused.", waiting])


@pytest.mark.parametrize("heading", ["Feedback comments", "Feedback als Kommentar", "Commentaires"])
def test_moodles_comment_is_renewed_and_a_persons_words_stay(fill, heading):
    sheet = MOODLE.replace("Feedback comments", heading).format("", "").rstrip()
    sheet += COMMENT.format("1 of 4 points.") + " See me.\n"
    both = [student("Jane Doe", own_id, "Moodle", 4, penalty=0.25) for own_id in ("123", "124")]
    new = COMMENT.format("3 of 4 points. That is after a late penalty of 25%.")
    assert grades(fill(sheet, *both)) == ["Two\nlines", f"{new} See me."]


@pytest.mark.parametrize("maximum", ["4.00", "4", "4,00"])
def test_moodle_gets_decimal_points_whatever_the_separator(fill, maximum):
    sheet = MOODLE.replace(",", ";").replace("100.00", maximum).format("", "3,5")
    assert grades(fill(sheet, student("Jane Doe", "123", "Moodle", 2.8)), 3) == ["2.8", "3.5"]


@pytest.mark.parametrize("saved", ["1000.0", '"1,000"', '"1,000.00"', "1.000"])
def test_an_id_that_a_spreadsheet_took_for_a_number(fill, saved):
    sheet = f"Student,ID,HW (5)\nAl,{saved},"
    assert table(fill(sheet, student("x", "1000", "Canvas")))[1] == ["Al", "1000", "", "", "", "3"]


@pytest.mark.parametrize(("before", "after"), [("", ""), ("12,00", "12.00")])
@pytest.mark.parametrize("titles", ["Bewertung;Bestwertung", "Cijfer;Maximum"])
def test_a_translated_worksheet_with_decimal_commas(fill, before, after, titles):
    sheet = GERMAN.replace("Bewertung;Bestwertung", titles)
    filled = fill(sheet.format(*[before] * 3), student("Jörg Groß", "123", "Moodle", 2.5))
    assert grades(filled, 4) == ["7.5", after, after]


@pytest.mark.parametrize("heading", ["Gruppe", "Ryhmä"])
@pytest.mark.parametrize(
    ("group", "folder", "own_id"),
    [
        ("Blau", "Blau", "123"),
        ("Bob's team", "Bobs team", "123"),
        ("R&D: A/B_test", "Ramp;D AB test", "123"),
        ("Default group", "Default group", ""),
    ],
)
def test_a_groups_grade_goes_to_its_members(fill, heading, group, folder, own_id):
    sheet = GERMAN.replace("Blau", group).replace("Gruppe", heading).format("", "", "")
    assert grades(fill(sheet, student(folder, own_id, "Moodle")), 4) == ["", "9", "9"]


@pytest.mark.parametrize("sheet", [GERMAN, MOODLE], ids=["other groups", "no groups"])
def test_a_group_that_the_worksheet_lacks_gets_nobodys_row(fill, sheet):
    filled = fill(sheet.format("", "", ""), student("Team 123", "123", "Moodle"))
    assert (filled.grades, filled.unmatched) == (0, ["Team 123 (123)"])


def test_the_points_possible_are_found_without_their_title(fill):
    sheet = "ID,Section,HW (5)\n,,Manual Posting\n,,10\n1,A,\n"
    assert grades(fill(sheet, student("al", "1", "Canvas"))) == ["7.5"]


@pytest.mark.parametrize(
    ("status", "seconds"),
    [
        ("Submitted for grading - 1 hour 5 mins late", 3901),
        ("Submitted for grading - 1 day late - Extension granted until: 5 May 2027", 86401),
        ("Zur Bewertung abgegeben - 2 Tage 3 Stunden zu spät", 183601),
        ("Zur Bewertung abgegeben - 9 Sekunden später", 10),
        ("No submission - Assignment is overdue by: 3 days", 0),
    ],
)
def test_moodles_status_says_how_late(tmp_path, status, seconds):
    (tmp_path / "s.csv").write_text(MOODLE.replace("Submitted", status).format("", ""), "utf-8")
    (row,) = read_gradebook(tmp_path / "s.csv").with_lateness(
        [student("Jane Doe", "123", "Moodle")]
    )
    assert (row.late, row.seconds_late) == (bool(seconds), seconds)


def test_moodles_anonymous_marking(fill):
    sheet = "Identifier,Status,Grade,Maximum Grade\nParticipant 1,In,,8\nParticipant 2,In,,8\n"
    assert grades(fill(sheet, student("Participant", "2", "Moodle")), 2) == ["", "6"]


@pytest.mark.parametrize("name", ["jose_nunez", "José Núñez", "jn", "0044"])
def test_without_an_id_only_a_name_that_one_row_has_is_matched(fill, name):
    others = [student("Jane Doe"), student("Al Other", "123", "ILIAS")]
    filled = fill(CANVAS.format("", "", ""), student(name), *others)
    assert (grades(filled, 1), grades(filled)) == (["125"], ["7.5"])
    assert filled.unmatched == ["Jane Doe", "Al Other (123)"]


def test_two_students_who_match_one_row_get_neither_grade(fill):
    filled = fill(CANVAS.format("", "", ""), student("jn"), student("jose nunez"))
    assert (filled.grades, filled.unmatched, len(filled.held)) == (0, [], 2)
    assert all("other work is also for the row of" in line for line in filled.held)


def test_of_several_assignments_only_the_chosen_one_is_written(fill):
    sheet = "Student,ID,Section,Notes,HW 1 (5),HW 10 (6)\nAl,1,A,ill,,8\n"
    with pytest.raises(UserError, match=r"--column.*'HW 1 \(5\)', 'HW 10 \(6\)'"):
        fill(sheet)
    headings, row = table(fill(sheet, student("al", "1", "Canvas"), column="hw 1"))
    assert (headings[4:], row[4:]) == (["Section", "HW 1 (5)"], ["A", "3"])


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


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(1)", " =1", "\t=1", "a;=1", "a\n=1"])
@pytest.mark.parametrize("delimiter", ",;")
def test_no_name_becomes_a_formula(name, delimiter):
    text = grades_csv([student(name, name), GradedStudent("b", problem=name)]).decode("utf-8-sig")
    rows = csv.reader(io.StringIO(text), delimiter=delimiter)
    assert not [cell for row in rows for cell in row if cell.strip().startswith(tuple("=+-@"))]


def test_grades_csv():
    late = student("Émile", late=True, penalty=0.1)
    everyone = [student("Zoë", "7"), late, GradedStudent("Al", problem="Empty.")]
    assert grades_csv(everyone).decode() == (
        "\ufeffstudent,id,score,max_score,percent,late,penalty,neuron,note\r\n"
        "Al,,,,,,,,Not graded: Empty.\r\n"
        "Émile,,2.7,4,67.5,yes,0.3,3,\r\n"
        "Zoë,7,3,4,75,,,3,\r\n"
    )


def test_term_csv():
    rows = [
        {"hw1": student("Zed", "1", excused=True), "hw2": student("Zed", "1", penalty=0.5)},
        {"hw2": student("Émile", "2")},
        {"hw1": GradedStudent("=Al", "3", problem="Damaged."), "hw2": student("=Al", "3", score=4)},
    ]
    assert term_csv({"hw1": 4, "hw2": 4}, rows).decode().splitlines() == [
        "\ufeffstudent,id,hw1,hw2,total,max_total,percent,note",
        "'=Al,3,,4,4,8,50,hw1: Not graded: Damaged.",
        "Émile,2,,3,3,8,37.5,hw1: Nothing handed in.",
        "Zed,1,EX,1.5,1.5,4,37.5,hw1: Excused.",
    ]
