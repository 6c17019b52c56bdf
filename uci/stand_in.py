"""What happens while the compiled search is not loaded: waiting for it, or playing without it."""

import dataclasses
import math
import sys
from contextlib import suppress

from ..common.terminal import printable
from ..engine.compiled.loader import BackgroundLoader
from ..engine.driver.control import Control
from ..engine.limits import Limits
from .console import Console
from .parse import Go

# In seconds. The least patient clients allow 10 for each of `uciok` and `readyok`.
WAIT_FOR_NAME = 0.5
WAIT_FOR_READYOK = 8.0
STOP_POLL = 0.01
SHARE_OF_CLOCK_TO_WAIT = 0.2
LONGEST_THOUGHT = 1.0  # plain Python gains little from more, and the clock may yet be needed


class StandIn:
    def __init__(self, loader: BackgroundLoader, console: Console) -> None:
        self._loader = loader
        self._console = console
        self._has_warned = False

    def label(self) -> str:
        """For the engine's name, which GUIs show even if they hide all messages."""
        self._loader.wait(WAIT_FOR_NAME)
        cause = " ".join(printable(self._loader.failure).split())
        return f" (very weak: {cause[:200]})" if cause else ""

    def wait_for_readyok(self) -> None:
        self._loader.wait(WAIT_FOR_READYOK)

    def wait_to_search(self, limits: Limits, control: Control) -> None:
        clock = math.inf if limits.clock is None else limits.clock * SHARE_OF_CLOCK_TO_WAIT
        seconds = clock if limits.time is None else min(clock, limits.time, WAIT_FOR_READYOK)
        while not control.stopped and (left := seconds - control.elapsed) > 0:
            if self._loader.wait(min(left, STOP_POLL)):
                return

    def take_over(self, limits: Limits, go: Go) -> Limits:
        """Say why the move will be weak, and return the limits for it."""
        cause = self._loader.failure or "the search is still compiling"
        # Nibbler shows what starts with ERROR, and python-chess logs the standard error.
        self._console.note(f"ERROR {cause}, so the much weaker reference search plays")
        if self._loader.failure and not self._has_warned:
            self._has_warned = True
            with suppress(OSError):
                print(f"keelback: {printable(cause)}", file=sys.stderr, flush=True)
        if go.infinite:
            return limits
        return dataclasses.replace(limits, time=min(limits.time or math.inf, LONGEST_THOUGHT))
