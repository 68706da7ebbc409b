"""Random fields: Anki's editor's markup around text that looks like Markdown and card syntax."""

from html import escape

WORDS = ["alpha", "Beta", "größer", "日本語", "42", "x", "it's", "end.", "Term:", "(aside)", "why?"]
LOOKALIKES = r"""
    #card #flashcard [[card]] #tag # ## * ** *a* _ _a_ a_b ` `a` ``` ~~ ~~a~~ == ==a== = $ $5 $a$ $$
    :: ::: a::b std::vector key:: - + 1. 2) > --- === | a|b [ ] [a](b) [[a]] ![[a.png]] [^1] [x]
    [!note] ^id x^2 %% <!-- --> <b> </b> <T> < & &amp; \ \\ C:\dir { } {a} ! • : " https://a.org/b_c
    https://a.org/#card :LOGBOOK: SCHEDULED: #+BEGIN_QUOTE ((a)) 100% a@b.org ~~~
    {{ }} {{cloze {{a}} {:width [a][b]
""".split()  # noqa: SIM905
FORMULAS = [r"x^2", r"a_1 * b_2 < c", r"\frac{a}{b}", r"|x| \cdot 3", r"a \\ b", "5", r"\{a\} & b"]
INLINE = ["b", "i", "u", "s", "sub", "sup", "strong", "em", "span"]


def text(rng):
    words = [rng.choice(rng.choice([WORDS, LOOKALIKES])) for _ in range(rng.randint(1, 3))]
    return escape(rng.choice([" ", " ", " ", ""]).join(words), quote=False)


def phrase(rng, depth=0):
    def piece():
        tag, formula = rng.choice(INLINE), escape(rng.choice(FORMULAS))
        makers = [
            *[lambda: text(rng)] * 5,
            lambda: rf"\({formula}\)",
            lambda: rf"\[{formula}\]",
            lambda: f"<code>{text(rng)}</code>",
            lambda: f'<a href="https://example.org/a_(b)">{text(rng)}</a>',
            lambda: rng.choice(['<img src="a b.png">', "[sound:s.mp3]", "<br>", "&nbsp;"]),
            *[lambda: f"<{tag}>{phrase(rng, depth + 1)}</{tag}>"] * 3 * (depth < 2),
        ]
        return rng.choice(makers)()

    joined = rng.choice([" ", " ", ""]).join(piece() for _ in range(rng.randint(1, 3)))
    return joined if joined.replace("<br>", "").replace("&nbsp;", "").strip() else "word"


def field(rng, line=phrase, depth=0):
    def several(tag, make):
        return "".join(f"<{tag}>{make()}</{tag}>" for _ in range(rng.randint(1, 2)))

    def inner():
        return field(rng, line, depth + 1)

    def block():
        makers = [
            *[lambda: line(rng)] * 4,
            lambda: several(rng.choice(["div", "p", "h2"]), lambda: line(rng)),
            lambda: f"{line(rng)}{rng.choice(['<br>', '<br><br>', '<hr>'])}{line(rng)}",
        ]
        nested = [
            lambda: f"<ul>{several('li', inner)}</ul>",
            lambda: f"<ol>{several('li', inner)}</ol>",
            lambda: several("blockquote", inner),
            lambda: f"<pre>{text(rng)}\n  {text(rng)}</pre>",
            lambda: f"<table>{several('tr', lambda: several('td', lambda: line(rng)))}</table>",
        ]
        return rng.choice(makers + nested * (depth < 2))()

    return "".join(block() for _ in range(rng.randint(1, 2)))


def with_gap(rng):
    """In Anki, the gap's own colons and braces would begin its hint or end it."""
    inside = phrase(rng).replace(":", ";").replace("}", "} ")
    gap = "{{" + f"c{rng.randint(1, 5)}::x{inside}{rng.choice(['', '', '::hint'])}" + "}}"
    return f"{phrase(rng)} {gap}{rng.choice(['', ' '])}{phrase(rng)}"
