"""Asking an instinct about a python-chess board."""

import chess
import numpy as np

from keelback.engine.compiled.bridge import encode_move, position_of
from keelback.engine.core.board.position import Position
from keelback.engine.core.board.threats import find_threats
from keelback.engine.core.eval.instinct import Glance, Instinct, find_hunches, look_at
from keelback.engine.core.machine.jit import entry_point
from keelback.engine.core.machine.records import I32, U16, Array
from keelback.engine.core.search.state import NO_PLACEMENT


@entry_point
def judge(
    instinct: Instinct,
    position: Position,
    glance: Glance,
    last: int,
    moves: Array[U16],
    count: int,
    hunches: Array[I32],
) -> None:
    find_threats(position)
    look_at(instinct, glance, position, last)
    find_hunches(instinct, glance, position, moves, count, hunches)


def hunches_about(instinct, position, moves, last=NO_PLACEMENT):
    hunches = np.zeros(len(moves), np.int32)
    judge(instinct, position, Glance(), last, np.array(moves, np.uint16), len(moves), hunches)
    return hunches


def quiet_moves(board):
    return [m for m in board.legal_moves if not board.is_capture(m) and m.promotion != chess.QUEEN]


def hunches_of(instinct, board):
    moves = {move.uci(): encode_move(board, move) for move in quiet_moves(board)}
    hunches = hunches_about(instinct, position_of(board), list(moves.values()))
    return dict(zip(moves, hunches.tolist(), strict=True))
