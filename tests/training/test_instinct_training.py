"""The instinct's drills, and its learning of them."""

import subprocess
import sys

import chess
import numpy as np
import pytest

from keelback.engine.compiled.bridge import encode_move
from keelback.engine.compiled.instinct_file import bytes_of
from keelback.engine.core.board.position import Position
from keelback.engine.core.eval.instinct import HUNCH_ONE
from keelback.training.instinct.drills import HOPELESS, make_drills
from keelback.training.instinct.learning import learn_drills, new_novice, quantised, teach
from keelback.training.labelling.stored_starts import NO_STARTS

from support.hunches import hunches_about, quiet_moves

COUNT, HELD_OUT = 24_000, 4000  # the second batch is held out


@pytest.fixture(scope="module")
def drills():
    return make_drills(NO_STARTS.learnt, COUNT, 1, 1, int)


@pytest.fixture(scope="module")
def novice(drills):
    novice = new_novice(1)
    list(teach(novice, drills[:-HELD_OUT], 2, 1))
    return novice


def loss_of(novice, drills, order, rate=0):
    return learn_drills(novice, drills, np.array(order), len(order), rate)


def board_of(position):
    board = chess.Board(None, chess960=True)
    for square, piece in enumerate(position["board"].tolist()):
        if piece < 12:
            board.set_piece_at(square, chess.Piece(piece // 2 + 1, piece % 2 == 0))
    board.turn, board.castling_rights = not position["side"], int(position["castling"]) % 2**64
    return board


def test_a_drill_has_the_quiet_moves_and_a_mate_makes_the_others_hopeless(drills):
    mates = 0
    for drill in drills[drills["count"] < 60][::8]:
        board, count = board_of(drill["position"]), drill["count"]
        moves = {encode_move(board, move): move for move in quiet_moves(board)}
        assert sorted(drill["moves"][:count].tolist()) == sorted(moves)
        for number, shortfall in zip(drill["moves"][:count], drill["shortfalls"], strict=False):
            if board.san(moves[number]).endswith("#"):
                mates += 1
                assert shortfall == 0
                assert drill["shortfalls"][:count].max() == HOPELESS
    assert mates


def test_learning_helps_with_drills_that_were_held_out(drills, novice):
    held_out = range(COUNT - HELD_OUT, COUNT)
    assert loss_of(novice, drills, held_out) < 0.9 * loss_of(new_novice(1), drills, held_out)


@pytest.mark.parametrize("name", ["inputs", "departures", "arrivals", "effects"])
def test_a_step_follows_the_slope_that_finite_differences_give(drills, name):
    order, rate, nudge = [int(np.argmax(drills["shortfalls"][:, 0] == 0))], 1e-3, 1e-2
    novice, stepped = new_novice(2), new_novice(2)
    loss_of(stepped, drills, order, rate)
    slopes = (novice.data[name] - stepped.data[name]) / rate
    place = np.unravel_index(abs(slopes).argmax(), slopes.shape)
    novice.data[name][place] += nudge
    above = loss_of(novice, drills, order)
    novice.data[name][place] -= 2 * nudge
    below = loss_of(novice, drills, order)
    assert slopes[place] == pytest.approx((above - below) / (2 * nudge), rel=0.05)


def test_the_integers_give_the_chances_that_the_floats_give(drills, novice):
    instinct, position, errors = quantised(novice), Position(), []
    for index in range(0, COUNT, 100):
        drill = drills[index]
        position.data[...], last = drill["position"], int(drill["last_placement"])
        moves = drill["moves"][: drill["count"]].tolist()
        hunches = hunches_about(instinct, position, moves, last)
        loss_of(novice, drills, [index])
        errors.append(np.std(hunches / HUNCH_ONE - np.log(novice.chances[: len(moves)])))
    assert np.mean(errors) < 0.08


def test_the_command_writes_what_its_seed_fixes_and_keeps_a_file_that_exists(tmp_path):
    out = tmp_path / "own.instinct"
    command = [sys.executable, "-m", "keelback.training.fit_instinct", "--out", out]
    command += ["--positions", "300", "--depth", "2", "--epochs", "2", "--seed", "3"]
    assert "Epoch 2: loss" in subprocess.check_output(command, text=True)
    novice = new_novice(3)
    list(teach(novice, make_drills(NO_STARTS.learnt, 300, 2, 3, int), 2, 3))
    assert out.read_bytes() == bytes_of(quantised(novice))
    refused = subprocess.run(command, capture_output=True, text=True, check=False)
    assert refused.returncode == 1
    assert "already exists" in refused.stderr
