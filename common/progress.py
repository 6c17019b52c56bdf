"""One line of progress on standard error, for commands that take a while."""

import shutil
import sys
import time
from collections.abc import Callable
from typing import Self, TextIO

TERMINAL_INTERVAL = 0.1  # seconds between redraws
LOG_INTERVAL = 10.0  # seconds between lines, when the output is a file or a pipe


class Progress:
    """Shows `120/200 games, 0.33/s, 4:02 left, TEXT`. Use it in a `with` block.

    `done` is the work that an earlier run finished, which does not count towards the rate.
    """

    def __init__(
        self,
        total: int | None,
        unit: str,
        *,
        done: int = 0,
        stream: TextIO | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.total = total
        self.unit = unit
        self.done = self._done_before = done
        self._text = ""
        self._stream = stream or sys.stderr
        self._on_terminal = self._stream.isatty()
        self._clock = clock
        self._started = self._shown = clock()
        self._drawn_width = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._draw("")

    def advance(self, amount: int = 1, text: str = "") -> None:
        self.update(self.done + amount, text)

    def update(self, done: int, text: str = "") -> None:
        self.done, self._text = done, text
        now = self._clock()
        if now - self._shown < (TERMINAL_INTERVAL if self._on_terminal else LOG_INTERVAL):
            return
        self._shown = now
        if self._on_terminal:
            self._draw(self._line())
        else:
            print(self._line(), file=self._stream, flush=True)

    def note(self, message: str) -> None:
        """Print a message that stays, above the progress line."""
        self._draw("")
        print(message, file=self._stream, flush=True)

    def _line(self) -> str:
        count = f"{self.done:,}" if self.total is None else f"{self.done:,}/{self.total:,}"
        parts = [f"{count} {self.unit}"]
        rate = (self.done - self._done_before) / (self._shown - self._started)
        if rate > 0:
            parts.append(f"{rate:,.0f}/s" if rate >= 10 else f"{rate:.2g}/s")
            if self.total is not None and self.done < self.total:
                parts.append(f"{format_duration((self.total - self.done) / rate)} left")
        if self._text:
            parts.append(self._text)
        return ", ".join(parts)

    def _draw(self, line: str) -> None:
        if not line and not self._drawn_width:
            return
        # A line that wrapped could not be redrawn. Spaces erase on every terminal.
        line = line[: shutil.get_terminal_size().columns - 1]
        self._stream.write(f"\r{line.ljust(self._drawn_width)}\r")
        self._stream.flush()
        self._drawn_width = len(line)


def format_duration(seconds: float) -> str:
    """`4:02` or `1:04:02`."""
    minutes, whole_seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{whole_seconds:02}" if hours else f"{minutes}:{whole_seconds:02}"
