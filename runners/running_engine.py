"""One running engine. Whatever it does wrong becomes a ForfeitError with a cause."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from enum import StrEnum
from typing import Self

import chess
import chess.engine

from ..common.errors import KeelbackError
from . import reaper
from .cores import pin_family
from .engine_spec import EngineSpec, parse_switch
from .launch import find_program
from .protocols.base import EngineProtocol, Thought
from .protocols.traffic import TrafficLog
from .protocols.uci import Uci
from .protocols.xboard import XBoard

UCIOK_SECONDS = 30.0
READYOK_SECONDS = 60.0  # engines load their networks and clear their tables before `readyok`
QUIT_SECONDS = 1.0
PINGS_PER_PATIENCE = 4  # a quiet engine is asked this often whether it is still there
MAX_QUOTED = 200  # characters of an engine's output that go into a message


class Cause(StrEnum):
    TIME = "time"
    HANG = "hang"
    CRASH = "crash"
    ILLEGAL_MOVE = "illegal move"


class ForfeitError(Exception):
    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause


class RunningEngine:
    def __init__(self, protocol: EngineProtocol, spec: EngineSpec) -> None:
        self.lacking: list[str] = []  # the optional options that it does not have
        self._protocol = protocol
        self._scores_for_white = spec.scores_for_white
        self._failed = False

    @classmethod
    async def start(cls, spec: EngineSpec) -> Self:
        """An engine that cannot start is the user's to fix, so that is a KeelbackError."""
        program = find_program(spec.command, spec.arguments, spec.folder)
        kind: type[EngineProtocol] = XBoard if spec.protocol == "xboard" else Uci
        try:
            _, protocol = await kind.popen(
                program, setpgrp=True, cwd=spec.folder or None, creationflags=reaper.CREATION_FLAGS
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise KeelbackError(f"cannot start {spec.command}: {cause}") from error
        engine = cls(protocol, spec)
        try:
            await engine._set_up(spec)
        except BaseException:
            await engine.close()
            raise
        return engine

    @property
    def name(self) -> str:
        return self._protocol.id.get("name", "")

    @property
    def is_sound(self) -> bool:
        return not self._failed and not self._protocol.exited.done()

    def has_option(self, name: str) -> bool:
        return name in self._protocol.options

    @property
    def plays_chess960(self) -> bool:
        return self._protocol.plays_chess960

    def remark(self, name: str, text: str) -> None:
        """For the log, in which the engine has this name from now on."""
        if self._protocol.log:
            self._protocol.log.name = name
            self._protocol.log.remark(text)

    def pin(self, cores: tuple[int, ...]) -> None:
        pin_family(self._protocol.pid, cores)

    async def new_game(self) -> None:
        async with self._answering("isready", READYOK_SECONDS):
            await self._protocol.new_game()

    async def rest(self) -> None:
        """Stop any pondering, and wait until the engine is idle."""
        async with self._answering("isready", READYOK_SECONDS):
            await self._protocol.rest()

    async def move(
        self, board: chess.Board, limit: chess.engine.Limit, patience: float, ponder: bool = False
    ) -> tuple[chess.Move, Thought]:
        """A legal move within `patience` seconds, or the null move if the engine resigns."""
        async with self._answering("go", patience):
            move, thought = await self._protocol.think(board, limit, ponder)
        return move, self._for_mover(thought, board)

    def reports(self, board: chess.Board) -> list[Thought]:
        """All that it said of its last move, which was from this board."""
        return [self._for_mover(thought, board) for thought in self._protocol.reports()]

    def _for_mover(self, thought: Thought, board: chess.Board) -> Thought:
        if self._scores_for_white and board.turn == chess.BLACK and thought.score is not None:
            return replace(thought, score=-thought.score)
        return thought

    async def analyse(
        self, board: chess.Board, limit: chess.engine.Limit, lines: int, patience: float
    ) -> list[chess.engine.InfoDict]:
        """A deep search may take any time. So `patience` is for silence, or for passing a time."""
        protocol, option = self._protocol, self._protocol.options.get("MultiPV")
        lines = min(lines, option.max or lines) if option else 1
        protocol.move_line = ""
        search = asyncio.ensure_future(protocol.analyse(board, limit, multipv=lines))
        started = time.monotonic()
        try:
            async with self._answering("go", limit.time and limit.time + patience):
                while not (await asyncio.wait([search], timeout=patience / PINGS_PER_PATIENCE))[0]:
                    if time.monotonic() > max(started, protocol.last_heard) + patience:
                        raise ForfeitError(Cause.HANG, f"did not answer go in {patience:.1f} s")
                    protocol.send_line("isready")
                return search.result()
        finally:
            search.cancel()

    async def ask(self, question: str, last_word: bytes, patience: float) -> bytes:
        """Bypass python-chess: the raw output, up to the line that has `last_word` in it."""
        assert isinstance(self._protocol, Uci)
        async with self._answering(question.rpartition("\n")[2], patience):
            return await self._protocol.ask(question, last_word)

    async def set_if_offered(self, options: Mapping[str, int]) -> None:
        offered = {name: value for name, value in options.items() if self.has_option(name)}
        try:
            await self._protocol.configure(offered)
        except chess.engine.EngineError as error:
            raise KeelbackError(f"{self.name or 'the engine'}: {error}") from None

    async def tell(self, command: str) -> None:
        """Send a command that has no answer, and wait until it has been carried out."""
        await self.ask(f"{command}\nisready", b"readyok", READYOK_SECONDS)

    async def close(self) -> None:
        protocol = self._protocol
        try:
            if self.is_sound:
                protocol.send_line("quit")
                await asyncio.wait([protocol.exited], timeout=QUIT_SECONDS)
        finally:
            if not protocol.exited.done():
                reaper.kill_and_forget(protocol.pid)
        await asyncio.wait([protocol.exited])
        assert protocol.transport
        protocol.transport.close()

    async def _set_up(self, spec: EngineSpec) -> None:
        protocol = self._protocol
        if spec.log:
            protocol.log = TrafficLog(spec.log, spec.name or spec.command, protocol.pid)
        try:
            async with self._answering(spec.protocol, UCIOK_SECONDS):
                await protocol.initialize()
        except (ForfeitError, KeelbackError) as failure:
            kind = "XBoard" if spec.protocol == "xboard" else "UCI"
            cause = f"it {failure}" if isinstance(failure, ForfeitError) else failure
            raise KeelbackError(f"{spec.command} is not a working {kind} engine: {cause}") from None
        for line in spec.first_lines:
            protocol.send_line(line)
        try:
            for name, value in spec.options:
                own_name = protocol.own_name_for(name)
                if name.lower() in spec.optional and not self.has_option(own_name):
                    self.lacking.append(name)
                else:
                    await protocol.configure({own_name: self._option_value(own_name, value)})
        except (chess.engine.EngineError, KeelbackError) as error:
            raise KeelbackError(f"{spec.command}: {error}") from None

    def _option_value(self, name: str, value: str) -> str | bool:
        option = self._protocol.options.get(name)
        if option and option.is_managed():
            raise KeelbackError(f"the runner sets {option.name} itself (see --ponder, --chess960)")
        # python-chess would take any word but "false" for true, even "False".
        return parse_switch(name, value) if option and option.type == "check" else value

    @asynccontextmanager
    async def _answering(self, command: str, seconds: float | None) -> AsyncIterator[None]:
        """Run an exchange with the engine, and name the way in which it fails."""
        protocol = self._protocol
        failed_before, self._failed = self._failed, True
        EngineProtocol.exchanges_under_way += 1
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise ForfeitError(Cause.HANG, f"did not answer {command} in {seconds:.1f} s") from None
        except chess.engine.EngineTerminatedError:
            complaint = protocol.last_complaint[:MAX_QUOTED]
            detail = f"exited with code {await protocol.returncode}"
            raise ForfeitError(Cause.CRASH, f"{detail}: {complaint}".removesuffix(": ")) from None
        except chess.engine.EngineError as error:
            if not protocol.move_line:
                raise KeelbackError(f"{self.name or 'the engine'}: {error}") from None
            detail = f"sent an illegal move: {protocol.move_line[:MAX_QUOTED]}"
            raise ForfeitError(Cause.ILLEGAL_MOVE, detail) from None
        finally:
            EngineProtocol.exchanges_under_way -= 1
        self._failed = failed_before
