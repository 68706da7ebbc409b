"""How often anyone may ask."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable

from werkzeug.exceptions import TooManyRequests

WINDOW_SECONDS = 60


class Rate:
    """Counts start afresh each minute, which also bounds the memory that they take."""

    def __init__(self, limit: int, what: str, clock: Callable[[], float] = time.monotonic) -> None:
        self._limit, self._what, self._clock = limit, what, clock
        self._counts = Counter[Hashable]()
        self._ends = -math.inf
        self._lock = threading.Lock()

    def count(self, who: Hashable) -> None:
        with self._lock:
            now = self._clock()
            if now >= self._ends:
                self._counts.clear()
                self._ends = now + WINDOW_SECONDS
            self._counts[who] += 1
            if self._counts[who] > self._limit:
                wait = math.ceil(self._ends - now)
                message = f"The limit is {self._limit:,} {self._what} a minute. Wait {wait} s."
                raise TooManyRequests(message, retry_after=wait)


class Rates:
    """A valid token is never refused for what others do: a whole hall may share one address."""

    def __init__(self) -> None:
        self.uploads = Rate(10, "uploads")
        self.requests = Rate(300, "requests")
        self.wrong_tokens = Rate(20, "wrong tokens")
        self.strangers = Rate(3000, "requests without a token")
