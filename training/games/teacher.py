"""Training games that another UCI engine plays and labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import chess

from ...common.errors import KeelbackError
from ...engine.core.board.moves import NO_MOVE, PROMOTION
from ...engine.core.scores import MATE
from ...runners.engine_spec import DEFAULT_TIMEOUT
from ...runners.sole_engine import SoleEngine
from .game import TrainingGame
from .lessons import GAME_OVER, ILLEGAL_ANSWER, Lesson, begin_lesson, take_answer

TEACHER_SCALE = 220  # suits an engine whose +1.00 means even odds of winning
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
    command: str
    options: tuple[tuple[str, str], ...]
    limit: str  # the arguments of `go`
    lines: int
    keeps_close: bool


class Teacher(SoleEngine):
    def __init__(self, settings: TeacherSettings) -> None:
        super().__init__(settings.command)
        self._lines, self._limit = settings.lines, settings.limit
        self._lesson = Lesson()
        self._lesson.keeps_close = settings.keeps_close
        try:
            self._configure(settings.options)
        except BaseException:
            self.close()
            raise

    def forget(self) -> None:
        self.run(self.engine.tell("ucinewgame"))

    def play_game(self, game: TrainingGame) -> None:
        self.run(self._teach(game))

    async def _teach(self, game: TrainingGame) -> None:
        lesson = self._lesson
        text, answer = lesson.data["fen"], lesson.data["answer"].reshape(-1)
        length = begin_lesson(game, lesson)
        while length != GAME_OVER:
            fen = text[:length].tobytes().decode()
            question = f"position fen {fen} 0 1\ngo {self._limit}"
            numbers = self._parse(await self.engine.ask(question, b"bestmove", DEFAULT_TIMEOUT))
            answer[: len(numbers)] = numbers
            length = take_answer(game, lesson, len(numbers) // 3) if numbers else ILLEGAL_ANSWER
            if length == ILLEGAL_ANSWER:
                raise KeelbackError(f"the teacher {self.name} gave no legal, scored move in {fen}")

    def _configure(self, options: Sequence[tuple[str, str]]) -> None:
        for name, value in [*options, *([("MultiPV", self._lines)] if self._lines > 1 else [])]:
            if not self.engine.has_option(name):
                advice = ", so give --lines 1" if name == "MultiPV" else ""
                raise KeelbackError(f"the teacher {self.name} has no option {name}{advice}")
            self.run(self.engine.tell(f"setoption name {name} value {value}"))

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
