"""Compiled beside reference. `make benchmark` times these; an ordinary run only checks them."""

import itertools

import chess
import numpy as np
import pytest

from keelback.engine.compiled import searcher as compiled
from keelback.engine.compiled.network import SHIPPED_NETWORK, load_network
from keelback.engine.core.params import QUIESCENCE
from keelback.engine.reference import piece_square
from keelback.engine.reference.searcher import ReferenceSearcher
from keelback.training.datagen_command import TEACHER_LINES
from keelback.training.games.datagen import Job, close_players, play_batch
from keelback.training.games.teacher import TEACHER_SCALE, TeacherSettings
from keelback.training.labelling.stream import FreshPositions
from keelback.training.labelling.teacher_file import load_teacher

from support.boards import KIWIPETE, search_to

LABELS = 20_000


def python_chess_perft(board, depth):
    if depth == 1:
        return board.legal_moves.count()
    leaves = 0
    for move in board.legal_moves:
        board.push(move)
        leaves += python_chess_perft(board, depth - 1)
        board.pop()
    return leaves


@pytest.mark.benchmark(group="move generation")
@pytest.mark.parametrize(
    "perft", [compiled.perft, python_chess_perft], ids=["compiled", "reference"]
)
def test_perft(benchmark, perft):
    assert benchmark(perft, chess.Board(KIWIPETE), 3) == 97_862


@pytest.mark.benchmark(group="evaluation from scratch, called from Python")
@pytest.mark.parametrize("kind", ["compiled tables", "compiled network", "reference"])
def test_evaluation(benchmark, kind):
    searcher = compiled.CompiledSearcher()
    if kind == "compiled network":
        searcher.set_network(load_network(SHIPPED_NETWORK))
    evaluate = piece_square.evaluate if kind == "reference" else searcher.evaluate
    a_queen_up = chess.Board(KIWIPETE)
    a_queen_up.remove_piece_at(chess.E7)
    assert benchmark(evaluate, a_queen_up) > 500


@pytest.mark.benchmark(group="alpha-beta with quiescence, to depth 4")
@pytest.mark.parametrize("kind", ["compiled", "reference"])
def test_search(benchmark, kind):
    searcher = compiled.CompiledSearcher(QUIESCENCE) if kind == "compiled" else ReferenceSearcher()
    board = chess.Board("r1b1kb1r/pppp1ppp/2n2n2/4p3/2B1P2q/5N2/PPPP1PPP/RNBQK2R w KQkq - 0 1")
    outcome = benchmark.pedantic(search_to, (searcher, board, 4), setup=searcher.new_game, rounds=5)
    assert outcome.score > 500


@pytest.mark.benchmark(group="20,000 labels on one core")
@pytest.mark.parametrize("kind", ["teacher's network", "pipe"])
def test_labelling(benchmark, kind, installed, teacher_file):
    if kind == "pipe":
        command, options = installed("stockfish"), (("Hash", "1"),)
        settings = TeacherSettings(command, options, "depth 1", TEACHER_LINES, keeps_close=True)
        job = Job(settings, TEACHER_SCALE, seed=1, batch_positions=LABELS)

        def label():
            return play_batch(job, next(numbers)).positions
    else:
        fresh = FreshPositions(load_teacher(teacher_file)[0], TEACHER_SCALE, threads=1)

        def label():
            return np.count_nonzero(fresh.make(str(next(numbers)), LABELS)["count"])

    numbers = itertools.count()
    try:
        assert benchmark.pedantic(label, rounds=10, warmup_rounds=1) >= LABELS
    finally:
        close_players()
