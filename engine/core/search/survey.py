"""Static scores for many positions at once, straight from python-chess's bitboards."""

from ..board.bitboards import BLACK, WHITE
from ..board.moves import NO_TYPE, piece_of
from ..board.play import set_up_if_legal
from ..board.position import is_dead
from ..eval.nnue import clear_cache
from ..machine.intrinsics import adopt_values
from ..machine.jit import entry_point, kernel
from ..machine.records import I32, I64, Array, Record, array
from ..scores import DRAW
from .evaluate import evaluate, refresh_accumulator
from .node import has_legal_move, score_without_moves
from .state import ROOT, Thread


class Bitboards(Record):
    by_type: Array[I64] = array(6)
    white: I64
    black: I64
    is_whites_turn: I64
    en_passant: I64  # NO_SQUARE unless the capture is legal


@kernel
def is_consistent(board: Bitboards) -> bool:
    """Has each man one type and one colour?"""
    men = overlap = 0
    for piece_type in range(NO_TYPE):
        overlap |= men & board.by_type[piece_type]
        men |= board.by_type[piece_type]
    return not (overlap or board.white & board.black) and men == board.white | board.black


@entry_point
def score_each(
    thread: Thread, boards: Array[Bitboards], count: int, scores: Array[I32], scratch: Array[I64]
) -> int:
    """Returns how many were scored: it stops at one that is illegal. `scratch` has 12 items."""
    root = thread.frames[ROOT]
    position, root.ply = root.position, 0
    adopt_values(thread.tuned)
    clear_cache(thread.refresh_cache)
    for index in range(count):
        board = boards[index]
        if not is_consistent(board):
            return index
        for piece_type in range(NO_TYPE):
            scratch[piece_of(piece_type, WHITE)] = board.by_type[piece_type] & board.white
            scratch[piece_of(piece_type, BLACK)] = board.by_type[piece_type] & board.black
        us = WHITE if board.is_whites_turn else BLACK
        if not set_up_if_legal(position, scratch, us, 0, board.en_passant):
            return index
        if not has_legal_move(root):
            scores[index] = score_without_moves(root)
        elif is_dead(position):
            scores[index] = DRAW
        else:
            refresh_accumulator(thread, root)
            scores[index] = evaluate(thread, root)
    return count
