"""A package can be damaged or hostile, and the folder may already hold the user's files."""

import json
import random
import shutil
import zipfile

import pytest
import zstandard

from cards.anki.importing import limits
from cards.anki.importing.importer import import_package
from cards.anki.importing.losses import Loss
from cards.errors import CardsError
from tests.cards.importing.packages import generated, rezip, run_sql


@pytest.fixture
def package(tmp_path):
    return generated(tmp_path / "deck.apkg", ("Question", "Answer"))


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def lost(imported):
    return {loss: names for loss, _, names in imported.losses.summary()}


def with_media(path, media, deck="Deck"):
    generated(path, *((f'<img src="{name}">', "Answer") for name in media), deck=deck)
    numbered = {str(number): content for number, content in enumerate(media.values())}
    return rezip(path, {"media": json.dumps(dict(enumerate(media))), **numbered})


@pytest.mark.parametrize(
    ("deck", "name"),
    [
        ("../../up", "up.md"),
        ("..::..\\up", "- .. up.md"),
        ("/top/level", "top level.md"),
        (".hidden", "hidden.md"),
        ("NUL", "_NUL.md"),
        ("...", "unnamed.md"),
        ('a"\n---\nb\x1b[0m', "a --- b 0m.md"),
        ("é" * 500, "é" * 50 + ".md"),
    ],
)
def test_a_deck_name_is_one_plain_file(tmp_path, out, deck, name):
    import_package(generated(tmp_path / "deck.apkg", ("Q", "A"), deck=deck), out)
    assert list(files(out)) == [name]
    assert (out / name).read_text("utf-8").splitlines()[2] == "---"


def test_decks_whose_file_names_collide_stay_apart(anki, out):
    for deck in ("a/b", "A?B", "a b 2"):
        anki.add(deck, "Answer", deck=deck)
    import_package(anki.export(), out)
    assert len({name.casefold() for name in files(out)}) == 3


def test_media_stays_in_its_folder_and_is_only_media(tmp_path, out):
    media = {"../../a.png": b"1", "/b/A.png": b"2", "..\\c.png": b"3", "x.md": b"4", "x.py": b"5"}
    imported = import_package(with_media(tmp_path / "deck.apkg", media), out)
    copies = {name: content for name, content in files(out).items() if name != "Deck.md"}
    assert copies == {"media/a.png": b"1", "media/A 2.png": b"2", "media/c.png": b"3"}
    assert lost(imported) == {Loss.FOREIGN_MEDIA: ["x.md", "x.py"]}


def test_a_field_cannot_point_at_a_file_of_the_users(tmp_path, out):
    fields = ("Q", '<img src="../private.png"> [sound:../private.mp3] ![[private.png]]')
    imported = import_package(generated(tmp_path / "deck.apkg", fields), out)
    assert "![" not in (out / "Deck.md").read_text("utf-8")
    assert lost(imported) == {Loss.MISSING_MEDIA: ["../private.png", "../private.mp3"]}


def test_importing_twice_changes_nothing(tmp_path, out):
    package = with_media(tmp_path / "deck.apkg", {"a.png": b"1"})
    assert import_package(package, out).changed
    before = files(out)
    assert not import_package(package, out).changed
    assert files(out) == before


def test_an_edited_file_is_kept_and_nothing_else_is_added(tmp_path, out):
    out.mkdir()
    (out / "Deck.md").write_bytes(b"mine")
    with pytest.raises(CardsError, match="already exists"):
        import_package(with_media(tmp_path / "deck.apkg", {"a.png": b"1"}), out)
    assert [(path.name, path.read_bytes()) for path in out.iterdir()] == [("Deck.md", b"mine")]


def test_two_packages_share_a_folder_and_keep_their_own_pictures(tmp_path, out):
    import_package(with_media(tmp_path / "1.apkg", {"a.png": b"1"}, deck="One"), out)
    import_package(with_media(tmp_path / "2.apkg", {"a.png": b"2"}, deck="Two"), out)
    found = files(out)
    assert (found["media/a.png"], found["media/a 2.png"]) == (b"1", b"2")
    assert b"(media/a%202.png)" in found["Two.md"]


@pytest.mark.parametrize(
    "changes",
    [
        {"collection.anki2": None},
        {"collection.anki2": b""},
        {"collection.anki2": b"no database" * 100},
        {"collection.anki21b": b"no zstd", "media": None},
        {"media": b"[1]"},
        {"media": b'{"0": 5}', "0": b""},
        {"media": b"[" * 100_000},
        {"meta": b"\xff"},
    ],
)
def test_a_damaged_package_is_refused(package, out, changes):
    with pytest.raises(CardsError, match="damaged or is not an Anki package"):
        import_package(rezip(package, changes), out)
    assert not out.exists()


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE col SET models = '7'",
        "UPDATE col SET ver = 19",
        "UPDATE notes SET flds = x'00'",
        "UPDATE cards SET ord = 'first'",
        "UPDATE cards SET ord = 1e999",
        "DELETE FROM col",
        "DROP TABLE notes; CREATE VIEW notes AS WITH RECURSIVE n(id) AS "
        "(SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id, 1 mid, '' flds, '' tags FROM n",
        "ALTER TABLE notes DROP flds; ALTER TABLE notes ADD flds AS (hex(zeroblob(100)))",
    ],
)
def test_a_strange_database_is_refused(package, out, script):
    with pytest.raises(CardsError, match="damaged or is not an Anki package"):
        import_package(run_sql(package, script), out)


def test_a_newer_format_is_refused(package, out):
    with pytest.raises(CardsError, match="newer format"):
        import_package(rezip(package, {"meta": b"\x08\x04"}), out)


@pytest.mark.parametrize("legacy", [False, True])
def test_random_damage_imports_or_is_refused(anki, tmp_path, out, legacy):
    anki.collection.media.write_data("a.png", b"picture")
    anki.add('<img src="a.png">', "Answer")
    whole, rng, refused = anki.export(legacy).read_bytes(), random.Random(0), 0
    for _ in range(150):
        damaged = bytearray(whole)
        for _ in range(3):
            damaged[rng.choice([rng.randrange(2000), -rng.randrange(500)])] = rng.randrange(256)
        (tmp_path / "damaged.apkg").write_bytes(damaged)
        try:
            import_package(tmp_path / "damaged.apkg", out)
            shutil.rmtree(out, ignore_errors=True)
        except CardsError:
            refused += 1
            assert not out.exists()
    assert refused > 50


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("COLLECTION_BYTES", "would unpack to more"),
        ("MEDIA_LIST_BYTES", "would unpack to more"),
        ("MEDIA_BYTES", "would unpack to more"),
        ("CARDS", "more than 1 notes"),
        ("TEXT_CHARACTERS", "more than 1 characters"),
    ],
)
def test_each_limit_holds(anki, out, monkeypatch, limit, message):
    anki.collection.media.write_data("a.png", b"picture")
    anki.add('<img src="a.png">', "Answer")
    anki.add("Question", "Answer")
    monkeypatch.setattr(limits, limit, 1)
    for legacy in (False, True):
        with pytest.raises(CardsError, match=message):
            import_package(anki.export(legacy), out)
        assert not out.exists()


def test_media_cannot_be_larger_than_it_says(anki, out):
    anki.collection.media.write_data("a.png", b"picture")
    anki.add('<img src="a.png">', "Answer")
    with pytest.raises(CardsError, match="more than the 7 bytes"):
        import_package(rezip(anki.export(), {"0": zstandard.compress(bytes(10**7))}), out)


def test_compression_without_a_bound_is_refused(tmp_path, out):
    with zipfile.ZipFile(tmp_path / "deck.apkg", "w", zipfile.ZIP_BZIP2) as package:
        package.writestr("collection.anki2", bytes(1000))
    with pytest.raises(CardsError, match="compression"):
        import_package(tmp_path / "deck.apkg", out)


@pytest.mark.parametrize(
    "field", ["x" * 1_000_001, "<i></i>" * 10_001, "<ul><li>" * 2000 + "x"], ids=len
)
def test_one_oversized_note_does_not_stop_the_rest(tmp_path, out, field):
    imported = import_package(generated(tmp_path / "deck.apkg", ("Big", field), ("Q", "A")), out)
    assert (imported.notes, lost(imported)) == (1, {Loss.OVERSIZED: ["Big"]})


def test_a_formula_that_never_closes_is_text(tmp_path, out):
    import_package(generated(tmp_path / "deck.apkg", ("Q", "\\[" + "\\" * 200)), out)
    assert "\\" * 400 in (out / "Deck.md").read_text("utf-8")
