"""Training games that another UCI engine plays and labels.

`chess.engine` takes longer to read an answer than a teacher takes to find it, so this talks to
the pipes itself.
"""

import contextlib
import os
import re
import subprocess
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

import chess

from ..engine.core.moves import NO_MOVE, PROMOTION
from ..engine.core.scores import MATE
from ..engine.errors import KeelbackError
from .game import Game
from .lessons import GAME_OVER, ILLEGAL_ANSWER, Lesson, begin_lesson, take_answer

PATIENCE = 60.0  # seconds of silence after which the teacher counts as hung

SCORED_LINE = re.compile(rb" score (cp|mate) (-?\d+) (?!\w+bound)(?:.* )?pv (\w+)(?: (\w+))?")
MULTIPV = re.compile(rb" multipv (\d+)")
MOVE_NUMBERS = {
    f"{origin_name}{target_name}{letter}".encode(): origin | target << 6 | kind << 12
    for origin, origin_name in enumerate(chess.SQUARE_NAMES)
    for target, target_name in enumerate(chess.SQUARE_NAMES)
    for letter, kind in [("", 0), *zip("nbrq", range(PROMOTION + 1, PROMOTION + 5), strict=True)]
}


@dataclass(frozen=True)
class TeacherSettings:
    command: tuple[str, ...]
    options: tuple[tuple[str, str], ...]
    limit: str  # the arguments of `go`
    lines: int
    keeps_close: bool


class Teacher:
    """A running engine."""

    def __init__(self, settings: TeacherSettings) -> None:
        self._label = f"the teacher {settings.command[0]}"
        self._lines = settings.lines
        self._question = f"position fen %b 0 1\ngo {settings.limit}\n".encode()
        self._lesson = Lesson()
        self._lesson.keeps_close = settings.keeps_close
        self._asked_at: float | None = None
        try:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(settings.command, stdin=pipe, stdout=pipe, bufsize=0)
        except OSError as error:
            raise KeelbackError(f"cannot start {self._label}: {error.strerror}") from error
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin.fileno(), self._process.stdout.fileno()
        threading.Thread(target=self._end_if_hung, daemon=True).start()
        try:
            self.name = self._introduce(settings.options)
        except KeelbackError:
            self.close()
            raise

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def forget(self) -> None:
        self._ask(b"ucinewgame\nisready\n", b"readyok")

    def play_game(self, game: Game) -> None:
        lesson = self._lesson
        text, answer = lesson.data["fen"], lesson.data["answer"].reshape(-1)
        length = begin_lesson(game, lesson)
        while length != GAME_OVER:
            fen = text[:length].tobytes()
            numbers = self._parse(self._ask(self._question % fen, b"bestmove"))
            answer[: len(numbers)] = numbers
            length = take_answer(game, lesson, len(numbers) // 3) if numbers else ILLEGAL_ANSWER
            if length == ILLEGAL_ANSWER:
                raise KeelbackError(f"{self._label} gave no legal, scored move in {fen.decode()}")

    def _introduce(self, options: Sequence[tuple[str, str]]) -> str:
        identity = self._ask(b"uci\n", b"uciok").decode(errors="replace")
        declared = {name.lower() for name in re.findall(r"option name (.+?) type", identity)}
        for name, value in [*options, *([("MultiPV", self._lines)] if self._lines > 1 else [])]:
            if name.lower() not in declared:
                advice = ", so give --lines 1" if name == "MultiPV" else ""
                raise KeelbackError(f"{self._label} has no option {name}{advice}")
            self._ask(f"setoption name {name} value {value}\nisready\n".encode(), b"readyok")
        named = re.search(r"id name (.+)", identity)
        return named[1].strip() if named else self._label

    def _parse(self, output: bytes) -> list[int]:
        """The move, score and reply of the last line given for each rank."""
        by_rank = {}
        for text in output.split(b"\n"):
            if line := SCORED_LINE.search(text):
                rank = MULTIPV.search(text)
                by_rank[rank and rank[1]] = line.groups()
        numbers: list[int] = []
        for unit, value, move, reply in list(by_rank.values())[: self._lines]:
            score = int(value)
            if unit == b"mate" or abs(score) > MATE:
                score = MATE if score > 0 else -MATE
            numbers += MOVE_NUMBERS.get(move, NO_MOVE), score, MOVE_NUMBERS.get(reply, NO_MOVE)
        return numbers

    def _ask(self, question: bytes, last_word: bytes) -> bytes:
        self._asked_at = asked_at = time.monotonic()
        with contextlib.suppress(OSError):  # a dead teacher is reported below
            os.write(self._input, question)
        output = b""
        while not (output.endswith(b"\n") and last_word in output):
            if not (more := os.read(self._output, 1 << 16)):
                is_hung = time.monotonic() - asked_at >= PATIENCE
                fault = f"gave no answer in {PATIENCE:g} s" if is_hung else "exited"
                raise KeelbackError(f"{self._label} {fault} after {question.decode().strip()!r}")
            output += more
        self._asked_at = None
        return output

    def _end_if_hung(self) -> None:
        while self._process.poll() is None:
            time.sleep(PATIENCE / 20)
            asked_at = self._asked_at
            if asked_at is not None and time.monotonic() - asked_at > PATIENCE:
                self._process.kill()
