"""Calling a function at a set time. Compiled code has no portable clock, so this stops it."""

import ctypes
import math
import os
import sys
import threading
from collections.abc import Callable
from time import perf_counter

LONGEST_SLEEP = 3600.0  # seconds; locks refuse timeouts that are very large

Ring = Callable[[], None]


class Alarms:
    """One lasting thread serves all alarms: starting a timer on each move would cost time."""

    def __init__(self) -> None:
        self._reset()
        if sys.platform != "win32":  # a fork leaves threads behind, perhaps with the lock held
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._changed = threading.Condition()
        self._due: dict[Ring, float] = {}
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        with self._changed:
            if not self._thread:
                _ask_for_fine_timers()
                thread = threading.Thread(target=self._run, name="alarms", daemon=True)
                thread.start()
                self._thread = thread

    def set(self, ring: Ring, when: float) -> None:
        """Call `ring`, which must be quick, at this `perf_counter` time. Replaces its old time."""
        self.start()
        with self._changed:
            self._due[ring] = when
            self._changed.notify()

    def cancel(self, ring: Ring) -> None:
        """Once this returns, `ring` is neither running nor going to."""
        with self._changed:
            self._due.pop(ring, None)

    def _run(self) -> None:
        with self._changed:
            while True:
                self._ring_those_due()
                wait = min(self._due.values(), default=math.inf) - perf_counter()
                self._changed.wait(min(wait, LONGEST_SLEEP))

    def _ring_those_due(self) -> None:
        for ring, when in list(self._due.items()):
            if when <= perf_counter():
                del self._due[ring]
                ring()


def _ask_for_fine_timers() -> None:
    """Otherwise Windows ends a timed wait on a tick of 15.6 ms, which is over `Move Overhead`."""
    if sys.platform == "win32":
        ctypes.WinDLL("winmm").timeBeginPeriod(1)


ALARMS = Alarms()
