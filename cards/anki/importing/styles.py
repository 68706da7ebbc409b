"""The inline styles that carry meaning. Fonts, sizes and greys mostly come from pasting."""

import re

from cards.anki.importing.elements import Element

_MARKS = {
    "b": re.compile(r"font-weight\s*:\s*(?:bold|[6-9]00)"),
    "i": re.compile(r"font-style\s*:\s*italic"),
    "u": re.compile(r"text-decoration[\w-]*\s*:\s*underline"),
}
_COLOUR = r"\s*:\s*(#[\da-f]{6}\b|#[\da-f]{3}\b|rgb\([\d, ]+\)|[a-z]+(?=\s*(?:;|$)))"
_INK = re.compile(rf"(?<![\w-])color{_COLOUR}")
_HIGHLIGHT = re.compile(rf"background(?:-color)?{_COLOUR}")
_NO_HUE = re.compile(
    r"black|white|gr[ae]y|silver|inherit|initial|unset|transparent|none|text|color"
)


def styled_as(element: Element) -> list[str]:
    """What a `span` or `font` amounts to: the insides of opening tags, outermost first."""
    style = f"{element.attributes.get('style', '')};color:{element.attributes.get('color', '')}"
    style = style.lower()
    tags = [name for name, pattern in _MARKS.items() if pattern.search(style)]
    if _hue(_HIGHLIGHT, style):
        tags.append("mark")
    if ink := _hue(_INK, style):
        tags.append(f'span style="color:{ink}"')
    return tags


def _hue(pattern: re.Pattern[str], style: str) -> str | None:
    """The colour, unless it is near grey, which night mode could not show. Never with a `#`."""
    if not (found := pattern.search(style)) or _NO_HUE.search(colour := found[1]):
        return None
    if colour.startswith("#"):
        digits = colour[1:] if len(colour) == 7 else "".join(digit * 2 for digit in colour[1:])
        channels = list(bytes.fromhex(digits))
    elif colour.startswith("rgb("):
        channels = [int(number) for number in re.findall(r"\d{1,3}", colour)] or [0]
    else:
        return colour
    return f"rgb{tuple(channels)}" if max(channels) - min(channels) > 40 else None
