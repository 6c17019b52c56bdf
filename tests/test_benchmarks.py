"""Each beside its peer. `make benchmark` times these; an ordinary run only checks them."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import chess
import chess.engine
import numpy as np
import pytest

from keelback import Engine, Limits
from keelback.common.cores import usable_cores
from keelback.engine.compiled import searcher as compiled
from keelback.engine.compiled.network import SHIPPED_NETWORK, load_network
from keelback.engine.core.params import QUIESCENCE
from keelback.engine.reference import piece_square
from keelback.engine.reference.searcher import ReferenceSearcher
from keelback.training.datagen_command import TEACHER_LINES
from keelback.training.games.datagen import BatchTask, Job, close_players, play_batch
from keelback.training.games.teacher import TEACHER_SCALE, TeacherSettings
from keelback.training.labelling.stream import FreshPositions
from keelback.training.labelling.teacher_file import load_teacher

from support.boards import KIWIPETE, search_to

LABELS = 20_000
POSITIONS = 500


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
        job = Job(settings, TEACHER_SCALE, seed=1, batch_positions=LABELS, last_ply=0)

        def label():
            return play_batch(job, BatchTask(next(numbers), openings=())).positions
    else:
        fresh = FreshPositions(load_teacher(teacher_file)[0], TEACHER_SCALE, threads=1)

        def label():
            return np.count_nonzero(fresh.make(str(next(numbers)), LABELS)["count"])

    numbers = itertools.count()
    try:
        assert benchmark.pedantic(label, rounds=10, warmup_rounds=1) >= LABELS
    finally:
        close_players()


@pytest.fixture(scope="module")
def boards():
    rng, found = random.Random(1), []
    while len(found) < POSITIONS:
        board = chess.Board()
        while board.ply() < 60 and not board.is_game_over():
            found.append(board.copy(stack=False))
            board.push(rng.choice(list(board.legal_moves)))
    return found[:POSITIONS]


@pytest.fixture
def stockfishes(installed):
    """One for each core."""
    with ExitStack() as stack:
        start = partial(chess.engine.SimpleEngine.popen_uci, installed("stockfish"))
        yield [stack.enter_context(start()) for _ in range(usable_cores())]


def scores_from(peer, boards, depth):
    return [peer.analyse(board, chess.engine.Limit(depth=depth))["score"] for board in boards]


@pytest.mark.benchmark(group="scores of 500 boards")
@pytest.mark.parametrize("kind", ["evaluate_many", "Stockfish at depth 1"])
def test_many_scores(benchmark, kind, boards, stockfishes):
    from_peer = partial(scores_from, stockfishes[0], depth=1)
    score = Engine().evaluate_many if kind == "evaluate_many" else from_peer
    assert len(benchmark.pedantic(score, (boards,), rounds=7, warmup_rounds=1)) == POSITIONS


@pytest.mark.benchmark(group="500 searches to depth 6, on all cores")
@pytest.mark.parametrize("kind", ["search_many", "pool of Stockfishes"])
def test_many_searches(benchmark, kind, boards, stockfishes):
    def by_the_pool():
        shares = [boards[first :: len(stockfishes)] for first in range(len(stockfishes))]
        with ThreadPoolExecutor(len(stockfishes)) as pool:
            return [*itertools.chain(*pool.map(partial(scores_from, depth=6), stockfishes, shares))]

    ours = partial(Engine().search_many, boards, Limits(depth=6))
    search = ours if kind == "search_many" else by_the_pool
    assert len(benchmark.pedantic(search, rounds=7, warmup_rounds=1)) == POSITIONS
