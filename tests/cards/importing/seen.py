"""What a learner sees on the cards of an Anki collection, whichever markup produced it."""

import re
from collections import Counter
from html import unescape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

_MATHS = re.compile(r"\\\((.*?)\\\)|\\\[(.*?)\\\]", re.DOTALL)
_CODE = re.compile(r"<code.*?</code>", re.DOTALL)
_HIDDEN = re.compile(r"<(style|script)>.*?</\1>|\[anki:play:.:\d+\]", re.DOTALL)
_CONTEXT = re.compile(r'<div class="(?:trail|source)">.*?</div>', re.DOTALL)
_TAG = re.compile(r"""<(?:[^<>"]|"[^"]*")*>""")
_BREAK = re.compile(r"</?(?:br|div|p|li|ul|ol|td|th|hr|h\d|pre|blockquote)\b")


class Side(NamedTuple):
    text: str
    maths: tuple
    media: tuple


class Seen(NamedTuple):
    deck: str
    tags: tuple
    ordinal: int
    question: Side
    answer: Side


def seen(collection):
    return Counter(_card(collection, collection.get_card(id)) for id in collection.find_cards(""))


def _card(collection, card):
    output, folder = card.render_output(), Path(collection.media.dir())
    return Seen(
        collection.decks.name(card.did),
        tuple(sorted(card.note().tags)),
        card.ord,
        _side(output.question_text, output.question_av_tags, folder),
        _side(output.answer_text, output.answer_av_tags, folder),
    )


def _side(html, sounds, folder):
    html = _CONTEXT.sub("", _HIDDEN.sub("", html))
    pictures = re.findall(r'<img [^>]*?src="([^"]*)"', html)
    names = [unquote(unescape(name)) for name in pictures] + [sound.filename for sound in sounds]
    formulas = _MATHS.findall(_CODE.sub("", html))
    maths = [("".join(_text(a + b).split()), bool(b)) for a, b in formulas]
    text = " ".join(_text(_MATHS.sub(" ", html)).split())
    return Side(text, tuple(maths), tuple((folder / name).read_bytes() for name in names))


def _text(html):
    return unescape(_TAG.sub(lambda tag: " " if _BREAK.match(tag[0]) else "", html))
