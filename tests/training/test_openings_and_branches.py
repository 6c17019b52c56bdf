"""Stored games that start from openings, and fresh games that branch off from stored ones."""

import chess
import numpy as np
import pytest
from hypothesis import given

from keelback.engine.compiled.bridge import position_of
from keelback.engine.compiled.network import load_network
from keelback.engine.core.board.position import Position
from keelback.training.fitting import read_starts
from keelback.training.games.dataset import Dataset, Window
from keelback.training.games.opening import opening_words, set_up_opening
from keelback.training.games.shards import read_shard
from keelback.training.labelling.stored_starts import MOST_START_LEAD, StoredStarts
from keelback.training.labelling.stream import FreshPositions
from keelback.training.labelling.teacher_file import load_teacher

from support.boards import KIWIPETE, board_of_sample, games
from support.commands import DATA, SELF_PLAY, run_keelback
from support.shards import contents, games_of, labelled_positions

OPENINGS = [
    KIWIPETE,
    "r1bqk2r/1ppnp1bp/p2p1np1/5p1P/3P1P2/P3P3/1PP1B1P1/RNBQK1NR b Kq - 0 1",
    "8/5pk1/6p1/3r3p/7P/2R3P1/5PK1/8 w - - 0 1",
]
SCALE = 220


def generate(folder, fens, *words, positions=2000, **options):
    (folder / "openings.epd").write_text("\n".join(fens))
    words = ["--openings", folder / "openings.epd", "--positions", positions, *words]
    return run_keelback("datagen", folder, *words, **options)


@given(games())
def test_an_opening_is_set_up_as_its_board_would_be(board):
    board.ep_square, board.halfmove_clock = None, 0
    position = Position()
    assert set_up_opening(position, opening_words(board), 0, np.zeros(12, np.int64))
    assert position.data.tobytes() == position_of(board).data.tobytes()


@pytest.mark.parametrize(
    "fen",
    [
        "8/8/8/8/8/8/8/K7 w",
        "k6k/8/8/8/8/8/8/K7 w",
        "k6P/8/8/8/8/8/8/K7 w",
        "k7/8/8/8/8/8/8/R6K w",
        "k7/8/8/8/8/NNNNNNNN/NNNNNNNN/K7 w",
    ],
)
def test_an_illegal_opening_is_not_set_up(fen):
    words = opening_words(chess.Board(fen))
    assert not set_up_opening(Position(), words, 0, np.zeros(12, np.int64))


@pytest.mark.parametrize("has_teacher", [False, True])
def test_games_start_from_the_openings_and_stop_in_time(tmp_path, installed, has_teacher):
    player = ["--teacher", installed("stockfish")] if has_teacher else SELF_PLAY
    generate(tmp_path, OPENINGS, "--plies", 20, *player)
    shard = read_shard(tmp_path / "seed-1.shard")
    stored = [game for batch in shard.batches for game in games_of(batch)]
    assert {start.fen() for start, _, _ in stored} == set(OPENINGS)
    plies = [sum(move >= 0 for move, _ in entries) for _, _, entries in stored]
    assert max(plies) == 20
    assert 3 in {result for _, result, _ in stored}

    boards = [board for batch in shard.batches for board, _ in labelled_positions(batch)]
    samples = Dataset([shard], None, 0).read(Window(shard.batches))
    assert len(boards) == shard.positions >= 2000
    assert [board_of_sample(each).board_fen() for each in samples] == [
        board.board_fen() for board in boards
    ]


def test_a_run_that_lost_its_end_goes_on_with_the_same_openings(tmp_path):
    path = tmp_path / "seed-1.shard"
    generate(tmp_path, OPENINGS, *SELF_PLAY)
    whole = contents(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    kept = contents(path)
    generate(tmp_path, OPENINGS, *SELF_PLAY)
    again = contents(path)
    assert len(again.keys() & whole.keys()) > len(kept) + 3
    assert all(again[number] == whole[number] for number in again.keys() & whole.keys())
    refused = generate(tmp_path, OPENINGS[:2], *SELF_PLAY, status=1)
    assert "was begun with openings" in refused.stderr


def test_openings_that_give_nothing_to_learn_from_stop_the_run(tmp_path):
    done = generate(tmp_path, ["6k1/5ppp/8/8/8/8/8/R5K1 w - - 0 1"], *SELF_PLAY, status=1)
    assert "no position to learn from" in done.stderr


def test_chess960_openings_are_refused_with_no_advice_that_cannot_be_followed(tmp_path):
    (tmp_path / "960.epd").write_text(chess.Board.from_chess960_pos(7).fen())
    words = ["--openings", tmp_path / "960.epd", "--positions", 1000]
    refusal = run_keelback("datagen", tmp_path / "games", *words, status=1).stderr
    assert "holds Chess960 positions, which this command cannot start from" in refusal


def test_starts_are_close_positions_and_those_held_out_are_others(folder, data):
    starts = read_starts([folder])
    assert 0 < len(starts.held_out) < len(data.held_out) < len(starts.learnt) < data.positions
    assert all(np.all(abs(each["target"] - 0.5) < MOST_START_LEAD) for each in starts)


def test_most_fresh_positions_follow_a_start_and_held_out_ones_a_held_out_start(teacher_file):
    starts = read_starts([DATA / "format-1.shard"]).learnt
    ordered = starts[np.argsort(starts["count"], kind="stable")]
    few_men, many_men = ordered[:1], ordered[-1:]
    assert few_men["count"] < 20 and many_men["count"] > 28
    teacher = load_teacher(teacher_file)[0]
    fresh = FreshPositions(teacher, SCALE, 1, StoredStarts(many_men, few_men))
    plain = FreshPositions(teacher, SCALE, 1).make("test", 50_000)
    learnt, held_out = fresh.make("test", 50_000), fresh.held_out(1_000_000)
    assert np.mean(learnt["count"] > 26) > 2 * np.mean(plain["count"] > 26)
    assert np.mean(held_out["count"] <= few_men["count"]) > 0.6
    assert all(board_of_sample(each).is_valid() for each in learnt[::250])


def test_train_branches_off_from_stored_games(folder, teacher_file, tmp_path):
    words = ["train", "--teacher-network", teacher_file, "--positions", 50_000, "--width", 64]
    words += ["--buckets", 24, "--out"]
    run_keelback(*words, tmp_path / "plain")
    assert "to start from" in run_keelback(*words, tmp_path / "branched", "--starts", folder).stdout
    plain, branched = (load_network(tmp_path / name) for name in ("plain", "branched"))
    assert branched.output_buckets == 24
    assert not np.array_equal(plain.output, branched.output)
