"""Finding fault with what an engine says of its search. That costs it no game."""

from collections.abc import Sequence

import chess
import chess.engine

from ...runners.protocols.base import Thought
from .referee import by_the_rules

MAX_QUOTED = 200  # characters


def fault_in(
    board: chess.Board,
    move: chess.Move,
    reports: Sequence[Thought],
    opponents_score: chess.engine.Score | None,
) -> str | None:
    """The first fault in the reports of the search that chose this move."""
    for pv, score in dict.fromkeys((report.pv, _mate(report.score)) for report in reports):
        if pv and (fault := _fault_in_line(board, pv.split(), score)):
            return f"its PV {fault}: {pv[:MAX_QUOTED]}"
    last = reports[-1]
    if last.pv and last.score is not None and last.pv.split()[0] != move.uci():
        return f"it played {move.uci()}, but its PV was {last.pv[:MAX_QUOTED]}"
    ours, theirs = _mate(last.score), _mate(opponents_score)
    if ours and theirs and (ours > 0) == (theirs > 0):
        return f"it scores mate {ours}, and its opponent mate {theirs}, so one is wrong"
    return None


def _mate(score: chess.engine.Score | None) -> int | None:
    return None if score is None else score.mate()


def _fault_in_line(start: chess.Board, words: list[str], mate: int | None) -> str | None:
    board = start.copy(stack=start.halfmove_clock)
    for word in words:
        # Few engines know that a position is dead, and playing on from one does no harm.
        if (ending := by_the_rules(board)) and not board.is_insufficient_material():
            return f"goes on with {word[:9]} after the end ({ending.reason})"
        try:
            if not board.push_uci(word):
                raise chess.IllegalMoveError
        except ValueError:
            return f"has the illegal move {word[:9]}"
    if mate and len(words) != (plies := 2 * mate - 1 if mate > 0 else -2 * mate):
        return f"has {len(words)} plies, but mate {mate} takes {plies}"
    if mate and not board.is_checkmate():
        return f"for mate {mate} does not end in checkmate"
    return None
