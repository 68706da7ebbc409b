"""The parser's shortcuts give what its full rules do."""

import random

from cards.extract.tags import tag_pattern
from cards.markdown.document import parse
from cards.markdown.parser import PARSER
from cards.render.markup import Renderer


def test_simple_text_renders_as_it_parses():
    pieces = ["$x$", "$$y$$", "`c`", "**b c**", "$a^{2}$", " ", " ", " ", "w", "1", "词", "$", "**"]
    pieces += [*"`*(){}.,:?!-\\>'\"\n", "\\text{", "$A_B/$", "$$ z\n$$", "`c `", "http://a.b"]
    rng = random.Random(0)
    for _ in range(20_000):
        source = "".join(rng.choices(pieces, k=rng.randint(1, 6)))
        assert Renderer().inline(source, {}) == Renderer().parsed(source, {}), source


def test_flat_lists_parse_as_any_list():
    starts = ["- ", "- ", "- ", "* ", "\t- ", "  - ", "    - ", "1. ", "> - ", "", " ", "-  ", "\n"]
    texts = ["a", "a", "a", "b #card", "`c`", "**d**", "[[e]]", "", "---", "===", "$$", "```", "%%"]
    texts += ["a | b", "-|-", "id:: x", "f ^id", "# g", "<!--h-->", "[i]: j", "[^k]: l"]
    rng = random.Random(0)
    sources = [
        "\n".join(rng.choice(starts) + rng.choice(texts) for _ in range(rng.randint(1, 5)))
        for _ in range(4000)
    ]
    quick = [parse(source, tag_pattern()).blocks for source in sources]
    PARSER.block.ruler.disable("flat_list")
    try:
        for source, blocks in zip(sources, quick, strict=True):
            assert parse(source, tag_pattern()).blocks == blocks, source
    finally:
        PARSER.block.ruler.enable("flat_list")
