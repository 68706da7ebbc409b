"""A result for the terminal: progress through the course, the first thing to fix, what is next."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby, zip_longest

from gradeck.terminal import Span, Style, say, unstyled
from grader.course.folder import Course
from grader.results import Result, Status, Verdict

Line = tuple[Span, ...]
SYMBOLS: dict[Status, tuple[str, Style]] = {
    "passed": ("✓", "green"),
    "failed": ("✗", "red"),
    "error": ("✗", "red"),
    "timeout": ("✗", "red"),
    "todo": ("·", "dim"),
}
_BAR = 30


def print_report(result: Result, course: Course) -> None:
    for line in report_lines(result, course):
        say(*line)


def report_lines(result: Result, course: Course) -> list[Line]:
    width = min(max(shutil.get_terminal_size().columns, 50), 100)
    filled = int(_BAR * result.score / result.max_score)
    bar: Line = ("█" * filled, "green"), ("░" * (_BAR - filled), "dim")
    lines: list[Line] = [
        ((course.title, "bold"),),
        (*bar, f"  {result.score:g} / {result.max_score:g}"),
        (),
        *_progress(result, width),
        *((("  " + reason, "yellow"),) for reason in result.skipped),
        (),
    ]
    if first := first_to_fix(result):
        lines += [(("Fix first: ", "bold"), first.name, (f"  in {first.file}", "dim"))]
        lines += [
            ("  ", *line) if line else () for line in details(first, course, width - 2, False)
        ]
        lines += [()]
    return [*lines, _next_step(result, course, first)]


def first_to_fix(result: Result) -> Verdict | None:
    """The first failure that does not go back to another on the list."""
    failing = [task for task in result.tasks if task.status not in ("passed", "todo")]
    names = {task.name for task in failing}
    return next((task for task in failing if task.helper not in names), next(iter(failing), None))


def details(task: Verdict, course: Course, width: int, names_file: bool = True) -> Iterator[Line]:
    """Without `names_file`, a line of the task's own file is given by its number alone."""
    yield from ((line,) for line in textwrap.wrap(task.message, width))
    if task.slips:
        yield from _slips(task, width, names_file)
    elif task.location:
        yield (f"{task.location}: ", "cyan"), task.location.text
    if example := task.example:
        yield ()
        yield from _block("Input", example.inputs)
        yield from _block("Expected", example.expected)
        yield from _block("Yours", example.actual)
        yield from _block("Printed", "\n".join(example.printed.splitlines()[:12]))
    if task.hint or task.card:
        yield ()
        yield from _block("Hint", textwrap.fill(task.hint, width - 10))
        yield from _block("Card", textwrap.fill(lesson_pointer(task, course), width - 10))


def _slips(task: Verdict, width: int, names_file: bool) -> Iterator[Line]:
    named = None if names_file else task.file
    for slip, following in zip_longest(task.slips, task.slips[1:]):
        place = slip.location
        if (source := place.file + f", cell {place.cell}" * bool(place.cell)) != named:
            yield ((named := source, "cyan"),)
        gutter = f"{place.line:<5} "
        if slip is task.slips[0] or str(place) != str(task.slips[0].location):
            yield (gutter, "cyan"), place.text
        carets: Span = (" " * len(gutter) + place.carets, "red")
        if len(carets[0]) + 2 + len(slip.sentence) <= width:
            yield carets, "  " * bool(place.span) + slip.sentence
        else:
            yield from ((carets,), (" " * len(gutter) + slip.sentence,))
        if slip.edit is not None and slip.edit != (following and following.edit):
            for number, line in enumerate((slip.edit or "(delete it)").splitlines()):
                yield (f"{'' if number else 'Edit':{len(gutter)}}", "bold"), (line, "green")


def lesson_pointer(task: Verdict, course: Course) -> str:
    if not task.card:
        return ""
    from gradeck.notes import lesson_cards

    card = lesson_cards(course).get(task.card)
    return f"{card.question} ({card.path.name}, line {card.line})" if card else ""


def details_text(task: Verdict, course: Course) -> str:
    """The same without colours, and with the list of checks."""
    checks = [(f"{'✓' if check.passed else '✗'} {check.name}",) for check in task.checks]
    return plain_text([*details(task, course, 88), (), *checks]).strip()


def plain_text(lines: Iterable[Line]) -> str:
    return "\n".join(unstyled(*line).rstrip() for line in lines)


def _block(title: str, text: str) -> Iterator[Line]:
    for number, line in enumerate(text.splitlines()):
        yield (f"{'' if number else title:10}", "bold"), line


def _progress(result: Result, width: int) -> Iterator[Line]:
    groups = [Result(tuple(tasks)) for _, tasks in groupby(result.tasks, lambda t: t.exercise)]
    column = max(max(len(task.exercise), len(task.name) + 2) for task in result.tasks)
    for group in groups:
        statuses = {task.status for task in group.tasks}
        unfinished: Status = "failed" if statuses - {"passed", "todo"} else "todo"
        symbol = SYMBOLS["passed" if group.passed else unfinished]
        name = f" {group.tasks[0].exercise:{column}}{_points(group.score, group.max_score)}"
        files = ", ".join(dict.fromkeys(task.file for task in group.tasks if task.file))
        elsewhere = f"  {files}" if files not in ("", f"{group.tasks[0].exercise}.py") else ""
        yield "  ", symbol, (name, "dim") if statuses == {"todo"} else name, (elsewhere, "dim")
        is_plain = statuses in ({"passed"}, {"todo"}) and not any(t.helper for t in group.tasks)
        for task in group.tasks if len(groups) == 1 or not is_plain else ():
            row = f" {task.name:{column - 2}}{_points(task.score, task.max_score)}  "
            room = max(width - len(row) - 5, 30)
            note = textwrap.shorten(_summary(task), room, placeholder=" …")
            yield "    ", SYMBOLS[task.status], row, (note, "dim")


def _summary(task: Verdict) -> str:
    """For a credited task, the end of its message would not fit on the row."""
    helpers = re.search(r"your .* wrong", task.message) if task.status == "passed" else None
    return f"Credited: only {helpers[0]}." if helpers else task.message


def _points(score: float, max_score: float) -> str:
    return f"{score:6g} / {max_score:<3g}"


def _next_step(result: Result, course: Course, first: Verdict | None) -> Line:
    title: Span = ("Next: ", "bold")
    if first:
        return title, f"fix {first.helper or first.name}, then check again."
    if todo := next((task for task in result.tasks if task.status == "todo"), None):
        file = todo.file or f"{todo.exercise}.py"
        lesson = f" The lesson is {todo.exercise}.md." * course.lesson(todo.exercise).is_file()
        return title, f"write {todo.name} in {file}.{lesson}"
    following = course.exercises[course.exercises.index(result.tasks[-1].exercise) + 1 :]
    if following:
        return ("All right. ", "green"), title, f"{following[0]}."
    return (
        ("All right. ", "green"),
        title,
        "`gradeck submit` hands it in; `gradeck study` keeps it fresh.",
    )
