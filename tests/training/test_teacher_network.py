"""Scoring with a teacher's network, the games that it labels, and training on their stream."""

import os
import platform
import re
import struct
import subprocess
import sys
from pathlib import Path

import chess
import numpy as np
import pytest

from keelback import KeelbackError
from keelback.engine.compiled.bridge import position_of
from keelback.engine.compiled.network import SHIPPED_NETWORK
from keelback.engine.core.machine.jit import entry_point
from keelback.engine.core.machine.records import I64, Array, aligned_zeros
from keelback.training.games.dataset import Dataset
from keelback.training.games.game import TrainingGame
from keelback.training.games.samples import Sample
from keelback.training.games.shards import read_shard
from keelback.training.labelling import stream
from keelback.training.labelling.stream import FreshPositions, Mixture, Stream
from keelback.training.labelling.teacher_file import load_teacher
from keelback.training.labelling.teacher_network import POINTS_PER_PAWN, Scorer, teacher_score
from keelback.training.labelling.varied_starts import choose_start

from support.boards import board_of_sample, random_game
from support.commands import DATA, run_keelback, start_keelback, wait_until

SCALE = 220
FORMAT_1_SHARD = DATA / "format-1.shard"


@pytest.fixture(scope="module")
def teacher(teacher_file):
    return load_teacher(teacher_file)[0]


@pytest.fixture(scope="module")
def samples(teacher):
    return FreshPositions(teacher, SCALE, threads=1).make("test", 150_000)


def real_scores(stockfish, boards):
    """What the engine itself prints for its network: pawns for White, to two places."""
    script = "setoption name UCI_Chess960 value true\n"
    script += "".join(f"position fen {board.fen()}\neval\n" for board in boards)
    output = subprocess.run(stockfish, input=script, capture_output=True, text=True).stdout
    pawns = map(float, re.findall(r"NNUE evaluation +(\S+) \(white", output))
    return np.array([p if board.turn else -p for p, board in zip(pawns, boards, strict=True)])


def our_scores(teacher):
    """One scorer sees them all, so its cache is tested too."""
    boards = [random_game(seed, plies) for seed in range(50) for plies in (seed, 2 * seed, 130)]
    boards = [board for board in boards if not board.is_check()]
    scorer = Scorer()
    scorer.weights = teacher
    return boards, [teacher_score(scorer, position_of(board)) for board in boards]


def test_scores_are_those_of_the_real_engine(teacher, installed):
    boards, ours = our_scores(teacher)
    printed = [round(score / POINTS_PER_PAWN, 2) for score in ours]
    assert printed == real_scores(installed("stockfish"), boards).tolist()
    assert len(set(printed)) > 100


def test_a_wide_packed_network_gives_the_scores_of_the_one_it_was_spread_from(
    teacher, wide_teacher_file
):
    assert our_scores(load_teacher(wide_teacher_file)[0])[1] == our_scores(teacher)[1]


@pytest.mark.parametrize(
    "packed",
    [b"\x01" * 3071, b"\x01" * 3073, b"\x01" * 3071 + b"\x80", b"\xff" * 9 + b"\x01" * 3072],
)
def test_packed_numbers_that_do_not_fill_their_array_are_refused(tmp_path, packed):
    header = struct.pack("<IIII", 0x7AF32F20, 0x1C1020F2, 0, 0) + b"COMPRESSED_LEB128"
    rest = bytes(32 * 704 * (2 * 3072 + 32) + 8 * (16 * 3072 + 1256))
    (tmp_path / "t").write_bytes(header + struct.pack("<I", len(packed)) + packed + rest)
    with pytest.raises(KeelbackError, match="wrong length"):
        load_teacher(tmp_path / "t")


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="needs an x86 processor")
def test_a_plain_processor_gives_the_same_scores(teacher, teacher_file, tmp_path):
    script = "from test_teacher_network import *\n"
    script += "print(our_scores(load_teacher(Path(sys.argv[1]))[0])[1])"
    plain = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "", "KEELBACK_CACHE_DIR": tmp_path}
    command = [sys.executable, "-c", script, teacher_file]
    output = subprocess.check_output(
        command, cwd=Path(__file__).parent, env=os.environ | plain | {"PYTHONPATH": DATA.parent}
    )
    assert output.decode().strip() == str(our_scores(teacher)[1])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda good: b"", "not a Stockfish network"),
        (lambda good: b"PK" + good[:99], "not a Stockfish network"),
        (lambda good: SHIPPED_NETWORK.read_bytes(), "--start-from"),
        (lambda good: good[:4] + b"\0" + good[5:], "another version of Stockfish"),
        (lambda good: struct.pack("<I", 0x7AF32F16) + good[4:], "another version of Stockfish"),
        (lambda good: good[:-1], "wrong length"),
        (lambda good: good + b"\0", "wrong length"),
        (lambda good: good[:-20_000] + bytes(20_000), "its layers"),
        (lambda good: good[:9999] + bytes([good[9999] ^ 1]) + good[10_000:], "SHA-256"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(teacher_file, tmp_path, spoil, cause):
    path = tmp_path / "nn-ad9b42354671.nnue"
    path.write_bytes(spoil(teacher_file.read_bytes()))
    with pytest.raises(KeelbackError, match=cause):
        load_teacher(path)


@entry_point
def next_start(game: TrainingGame, scratch: Array[I64]) -> None:
    choose_start(game, scratch)


def test_starts_are_legal_and_of_every_kind():
    game, boards = TrainingGame(), []
    game.random_state = 1
    for _ in range(1000):
        next_start(game, np.zeros(12, np.int64))
        pieces = game.initial.board
        squares = sum(1 << square for square in chess.SQUARES if pieces[square] < 12)
        board = board_of_sample({"squares": squares, "pieces": pieces[pieces < 12], "side": 0})
        board.chess960, board.castling_rights = True, game.initial.castling % 2**64
        assert board.is_valid(), board.fen()
        boards.append(board)
    full = [board for board in boards if len(board.piece_map()) == 32]
    ranks = [(board.board_fen()[:8], board.board_fen()[-8:].lower()) for board in full]
    assert ("rnbqkbnr", "rnbqkbnr") in ranks
    assert len({black for black, white in ranks if black == white}) > 30
    assert len({black for black, white in ranks if black != white}) > 30
    assert sum(28 < len(board.piece_map()) < 32 for board in boards) > 20
    assert sum(len(board.piece_map()) <= 20 for board in boards) > 30


def test_samples_are_quiet_legal_positions_with_the_engines_score(samples, installed):
    some = samples[::1500]
    boards = [board_of_sample(sample) for sample in some]
    for board in boards:
        assert board.is_valid() and not board.is_check()
        for move in board.generate_legal_captures():
            after = board.copy()
            after.push(move)
            assert move.promotion or after.is_attacked_by(after.turn, move.to_square)
    real = real_scores(installed("stockfish"), boards) * 100 / SCALE
    least, most = np.sort(1 / (1 + np.exp(-np.array([real, 1.25 * real]))), axis=0)
    assert np.all((least - 0.001 < some["target"]) & (some["target"] < most + 0.001))


def test_samples_differ_and_cover_endings_and_lopsided_positions(samples):
    different = np.unique(samples[["squares", "pieces", "side"]])
    assert len(different) > 0.9 * len(samples)
    assert min(np.bincount(samples["count"] // 9)) > 0.03 * len(samples)
    assert 0.03 < np.mean(abs(samples["target"] - 0.5) > 0.45) < 0.3


def test_the_stream_depends_on_the_seed_alone_and_its_windows_stay_small(
    teacher, samples, monkeypatch
):
    fresh = FreshPositions(teacher, SCALE, threads=2)
    assert np.array_equal(fresh.make("test", len(samples)), samples)
    monkeypatch.setattr(stream, "WINDOW_POSITIONS", 300)
    data = Stream(fresh, 10_000)
    plans = [window for seed in (1, 2) for window in data.plan(1, seed)]
    windows = [data.read(window)["target"].copy() for window in plans]
    assert (sum(map(len, windows)), max(map(len, windows))) == (20_000, 300)
    assert len({window.tobytes() for window in windows}) == len(windows)


def test_one_command_labels_and_trains_and_goes_on_after_a_kill(teacher_file, tmp_path):
    words = ["train", "--teacher-network", teacher_file, "--positions", 2_000_000, "--threads", 1]
    words += ["--width", 64, "--king-buckets", 2]
    whole = run_keelback(*words, "--out", "whole.nnue", "--plot", "loss.svg", cwd=tmp_path)
    assert float(re.search(r"held out (\S+)", whole.stdout)[1]) < 0.02
    assert sorted(path.name for path in tmp_path.iterdir()) == ["loss.svg", "whole.nnue"]

    with start_keelback(*words, "--out", "resumed.nnue", cwd=tmp_path) as run:
        wait_until((tmp_path / "resumed.nnue.checkpoint").exists)
        run.kill()
    assert "going on" in run_keelback(*words, "--out", "resumed.nnue", cwd=tmp_path).stdout
    assert (tmp_path / "resumed.nnue").read_bytes() == (tmp_path / "whole.nnue").read_bytes()


def test_a_mixture_has_every_stored_position_and_as_many_fresh_ones(teacher):
    stored = Dataset([read_shard(FORMAT_1_SHARD)], None, 0.3)
    mixture = Mixture(FreshPositions(teacher, SCALE, threads=1), stored)
    first, second = (mixture.read(window) for window in mixture.plan(2, seed=1))
    assert len(first) == len(second) == mixture.positions
    ours = stored.positions
    assert sorted(first["target"][:ours]) == sorted(second["target"][:ours])
    assert sorted(first["target"][ours:]) != sorted(second["target"][ours:])


def test_a_mixture_has_runs_of_fresh_positions_but_none_from_one_stored_game(teacher):
    """A run's shared error is discounted, and a game's result is shared by all its positions."""
    stored = Dataset([read_shard(FORMAT_1_SHARD)], None, 0.3)
    mixture = Mixture(FreshPositions(teacher, SCALE, threads=1), stored)
    window = next(mixture.plan(1, seed=1))
    men = mixture.read(window)["count"].astype(int)
    assert np.array_equal(men, mixture.read(window)["count"])
    of_stored, of_fresh = (np.corrcoef(half[:-1], half[1:])[0, 1] for half in np.split(men, 2))
    assert abs(of_stored) < 4 / stored.positions**0.5  # four standard errors
    assert of_fresh > 0.8


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "nothing to learn from"),
        (["--teacher-network", "t"], "needs --positions"),
        (["--teacher-network", "t", "--positions", 9, "--epochs", 2], "--epochs has no meaning"),
        (["--teacher-network", "t", "--positions", 9], "cannot load the teacher's network t"),
        (["--teacher-network", ".", "--positions", 9], "not a file"),
        ([FORMAT_1_SHARD, "--scale", 100], "--scale has no meaning"),
        ([FORMAT_1_SHARD, "--gpu"], "not from shards"),
        ([FORMAT_1_SHARD, "--starts", FORMAT_1_SHARD], "--starts has no meaning"),
        ([FORMAT_1_SHARD, "--king-buckets", 17], "king buckets, 17"),
        ([FORMAT_1_SHARD, "--king-buckets", 20, "--deep"], "buckets, 20, is not from 1 to 16"),
        ([FORMAT_1_SHARD, "--king-buckets", 24, "--buckets", 3], "need at least 8 buckets"),
        ([FORMAT_1_SHARD, "--split"], "--split needs --start-from"),
        ([FORMAT_1_SHARD, "--buckets", 16], "nor 24 or 40"),
        ([FORMAT_1_SHARD, "--buckets", 24, "--deep"], "buckets, 24, is not from 1 to 8"),
        ([FORMAT_1_SHARD, "--start-from", FORMAT_1_SHARD], "not a Keelback network"),
    ],
)
def test_bad_flags_name_their_cause(tmp_path, words, cause):
    assert cause in run_keelback("train", *words, "--out", "x", cwd=tmp_path, status=1).stderr


def test_a_start_that_is_stalemate_is_given_up(teacher):
    """Among its 100,000 positions, this seed deals such an ending."""
    fresh, part = FreshPositions(teacher, SCALE, threads=1), aligned_zeros((100_000,), Sample.dtype)
    fresh._fill("2/112000000/14800000", part)
    assert part["count"].min() >= 3
