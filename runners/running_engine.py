"""One running UCI engine. Whatever it does wrong becomes a ForfeitError with a cause."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from enum import StrEnum
from typing import Self

import chess
import chess.engine

from ..common.errors import KeelbackError
from . import reaper
from .engine_spec import EngineSpec, parse_switch
from .launch import find_program
from .protocol import Thought, TimedProtocol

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
    def __init__(self, protocol: TimedProtocol) -> None:
        self._protocol = protocol
        self._failed = False

    @classmethod
    async def start(cls, spec: EngineSpec) -> Self:
        """An engine that cannot start is the user's to fix, so that is a KeelbackError."""
        try:
            _, protocol = await TimedProtocol.popen(find_program(spec.command), setpgrp=True)
        except OSError as error:
            raise KeelbackError(f"cannot start {spec.command}: {error.strerror}") from error
        engine = cls(protocol)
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

    async def new_game(self) -> None:
        """Done here, off the clock, since python-chess would do it within the first move."""
        await self.rest()
        self._protocol.send_line("ucinewgame")
        self._protocol.first_game = False
        await self.rest()

    async def rest(self) -> None:
        """Stop any pondering, and wait until the engine is idle."""
        self._protocol.may_ponderhit = None  # or a last move that it expected would count as a hit
        async with self._answering("isready", READYOK_SECONDS):
            await self._protocol.ping()

    async def move(
        self, board: chess.Board, limit: chess.engine.Limit, patience: float, ponder: bool = False
    ) -> tuple[chess.Move, Thought]:
        """A legal move within `patience` seconds."""
        self._protocol.begin_turn()
        async with self._answering("go", patience):
            result = await self._protocol.play(board, limit, ponder=ponder)
            if not result.move:  # python-chess refuses other illegal moves in the same way
                raise chess.engine.EngineError("no move")
        return result.move, self._protocol.thought

    async def analyse(
        self, board: chess.Board, limit: chess.engine.Limit, lines: int, patience: float
    ) -> list[chess.engine.InfoDict]:
        """A deep search may take any time. So `patience` is for silence, or for passing a time."""
        protocol, option = self._protocol, self._protocol.options.get("MultiPV")
        lines = min(lines, option.max or lines) if option else 1
        protocol.begin_turn()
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
                reaper.kill_family(protocol.pid)
        await asyncio.wait([protocol.exited])
        assert protocol.transport
        protocol.transport.close()

    async def _set_up(self, spec: EngineSpec) -> None:
        try:
            async with self._answering("uci", UCIOK_SECONDS):
                await self._protocol.initialize()
        except ForfeitError as failure:
            raise KeelbackError(
                f"{spec.command} is not a working UCI engine: it {failure}"
            ) from None
        try:
            await self._protocol.configure(
                {name: self._option_value(name, value) for name, value in spec.options}
            )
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
            if not protocol.bestmove_line:
                raise KeelbackError(f"{self.name}: {error}") from None
            detail = f"sent an illegal move: {protocol.bestmove_line[:MAX_QUOTED]}"
            raise ForfeitError(Cause.ILLEGAL_MOVE, detail) from None
        self._failed = failed_before
