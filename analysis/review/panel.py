"""Several analysts, each on a thread, for as many games at once."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

from .analyst import Analyst

Outcome = TypeVar("Outcome")


class Panel:
    """The first analyst starts at once, so that a fault shows early, and the others when needed."""

    def __init__(self, new_analyst: Callable[[], Analyst], size: int) -> None:
        self.size, self._new_analyst = size, new_analyst
        self._all = [new_analyst()]
        self.name = self._all[0].name
        self._idle: queue.SimpleQueue[Analyst] = queue.SimpleQueue()
        self._idle.put(self._all[0])
        self._threads = ThreadPoolExecutor(size, "review")
        self._hiring, self._is_closed = threading.Lock(), False

    def submit(self, work: Callable[[Analyst], Outcome]) -> Future[Outcome]:
        return self._threads.submit(self._with_an_analyst, work)

    def close(self) -> None:
        """Unfinished work is dropped."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._hiring:
            self._is_closed = True
        for analyst in self._all:
            analyst.close()
        self._threads.shutdown()

    def _with_an_analyst(self, work: Callable[[Analyst], Outcome]) -> Outcome:
        with self._hiring:
            if self._is_closed:
                raise CancelledError
            if self._idle.empty():
                self._all.append(self._new_analyst())
                self._idle.put(self._all[-1])
            analyst = self._idle.get()
        try:
            return work(analyst)
        finally:
            self._idle.put(analyst)
