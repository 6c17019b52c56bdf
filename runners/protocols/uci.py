"""python-chess's UCI client, with a stopwatch at the pipe and a cheaper reading of scores."""

import asyncio
import logging
import re
import time
from dataclasses import dataclass
from typing import Any

import chess.engine

from . import reaper

# Engines print all sorts of things. What matters is reported as a forfeit, with its cause.
logging.getLogger("chess.engine").addHandler(logging.NullHandler())

STANDARD_OUTPUT = 1
_SCORE = re.compile(r"\bscore\s+(cp|mate)\s+([-+]?\d{1,18})")
_DEPTH = re.compile(r"\bdepth\s+(\d{1,9})")
_NOT_THE_VERDICT = re.compile(r"^info +string|multipv +(?!1\b)\d|(?:lower|upper)bound")


@dataclass(frozen=True)
class Thought:
    """What an engine last reported before it moved, and how long it took."""

    seconds: float
    score: chess.engine.Score | None = None  # for the side to move
    depth: int | None = None


@dataclass
class _RawAnswer:
    last_word: bytes
    output: bytearray
    whole: asyncio.Future[None]


class TimedProtocol(chess.engine.UciProtocol):
    """Times a search from writing `go` to reading `bestmove`, so the runner's work is not charged.

    Of the many `info` lines in a search, only the last with an exact score is parsed.
    """

    def __init__(self) -> None:
        super().__init__()
        self.exited: asyncio.Future[None] = self.loop.create_future()
        self.thought = Thought(0.0)
        self.bestmove_line = ""
        self.last_complaint = ""
        self._started: float | None = None
        self._scored_line = ""
        self.last_heard = time.monotonic()
        self._answer: _RawAnswer | None = None

    async def ask(self, question: str, last_word: bytes) -> bytes:
        """The output as it comes, up to the end of a line that has `last_word` in it.

        python-chess has no `go perft`, and reads an answer slower than a shallow search finds it.
        """
        self._answer = answer = _RawAnswer(last_word, bytearray(), self.loop.create_future())
        try:
            if not self.returncode.done():
                super().send_line(question)
            endings: list[asyncio.Future[Any]] = [answer.whole, self.returncode]
            await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self._answer = None
        if not answer.whole.done():
            raise chess.engine.EngineTerminatedError
        return bytes(answer.output)

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        self.last_heard, answer = time.monotonic(), self._answer
        if answer is None or fd != STANDARD_OUTPUT or isinstance(data, str):
            super().pipe_data_received(fd, data)
            return
        answer.output += data
        if data.endswith(b"\n") and answer.last_word in answer.output:
            self._answer = None
            answer.whole.set_result(None)

    def begin_turn(self) -> None:
        self.bestmove_line = ""
        self._started = None

    def send_line(self, line: str) -> None:
        if line.startswith("go"):
            self._scored_line = ""
        # After pondering, a turn begins with `ponderhit`, or with the `stop` of a wrong guess.
        if self._started is None and line.startswith(("go", "ponderhit", "stop")):
            self._started = time.perf_counter()
        super().send_line(line)

    def line_received(self, line: str) -> None:
        if "score" in line and not _NOT_THE_VERDICT.search(line):
            self._scored_line = line
        elif line.lstrip().startswith("bestmove") and self._started is not None:
            self.bestmove_line = line
            self.thought = _thought(time.perf_counter() - self._started, self._scored_line)

    def error_line_received(self, line: str) -> None:
        self.last_complaint = line.strip() or self.last_complaint

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        reaper.watch(self.pid)

    def process_exited(self) -> None:
        # Children that it left behind would hold the pipes open, and hide the exit.
        reaper.kill_and_forget(self.pid)
        self.exited.set_result(None)

    @property
    def pid(self) -> int:
        assert self.transport
        return self.transport.get_pid()


def _thought(seconds: float, info: str) -> Thought:
    score, depth = _SCORE.search(info), _DEPTH.search(info)
    if not score:
        return Thought(seconds)
    kind = chess.engine.Cp if score[1] == "cp" else chess.engine.Mate
    return Thought(seconds, kind(int(score[2])), int(depth[1]) if depth else None)
