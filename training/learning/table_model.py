"""The piece-square tables as the tuner holds them, and their conversion to source code."""

import chess
import numpy as np

from ...engine.core.board.bitboards import WHITE
from ...engine.core.board.moves import KING, PAWN, type_of
from ...engine.core.eval.architecture import SCORE_SCALE
from ...engine.core.eval.pst import FULL_PHASE, PHASE_OF_TYPE
from ...engine.core.machine.intrinsics import lowest, without_lowest
from ...engine.core.machine.jit import entry_point, kernel, table
from ...engine.core.machine.records import F32, I32, Array
from ...engine.core.machine.vectors import LANES_32
from ..games.samples import Sample, sigmoid
from .adam import Adam, Pace

# For each stage of the game and type of piece: 64 squares, then the piece's own value.
SHAPE = (2, 6, 65)
VALUE, TYPE_STRIDE, ENDGAME = 64, 65, 6 * 65
SQUARE_LIMIT, VALUE_LIMIT = 1.5, 6.0  # in units of SCORE_SCALE
PHASES: Array[int] = table(PHASE_OF_TYPE)

PREAMBLE = '''"""What each piece is worth on each square, in the middlegame and in the endgame.

Written by `keelback tune`. Each grid is the board as White sees it, with a8 at the top left.
"""

# fmt: off
'''


class TableModel:
    weight_decay = 0.0

    def __init__(self, threads: int) -> None:
        self.threads = threads
        limits = np.full(SHAPE, SQUARE_LIMIT, np.float32)
        limits[:, :, VALUE] = VALUE_LIMIT
        self._adam = Adam(np.pad(limits.ravel(), (0, -limits.size % LANES_32)))
        self.weights = self._adam.weights
        self.gradients = np.zeros((threads, len(self.weights)), np.float32)

    def loss(self, thread: int, samples: np.ndarray, order: np.ndarray, learn: bool) -> float:
        gradient = self.gradients[thread] if learn else np.zeros_like(self.weights)
        return table_loss(self.weights, gradient, samples, order, len(order))

    def step(self, thread: int, pace: Pace) -> None:
        if thread == 0:  # there are too few weights to share out
            self._adam.step(self.gradients, pace)

    def source_code(self) -> str:
        """A replacement for `engine/core/eval/tables.py`."""
        weights = np.resize(self.weights, SHAPE) * SCORE_SCALE
        worth = weights[:, :, :VALUE] + weights[:, :, VALUE:]
        values = np.median(worth[:, :, 8:56], axis=2).round()  # no pawn is on a back rank
        grids = (worth - values[:, :, None]).round().astype(int).reshape(2, 6, 8, 8)
        grids[:, PAWN, [0, 7]] = values[:, KING] = 0

        lines = ["PIECE_VALUES = (  # middlegame, endgame"]
        for name, (early, late) in zip(chess.PIECE_NAMES[1:], values.T.astype(int), strict=True):
            lines.append(f"    ({early:4}, {late:4}),  # {name}")
        for title, stage in zip(("MIDDLEGAME", "ENDGAME"), grids, strict=True):
            lines += [")", "", f"{title} = ("]
            for name, grid in zip(chess.PIECE_NAMES[1:], stage, strict=True):
                rows = [" " * 8 + " ".join(f"{value:4}," for value in row) for row in grid]
                lines += [f"    (  # {name}", *rows, "    ),"]
        return PREAMBLE + "\n".join([*lines, ")", ""])


@kernel
def add_slope(gradient: Array[F32], index: int, slope: float, early: float) -> None:
    gradient[index] += slope * early
    gradient[ENDGAME + index] += slope * (1 - early)


@entry_point
def table_loss(
    weights: Array[F32], gradient: Array[F32], samples: Array[Sample], order: Array[I32], count: int
) -> float:
    """The summed squared error of some samples. Its gradient is added on."""
    loss = 0.0
    for position in range(count):
        sample, phase = samples[order[position]], 0
        for index in range(sample.count):
            phase += PHASES[type_of(sample.pieces[index])]
        early, score, slope = min(phase, FULL_PHASE) / FULL_PHASE, 0.0, 0.0

        for is_backward in range(2):
            squares = sample.squares
            for index in range(sample.count):
                piece, square = sample.pieces[index], lowest(squares)
                sign, first = 1 if piece & 1 == sample.side else -1, type_of(piece) * TYPE_STRIDE
                for at in (first + VALUE, first + (square ^ 56 if piece & 1 == WHITE else square)):
                    if is_backward:
                        add_slope(gradient, at, sign * slope, early)
                    else:
                        score += sign * (weights[at] * early + weights[ENDGAME + at] * (1 - early))
                squares = without_lowest(squares)
            expected = sigmoid(score)
            slope = 2 * (expected - sample.target) * expected * (1 - expected)
        loss += (sigmoid(score) - sample.target) ** 2
    return loss
