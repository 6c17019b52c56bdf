"""The network's integer inference, and its files."""

import os
import platform
import struct
import subprocess
import sys
from pathlib import Path

import chess
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keelback import KeelbackError
from keelback.engine.compiled.bridge import encode_move
from keelback.engine.compiled.network import SHIPPED_NETWORK, Network, load_network, save_network
from keelback.engine.core.eval import architecture as shape
from keelback.engine.core.machine.jit import entry_point
from keelback.engine.core.params import KNOWN_WIN
from keelback.engine.core.search.evaluate import evaluate
from keelback.engine.core.search.node import descend, descend_by_passing
from keelback.engine.core.search.state import ROOT, Thread

from support.boards import KIWIPETE, exact_score, games, plain_inputs, random_network, searcher_with
from support.commands import DATA

NETWORK = random_network(128, 8, king_buckets=8)
FORMAT_1_NETWORK = DATA / "format-1.nnue"


@pytest.fixture(scope="module")
def searcher():
    return searcher_with(NETWORK)


@entry_point
def step(thread: Thread, ply: int, move: int) -> None:
    if move:
        descend(thread, thread.frames[ROOT + ply], move)
    else:
        descend_by_passing(thread, thread.frames[ROOT + ply])


@entry_point
def score_at(thread: Thread, ply: int) -> int:
    return evaluate(thread, thread.frames[ROOT + ply])


@given(games(max_plies=90), st.randoms(use_true_random=False), st.integers(1, 8))
@settings(max_examples=60)
def test_updates_and_the_cache_equal_a_fresh_sum_after_any_moves(board, rng, king_buckets):
    network = random_network(64 * rng.randint(1, 3), 8, king_buckets)
    walker = searcher_with(network)
    state = walker._main.state
    board.clear_stack()
    walker.begin(board, None)
    for _ in range(60):
        moves, ply = list(board.legal_moves), len(board.move_stack)
        odd = [m for m in moves if m.promotion or board.is_castling(m) or board.is_en_passant(m)]
        royal = [move for move in moves if move.from_square == board.king(board.turn)]
        if ply and (not moves or rng.random() < 0.25):
            board.pop()
        elif moves:
            passes = [] if board.is_check() else [chess.Move.null()]
            move = rng.choice(moves + passes * 2 + odd * 8 + royal * 4)
            step(state, ply, encode_move(board, move) if move else 0)
            board.push(move)
        if rng.random() < 0.4:  # the other positions are skipped, as the search skips them
            ply = len(board.move_stack)
            assert score_at(state, ply) == pytest.approx(exact_score(network, board), abs=1)
            sums = state.frames[ROOT + ply].accumulator.sums[:, : network.width]
            for ours, colour in zip(sums, (chess.WHITE, chess.BLACK), strict=True):
                fresh = network.hidden[plain_inputs(board, colour, king_buckets)].sum(axis=0)
                assert np.array_equal(ours, fresh)


def test_the_cache_keeps_nothing_of_another_network():
    searcher, board = searcher_with(random_network(128, 8, 8, seed=2)), chess.Board()
    searcher.evaluate(board)
    searcher.set_network(NETWORK)
    assert searcher.evaluate(board) == pytest.approx(exact_score(NETWORK, board), abs=1)


@given(games())
def test_integers_give_what_the_formula_gives(searcher, board):
    assert searcher.evaluate(board) == pytest.approx(exact_score(NETWORK, board), abs=1)


@given(games())
def test_reflections_score_the_same(searcher, board):
    board.castling_rights = 0
    reflections = board, board.mirror(), board.transform(chess.flip_horizontal)
    assert len({searcher.evaluate(each) for each in reflections}) == 1


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_weights_do_not_overflow(sign):
    width = shape.MAX_WIDTH
    hidden = np.full((1, shape.INPUTS + 1, width), shape.MAX_HIDDEN_WEIGHT, np.int16)
    output = np.full((1, 2, width), sign * shape.MAX_OUTPUT_WEIGHT, np.int16)
    # The bias cancels the output exactly, so the clamp cannot hide a wrapped sum.
    bias = np.array([-int(output.sum()) * shape.HIDDEN_ONE], np.int32)
    assert searcher_with(Network(hidden, output, bias)).evaluate(chess.Board()) == 0
    no_bias = Network(hidden, output, bias * 0)
    assert searcher_with(no_bias).evaluate(chess.Board()) == sign * (KNOWN_WIN - 1)
    with pytest.raises(KeelbackError, match="overflow"):
        Network(hidden + 1, output, bias)


SEARCH_ON_ONE_CPU = """
import chess, conftest, test_network
from support.boards import KIWIPETE, random_network, search_to
from keelback.engine.compiled.searcher import CompiledSearcher
test_network.test_updates_and_the_cache_equal_a_fresh_sum_after_any_moves()
searcher = CompiledSearcher()
searcher.set_network(random_network(128, 8, king_buckets=4))
print(search_to(searcher, chess.Board(KIWIPETE), 7), searcher.nodes)
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs an x86 processor")
def test_this_processor_avx2_and_plain_sse2_update_and_search_alike(tmp_path):
    from llvmlite.binding import get_host_cpu_features

    older = ["x86-64", *(["x86-64-v3"] if get_host_cpu_features().get("avx2") else [])]
    targets = [{}] + [
        {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": "", "KEELBACK_CACHE_DIR": str(tmp_path)}
        for name in older
    ]
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", SEARCH_ON_ONE_CPU],
            cwd=Path(__file__).parent,
            env=os.environ | target | {"PYTHONPATH": str(DATA.parent)},
            stdout=subprocess.PIPE,
        )
        for target in targets
    ]
    outputs = {run.communicate()[0] for run in runs}
    assert [run.returncode for run in runs] == [0] * len(runs)
    assert len(outputs) == 1


def test_a_network_of_format_1_scores_as_it_did_in_its_release():
    searcher = searcher_with(load_network(FORMAT_1_NETWORK))
    fens = chess.STARTING_FEN, KIWIPETE, "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1"
    assert [searcher.evaluate(chess.Board(fen)) for fen in fens] == [71, 31, 98]


def test_a_network_survives_its_file(tmp_path):
    save_network(NETWORK, tmp_path / "a.nnue")
    loaded = load_network(tmp_path / "a.nnue")
    for name in "hidden", "output", "output_bias":
        assert np.array_equal(getattr(loaded, name), getattr(NETWORK, name))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda good: b"", "not a Keelback network"),
        (lambda good: b"PK" + good, "not a Keelback network"),
        (lambda good: good[:-1], "wrong length"),
        (lambda good: good + b"\0", "wrong length"),
        (lambda good: good[:99] + bytes([good[99] ^ 1]) + good[100:], "checksum"),
        (lambda good: good[:8] + struct.pack("<I", 3) + good[12:], "newer Keelback"),
        (lambda good: good[:12] + struct.pack("<I", 1 << 31) + good[16:], "width"),
        (lambda good: good[:24] + struct.pack("<I", 9) + good[28:], "king buckets"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, spoil, cause):
    path = tmp_path / "a.nnue"
    save_network(NETWORK, path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(KeelbackError, match=cause):
        load_network(path)


def test_the_shipped_network_knows_a_level_position_from_a_won_one():
    searcher = searcher_with(load_network(SHIPPED_NETWORK))
    board = chess.Board()
    assert abs(searcher.evaluate(board)) < 100
    board.remove_piece_at(chess.D8)
    assert searcher.evaluate(board) > 600
