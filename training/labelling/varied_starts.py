"""Where the teacher's games begin, so that the network meets what normal games seldom reach."""

import chess
import numpy as np

from ...engine.core.board.bitboards import BLACK, WHITE, bit
from ...engine.core.board.moves import KING, KNIGHT, PAWN, PIECES, QUEEN, ROOK, piece_of
from ...engine.core.board.play import set_up
from ...engine.core.board.position import NO_SQUARE, attackers, king_square, occupied
from ...engine.core.machine.jit import kernel, large_kernel, table
from ...engine.core.machine.records import I64, Array
from ..games.game import TrainingGame, random_below

STANDARD, CHESS960, DOUBLE_CHESS960, ODDS, ENDING = range(5)
PERCENT_OF_GAMES = {STANDARD: 70, CHESS960: 8, DOUBLE_CHESS960: 10, ODDS: 5, ENDING: 7}
KINDS: Array[int] = table(np.repeat(list(PERCENT_OF_GAMES), list(PERCENT_OF_GAMES.values())))

ARRANGEMENTS, STANDARD_ARRANGEMENT = 960, 518
MOST_MEN_GIVEN = 3  # at odds
MOST_ENDING_PIECES, MOST_ENDING_PAWNS = 2, 6  # that both sides have
UNEVEN_ONE_IN = 3  # how often a side has one more pawn, or a piece of another type
ENDING_TYPES: Array[int] = table([KNIGHT, KNIGHT, KNIGHT + 1, KNIGHT + 1, ROOK, ROOK, ROOK, QUEEN])
ENDING_TYPE_COUNT = 8


def _back_rank(number: int) -> list[int]:
    board = chess.BaseBoard.from_chess960_pos(number)
    return [(board.piece_type_at(file) or 0) - chess.PAWN for file in range(8)]


BACK_RANKS: Array[Array[int]] = table([_back_rank(each) for each in range(ARRANGEMENTS)], np.uint8)


@kernel
def line_up(squares_of_piece: Array[I64], arrangement: int, colour: int) -> None:
    for file in range(8):
        piece_type = BACK_RANKS[arrangement][file]
        squares_of_piece[piece_of(piece_type, colour)] |= bit(file ^ (56 * colour))
        squares_of_piece[piece_of(PAWN, colour)] |= bit((8 + file) ^ (56 * colour))


@kernel
def give_odds(game: TrainingGame, squares_of_piece: Array[I64]) -> None:
    for _ in range(1 + random_below(game, MOST_MEN_GIVEN)):
        square = random_below(game, 16) ^ (56 * random_below(game, 2))
        for piece in range(piece_of(KING, WHITE)):
            squares_of_piece[piece] &= ~bit(square)


@large_kernel
def scatter(game: TrainingGame, squares_of_piece: Array[I64], piece_type: int, colour: int) -> None:
    """Put a man on a free square, more often on its own side of the board."""
    taken = 0
    for piece in range(PIECES):
        taken |= squares_of_piece[piece]
    first, ranks = (1, 6) if piece_type == PAWN else (0, 8)
    while True:
        rank = first + min(random_below(game, ranks), random_below(game, ranks))
        square = (8 * rank + random_below(game, 8)) ^ (56 * colour)
        if not taken & bit(square):
            squares_of_piece[piece_of(piece_type, colour)] |= bit(square)
            return


@kernel
def deal_ending(game: TrainingGame, squares_of_piece: Array[I64]) -> None:
    pawns = random_below(game, MOST_ENDING_PAWNS + 1)
    for colour in range(2):
        scatter(game, squares_of_piece, KING, colour)
        for _ in range(pawns + (random_below(game, UNEVEN_ONE_IN) == 0)):
            scatter(game, squares_of_piece, PAWN, colour)
    for _ in range(random_below(game, MOST_ENDING_PIECES + 1)):
        piece_type = PAWN
        for colour in range(2):
            if colour == WHITE or random_below(game, UNEVEN_ONE_IN) == 0:
                piece_type = ENDING_TYPES[random_below(game, ENDING_TYPE_COUNT)]
            scatter(game, squares_of_piece, piece_type, colour)


@large_kernel
def choose_start(game: TrainingGame, squares_of_piece: Array[I64]) -> None:
    """Put a legal position in `game.initial`. The array is scratch."""
    kind, start = KINDS[random_below(game, 100)], game.initial
    while True:
        for piece in range(PIECES):
            squares_of_piece[piece] = 0
        castling = 0
        if kind == ENDING:
            deal_ending(game, squares_of_piece)
        else:
            is_shuffled = kind in (CHESS960, DOUBLE_CHESS960)
            white = random_below(game, ARRANGEMENTS) if is_shuffled else STANDARD_ARRANGEMENT
            black = random_below(game, ARRANGEMENTS) if kind == DOUBLE_CHESS960 else white
            line_up(squares_of_piece, white, WHITE)
            line_up(squares_of_piece, black, BLACK)
            if kind == ODDS:
                give_odds(game, squares_of_piece)
            for colour in range(2):
                castling |= squares_of_piece[piece_of(ROOK, colour)]
        set_up(start, squares_of_piece, WHITE, castling, NO_SQUARE, 0)
        gives_check = attackers(start, king_square(start, BLACK), WHITE, occupied(start))
        if not gives_check and not start.checkers:
            return
