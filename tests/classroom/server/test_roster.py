import pytest

from gradeck.classroom.platforms.roster import Enrolment, read_roster
from gradeck.errors import UserError

CLEAN = "id,name,email\n7,José Núñez,j@example.edu\n8,Bo Li,b@example.edu\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "students.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_roster(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        "\ufeffsep=;\n" + CLEAN.replace(",", ";"),
        "Course list,,\nName,Deep learning,\n\n" + CLEAN + ",,\n\nTotal,2,\n",
        CLEAN.replace("7,", '="7",').replace("8,", "8.0,").replace("é", "e\u0301"),
        CLEAN.replace(",", " , ").replace("Bo Li", "Bo\xa0Li\u200b") + CLEAN,
        "Name;Vorname;Matr.-Nr.;E-Mail\nNúñez;José;7;j@example.edu\nLi;Bo;8;b@example.edu",
        "First name,Surname,ID number,Email address\n"
        "José,Núñez,7,j@example.edu\nBo,Li,8,b@example.edu",
        "Student,ID,SIS Login ID,Email,HW (1)\n    Points Possible,,,,10\n"
        "José Núñez,7,jn,j@example.edu,\nBo Li,8,bl,b@example.edu,",
    ],
)
def test_however_it_was_saved(read, content):
    assert read(content) == [
        Enrolment("7", "José Núñez", "j@example.edu"),
        Enrolment("8", "Bo Li", "b@example.edu"),
    ]


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("name\nAda\nBo\n", ["Ada", "Bo"]),
        ("name\nLovelace, Ada\nLi, Bo\n", ["Lovelace, Ada", "Li, Bo"]),
        ("name\nLovelace, Ada\nLovelace, Bo\n", ["Lovelace, Ada", "Lovelace, Bo"]),
        (
            "name,email,id\nAda,a@example.edu,\nAda,b@example.edu,\n",
            ["a@example.edu", "b@example.edu"],
        ),
        ("a@example.edu\nb@example.edu\n", ["a@example.edu", "b@example.edu"]),
    ],
)
def test_without_ids(read, content, ids):
    assert [student.id for student in read(content)] == ids


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "no row names the columns"),
        ("Ada,1\nBo,2\n", "no row names the columns"),
        ("id,name\n", "between 1 and"),
        ("name\nAda\nAda\n", "rows 2 and 3"),
        ("id,name\n07,Ada\n7,Bo\n", "rows 2 and 3"),
        ("id,name\n1,Ada\n,Bo\n", r"row 3 \(Bo\) has no id"),
        ("id,name\n1.23457E+11,Ada\n", "rounded"),
        ('id,name\n1,"Ada\n2,Bo\n3,Cy\n', "row 2"),
        ("id,name,email\n1,Lovelace, Ada,a@example.edu\n", "row 2"),
        (b"PK\x03\x04", "Save it as"),
    ],
)
def test_what_is_unclear_is_refused(read, content, reason):
    with pytest.raises(UserError, match=reason):
        read(content)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", "Łukasz Żółć"),
        ("cp1250", "Jiří Dvořák"),
        ("cp1251", "Иван Петров"),
        ("cp1253", "Νίκος Παππάς"),
        ("cp1254", "Ayşe Yılmaz"),
        ("mac_roman", "José Núñez"),
        ("mac_roman", "Jörg Müller"),
        ("gbk", "张伟"),
        ("shift_jis", "田中 太郎"),
        ("euc_kr", "김민준"),
    ],
)
def test_names_that_would_be_garbled_are_refused(read, encoding, names):
    with pytest.raises(UserError, match="CSV UTF-8"):
        read(f"id,name\n1,{names}\n".encode(encoding))


def test_windows_1252_is_read_and_its_names_are_shown(read, capsys):
    names = ["Jürgen Groß", "Søren Ærø", "Chloé D’Été", "João Conceição", "ÉMILE Å"]
    roster = read("\n".join(["name", *names]).encode("cp1252"))
    assert [student.name for student in roster] == names
    assert "Windows-1252 (Jürgen, Groß" in capsys.readouterr().err
