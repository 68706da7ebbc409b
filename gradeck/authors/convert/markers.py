"""Cuts solutions and hidden tests out of a cell or a script."""

import re
from collections.abc import Iterator

from gradeck.errors import UserError

_REGIONS = {
    "solution": r"(?:YOUR[\s_])?SOLUTION",
    "hidden tests": r"HIDDEN[\s_]TESTS?",
    "mark scheme": r"MARK[\s_]SCHEME",
    "ignore": "IGNORE",
    "code": r"(?:OF[\s_])?(?:YOUR[\s_])?CODE",
}
_MARKER = re.compile(
    r"(?:^[^\w`]*|#\W*)(?:(?P<begin>BEGIN|START)|END)[\s_]+(?:"
    + "|".join(f"({pattern})" for pattern in _REGIONS.values())
    + r")(?!`)",
    re.IGNORECASE,
)
_SOLUTION_LINE = re.compile(r"#\s?SOLUTION\b(\sNO\sPROMPT)?.*")
_TARGET = re.compile(r"\s*[\w.]+(?:\[.*?\])*(?:\s*,\s*[\w.]+(?:\[.*?\])*)*\s*=(?!=)")
_DROPPED_LINE = re.compile(r"# ?(BEGIN PROMPT|END PROMPT|SEED|IGNORE)\s*$")

CODE_PROMPT = "# YOUR CODE HERE\nraise NotImplementedError()"
TEXT_PROMPT = "YOUR ANSWER HERE"


def _marker(line: str) -> tuple[str, bool]:
    """The kind of region that a line begins or ends, if any, and whether it begins it."""
    found = list(_MARKER.finditer(line))
    if len(found) != 1:  # a sentence about the markers may name both
        return "", False
    (match,) = found
    kind = next(k for k, name in zip(_REGIONS, match.groups()[1:], strict=True) if name)
    is_word = not line[match.end() :][:1].isalpha()  # nbgrader also takes `BEGIN SOLUTIONS`
    is_comment = line.lstrip().startswith("#") and kind != "code" and is_word
    return kind if match[0].isupper() or is_comment else "", bool(match["begin"])


def regions(text: str, where: str) -> Iterator[tuple[str, str, bool]]:
    """Each line, with the kind of region that it is in, and whether it opens that region."""
    lines, inside = text.split("\n"), ""
    found = list(map(_marker, lines))
    # START CODE HERE marks a solution only where nothing else does.
    is_code_marked = {("code", True), ("code", False)} <= {*found} and (
        "solution",
        True,
    ) not in found
    for line, (kind, begins) in zip(lines, found, strict=True):
        kind = kind if kind != "code" else "solution" if is_code_marked else ""
        if kind and not (begins or inside):
            raise UserError(f"{where}: `{line.strip()}` ends what no line began.")
        yield line, inside or kind, bool(kind and not inside)
        inside = "" if kind == inside and not begins else inside or kind
    if inside:
        raise UserError(f"{where}: a {inside} region begins, and no line ends it.")


def has_region(text: str, where: str) -> bool:
    return any(kind == "solution" for _, kind, _ in regions(text, where))


def has_solution(text: str, where: str) -> bool:
    return has_region(text, where) or bool(_SOLUTION_LINE.search(text))


def for_students(text: str, where: str, prompt: str) -> str:
    """`prompt` takes the place of each solution."""
    kept = []
    for line, kind, opens in regions(text, where):
        indent = line[: len(line) - len(line.lstrip())]
        if kind == "solution" and opens and "NO PROMPT" not in line:
            kept += [indent + part for part in prompt.split("\n")]
        elif kind or _DROPPED_LINE.search(line):
            continue
        elif not (marker := _SOLUTION_LINE.search(line)):
            kept.append(line)
        elif not marker[1]:
            target = _TARGET.match(line)
            kept.append(f"{target[0]} ..." if target else f"{indent}...")
    return "\n".join(kept)


def without_ignored(text: str, where: str) -> str:
    lines = (line for line, kind, _ in regions(text, where) if kind != "ignore")
    return "\n".join(line for line in lines if not line.rstrip().endswith("# IGNORE"))


def without_markers(code: str) -> str:
    """A statement as the reference or a check has it."""
    code = re.sub(r'(?ms)^[ \t]*""" *# ?BEGIN PROMPT.*?# ?END PROMPT[ \t]*\n?', "", code)
    lines = (line for line in code.split("\n") if not is_marker(line))
    return "\n".join(
        _SOLUTION_LINE.sub("", line).rstrip() if _SOLUTION_LINE.search(line) else line
        for line in lines
    )


def is_marker(line: str) -> bool:
    return line.lstrip().startswith("#") and bool(_marker(line)[0])


def mark_scheme(text: str, where: str) -> str:
    lines = (line for line, kind, _ in regions(text, where) if kind == "mark scheme")
    return " ".join(" ".join(line for line in lines if not _marker(line)[0]).split())
