"""People's names, compared without regard to case, accents and punctuation."""

import unicodedata

# Unicode does not take these apart into a letter and an accent.
_WHOLE_LETTERS = str.maketrans(
    {"æ": "ae", "đ": "d", "ð": "d", "ı": "i", "ł": "l", "ø": "o", "œ": "oe", "þ": "th"}
)


def words(name: str) -> list[str]:
    """`Núñez, José` gives `nunez` and `jose`."""
    letters = unicodedata.normalize("NFKD", name.casefold()).translate(_WHOLE_LETTERS)
    return written_words("".join(c for c in letters if not "\u0300" <= c <= "\u036f"))


def written_words(name: str) -> list[str]:
    """Unlike `\\w`, this keeps the marks that scripts such as Hindi write their vowels with."""
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in name).split()


def folded(name: str) -> str:
    """The same for `Núñez, José` and `jose_nunez`."""
    return " ".join(sorted(words(name)))
