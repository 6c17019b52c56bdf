"""Between python-chess's boards and moves and those of the compiled core."""

from typing import Any

import chess
import numpy as np

from ..core.board.bitboards import BLACK, WHITE, signed
from ..core.board.moves import CASTLING, EN_PASSANT, NORMAL, PROMOTION
from ..core.board.play import advance, set_up
from ..core.board.position import NO_SQUARE, Position
from ..core.eval.architecture import FIRST, SECOND
from ..core.eval.deep import GROUP
from ..core.eval.nnue import Weights
from ..core.machine.records import CACHE_LINE, aligned_zeros
from ..core.machine.vectors import LANES_16, PACKED_ORDER
from ..core.scores import FIFTY_MOVES
from ..reference.piece_square import squares_of_pieces
from .network import DeepNetwork, Network


def position_of(board: chess.Board) -> Position:
    """The board as a new position, without its history. The board must be valid."""
    position = Position()
    set_up(
        position,
        squares_of_pieces(board),
        WHITE if board.turn else BLACK,
        signed(board.clean_castling_rights()),
        board.ep_square if board.ep_square and board.has_legal_en_passant() else NO_SQUARE,
        min(board.halfmove_clock, FIFTY_MOVES),
    )
    return position


def encode_move(board: chess.Board, move: chess.Move) -> int:
    """The core's number for a move that is legal on the board."""
    origin, target, kind = move.from_square, move.to_square, NORMAL
    if move.promotion:
        kind = PROMOTION + move.promotion - chess.PAWN
    elif target == board.ep_square and board.is_en_passant(move):
        kind = EN_PASSANT
    elif board.kings >> origin & 1 and board.is_castling(move):
        kind = CASTLING
        if not board.rooks >> target & 1:  # the usual notation names where the king lands
            target = origin | 7 if target > origin else origin & ~7
    return origin | target << 6 | kind << 12


def decode_move(number: int, chess960: bool) -> chess.Move:
    origin, target, kind = number & 63, number >> 6 & 63, number >> 12
    if kind == CASTLING and not chess960:
        target = origin + 2 if target > origin else origin - 2
    return chess.Move(origin, target, kind - PROMOTION + chess.PAWN if kind > PROMOTION else None)


def earlier_keys(board: chess.Board) -> list[int]:
    """The keys of the game's positions that could still recur, oldest first, without the last."""
    if not (board.move_stack and board.halfmove_clock):
        return []
    past = board.copy(stack=min(board.halfmove_clock, FIFTY_MOVES))
    moves = []
    while past.move_stack and past.peek():  # a null move ends the history
        move = past.pop()
        moves.append(encode_move(past, move))
    position, scratch, keys = position_of(past), Position(), []
    for number in reversed(moves):
        keys.append(position.key)
        advance(position, number, scratch)
    return keys


def weights_of(network: Network | None) -> Weights:
    """With no network, the core evaluates by the piece-square tables."""
    weights = Weights()
    if network:
        weights.has_network, weights.width = True, network.width
        weights.king_buckets, weights.output_buckets = network.king_buckets, network.output_buckets
        weights.hidden = _aligned(network.hidden)
    if isinstance(network, DeepNetwork):
        weights.is_deep = True
        _fill_small_layers(weights.data["small_layers"][: network.output_buckets], network)
    elif network:
        weights.data["output"][: network.output_buckets, :, : network.width] = network.output
        weights.data["output_bias"][: network.output_buckets] = network.output_bias
    return weights


def _aligned(hidden: np.ndarray) -> Any:
    """Those of a network from a file can be used where they are, which saves many megabytes."""
    is_fixed = hidden.dtype == np.int16 and hidden.flags.c_contiguous and not hidden.flags.writeable
    if is_fixed and hidden.ctypes.data % CACHE_LINE == 0:
        return hidden
    copy = aligned_zeros(hidden.shape, np.int16)
    copy[:] = hidden
    return copy


def _fill_small_layers(layers: np.ndarray, network: DeepNetwork) -> None:
    """Put the small layers' weights in the order in which the core meets their inputs."""
    buckets, groups = network.output_buckets, network.width // GROUP
    # A vector of our products is packed with one of theirs.
    ours, theirs = np.arange(network.width).reshape(2, -1, LANES_16)
    order = np.hstack([ours, theirs])[:, PACKED_ORDER].reshape(groups, GROUP)
    first = network.first[:, order].swapaxes(2, 3)
    layers["first"][:, :groups] = first.reshape(buckets, groups, -1)
    second = network.second.reshape(buckets, 2, FIRST * SECOND)
    layers["second"] = second.swapaxes(1, 2).reshape(buckets, FIRST, -1)
    for name in "first_bias", "second_bias", "output", "output_bias":
        layers[name] = getattr(network, name)
