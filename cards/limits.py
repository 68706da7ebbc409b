"""How much one note may ask for. docs/card-syntax.md states the same numbers."""

NOTE_BYTES = 10_000_000
MEDIA_BYTES = 100_000_000
NESTING = 40
EMBED_DEPTH = 8
EMBEDS_PER_CARD = 200
CARD_CHARACTERS = 1_000_000
HTML_TAGS_PER_CARD = 10_000
ALL_CARDS_CHARACTERS = 30_000_000
FORMULA_LINES = 200
FRONT_MATTER_CHARACTERS = 50_000
CLOZE_NUMBER = 499
PATTERN_SECONDS = 5


class Refused(Exception):
    """A note or a card that cannot be built. The others still are."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line
