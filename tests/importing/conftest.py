import pytest

from tests.importing.packages import Anki


@pytest.fixture
def anki(tmp_path):
    made = Anki(tmp_path / "anki")
    yield made
    made.collection.close()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "notes"
