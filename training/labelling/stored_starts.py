"""Games that branch off from stored ones.

A network cannot be right everywhere, so it should learn most about the close positions that real
games reach. Games with no search seldom get there by themselves, and do not stay for long.
"""

from typing import NamedTuple

import numpy as np

from ...engine.core.board.bitboards import bit
from ...engine.core.board.moves import KING, PIECES, ROOK, piece_of
from ...engine.core.board.play import set_up
from ...engine.core.board.position import NO_SQUARE, Position
from ...engine.core.machine.intrinsics import lowest, without_lowest
from ...engine.core.machine.jit import kernel, large_kernel
from ...engine.core.machine.records import I64, Array
from ..games.dataset import Dataset
from ..games.game import TrainingGame, random_below, start_game
from ..games.samples import Sample
from .varied_starts import choose_start

BRANCH_PERCENT = 96  # of the games. They are short, and give three quarters of the samples
MOST_START_LEAD = 0.25  # in expected result
BRANCH_PLIES, MOST_BRANCH_LEAD = 40, 200  # a branch ends at either; the lead is in centipawns
E_FILE_KING, CORNER_ROOKS = 4, 0x81


class StoredStarts(NamedTuple):
    """Samples of different games."""

    learnt: np.ndarray
    held_out: np.ndarray


NO_STARTS = StoredStarts(*np.zeros((2, 0), Sample.dtype))


def close_positions(data: Dataset) -> StoredStarts:
    both = data.read(data.everything), data.held_out
    return StoredStarts(*(each[abs(each["target"] - 0.5) < MOST_START_LEAD] for each in both))


@kernel
def set_up_sample(position: Position, sample: Sample, men: Array[I64]) -> None:
    """A sample has no castling rights, so a king and rook at home are taken to have them."""
    squares, castling = sample.squares, 0
    for piece in range(PIECES):
        men[piece] = 0
    for index in range(sample.count):
        men[sample.pieces[index]] |= bit(lowest(squares))
        squares = without_lowest(squares)
    for colour in range(2):
        if men[piece_of(KING, colour)] & bit(E_FILE_KING + 56 * colour):
            castling |= men[piece_of(ROOK, colour)] & CORNER_ROOKS << 56 * colour
    set_up(position, men, sample.side, castling, NO_SQUARE, 0)


@large_kernel
def begin_game(game: TrainingGame, starts: Array[Sample], count: int, men: Array[I64]) -> None:
    """Most often a branch, if there are any starts. `men` is scratch."""
    game.is_opened = count > 0 and random_below(game, 100) < BRANCH_PERCENT
    if game.is_opened:
        set_up_sample(game.initial, starts[random_below(game, count)], men)
    else:
        choose_start(game, men)
    start_game(game)
    game.last_ply = BRANCH_PLIES if game.is_opened else 0
    game.plays_on = game.plays_on or game.is_opened  # steering would play unlike any engine


@kernel
def has_strayed(game: TrainingGame, score: int) -> bool:
    return game.is_opened and abs(score) > MOST_BRANCH_LEAD
