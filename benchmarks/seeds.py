"""No seed may fail a right answer: the references, and the course tests' other right answers.

    python -m benchmarks.seeds [SEEDS]

The checks run beside the judge, as in `gradeck course verify`: workers would add only time.
"""

import sys
from collections import Counter

from benchmarks.harness import print_table
from grader.marking.key import LiveKey
from tests.course.students import COURSE, RIGHT
from tests.course.trusted import KEY, TASKS, failed_checks, function_of

SEEDS_PER_KEY = 25  # a key keeps every case that it has drawn


def main(seeds: int = 1000) -> None:
    subjects = [(name, "reference", KEY.reference(name)) for name in TASKS]
    subjects += [(answer.task, str(answer), function_of(answer)) for answer in RIGHT]
    runs: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    for first in range(0, seeds, SEEDS_PER_KEY):
        key = LiveKey(COURSE)
        for seed in range(first, min(first + SEEDS_PER_KEY, seeds)):
            for name, label, code in subjects:
                exercise = key.syllabus.exercise_of(name)
                runs[exercise] += 1
                if failed := failed_checks(name, code, seed, key):
                    failures[exercise] += 1
                    print(f"Seed {seed}: {name} ({label}) fails {sorted(failed)}", file=sys.stderr)
    print_table(
        ["Exercise", "Right implementations", "Seeds", "Failures"],
        ([name, runs[name] // seeds, seeds, failures[name]] for name in COURSE.exercises),
    )
    if failures:
        sys.exit("A right answer failed.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
