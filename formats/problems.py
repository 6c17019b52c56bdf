"""Reporting the bad lines or games of a file, without flooding the terminal."""

from collections.abc import Callable
from pathlib import Path

from ..common.errors import KeelbackError
from ..common.terminal import warn

MAX_SHOWN = 50


class Problems:
    def __init__(self, path: Path, say: Callable[[str], None] = warn) -> None:
        self.path = path
        self.say = say
        self.count = self._remarks = 0
        self._first = ""

    def skip(self, place: str, cause: object) -> None:
        self.count += 1
        self._first = self._first or f"{place}: {cause}"
        self.remark(f"skipped {place}: {cause}")

    def pass_over(self, number: int, line: str) -> None:
        """For a line of a PGN file that is in no game."""
        if number > 1 and not line.startswith(("%", "#", ";", "//")):  # a title, or a comment
            self.remark(f"line {number} is in no game: {line[:60]}")

    def remark(self, message: str) -> None:
        self._remarks += 1
        if self._remarks <= MAX_SHOWN:
            self.say(f"{self.path}: {message}")
        elif self._remarks == MAX_SHOWN + 1:
            self.say(f"{self.path}: more are skipped, but only the first {MAX_SHOWN} are listed")

    def nothing_usable(self, wanted: str) -> KeelbackError:
        cause = f"; {self._first}" if self._first else ""
        return KeelbackError(f"{self.path} has no usable {wanted}{cause}")
