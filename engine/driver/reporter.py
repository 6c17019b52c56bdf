"""From the driver's variations to the user's results. python-chess checks every move on the way."""

from collections.abc import Mapping, Sequence

import chess
from chess.engine import Cp, Mate, PovScore, PovWdl, Score, Wdl

from ..core.scores import FIFTY_MOVES, PROVEN_BOUND
from ..result import Line
from .variation import Variation
from .wdl import GAMES, WinModel

TABLEBASE_WIN = 20_000  # centipawns; GUIs know this figure from other engines
FEWEST_PLIES_FOR_THREEFOLD = 8

# By the sign of a result that is certain.
CERTAIN_WDL = {1: Wdl(GAMES, 0, 0), 0: Wdl(0, GAMES, 0), -1: Wdl(0, 0, GAMES)}


def describe(
    board: chess.Board, variations: Sequence[Variation], known: Mapping[chess.Move, int]
) -> tuple[Line, ...]:
    """`known` has 1, 0 or -1 for each first move whose result the tablebases or the rules give."""
    model = WinModel(board)
    lines = []
    for variation in variations:
        first_move = variation.pv[0] if variation.pv else chess.Move.null()
        score, wdl = _judge(variation, model, known.get(first_move))
        lines.append(
            Line(
                pv=playable_part(board, variation.pv),
                score=PovScore(score, board.turn),
                wdl=PovWdl(wdl, board.turn),
                depth=variation.depth,
                bound=variation.bound,
            )
        )
    return tuple(lines)


def playable_part(board: chess.Board, pv: Sequence[chess.Move]) -> tuple[chess.Move, ...]:
    """The moves up to the first illegal one, or to the end of the game."""
    played = 0
    try:
        for move in pv:
            if not board.is_legal(move):  # which covers any move after mate or stalemate
                break
            board.push(move)
            played += 1
            if _can_be_claimed_drawn(board):
                break
    finally:
        for _ in range(played):
            board.pop()
    return tuple(pv[:played])


def _can_be_claimed_drawn(board: chess.Board) -> bool:
    plies = board.halfmove_clock
    return plies >= FIFTY_MOVES or (plies >= FEWEST_PLIES_FOR_THREEFOLD and board.is_repetition(3))


def _judge(variation: Variation, model: WinModel, known_result: int | None) -> tuple[Score, Wdl]:
    if variation.plies_to_mate is not None:
        sign = 1 if variation.score > 0 else -1
        if known_result in (None, sign):
            return Mate(sign * ((variation.plies_to_mate + 1) // 2)), CERTAIN_WDL[sign]
    if known_result is None and abs(variation.score) >= PROVEN_BOUND:
        known_result = 1 if variation.score > 0 else -1
    if known_result is not None:
        return Cp(known_result * TABLEBASE_WIN), CERTAIN_WDL[known_result]
    return Cp(model.centipawns(variation.score)), Wdl(*model.wdl(variation.score))
