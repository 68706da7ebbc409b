"""Causes in the files and not in a task's own code: where it stands, and what runs after it."""

import builtins
import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from pathlib import PurePosixPath

from grader.course.syllabus import Syllabus
from grader.diagnosis.faults import describe_fault
from grader.diagnosis.findings import Finding
from grader.marking.judge import Marking
from grader.sandbox.worker.messages import Fault
from grader.submission.files import DOCUMENT_SUFFIXES
from grader.submission.sources import Sources, module_name

_DEFINITION = re.compile(r"^([ \t]*)(?:def|class) (\w+)", re.MULTILINE)


def unwritten(syllabus: Syllabus, marking: Marking) -> str:
    """What to say of a task that is missing, or still the starter."""
    name, sources = marking.task.name, marking.runner.program.sources
    if any(
        run.fault and run.fault.kind == "unfinished" for run in marking.runs
    ) and not marking.runner.program.is_untouched(name):
        return "Not finished yet: it still raises NotImplementedError."
    kind = syllabus.signature(name).kind
    said = "Not written yet." if marking.verdict.file else f"No {kind} named {name} was found."
    for path, file in sources.files.items():
        for cell, text in file.texts:
            if re.search(rf"(?s)\b(def|class) {name}\b.*\breturn\b", text):
                return (
                    f"{said} Cell {cell} of {path} has it, but as Markdown. Make that a code cell."
                )
    for path in [p for p in sources.submission.unread if p.lower().endswith(DOCUMENT_SUFFIXES)]:
        if not marking.verdict.file or marking.verdict.exercise in PurePosixPath(path).stem.lower():
            said += f" {path} cannot be run: hand in code as a .py file or a notebook."
            break
    return said if marking.verdict.file else " ".join([said, *_misplaced(syllabus, name, sources)])


def _misplaced(syllabus: Syllabus, name: str, sources: Sources) -> Iterator[str]:
    found = (match for text in sources.texts.values() for match in _DEFINITION.findall(text))
    indents = {defined: indent for indent, defined in islice(found, 2000)}
    alike = get_close_matches(name, indents.keys() - {name}, cutoff=0.8)
    if indents.get(name):
        yield "Move it out of the class or function around it."
    elif typo := next((other for other in alike if not syllabus.knows(other)), None):
        yield f"Is {typo[:100]} meant to be it?"


def stopped(obstacle: Fault, sources: Sources) -> Finding:
    given = {module_name(path): path for path in sorted(sources.given)}
    if obstacle.kind == "missing" and (near := get_close_matches(obstacle.text, given, 1, 0.75)):
        hint = f"The course has {given[near[0]]}: import that, or hand in your own file too."
        return replace(describe_fault(obstacle), hint=hint)
    if obstacle.kind not in ("timeout", "crash"):
        return describe_fault(obstacle)
    seen = f"it may depend on top-level code that {obstacle.text}"
    hint = 'Move that code under `if __name__ == "__main__":`, or raise the course\'s [limits].'
    return replace(describe_fault(obstacle), seen=seen, hint=hint)


def surprises(marking: Marking) -> list[str]:
    """A sentence on a name that is set again below a definition which relies on it."""
    program, task = marking.runner.program, marking.task.name
    for (path, index), definition in sorted(program.needs([task]).statements.items()):
        own = definition.sets & {task}
        for name in sorted(own | definition.reads) if definition.is_definition else ():
            setters = [(i, s) for i, s in program.setters(path, name) if name in s.sets]
            was_set = name in own or name in vars(builtins) or any(i < index for i, _ in setters)
            last_index, last = setters[-1] if setters else (0, definition)
            if was_set and last_index > index and not last.is_definition and not last.is_import:
                place = program.sources.locate(path, last.line)
                subject = f"{name} itself" if name in own else f"{name}, which it reads,"
                return [f"Note that {subject} is set again further down, in {place}."]
    return []
