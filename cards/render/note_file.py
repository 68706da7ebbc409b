"""From a note file's text to its rendered cards: parse it, find the cards, render each."""

from functools import lru_cache
from pathlib import Path

from cards import limits
from cards.anki.fields import sides_checksum
from cards.extract import cloze
from cards.extract.card import ParsedCard
from cards.extract.dialects.note import Note
from cards.extract.finder import find_cards, likely_syntax, syntaxes_of
from cards.extract.records import named_by
from cards.extract.tags import tag_pattern
from cards.markdown.document import parse, parse_body
from cards.model import Draft, Drafted, Lookup
from cards.render.card import CardRenderer
from cards.render.embeds import Embeds
from cards.render.trail import Trails
from cards.text import deck_name, digest, nfc, plain
from cards.vault.contents import Vault
from cards.vault.settings import Settings

_HEAD, _TAIL = 160, 80


def draft_file(
    embeds: Embeds, name: str, text: str, check_maths: bool = False, syntax: str | None = None
) -> Drafted:
    note = Note(name, text, embeds.vault.settings)
    syntaxes = syntaxes_of(note, syntax)
    if not (syntaxes or embeds.tag.search(text)):
        return Drafted([], [], likely_syntax=likely_syntax(note))
    try:
        file = embeds.with_macros(name, parse_body(note.text, embeds.tag))
        cards, reports = find_cards(note, file.document, embeds.tag, syntaxes, bool(syntax))
    except limits.Refused as reason:
        return Drafted([], [(reason.line, str(reason))], refused=True)
    embeds.asked = {}
    place = embeds.vault.place(name)
    trails = Trails(place)
    drafts, refused, size = [], False, 0
    for found in cards:
        renderer = CardRenderer(embeds, file, check_maths)
        try:
            card = found.with_gaps() if found.question else found
            if missing := card.why_no_card():
                reports.append((card.line, f"no card: {missing}"))
                continue
            if warning := card.warning():
                reports.append((card.line, warning))
            drafts.append(
                _draft(card, card.as_shown(embeds.tag), found.extent(), place, renderer, trails)
            )
            reports += renderer.reports
        except limits.Refused as reason:
            reports.append((found.line, f"no card: {reason}"))
            refused = True
        size += renderer.size  # embeds and shared setups can multiply a small file
        if size > limits.ALL_CARDS_CHARACTERS:
            too_large = f"the note's cards come to over {limits.ALL_CARDS_CHARACTERS:,} characters"
            return Drafted([], [(found.line, too_large)], refused=True)
    if drafts and note.front_matter.problem:
        reports.append((note.front_matter.line, note.front_matter.problem))
    seems = "" if drafts or syntax else likely_syntax(note)
    return Drafted(drafts, sorted(set(reports)), tuple(embeds.asked.items()), refused, seems)


def _draft(
    card: ParsedCard,
    shown: ParsedCard,
    extent: tuple[int, int, int],
    place: str,
    renderer: CardRenderer,
    trails: Trails,
) -> Draft:
    front, back = renderer.sides(shown)
    kind, (question, answer) = card.kind, card.source_texts()
    if card.gaps:
        trail = cloze.without_gaps(trails.html(card.crumbs, "", [gap.text for gap in card.gaps]))
    elif kind == "reversed":
        trail = trails.html(card.crumbs, "", [question, answer])
    else:
        trail = trails.html(card.crumbs, question, [answer])
    trail_text, question, answer = map(_one_line, (" > ".join(card.crumbs), question, answer))
    tags, inherited = shown.tags and tuple(dict.fromkeys(shown.tags)), card.inherited_tags
    numbers = str([gap.number for gap in card.gaps]) if card.gaps else "[]"
    return Draft(
        kind=kind,
        front=front,
        back=back,
        trail=trail,
        tags=tuple(dict.fromkeys(tags + inherited)) if inherited else tags,
        media=tuple(renderer.media.values()),
        gaps=card.gaps,
        line=card.line,
        extent=extent,
        block_id=card.block_id and plain(card.block_id),
        file=place,
        trail_text=_shorten(trail_text),
        question=_shorten(question),
        answer=_shorten(answer),
        wording=digest(str(bool(card.gaps)), question, size=5) + digest(answer, size=5),
        content=digest(kind, *renderer.sources, *renderer.media, numbers, *tags)
        + _tags_digest(inherited),
        checksum="" if card.gaps else sides_checksum(kind, front, back),
        was_one_way=kind == "reversed" and "reverse" not in card.modes,
        deck=card.deck and deck_name(card.deck),
        foreign_id=card.record.foreign_id or named_by(card.block_id),
        schedules=card.record.by_gap(card.gaps, kind == "reversed"),
    )


@lru_cache(maxsize=64)
def _tags_digest(tags: tuple[str, ...]) -> str:
    return digest(*tags, size=4)


def _one_line(text: str) -> str:
    return nfc(" ".join(text.split()))


def _shorten(text: str) -> str:
    if len(text) <= _HEAD + _TAIL:
        return text
    head, tail = text[:_HEAD], text[-_TAIL:]
    return f"{head.rpartition(' ')[0] or head} … {tail.partition(' ')[2] or tail}"


class _NoVault(Vault):
    settings = Settings(None)

    def find(self, lookup: Lookup) -> None:
        return None


def render_markdown(text: str) -> str:
    """One side of a card that a program writes. It can embed no file."""
    embeds = Embeds(_NoVault(Path()), tag_pattern())
    file = embeds.with_macros("", parse(text.encode(errors="replace").decode(), embeds.tag))
    return CardRenderer(embeds, file).side(file.document.blocks)
