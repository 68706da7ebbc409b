import re

import pytest

from gradeck.notes import load_notes
from tests.course.students import COURSE

TOPICS = [
    "McCulloch",
    "Rosenblatt",
    "no activation between them",
    "XOR",
    "universal approximation theorem",
    "universal approximation not guarantee",
    "saturates",
    "gradients vanish",
    "empirical risk minimisation",
    "learning rate is too large",
    "Bernoulli",
    "cross-entropy",
    "cost of backpropagation",
    "Linnainmaa",
    "Werbos",
    "Rumelhart, Hinton and Williams",
    "differ from batch gradient descent",
    "memorising",
    "generalises",
    "deep network need far fewer units",
    "confident far from its training data",
]


@pytest.fixture(scope="module")
def notes():
    return load_notes(course=COURSE.root, remember=False).notes


def test_the_lessons_build_with_nothing_to_report(gradeck):
    count = re.search(r"(\d+) cards in 12 decks", gradeck("deck", "--strict").stdout)
    assert count and int(count[1]) >= 120


def test_every_tag_makes_one_short_card_with_an_id_of_its_own(notes):
    texts = [COURSE.lesson(name).read_text("utf-8") for name in COURSE.exercises]
    assert len(notes) == sum(text.count("#card") for text in texts)
    assert len({note.block_id for note in notes} - {""}) == len(notes)
    assert len({note.front for note in notes}) == len(notes)
    assert max(len(re.sub(r"<.*?>", "", note.back)) for note in notes) < 200


@pytest.mark.parametrize("topic", TOPICS)
def test_the_cards_cover(notes, topic):
    assert any(topic in note.front + note.back for note in notes)
