from dataclasses import replace
from html import unescape

import nh3
from hypothesis import example, given
from hypothesis import strategies as st

from cards.render.faces import cards_of
from gradeck.courses import find_course
from gradeck.study.journal import PastMistake
from gradeck.study.mistakes import mistake_cards

COURSE = find_course(None)
MISTAKE = PastMistake("neuron", "neuron", "sign", "Flipped.", "", None, "x = 1", "1", "-1", 1, 1)
MARKUP = [*"ab1 \n*_$[]()<>&#~=|^\\", "{{c1::", "}}", "<b>", "![[", "#card", "%%", "[sound:a.mp3]"]


def back_of(**changes):
    [(card, _)] = mistake_cards(COURSE, [replace(MISTAKE, **changes)], [])
    [faces] = cards_of(card)
    return faces.back


def letters(text):
    return "".join(text.split())


@given(st.lists(st.sampled_from(MARKUP), max_size=12).map("".join))
@example("result[0] is (1, 2), not 2 * a * b")
def test_a_message_and_an_output_are_shown_as_they_were_written(text):
    back = back_of(message=f"Said {text} end", actual=f"gave\n{text}\n```\nend")
    shown = letters(unescape(nh3.clean(back, tags=set())))
    assert letters(f"Said {text} end") in shown
    assert letters(f"gave {text} ``` end") in shown


def test_code_in_a_hint_is_set_as_code():
    assert "<code>x[i] = ...</code> writes" in back_of(hint="`x[i] = ...` writes into it.")


def test_a_slip_has_the_students_own_line_on_the_front_and_its_kind_on_the_back():
    slip = replace(MISTAKE, code="tally", marked_code="tally\n^^^^^", sentences="Not this.")
    [(card, _)] = mistake_cards(COURSE, [slip], [])
    assert "tally" in card.front and "^" not in card.front and "Not this" not in card.front
    assert "^^^^^" in card.back and "Not this" in card.back
