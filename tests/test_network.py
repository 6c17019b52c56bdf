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
from core_support import games, plain_network_output, random_network
from hypothesis import given, settings
from hypothesis import strategies as st

from keelback import KeelbackError
from keelback.engine.bridge import encode_move
from keelback.engine.compiled import CompiledSearcher
from keelback.engine.core import architecture as shape
from keelback.engine.core.evaluate import evaluate
from keelback.engine.core.jit import entry_point
from keelback.engine.core.node import descend, descend_by_passing
from keelback.engine.core.params import KNOWN_WIN
from keelback.engine.core.state import ROOT, Thread
from keelback.engine.network import SHIPPED_NETWORK, Network, load_network, save_network

NETWORK = random_network(128, 8)


def searcher_with(network):
    searcher = CompiledSearcher(techniques=0)
    searcher.set_network(network)
    return searcher


@pytest.fixture(scope="module")
def searcher():
    return searcher_with(NETWORK)


def exact_score(network, board):
    one, output_one = shape.HIDDEN_ONE, shape.OUTPUT_ONE
    layers = (
        network.hidden / one,
        network.output / output_one,
        network.output_bias / one / output_one,
    )
    return shape.SCORE_SCALE * plain_network_output(*layers, board)


@entry_point
def step(thread: Thread, ply: int, move: int) -> None:
    if move:
        descend(thread, thread.frames[ROOT + ply], move)
    else:
        descend_by_passing(thread, thread.frames[ROOT + ply])


@entry_point
def score_at(thread: Thread, ply: int) -> int:
    return evaluate(thread, thread.frames[ROOT + ply])


@given(games(max_plies=30), st.randoms(use_true_random=False))
@settings(max_examples=60)
def test_incremental_equals_from_scratch_after_any_moves_and_unmoves(searcher, board, rng):
    walker = searcher_with(NETWORK)
    board.clear_stack()
    walker.begin(board, None)
    for _ in range(60):
        moves, ply = list(board.legal_moves), len(board.move_stack)
        odd = [m for m in moves if m.promotion or board.is_castling(m) or board.is_en_passant(m)]
        if ply and (not moves or rng.random() < 0.25):
            board.pop()
        elif moves:
            passes = [] if board.is_check() else [chess.Move.null()]
            move = rng.choice(moves + passes * 2 + odd * 8)
            step(walker._main.state, ply, encode_move(board, move) if move else 0)
            board.push(move)
        if rng.random() < 0.4:  # the other positions are skipped, as the search skips them
            assert score_at(walker._main.state, len(board.move_stack)) == searcher.evaluate(board)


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
    hidden = np.full((shape.INPUTS + 1, width), shape.MAX_HIDDEN_WEIGHT, np.int16)
    output = np.full((1, 2, width), sign * shape.MAX_OUTPUT_WEIGHT, np.int16)
    # The bias cancels the output exactly, so the clamp cannot hide a wrapped sum.
    bias = np.array([-int(output.sum()) * shape.HIDDEN_ONE], np.int32)
    assert searcher_with(Network(hidden, output, bias)).evaluate(chess.Board()) == 0
    no_bias = Network(hidden, output, bias * 0)
    assert searcher_with(no_bias).evaluate(chess.Board()) == sign * (KNOWN_WIN - 1)
    with pytest.raises(KeelbackError, match="overflow"):
        Network(hidden + 1, output, bias)


SEARCH_ON_ONE_CPU = """
import chess
from core_support import KIWIPETE, random_network, search_to
from keelback.engine.compiled import CompiledSearcher
searcher = CompiledSearcher()
searcher.set_network(random_network(128, 8))
print(search_to(searcher, chess.Board(KIWIPETE), 7), searcher.nodes)
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs an x86 processor")
def test_this_processor_avx2_and_plain_sse2_search_alike(tmp_path):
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
            env=os.environ | target,
            stdout=subprocess.PIPE,
        )
        for target in targets
    ]
    outputs = {run.communicate()[0] for run in runs}
    assert [run.returncode for run in runs] == [0] * len(runs)
    assert len(outputs) == 1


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
        (lambda good: good[:8] + struct.pack("<I", 2) + good[12:], "newer Keelback"),
        (lambda good: good[:12] + struct.pack("<I", 1 << 31) + good[16:], "width"),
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
