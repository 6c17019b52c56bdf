"""Playing one game between two engines. This runs in a worker."""

import time
from contextlib import suppress
from dataclasses import dataclass

import chess
import chess.engine

from ...formats.notation import numbered
from ...openings.starts import Start
from ...runners.engine_pool import EnginePool
from ...runners.engine_spec import EngineSpec
from ...runners.protocols.base import Thought
from ...runners.running_engine import Cause, ForfeitError, RunningEngine
from ...runners.time_control import GameClock
from .pv_check import fault_in
from .referee import Referee, Rules, Ruling, by_forfeit, by_resignation

HANG_SECONDS = 2.0  # an engine this far past its flag is not late but hung, and is restarted


@dataclass(frozen=True)
class Fixture:
    """A game to be played."""

    number: int  # from 1; an odd game and the next are a pair, with the same opening
    white: EngineSpec
    black: EngineSpec
    start: Start
    rules: Rules
    checks_pvs: bool = False
    cores: tuple[int, ...] = ()  # to pin both engines to


@dataclass(frozen=True)
class PlayedMove:
    move: chess.Move
    thought: Thought
    clock: float | None  # seconds left after it


@dataclass(frozen=True)
class PlayedGame:
    fixture: Fixture
    moves: list[PlayedMove]
    verdict: Ruling
    warnings: list[tuple[chess.Color, str]]
    idle_seconds: float  # between one engine's move and the other's `go`
    cpu_seconds: float  # the runner's own, which includes reading the engines' output


async def play_game(pool: EnginePool, fixture: Fixture) -> PlayedGame:
    async with pool.borrow(fixture.white) as white, pool.borrow(fixture.black) as black:
        cpu_before = time.thread_time()
        game = _Game(fixture, white, black)
        verdict = await game.play()
        for player, spec in ((white, fixture.white), (black, fixture.black)):
            player.remark(
                spec.name, f"game {fixture.number} ends {verdict.result}: {verdict.reason}"
            )
            if player.is_sound:
                with suppress(ForfeitError):  # the game is over; the engine will be replaced
                    await player.rest()
        cpu_seconds = time.thread_time() - cpu_before
        return PlayedGame(
            fixture, game.moves, verdict, game.warnings, game.idle_seconds, cpu_seconds
        )


class _Game:
    def __init__(self, fixture: Fixture, white: RunningEngine, black: RunningEngine) -> None:
        self.moves: list[PlayedMove] = []
        self.idle_seconds = 0.0
        self.warnings: list[tuple[chess.Color, str]] = []
        self._fixture, self._rules, self._board = fixture, fixture.rules, fixture.start.board()
        self._players = {chess.WHITE: white, chess.BLACK: black}
        self._specs = {chess.WHITE: fixture.white, chess.BLACK: fixture.black}
        self._clocks = {
            color: GameClock(spec.limits.clock)
            for color, spec in self._specs.items()
            if spec.limits.clock
        }

    async def play(self) -> Ruling:
        for color, player in self._players.items():
            side = chess.COLOR_NAMES[color]
            player.remark(self._specs[color].name, f"game {self._fixture.number} begins, as {side}")
            if self._fixture.cores:
                player.pin(self._fixture.cores)
            try:
                await player.new_game()
            except ForfeitError as failure:
                return by_forfeit(color, failure)
        referee = Referee(self._rules)
        verdict = referee.by_the_tables(self._board)
        while not verdict:
            turn_began = time.perf_counter()
            try:
                played = await self._next_move()
            except ForfeitError as failure:
                return by_forfeit(self._board.turn, failure)
            if not played.move:
                return by_resignation(self._board.turn)
            if self._fixture.checks_pvs:
                self._check_pvs(played.move)
            self.moves.append(played)
            self._board.push(played.move)
            verdict = referee.judge(self._board, played.thought.score)
            self.idle_seconds += time.perf_counter() - turn_began - played.thought.seconds
        return verdict

    async def _next_move(self) -> PlayedMove:
        color = self._board.turn
        player, spec, clock = self._players[color], self._specs[color], self._clocks.get(color)
        limit = spec.limits.for_one_move()
        if not clock:
            patience = (limit.time or 0) + self._rules.timeout
            return PlayedMove(*await player.move(self._board, limit, patience, spec.ponder), None)
        self._show_clocks(limit, clock)
        allowed = clock.remaining + self._rules.margin / 1000
        move, thought = await player.move(self._board, limit, allowed + HANG_SECONDS, spec.ponder)
        if thought.seconds > allowed:
            detail = f"took {thought.seconds:.3f} s with {clock.remaining:.3f} s on its clock"
            raise ForfeitError(Cause.TIME, detail)
        clock.press(thought.seconds)
        return PlayedMove(move, thought, clock.remaining)

    def _check_pvs(self, move: chess.Move) -> None:
        board, player = self._board, self._players[self._board.turn]
        opponents_score = self.moves[-1].thought.score if self.moves else None
        if fault := fault_in(board, move, player.reports(board), opponents_score):
            name = self._specs[board.turn].name
            self.warnings.append((board.turn, f"{name} at {numbered(board, move)}: {fault}"))
            player.remark(name, f"warning: {fault}")

    def _show_clocks(self, limit: chess.engine.Limit, own: GameClock) -> None:
        # Engines expect two clocks, so an opponent that has none is shown with the mover's.
        white, black = self._clocks.get(chess.WHITE, own), self._clocks.get(chess.BLACK, own)
        limit.white_clock, limit.white_inc = white.remaining, white.control.increment
        limit.black_clock, limit.black_inc = black.remaining, black.control.increment
        limit.remaining_moves = own.moves_to_go
