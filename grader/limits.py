"""What a student's code may use. A course sets these in the `[limits]` table of course.toml."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 5
    """For one task, over all of its checks."""
    load_seconds: float = 10
    """For the top-level code of the files that an exercise's tasks are in."""
    memory_mb: float = 1024
    scratch_mb: float = 16
    result_mb: float = 32
