"""Ending a search from outside: on `stop`, or when its time is up."""

import contextlib
import math
import threading
from collections.abc import Iterator
from time import perf_counter

from .alarm import ALARMS, Ring
from .clock import Clock

# However early the end comes, the first iteration gets this long, for an unsearched move is awful.
FIRST_ITERATION_GRACE = 0.005  # seconds


class Control:
    """The state of one search that other threads change. They may do so before it has begun."""

    def __init__(self, *, pondering: bool = False) -> None:
        self.started = perf_counter()
        self.stopped = False
        self.pondering = pondering
        self._pondered = 0.0  # seconds from the start to the ponder hit
        self._lock = threading.Condition()
        self._clock: Clock | None = None
        self._interrupt: Ring | None = None
        self._grace_ends = 0.0

    @property
    def elapsed(self) -> float:
        return perf_counter() - self.started

    def restart(self) -> None:
        """Count time from now, for a search that has had to wait for its turn."""
        with self._lock:
            self.started, self._pondered = perf_counter(), 0.0

    def stop(self) -> None:
        with self._lock:
            self.stopped = True
            self._set_alarm()
            self._lock.notify_all()

    def ponderhit(self) -> None:
        """The opponent has played the expected move, so our own clock starts now."""
        with self._lock:
            if self.pondering:
                self._pondered = self.elapsed
                self.pondering = False
                self._set_alarm()
                self._lock.notify_all()

    def wait_for_release(self, *, only_by_stop: bool) -> None:
        """Block until the search may give its answer."""
        with self._lock:
            self._lock.wait_for(lambda: self.stopped or not (self.pondering or only_by_stop))

    def is_over(self, clock: Clock) -> bool:
        """Must all work end now?"""
        return perf_counter() >= self._deadline(clock)

    def has_thought_enough(self, clock: Clock) -> bool:
        """Is it too late for another iteration? Pondering was thought too, though it was free."""
        if clock.soft < clock.hard and not self.pondering and self.elapsed >= clock.soft:
            return True
        return self.is_over(clock)

    @contextlib.contextmanager
    def watching(self, clock: Clock, interrupt: Ring) -> Iterator[None]:
        """Within this block, call `interrupt` as soon as the search is over."""
        with self._lock:
            self._clock, self._interrupt = clock, interrupt
            self._grace_ends = perf_counter() + FIRST_ITERATION_GRACE
            self._set_alarm()
        try:
            yield
        finally:
            with self._lock:
                self._clock = self._interrupt = None
                ALARMS.cancel(interrupt)

    def _deadline(self, clock: Clock) -> float:
        if self.stopped:
            return -math.inf
        if self.pondering:
            return math.inf
        # After a long ponder the running iteration is a long one, and not worth waiting for.
        allowed = clock.soft if self._pondered > clock.soft else clock.hard
        return self.started + self._pondered + allowed

    def _set_alarm(self) -> None:
        if self._clock is None or self._interrupt is None:
            return
        due = max(self._deadline(self._clock), self._grace_ends)
        if due <= perf_counter():
            self._interrupt()  # sooner than waking the alarm's thread, on a busy machine
        elif due < math.inf:
            ALARMS.set(self._interrupt, due)
