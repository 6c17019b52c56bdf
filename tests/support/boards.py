"""Shared by the tests of the compiled core."""

import random

import chess
import numpy as np
from hypothesis import strategies as st

from keelback.engine.compiled.network import DeepNetwork, Network
from keelback.engine.compiled.searcher import CompiledSearcher
from keelback.engine.core.eval.architecture import (
    HIDDEN_ONE,
    INPUTS,
    MAX_HIDDEN_WEIGHT,
    MAX_OUTPUT_WEIGHT,
    OUTPUT_ONE,
    SCORE_SCALE,
)
from keelback.engine.core.scores import INFINITE

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
STARTS = [
    chess.STARTING_FEN,
    KIWIPETE,
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1",
    "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1",
    "4k3/4pppp/8/1P1P1P1P/p1p1p1p1/8/PPPP4/R3K2R w KQ - 0 1",
]


def random_game(seed, plies):
    """A standard or Chess960 game that favours castling, en passant and promotion."""
    rng = random.Random(seed)
    if rng.random() < 0.5:
        board = chess.Board(rng.choice(STARTS))
    else:
        board = chess.Board.from_chess960_pos(rng.randrange(960))
        for square in chess.SquareSet(board.knights | board.bishops | board.queens):
            if rng.random() < 0.5:
                board.remove_piece_at(square)
    while len(board.move_stack) < plies and (moves := list(board.legal_moves)):
        odd = [m for m in moves if m.promotion or board.is_castling(m) or board.is_en_passant(m)]
        board.push(rng.choice(odd if odd and rng.random() < 0.4 else moves))
    return board


def games(min_plies=0, max_plies=120):
    return st.builds(random_game, st.integers(0, 2**32), st.integers(min_plies, max_plies))


def random_network(width, buckets, king_buckets=1, seed=1):
    rng = np.random.default_rng(seed)
    hidden = rng.normal(5, 30, (king_buckets, INPUTS + 1, width))
    return Network(
        hidden.clip(-500, MAX_HIDDEN_WEIGHT).astype(np.int16),
        rng.normal(0, 15, (buckets, 2, width)).clip(-127, MAX_OUTPUT_WEIGHT).astype(np.int16),
        rng.integers(-9000, 9000, buckets).astype(np.int32),
    )


def random_deep_network(width, buckets, king_buckets=1, seed=1):
    """Its scores are of a usual size, and each layer has neurons on both sides of each limit."""
    rng = np.random.default_rng(seed)

    def normal(spread, shape, dtype, limit):
        return rng.normal(0, spread, (buckets, *shape)).clip(-limit, limit).astype(dtype)

    return DeepNetwork(
        hidden=random_network(width, buckets, king_buckets, seed).hidden,
        first=normal(150 / width**0.5, (width, 16), np.int8, 127),
        first_bias=normal(2000, (16,), np.int32, 1 << 17),
        second=normal(400, (32, 32), np.int16, 4096),
        second_bias=normal(1 << 21, (32,), np.int32, 1 << 27),
        output=normal(300, (32,), np.int16, 4096),
        output_bias=normal(1 << 21, (), np.int32, 1 << 27),
    )


def plain_inputs(board, colour, king_buckets):
    """A side's king bucket and the inputs that are on, as the format's manual has them."""
    seen = board if colour == chess.WHITE else board.mirror()
    if chess.square_file(seen.king(chess.WHITE)) >= 4:
        seen = seen.transform(chess.flip_horizontal)
    rank, file = divmod(seen.king(chess.WHITE), 8)
    stage = 0
    if king_buckets == 24:
        king_buckets, stage = 8, min((32 - len(board.piece_map())) // 8, 2)
    if king_buckets <= 8:
        zones, zone = 8, file if rank == 0 else 4 + file // 2 if rank == 1 else 6 if rank < 4 else 7
    else:
        zones, zone = 16, 4 * rank + file if rank < 2 else (8, 10, 12, 12, 14, 14)[rank - 2]
        zone += file // 2 if rank >= 2 else 0
    inputs = [
        (2 * (piece.piece_type - 1) + (piece.color == chess.BLACK)) * 64 + square
        for square, piece in seen.piece_map().items()
    ]
    return 8 * stage + zone * king_buckets // zones, [*inputs, INPUTS]


def plain_bucket(board, buckets):
    men = board.piece_map().values()
    if buckets <= 8:
        return (len(men) - 1) * buckets // 32
    worth = dict(zip("pnbrqk", (1, 3, 3, 5, 9, 0), strict=True))
    lead = sum(worth[man.symbol().lower()] * (1 if man.color == board.turn else -1) for man in men)
    leads = np.arange(buckets // 8) - buckets // 16
    return 8 * np.abs(leads - lead).argmin() + (len(men) - 1) // 4


def plain_network_output(hidden, output, output_bias, board):
    """The network as its description reads, in floating point, on python-chess's board."""
    bucket = plain_bucket(board, len(output_bias))
    total = float(output_bias[bucket])
    for half, colour in enumerate((board.turn, not board.turn)):
        sums = hidden[plain_inputs(board, colour, len(hidden))].astype(float).sum(axis=0)
        total += sums.clip(0, 1) ** 2 @ output[bucket, half]
    return total


def plain_deep_score(network, board):
    """A deep network's integer arithmetic as its description reads, in 64 bits throughout."""
    bucket = plain_bucket(board, network.output_buckets)
    products = []
    for colour in board.turn, not board.turn:
        rows = network.hidden[plain_inputs(board, colour, network.king_buckets)]
        neurons, twins = np.split(rows.sum(axis=0, dtype=np.int64).clip(0, 255), 2)
        products += list(neurons * twins >> 9)
    first = np.array(products) @ network.first[bucket] + network.first_bias[bucket]
    inputs = np.concatenate([first.clip(0, 8192), first.clip(-8192, 8192) ** 2 >> 13])
    second = ((inputs @ network.second[bucket] + network.second_bias[bucket]) >> 10).clip(0, 8192)
    output = second @ network.output[bucket] + network.output_bias[bucket] + first[15] * 1024
    return int(output * 400 / (8192 * 1024))  # exact, because the divisor is a power of two


def exact_score(network, board):
    if isinstance(network, DeepNetwork):
        return plain_deep_score(network, board)
    layers = (
        network.hidden / HIDDEN_ONE,
        network.output / OUTPUT_ONE,
        network.output_bias / HIDDEN_ONE / OUTPUT_ONE,
    )
    return SCORE_SCALE * plain_network_output(*layers, board)


def searcher_with(network):
    """One that evaluates by the network alone, with no rules for endings."""
    searcher = CompiledSearcher(techniques=0)
    searcher.set_network(network)
    return searcher


def search_to(searcher, board, depth, *, deepen=True):
    moves = list(board.legal_moves)
    searcher.begin(board, None)
    for step in range(1 if deepen else depth, depth + 1):
        outcome = searcher.search(step, -INFINITE, INFINITE, moves)
        moves.insert(0, moves.pop(moves.index(outcome.pv[0])))
    searcher.end()
    return outcome


def board_of_sample(sample):
    board = chess.Board(None)
    squares = chess.SquareSet(int(sample["squares"]) % 2**64)
    for square, piece in zip(squares, sample["pieces"].tolist(), strict=False):
        board.set_piece_at(square, chess.Piece(piece // 2 + 1, piece % 2 == 0))
    board.turn = not sample["side"]
    return board
