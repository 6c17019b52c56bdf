"""Who is using an `Engine`, and how another thread or Ctrl-C ends what they are doing."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TypeVar

from ..common.errors import KeelbackError

CTRL_C_POLL = 0.1  # seconds; on Windows a wait with no timeout cannot be interrupted
STOP_PATIENCE = 0.2  # seconds; for a search that has been handed to a thread, but has not begun

Outcome = TypeVar("Outcome")
Stop = Callable[[], None]


class Turns:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._stop: Stop | None = None  # of whoever has the turn
        self._owed_stops = 0
        self._turns_taken = 0

    @contextmanager
    def take(self, stop: Stop = lambda: None) -> Iterator[None]:
        with self._changed:
            if self._stop:
                raise KeelbackError("this Engine is already searching; use one for each thread")
            self._stop = stop
            self._turns_taken += 1
            if self._owed_stops:
                stop()
            self._changed.notify_all()
        try:
            yield
        finally:
            with self._changed:
                self._stop = None
                self._changed.notify_all()

    def stop(self, patience: float = STOP_PATIENCE) -> None:
        """Waiting here, and not leaving word, spares a search that the caller starts afterwards."""
        with self._changed:
            if self._stop:
                self._stop()
                return
            taken = self._turns_taken
            self._owed_stops += 1
            try:
                self._changed.wait_for(lambda: self._turns_taken > taken, patience)
            finally:
                self._owed_stops -= 1

    def stop_for_good(self) -> None:
        with self._changed:
            self._owed_stops += 1
        self.stop(0)


def on_own_thread(work: Callable[[], Outcome], stop: Stop) -> Outcome:
    """Compiled code cannot hear Ctrl-C, so it gets a thread while this one listens."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    working, is_wanted = threading.Lock(), True

    def work_if_wanted() -> Outcome:
        with working:
            if not is_wanted:
                raise CancelledError
            return work()

    with ThreadPoolExecutor(1, "search") as thread:
        try:
            future = thread.submit(work_if_wanted)
            while not future.done():
                wait([future], CTRL_C_POLL)
        finally:
            is_wanted = False
            stop()
            # The executor does not wait for a thread whose start was interrupted.
            with working:
                pass
    return future.result()
