"""Tells the machine's faults from the student's: a missing library, a refusal, a load limit."""

from collections.abc import Collection
from dataclasses import replace
from importlib.util import find_spec
from pathlib import PurePosixPath

from grader.marking.runners import WorkerRunner
from grader.sandbox.worker import standins
from grader.sandbox.worker.messages import Fault
from grader.submission.files import MAX_DATA_BYTES
from grader.submission.program import Program


def obstacle(
    name: str, faults: list[Fault], runner: WorkerRunner, exercises: Collection[str]
) -> Fault | None:
    """What may have made a task fail that would pass on another machine."""
    program = runner.program
    needs, suspects = program.needs([name]), list(faults)
    lacks_a_name = any(fault.text.startswith("NameError") for fault in faults)
    for (path, index), fault in runner.loaded.obstacles.items():
        if statement := needs.statements.get((path, index)):
            later = (s.sets for (p, i), s in needs.statements.items() if p == path and i > index)
            if lacks_a_name if statement.is_star else not any(statement.sets <= s for s in later):
                suspects.append(fault)
    for fault in suspects:
        # An exercise's own file is the student's to hand in.
        if fault.kind == "refused" or (fault.kind == "missing" and fault.text not in exercises):
            return fault
        left_out = (PurePosixPath(path).name for path in program.sources.submission.unread)
        if fault.text.startswith("FileNotFoundError") and any(n in fault.text for n in left_out):
            return replace(
                fault, kind="refused", text=f"read over {MAX_DATA_BYTES >> 20} MB of data"
            )
        if "StandIn" in fault.text and (library := uses_stand_ins(program, name, installed=False)):
            return replace(fault, kind="missing", text=library)
    for (path, index), fault in program.sources.fatal.items():
        could_matter = fault.kind == "timeout" and needs.has_state and runner.loaded.holds_data
        if (path, index) in needs.statements or (could_matter and path in program.files):
            return replace(fault, file=path, line=program.files[path][index].line)
    return None


def uses_stand_ins(program: Program, name: str, installed: bool) -> str | None:
    """A library with a stand-in that the task imports, and that is installed or is not."""
    imports = (m for s in program.needs([name]).statements.values() for m, _ in s.imports)
    libraries = {module.partition(".")[0] for module in imports}.intersection(standins.LIBRARIES)
    return next((lib for lib in sorted(libraries) if bool(find_spec(lib)) == installed), None)
