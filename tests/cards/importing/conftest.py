import pytest

from tests.cards.importing.packages import Anki


def _collection(request, tmp_path):
    made = Anki(tmp_path / request.fixturename)
    yield made
    made.collection.close()


anki = pytest.fixture(_collection, name="anki")
back = pytest.fixture(_collection, name="back")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "notes"
