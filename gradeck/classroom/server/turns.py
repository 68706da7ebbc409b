"""The order in which waiting attempts are graded."""

import threading
from collections import deque

from gradeck.classroom.server.attempts import Attempt


class Turns:
    """Students take turns, and each holds one judge at most, so endless loops delay few others.

    New uploads go before the backlog of a restart or a regrade.
    """

    def __init__(self) -> None:
        self._new: dict[int, deque[Attempt]] = {}
        self._backlog: dict[int, deque[Attempt]] = {}
        self._busy: set[int] = set()
        self._changed = threading.Condition()
        self.closed = False

    def add(self, attempt: Attempt, backlog: bool = False) -> None:
        with self._changed:
            line = self._backlog if backlog else self._new
            line.setdefault(attempt.person, deque()).append(attempt)
            self._changed.notify()

    def take(self) -> Attempt | None:
        """Waits for an attempt, and gives None once closed. Follow it with `done`."""
        with self._changed:
            while not self.closed:
                for line in (self._new, self._backlog):
                    for person in line:
                        if person not in self._busy:
                            return self._take(line, person)
                self._changed.wait()
        return None

    def done(self, attempt: Attempt) -> None:
        with self._changed:
            self._busy.remove(attempt.person)
            for line in (self._new, self._backlog):
                if attempt.person in line:
                    line[attempt.person] = line.pop(attempt.person)  # to the back
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def _take(self, line: dict[int, deque[Attempt]], person: int) -> Attempt:
        attempt = line[person].pop()  # the newest is the one that its student waits for
        if not line[person]:
            del line[person]
        self._busy.add(person)
        return attempt
