"""Study and grading toolkit. Names load on first use, which keeps every command's start quick."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gradeck.notes import build_deck
    from gradeck.student.notebook import check
    from grader.authoring import (
        CACHE,
        Case,
        Check,
        Gradient,
        Measure,
        Task,
        Tolerance,
        mistake,
    )
    from grader.gradcheck.api import GradientError, gradcheck
    from grader.sandbox.worker.calling import raised

__version__ = "0.2.0"
__all__ = [
    "CACHE",
    "Case",
    "Check",
    "Gradient",
    "GradientError",
    "Measure",
    "Task",
    "Tolerance",
    "build_deck",
    "check",
    "gradcheck",
    "mistake",
    "raised",
]
_HOMES = {
    "raised": "grader.sandbox.worker.calling",
    "GradientError": "grader.gradcheck.api",
    "build_deck": "gradeck.notes",
    "check": "gradeck.student.notebook",
    "gradcheck": "grader.gradcheck.api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'gradeck' has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, "grader.authoring")), name)
