"""The network's integer inference, and its files."""

import dataclasses
import itertools
import os
import platform
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import chess
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keelback import Engine, KeelbackError, Limits
from keelback.engine.compiled.bridge import encode_move, weights_of
from keelback.engine.compiled.network import (
    DEEP_LIMITS,
    SHIPPED_NETWORK,
    VERSION,
    DeepNetwork,
    Network,
    load_network,
    save_network,
)
from keelback.engine.core.eval import architecture as shape
from keelback.engine.core.eval.nnue import network_score
from keelback.engine.core.machine.jit import entry_point
from keelback.engine.core.params import KNOWN_WIN
from keelback.engine.core.search.evaluate import evaluate
from keelback.engine.core.search.node import descend, descend_by_passing
from keelback.engine.core.search.state import ROOT, Thread
from keelback.engine.driver.wdl import WinModel

from support.boards import (
    KIWIPETE,
    exact_score,
    games,
    plain_inputs,
    random_deep_network,
    random_game,
    random_network,
    searcher_with,
)
from support.commands import DATA

NETWORK = random_network(128, 72, king_buckets=24)
DEEP_NETWORK = random_deep_network(128, 8, king_buckets=16)
each_kind = pytest.mark.parametrize("network", [NETWORK, DEEP_NETWORK], ids=["single", "deep"])
BOARDS = [random_game(seed, 5 * seed) for seed in range(24)]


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


@given(games(), st.randoms(use_true_random=False), st.just(24) | st.integers(1, 16))
@settings(max_examples=80)
def test_updates_and_the_cache_equal_a_fresh_sum_after_any_moves(board, rng, king_buckets):
    kind = rng.choice([random_network, random_deep_network])
    network = kind(64 * rng.randint(1, 3), 8, king_buckets)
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


def test_each_of_sixteen_king_buckets_keeps_its_own_sums_as_a_king_tours_the_board():
    searcher, board = searcher_with(DEEP_NETWORK), chess.Board("7k/8/8/8/8/8/8/K7 w - - 0 1")
    searcher.begin(board, None)
    state, buckets = searcher._main.state, set()
    way = "b1 c1 d1 e1 d2 c2 b2 a2 b3 c3 c4 b4 b5 c6 c7 b7 a6 b5 c4 d3 e2 d1 c1 b1 a1"
    for square in map(chess.parse_square, way.split()):
        for move in chess.Move(board.king(chess.WHITE), square), chess.Move.null():
            step(state, len(board.move_stack), encode_move(board, move) if move else 0)
            board.push(move)
        assert score_at(state, len(board.move_stack)) == exact_score(DEEP_NETWORK, board)
        buckets.add(plain_inputs(board, chess.WHITE, 16)[0])
    assert buckets == set(range(16))


@pytest.mark.parametrize(
    ("fen", "capture"),
    [
        ("r1bqk2r/ppp2ppp/8/3pP3/8/8/PPP2PPP/RNBQK2R w KQkq d6 0 1", "exd6"),
        ("r3k3/ppp2ppp/8/3p4/4K3/8/PPP2PPP/R7 w - - 0 1", "Kxd5"),
        ("r3k3/pP3ppp/2p5/8/8/8/PPP2PPP/R3K2R w - - 0 1", "bxa8=Q+"),
    ],
)
def test_a_capture_that_begins_a_stage_gives_both_sides_its_weights(searcher, fen, capture):
    board, state = chess.Board(fen), searcher._main.state
    assert len(board.piece_map()) in (25, 17)
    searcher.begin(board, None)
    assert score_at(state, 0) == pytest.approx(exact_score(NETWORK, board), abs=1)
    step(state, 0, encode_move(board, board.parse_san(capture)))
    board.push_san(capture)
    assert score_at(state, 1) == pytest.approx(exact_score(NETWORK, board), abs=1)


def test_the_cache_keeps_nothing_of_another_network():
    searcher, board = searcher_with(random_network(128, 8, 8, seed=2)), chess.Board()
    searcher.evaluate(board)
    searcher.set_network(NETWORK)
    assert searcher.evaluate(board) == pytest.approx(exact_score(NETWORK, board), abs=1)


@given(games())
def test_integers_give_what_the_formula_gives(searcher, board):
    assert searcher.evaluate(board) == pytest.approx(exact_score(NETWORK, board), abs=1)


@pytest.mark.parametrize("buckets", [1, 3, 8, *shape.BUCKETS_WITH_LEADS])
def test_each_position_gets_the_bucket_of_its_men_and_its_lead(buckets):
    network = random_network(64, buckets)
    searcher = searcher_with(network)
    expected = [exact_score(network, board) for board in BOARDS]
    assert [searcher.evaluate(board) for board in BOARDS] == pytest.approx(expected, abs=1)


@pytest.mark.parametrize(
    "network",
    [*(random_network(64, buckets) for buckets in (9, 16, 136)), random_deep_network(64, 24)],
)
def test_a_file_with_buckets_that_mean_nothing_is_refused(tmp_path, network):
    save_network(network, tmp_path / "a.nnue")
    with pytest.raises(KeelbackError, match=f"buckets, {network.output_buckets}, is not"):
        load_network(tmp_path / "a.nnue")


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


def assert_exact(network):
    searcher = searcher_with(network)
    expected = [exact_score(network, board) for board in BOARDS]
    assert max(map(abs, expected)) < KNOWN_WIN  # so the clamp hides nothing
    assert [searcher.evaluate(board) for board in BOARDS] == expected


def test_a_deep_network_of_any_width_gives_exactly_what_the_formulas_give():
    for seed, width in enumerate(range(64, shape.MAX_WIDTH + 1, 64)):
        assert_exact(random_deep_network(width, 1 + seed % 8, seed=seed))


def test_a_deep_network_is_exact_with_any_number_of_active_groups():
    network, rng = random_deep_network(shape.MAX_WIDTH, 1), np.random.default_rng(1)
    for count in 0, 1, 2, 3, 30, 127, 128:  # for each side
        is_active = rng.permutation(128) < count
        hidden = network.hidden // 8
        hidden[0, shape.BIAS_INPUT] = np.tile(np.where(is_active, 150, -900).repeat(4), 2)
        assert_exact(dataclasses.replace(network, hidden=hidden))


@entry_point
def unclamped_score(thread: Thread) -> int:
    root = thread.frames[ROOT]
    return network_score(thread.weights, root.position, root.accumulator, thread.activations)


def test_a_deep_network_is_exact_with_every_weight_at_its_limit():
    network, rng = random_deep_network(shape.MAX_WIDTH, 1), np.random.default_rng(1)
    # The share of positive weights in the hidden layer, the first, the second and the output.
    for shares in *itertools.product([1], *[(0, 1)] * 3), (0, 1, 1, 1), *[(0.5,) * 4] * 4:
        layers = dict(zip(("hidden", "first", "second", "output"), shares, strict=True))
        parts = {}
        for name, limit in DEEP_LIMITS.items():
            usual = getattr(network, name)
            is_positive = rng.random(usual.shape) < layers[name.removesuffix("_bias")]
            parts[name] = np.where(is_positive, limit, -limit).astype(usual.dtype)
        extreme = DeepNetwork(**parts)
        searcher = searcher_with(extreme)
        for board in chess.Board(), *BOARDS[::6]:
            exact = exact_score(extreme, board)
            assert searcher.evaluate(board) == np.clip(exact, 1 - KNOWN_WIN, KNOWN_WIN - 1)
            assert unclamped_score(searcher._main.state) == exact


@pytest.mark.parametrize("name", DEEP_LIMITS)
def test_a_deep_weight_beyond_its_limit_is_refused(name):
    beyond = np.full_like(getattr(DEEP_NETWORK, name), -DEEP_LIMITS[name] - 1)
    with pytest.raises(KeelbackError, match="overflow"):
        dataclasses.replace(DEEP_NETWORK, **{name: beyond})


SEARCH_ON_ONE_CPU = """
import chess, conftest, test_network
from support.boards import KIWIPETE, search_to
from keelback.engine.compiled.searcher import CompiledSearcher
test_network.test_updates_and_the_cache_equal_a_fresh_sum_after_any_moves()
test_network.test_a_deep_network_of_any_width_gives_exactly_what_the_formulas_give()
test_network.test_a_deep_network_is_exact_with_any_number_of_active_groups()
test_network.test_a_deep_network_is_exact_with_every_weight_at_its_limit()
searcher = CompiledSearcher()
for network in test_network.NETWORK, test_network.DEEP_NETWORK:
    searcher.set_network(network)
    print(search_to(searcher, chess.Board(KIWIPETE), 7), searcher.nodes)
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs an x86 processor")
def test_this_processor_avx2_and_plain_sse2_update_and_search_alike(tmp_path):
    from llvmlite.binding import get_host_cpu_features

    older = {"x86-64": ""} | ({"x86-64-v3": "+avx2"} if get_host_cpu_features().get("avx2") else {})
    targets = [{}] + [
        {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": more, "KEELBACK_CACHE_DIR": str(tmp_path)}
        for name, more in older.items()
    ]
    path = os.pathsep.join(filter(None, [str(DATA.parent), os.environ.get("PYTHONPATH")]))
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", SEARCH_ON_ONE_CPU],
            cwd=Path(__file__).parent,
            env=os.environ | target | {"PYTHONPATH": path},
            stdout=subprocess.PIPE,
        )
        for target in targets
    ]
    outputs = {run.communicate()[0] for run in runs}
    assert [run.returncode for run in runs] == [0] * len(runs)
    assert len(outputs) == 1


@pytest.mark.parametrize("options", [{}, {"threads": 2}, {"algorithm": "mcts"}], ids=str)
def test_each_search_takes_its_scores_from_a_deep_network(tmp_path, options):
    # With no output weights, the bypass gives whoever is to move the same large lead.
    first, bias = DEEP_NETWORK.first * 0, np.full_like(DEEP_NETWORK.first_bias, shape.NEURON_ONE)
    silenced = {"output": DEEP_NETWORK.output * 0, "output_bias": DEEP_NETWORK.output_bias * 0}
    board = chess.Board("4k3/pppp4/8/8/8/8/PPPP4/4K3 w - - 0 1")
    for sign in 1, -1:
        network = dataclasses.replace(DEEP_NETWORK, first=first, first_bias=sign * bias, **silenced)
        save_network(network, tmp_path / "deep.nnue")
        with Engine(hash_mb=1, eval_file=tmp_path / "deep.nnue", **options) as engine:
            limits = Limits(nodes=2) if "algorithm" in options else Limits(depth=1)
            assert sign * engine.search(board, limits).score.white().score() < -50


def test_many_positions_are_scored_by_a_deep_network(tmp_path):
    save_network(DEEP_NETWORK, tmp_path / "deep.nnue")
    engine, boards = Engine(hash_mb=1, eval_file=tmp_path / "deep.nnue"), BOARDS[:6]
    expected = [WinModel(board).centipawns(exact_score(DEEP_NETWORK, board)) for board in boards]
    assert engine.evaluate_many(boards).tolist() == expected


@pytest.mark.parametrize(("version", "scores"), [(1, [71, 31, 98]), (2, [446, 451, 95])])
def test_a_network_of_an_older_format_scores_as_it_did_then(version, scores):
    searcher = searcher_with(load_network(DATA / f"format-{version}.nnue"))
    fens = chess.STARTING_FEN, KIWIPETE, "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1"
    assert [searcher.evaluate(chess.Board(fen)) for fen in fens] == scores


@each_kind
def test_a_network_survives_its_file(tmp_path, network):
    save_network(network, tmp_path / "a.nnue")
    loaded = load_network(tmp_path / "a.nnue")
    assert type(loaded) is type(network)
    for name, weights in vars(network).items():
        assert np.array_equal(getattr(loaded, name), weights)


def test_the_largest_network_is_read_whole(tmp_path):
    largest = random_network(shape.MAX_WIDTH, shape.MAX_BUCKETS)
    largest = dataclasses.replace(largest, hidden=largest.hidden.repeat(shape.MAX_KING_BUCKETS, 0))
    save_network(largest, tmp_path / "a.nnue")
    assert np.array_equal(load_network(tmp_path / "a.nnue").hidden, largest.hidden)


def test_the_largest_deep_network_is_read_whole(tmp_path):
    largest = random_deep_network(shape.MAX_WIDTH, shape.PIECE_BUCKETS)
    largest = dataclasses.replace(largest, hidden=largest.hidden.repeat(shape.FINE_ZONES, 0))
    save_network(largest, tmp_path / "a.nnue")
    assert_exact(load_network(tmp_path / "a.nnue"))


def test_hidden_weights_are_copied_for_the_core_unless_they_come_from_a_file(tmp_path):
    save_network(DEEP_NETWORK, tmp_path / "a.nnue")
    loaded = load_network(tmp_path / "a.nnue")
    assert np.shares_memory(weights_of(loaded).hidden, loaded.hidden)
    assert not np.shares_memory(weights_of(DEEP_NETWORK).hidden, DEEP_NETWORK.hidden)


@pytest.mark.parametrize("module", ["network", "bridge"])
def test_with_no_memory_for_the_network_the_tables_evaluate(monkeypatch, module):
    def refuse(*_):
        raise MemoryError

    expected = Engine(hash_mb=1, evaluation="pst").evaluate_many([KIWIPETE])
    monkeypatch.setattr(f"keelback.engine.compiled.{module}.aligned_zeros", refuse)
    monkeypatch.setattr("keelback.engine.driver.searchers.SHIPPED_NETWORK", DATA / "format-2.nnue")
    assert Engine(hash_mb=1).evaluate_many([KIWIPETE]) == expected


def with_a_huge_last_bias(good):
    rest = good[24:-4] + struct.pack("<i", 1 << 30)
    return good[:20] + struct.pack("<I", zlib.crc32(rest)) + rest


def test_a_sound_file_whose_deep_sums_could_overflow_is_refused(tmp_path):
    path = tmp_path / "a.nnue"
    save_network(DEEP_NETWORK, path)
    path.write_bytes(with_a_huge_last_bias(path.read_bytes()))
    with pytest.raises(KeelbackError, match="overflow"):
        load_network(path)


@pytest.mark.parametrize(
    "network", [random_network(128, 8, king_buckets=8), DEEP_NETWORK], ids=["single", "deep"]
)
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda good: b"", "not a Keelback network"),
        (lambda good: b"PK" + good, "not a Keelback network"),
        (lambda good: good[:-1], "wrong length"),
        (lambda good: good + b"\0", "wrong length"),
        (lambda good: good[:99] + bytes([good[99] ^ 1]) + good[100:], "checksum"),
        (lambda good: good[:8] + struct.pack("<I", VERSION + 1) + good[12:], "newer Keelback"),
        (lambda good: good[:12] + struct.pack("<I", 1 << 31) + good[16:], "width"),
        (lambda good: good[:24] + struct.pack("<I", 17) + good[28:], "king buckets"),
        (lambda good: good[:28] + bytes([good[28] ^ 1]) + good[29:], "wrong length"),
        (lambda good: good[:30], "not a Keelback network"),
        (lambda good: good[:-99] + bytes([good[-99] ^ 1]) + good[-98:], "checksum"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, network, spoil, cause):
    path = tmp_path / "a.nnue"
    save_network(network, path)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(KeelbackError, match=cause):
        load_network(path)


def test_the_shipped_network_knows_a_level_position_from_a_won_one():
    searcher = searcher_with(load_network(SHIPPED_NETWORK))
    board = chess.Board()
    assert abs(searcher.evaluate(board)) < 100
    board.remove_piece_at(chess.D8)
    assert searcher.evaluate(board) > 600
