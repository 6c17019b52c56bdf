"""One move, from start to finish: tablebases, then the search, then the skill level's choice."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace

import chess

from ...common.errors import KeelbackError
from ..arguments import moves_of
from ..core.scores import DRAW, MATE
from ..core.syzygy.shelf import Shelf
from ..limits import Limits
from ..result import Result
from ..searcher import DEFAULT_PROBING
from .clock import Clock
from .control import Control
from .deepening import Deepening
from .reporter import describe
from .searchers import Searchers
from .skill import Skill
from .tablebase import Tablebases
from .variation import Variation
from .wdl import PAWNS_WORTH, material

DEFAULT_MOVE_OVERHEAD = 0.010  # seconds

# Checking and printing a line takes longer than the first iterations do, and nobody can read them.
QUIET_START_OF_TIMED_SEARCH = 0.1  # seconds
NO_TABLES = Shelf()

Progress = Callable[[Result], object]


class Player:
    """What the Python API and the UCI loop share. Its attributes may change between searches."""

    def __init__(self, searchers: Searchers) -> None:
        self.searchers = searchers
        self.move_overhead = DEFAULT_MOVE_OVERHEAD
        self.skill: Skill | None = None
        self.tablebases: Tablebases | None = None
        self.probing = DEFAULT_PROBING
        self.rng = random.Random()

    def think(
        self,
        board: chess.Board,
        limits: Limits,
        control: Control,
        multipv: int = 1,
        on_progress: Progress | None = None,
    ) -> Result:
        """Search a position that has passed `make_searchable`. No other thread may use `board`."""
        searcher = self.searchers.current()
        effort, shown = self.skill and self.skill.effort(board), board.copy(stack=False)
        moves = _root_moves(board, limits)
        if not moves:
            return game_over(board)
        clock = Clock(limits, self.move_overhead)
        verdict, shelf, probing = None, NO_TABLES, self.probing
        if tables := self.tablebases:
            verdict = tables.judge(board, moves, lambda: control.is_over(clock), multipv, probing)
            # Once every move left is known to win, probing could not tell them apart.
            shelf = NO_TABLES if verdict else tables.shelf()
            probing = replace(probing, most_men=min(probing.most_men, tables.most_men))
        self.searchers.use_tablebases(shelf, probing)
        moves, *worse_moves = verdict.ranks if verdict else [moves]

        def result_of(lines: Sequence[Variation]) -> Result:
            return Result(
                lines=describe(board, lines[:multipv], verdict.results if verdict else {}),
                nodes=searcher.nodes,
                time=control.elapsed,
                seldepth=searcher.seldepth,
                hashfull=searcher.hashfull,
                tbhits=verdict.probes if verdict else searcher.tbhits,
                _board=shown,
            )

        is_timed = limits.clock is not None or limits.time is not None

        def report(lines: Sequence[Variation]) -> None:
            if on_progress and not (is_timed and control.elapsed < QUIET_START_OF_TIMED_SEARCH):
                on_progress(result_of(lines))

        lines = Deepening(
            searcher,
            moves,
            limits,
            clock,
            control,
            report,
            line_count=max(multipv, effort.candidates) if effort else multipv,
            aspiration=self.searchers.aims_its_window(searcher),
            enough_nodes=effort.nodes if effort else None,
            worse_moves=worse_moves,
        ).run(board)
        if not lines:
            return result_of([_guess(board, moves)])
        if effort:
            chosen = effort.choose([line for line in lines if line.move in moves], self.rng)
            lines.insert(0, lines.pop(lines.index(chosen)))
        return result_of(lines)


def _root_moves(board: chess.Board, limits: Limits) -> list[chess.Move]:
    if limits.moves is None:
        return list(board.generate_legal_moves())
    if not (moves := moves_of(limits.moves)):
        raise KeelbackError("the list of moves to search is empty")
    for move in moves:
        if not board.is_legal(move):
            raise KeelbackError(f"{move} is not a legal move in {board.fen()}")
    # Castling has two spellings, and parsing gives the board's own.
    return list(dict.fromkeys(board.parse_uci(move.uci()) for move in moves))


def game_over(board: chess.Board) -> Result:
    score, result = (-MATE, -1) if board.is_check() else (DRAW, 0)
    lines = describe(board, [Variation((), score, depth=0)], {chess.Move.null(): result})
    return Result(lines, nodes=0, time=0.0, seldepth=0, hashfull=0, tbhits=0, _board=board)


def _guess(board: chess.Board, moves: Sequence[chess.Move]) -> Variation:
    """With no time to search even one move: take the most, or else risk the least."""

    def gain(move: chess.Move) -> int:
        mover, victim = (
            board.piece_type_at(square) for square in (move.from_square, move.to_square)
        )
        taken = PAWNS_WORTH.get(victim or 0, 0) if board.is_capture(move) else 0
        is_exposed = board.is_attacked_by(not board.turn, move.to_square)
        return taken - (PAWNS_WORTH.get(mover or 0, 0) if is_exposed else 0)

    lead = material(board, board.turn) - material(board, not board.turn)
    return Variation((max(moves, key=gain),), 100 * lead, depth=0)
