"""What a runner needs of an engine in either protocol, on top of python-chess's clients."""

import abc
import asyncio
import logging
import time
from dataclasses import dataclass

import chess
import chess.engine

from .. import reaper
from .traffic import TrafficLog

# Engines print all sorts of things. What matters is reported as a forfeit, with its cause.
logging.getLogger("chess.engine").addHandler(logging.NullHandler())

STANDARD_OUTPUT = 1


@dataclass(frozen=True)
class Thought:
    """What an engine reported of a search, and how long that took. The runner's work is no part."""

    seconds: float
    score: chess.engine.Score | None = None  # for the side to move
    depth: int | None = None
    seldepth: int | None = None
    nodes: int | None = None
    nps: int | None = None
    pv: str = ""  # in UCI notation, unchecked


class EngineProtocol(chess.engine.Protocol):
    exchanges_under_way = 0  # with any engine of this process

    def __init__(self) -> None:
        super().__init__()
        self.exited: asyncio.Future[None] = self.loop.create_future()
        self.log: TrafficLog | None = None
        self.move_line = ""  # in which it gave this turn's move
        self.last_complaint = ""
        self.last_heard = time.monotonic()

    @abc.abstractmethod
    async def new_game(self) -> None:
        """Done apart, off the clock, since python-chess would do it within the first move."""

    @abc.abstractmethod
    async def rest(self) -> None:
        """Stop any pondering, and wait until the engine is idle."""

    @abc.abstractmethod
    async def think(
        self, board: chess.Board, limit: chess.engine.Limit, ponder: bool
    ) -> tuple[chess.Move, Thought]:
        """A legal move, or the null move to resign. In a game, the board may only gain moves."""

    @abc.abstractmethod
    def reports(self) -> list[Thought]:
        """Every line that the last search showed, the best line's last report at the end."""

    @property
    @abc.abstractmethod
    def plays_chess960(self) -> bool: ...

    def own_name_for(self, option: str) -> str:
        return option

    def send_line(self, line: str) -> None:
        if self.log:
            self.log.sent(line)
        super().send_line(line)

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert not isinstance(data, str)
        data = bytes(data)  # Windows gives a bytearray
        self.last_heard = time.monotonic()
        if self.log:
            self.log.received(data, is_error=fd != STANDARD_OUTPUT)
        if fd != STANDARD_OUTPUT or not self.takes_raw(data):
            super().pipe_data_received(fd, data)

    def takes_raw(self, data: bytes) -> bool:
        """A chance to keep output from python-chess."""
        return False

    def error_line_received(self, line: str) -> None:
        self.last_complaint = line.strip() or self.last_complaint

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        reaper.watch(self.pid)

    def process_exited(self) -> None:
        # Children that it left behind would hold the pipes open, and hide the exit.
        reaper.kill_and_forget(self.pid)
        self.exited.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self.log:
            self.log.close(f"exited with code {self.returncode.result()}")

    @property
    def pid(self) -> int:
        assert self.transport
        return self.transport.get_pid()
