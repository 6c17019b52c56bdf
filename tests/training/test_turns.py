"""The kernels that a GPU runs, here run by the processor, and compiled for a GPU."""

import chess
import numpy as np
import pytest

from keelback.engine.core.compiler.ptx import compile_to_ptx
from keelback.engine.core.machine.records import aligned_zeros
from keelback.training.fitting import read_starts
from keelback.training.games.samples import Sample
from keelback.training.gpu.changes import LISTS, Changes, list_changes
from keelback.training.gpu.turns import SIBLINGS, Attempt, Seat, settle_attempts, take_turns
from keelback.training.labelling.inputs import NO_ROW, list_buckets, list_inputs

from support.boards import board_of_sample, plain_bucket, plain_inputs
from support.commands import DATA

SEATS = 16


@pytest.fixture(scope="module")
def stored():
    return read_starts([DATA / "format-1.shard"]).learnt


@pytest.fixture
def seats():
    seats = aligned_zeros((SEATS,), Seat.dtype)
    seats["game"]["random_state"], seats["game"]["scale"] = np.arange(1, SEATS + 1) * 7919, 220
    return seats


def turns(seats, count, starts):
    """The samples of each turn, by seat, of games whose teacher finds every position level."""
    tried = SEATS * SIBLINGS
    attempts, samples = (aligned_zeros((tried,), kind.dtype) for kind in (Attempt, Sample))
    scores, worths = np.zeros((2, tried), np.float32)
    for _ in range(count):
        take_turns(0, SEATS, seats, attempts, scores, SIBLINGS, starts, len(starts))
        settle_attempts(0, tried, seats, attempts, SIBLINGS, samples, worths)
        yield samples.reshape(SEATS, SIBLINGS).copy()


def test_games_give_different_legal_positions_out_of_check(seats, stored):
    made = np.concatenate(list(turns(seats, 40, stored)), axis=None)
    boards = [board_of_sample(each) for each in made[made["target"] >= 0]]
    assert len({board.epd() for board in boards}) > 0.8 * len(made)
    assert all(board.is_valid() and not board.is_check() for board in boards)


def test_a_game_begins_at_a_stored_position(seats, stored):
    start = board_of_sample(stored[0])
    start.castling_rights = chess.BB_CORNERS
    children = set()
    for move in list(start.legal_moves):
        start.push(move)
        children.add(start.board_fen())
        start.pop()
    [first] = turns(seats, 1, stored[:1])
    first = first[seats["game"]["is_opened"]]
    unsettled = first[first["count"] == stored[0]["count"]]
    found = {board_of_sample(each).board_fen() for each in unsettled}
    assert len(found) > SIBLINGS
    assert found <= children


@pytest.mark.parametrize("king_buckets", [1, 4, 8, 24])
def test_the_inputs_are_those_of_the_manual(stored, king_buckets):
    samples = stored[:200]
    rows = np.zeros((len(samples), 2, 64), np.int16)
    list_inputs(0, rows.size, samples, king_buckets, rows)
    for sample, views in zip(samples, rows, strict=True):
        board = board_of_sample(sample)
        for colour, view in zip((board.turn, not board.turn), views, strict=True):
            bucket, (*inputs, _bias) = plain_inputs(board, colour, king_buckets)
            assert sorted(view[view != NO_ROW] - 768 * bucket) == sorted(inputs)


@pytest.mark.parametrize("count", [1, 8, 72])
def test_the_buckets_are_those_of_the_manual(stored, count):
    buckets = np.zeros(len(stored), np.int64)
    list_buckets(0, len(stored), stored, count, buckets)
    assert buckets.tolist() == [plain_bucket(board_of_sample(each), count) for each in stored]


@pytest.mark.parametrize("king_buckets", [1, 24, 32])
@pytest.mark.parametrize("step", [1, 37])
def test_the_changes_from_the_usual_rows_give_each_sibling_s_own(stored, king_buckets, step):
    samples = stored.take(step * np.arange(8 * SIBLINGS), mode="wrap")
    rows, lists = np.zeros((len(samples), 2, 64), np.int16), np.zeros((8, 2, LISTS), Changes.dtype)
    list_inputs(0, rows.size, samples, king_buckets, rows)
    list_changes(0, lists.size, samples, king_buckets, lists)
    for run, colour, sibling in np.ndindex(8, 2, SIBLINGS):
        usual, own = lists[run, colour, 0], lists[run, colour, 1 + sibling]
        used = [own] if own["is_whole"] else [own, usual]
        listed = np.concatenate([each["rows"][: each["count"]] for each in used])
        times = np.bincount(abs(listed), np.sign(listed))[1:]
        index = SIBLINGS * run + sibling
        view = rows[index, samples[index]["side"] ^ colour]
        assert np.array_equal(np.trim_zeros(times, "b"), np.bincount(view[view != NO_ROW]))


@pytest.mark.parametrize(
    "entry", [take_turns, settle_attempts, list_inputs, list_changes, list_buckets]
)
def test_a_kernel_compiles_to_whole_code_for_a_gpu(entry):
    code = compile_to_ptx(entry).decode()
    assert f".entry {entry.function.__name__}(" in code
    assert ".extern" not in code
