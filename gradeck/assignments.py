"""What is due together, as course.toml lists it: assignments, their rules and their questions."""

import argparse
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from gradeck.errors import UserError
from gradeck.policy import RULES, Policy, read_policy
from grader.course.folder import Course, exercise_name

UNNAMED = ""
"""The one assignment of a course that lists none."""

# An assignment's name is also that of a folder, and of a column in term.csv.
_NAME = re.compile(r"\w[\w-]{0,49}")
_RESERVED = {"feedback", "score", "student", "id", "total", "max_total", "percent", "note"}
_QUESTION_KEYS = ("points", "prompt", "rubric", "cell", "marker", "until", "file")


@dataclass(frozen=True)
class Question:
    """What a person marks. With no `cell`, `marker` or `file`, they read the whole submission."""

    exercise: str
    """The exercise that it belongs to, or else the assignment."""
    name: str
    points: float
    prompt: str = ""
    rubric: Mapping[str, float] = field(default_factory=dict)
    cell: str = ""
    marker: str = ""
    until: str = ""
    file: str = ""

    @property
    def item(self) -> tuple[str, str]:
        return self.exercise, self.name


@dataclass(frozen=True)
class Assignment:
    name: str
    title: str
    exercises: tuple[str, ...]
    """Empty if it has only written questions."""
    rules: Mapping[str, Any] = field(default_factory=dict)
    """The keys of `[submissions]`, as they were written."""
    questions: tuple[Question, ...] = ()

    @cached_property
    def policy(self) -> Policy:
        return read_policy({}, self.rules)

    @property
    def answer_files(self) -> list[str]:
        return [question.file for question in self.questions if question.file]

    def wants(self, path: str) -> bool:
        return is_named(path, self.answer_files)


def is_named(path: str, patterns: Sequence[str]) -> bool:
    """Whether one of these values of `file` names this path, in any folder and any case."""
    parts = path.casefold().split("/")
    return any(
        fnmatchcase("/".join(parts[-1 - pattern.count("/") :]), pattern.casefold())
        for pattern in patterns
    )


def add_assignment_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-a", "--assignment", metavar="NAME", help="an assignment of the course")


def chosen_exercises(
    course: Course, name: str | None, exercises: Sequence[str] | None
) -> Sequence[str] | None:
    """What `-a` and `-e` choose, for `Course.select`."""
    if name is None:
        return exercises
    if chosen := find_assignment(course, name, exercises).exercises:
        return chosen
    raise UserError(f"{name} has only written questions, which a person marks.")


def find_assignment(
    course: Course, name: str | None, exercises: Sequence[str] | None = None
) -> Assignment:
    """The named one or, with None, one that has no name and holds `exercises` or else all."""
    listed = {one.name: one for one in read_assignments(course) if one.name}
    if name is None:
        chosen = course.select(exercises)
        questions = tuple(one for one in _questions(course) if one.exercise in chosen)
        return Assignment(UNNAMED, course.title, chosen, _shared_rules(course), questions)
    if exercises:
        raise UserError("An assignment has its own exercises. Give -a or -e, and not both.")
    if name not in listed:
        advice = f"Choose from: {', '.join(listed)}" if listed else "The course lists none"
        raise UserError(f"There is no assignment {name!r} in {course.title}. {advice}.")
    if not set(listed[name].exercises) <= set(course.exercises):
        raise UserError(
            f"This workspace lacks {name}. Add its handout with `gradeck init . --course HANDOUT`."
        )
    return listed[name]


def read_assignments(course: Course) -> list[Assignment]:
    """Those that the course lists, in its order, or else the one that has no name."""
    where, shared, questions = course.settings_file, _shared_rules(course), _questions(course)
    tables = _tables(course.settings.get("assignments", {}), f"{where}: assignments")
    found = []
    for name, table in tables.items():
        try:
            found.append(_assignment(name, table, shared, _exercises(course)))
        except UserError as error:
            raise UserError(f"{where}: assignments.{name}: {error}") from None
    if len({name.casefold() for name in tables}) < len(tables):
        raise UserError(f"{where}: two assignments' names differ only in case.")
    if not found:
        try:
            read_policy(shared)
        except UserError as error:
            raise UserError(f"{where}: submissions.{error}") from None
        found = [Assignment(UNNAMED, course.title, course.exercises, shared)]
    found = [
        replace(
            one, questions=(*(q for q in questions if q.exercise in {*one.exercises, one.name}),)
        )
        for one in found
    ]
    if empty := [one.name for one in found if not one.exercises and not one.questions]:
        raise UserError(f'{where}: assignments.{empty[0]}: add a line such as exercises = ["a"].')
    return found


def public_settings(course: Course) -> bytes:
    """course.toml for a handout. A rubric may give the answer away, so it is left out."""
    read_assignments(course)
    if not any(question.rubric for question in _questions(course)):
        return course.settings_file.read_bytes()
    import tomli_w

    questions = {
        owner: {name: {**table, "rubric": {}} for name, table in tables.items()}
        for owner, tables in course.settings["questions"].items()
    }
    return tomli_w.dumps({**course.settings, "questions": questions}).encode()


def _assignment(
    name: str, table: dict[str, Any], shared: Mapping[str, Any], known: Collection[str]
) -> Assignment:
    if not _NAME.fullmatch(name) or name.casefold() in _RESERVED:
        raise UserError("choose another name, of letters, digits, - and _, such as hw1.")
    _refuse_other_keys(table, ("title", "exercises", *RULES))
    exercises = table.get("exercises", [])
    if not isinstance(exercises, list) or any(one not in known for one in exercises):
        raise UserError(f"exercises must be a list of some of these: {', '.join(known)}.")
    rules = _plain({key: table[key] for key in RULES if key in table})
    read_policy(rules, shared)
    ordered = tuple(one for one in known if one in exercises)
    return Assignment(name, str(table.get("title", name)), ordered, {**shared, **rules})


def _exercises(course: Course) -> list[str]:
    """Also those that a handout lacks, and without the packages that they may be listed with."""
    return [exercise_name(name) for name in course.settings["exercises"]]


def _shared_rules(course: Course) -> dict[str, Any]:
    where, table = course.settings_file, course.settings.get("submissions", {})
    if not isinstance(table, dict) or set(table) - set(RULES):
        raise UserError(f"{where}: [submissions] takes {', '.join(RULES)}.")
    # A rule under a misspelt heading, or under none, would silently not apply.
    for other in (course.settings, *course.settings.values()):
        if other is not table and isinstance(other, dict):
            for stray in (key for key in RULES if not isinstance(other.get(key, {}), dict)):
                raise UserError(f"{where}: put {stray} below a line that says [submissions].")
    for meant in ("assignments", "questions"):
        if (stray := meant.removesuffix("s")) in course.settings:
            raise UserError(f"{where}: write [{meant}.NAME], and not [{stray}.NAME].")
    return _plain(table)


def _plain(rules: Mapping[str, Any]) -> dict[str, Any]:
    """TOML's own dates become text, so that the rules can be stored as JSON."""
    return {k: v if isinstance(v, int | float) else str(v) for k, v in rules.items()}


def _questions(course: Course) -> list[Question]:
    where, found = f"{course.settings_file}: questions", []
    owners = [*_exercises(course), *course.settings.get("assignments", ())]
    for owner, tables in _tables(course.settings.get("questions", {}), where).items():
        if owner not in owners:
            raise UserError(
                f"{where}.{owner}: write [questions.EXERCISE.NAME], with an exercise or an "
                f"assignment from these: {', '.join(owners)}."
            )
        for name, table in _tables(tables, f"{where}.{owner}").items():
            try:
                found.append(_question(owner, name, table))
            except UserError as error:
                raise UserError(f"{where}.{owner}.{name}: {error}") from None
    return found


def _question(owner: str, name: str, table: dict[str, Any]) -> Question:
    _refuse_other_keys(table, _QUESTION_KEYS)
    if not (_is_points(table.get("points")) and table["points"] >= 0):
        raise UserError("add a line such as points = 3.")
    rubric = table.get("rubric", {})
    if not (isinstance(rubric, dict) and all(map(_is_points, rubric.values()))):
        raise UserError('write the rubric as { "Names the cause" = 2, "Gives a remedy" = 1 }.')
    for key in table.keys() - {"points", "rubric"}:
        if not isinstance(table[key], str):
            raise UserError(f"{key} must be text in quotes.")
    if "until" in table and not table.keys() & {"cell", "marker"}:
        raise UserError("until needs a cell or a marker to start from.")
    return Question(owner, name, **table)


def _is_points(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e6


def _tables(value: object, where: str) -> dict[str, dict[str, Any]]:
    if not (isinstance(value, dict) and all(isinstance(one, dict) for one in value.values())):
        heading = where.rpartition(": ")[2]
        raise UserError(f"{where}: give each a heading of its own, as in [{heading}.NAME].")
    return value


def _refuse_other_keys(table: Mapping[str, Any], keys: Sequence[str]) -> None:
    if unknown := sorted(table.keys() - {*keys}):
        raise UserError(f"it has no key {unknown[0]}. It takes {', '.join(keys)}.")
