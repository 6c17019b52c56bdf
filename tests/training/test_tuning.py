"""The tuning build, games between two settings, and SPSA."""

import json
import os
import random
import subprocess

import chess
import pytest

from keelback.engine.compiled.network import SHIPPED_NETWORK, save_network
from keelback.engine.core.machine.tunables import TUNABLES
from keelback.training.tuning.pairs import GamePace, PairTask, play_pair
from keelback.training.tuning.spsa import Tune

from support.boards import KIWIPETE, random_network
from support.commands import KEELBACK, run_keelback, start_keelback, wait_until

AT_NODES, ON_A_CLOCK = GamePace(500, 0, 0, 1), GamePace(0, 2, 0.02, 20_000)


def half_points(fen, pace=AT_NODES, first=None, second=None):
    return play_pair(PairTask(0, chess.Board(fen), pace, first or {}, second or {}))[1]


def test_every_default_is_in_its_range():
    for name, each in TUNABLES.items():
        assert each.least <= each.default <= each.most, name
        assert 0 < each.step <= (each.most - each.least) / 4, name


def test_a_tuning_build_searches_as_the_normal_one_until_an_option_is_set():
    def nodes(is_tuning, *commands):
        environment = os.environ | {"KEELBACK_TUNING": str(is_tuning)}
        words = [*KEELBACK, "uci", *commands, f"position fen {KIWIPETE}", "go depth 10"]
        printed = subprocess.check_output(words, env=environment, text=True)
        return printed.rpartition(" nodes ")[2].split()[0]

    normal = nodes(0, "setoption name LMR_CUT_NODE value 0")
    assert nodes(1) == normal != nodes(1, "setoption name LMR_CUT_NODE value 0")


@pytest.mark.parametrize("pace", [AT_NODES, ON_A_CLOCK])
@pytest.mark.parametrize(
    "fen", [chess.STARTING_FEN, "7k/8/6K1/8/8/8/8/R7 w - - 0 1", "7k/5Q2/6K1/8/8/8/8/8 b - - 0 1"]
)
def test_equal_settings_share_every_pair(fen, pace):
    assert half_points(fen, pace) == 2


def test_a_setting_that_hardly_thinks_loses():
    hasty = {"CLOCK_SOFT_PERCENT": 0}
    assert half_points(chess.STARTING_FEN, ON_A_CLOCK, first=hasty) == 0
    assert half_points(chess.STARTING_FEN, ON_A_CLOCK, second=hasty) == 4


def test_spsa_climbs_a_hill_through_noise():
    tops = {"LMR_TACTICAL_BASE": -600, "RFP_MARGIN_PER_PLY": 100}
    plan, rng = {"pairs": 4000, "seed": 1, "rate": 0.01}, random.Random(1)
    tune = Tune(plan, {name: TUNABLES[name].default for name in tops})

    def error(values):
        return sum(((values[name] - top) / TUNABLES[name].step) ** 2 for name, top in tops.items())

    assert error(tune.values) > 10
    for number in range(plan["pairs"]):
        up, down = tune.rivals(number)
        chance = 0.5 + 0.01 * (error(down) - error(up))
        tune.learn(number, up, down, sum(rng.random() < chance for _ in range(4)))
    assert error(tune.values) < 0.5


def test_a_killed_tune_goes_on_to_the_same_result(tmp_path):
    words = ["spsa", "rfp_*", "--games", 60, "--nodes", 300, "--concurrency", 1, "--rate", 0.05]
    whole = run_keelback(*words, "--state", "whole.json", "--plot", "tune.svg", cwd=tmp_path)
    assert "RFP_MARGIN_PER_PLY" in (tmp_path / "tune.svg").read_text()
    with start_keelback(*words, cwd=tmp_path) as killed:
        wait_until((tmp_path / "spsa.json").exists)
        killed.kill()
    assert run_keelback(*words, cwd=tmp_path).stdout == whole.stdout
    states = [json.loads((tmp_path / name).read_text()) for name in ("spsa.json", "whole.json")]
    assert states[0] == states[1]
    assert states[0]["values"]["RFP_MARGIN_PER_PLY"] != TUNABLES["RFP_MARGIN_PER_PLY"].default
    assert "with seed 1, not 2" in run_keelback(*words, "--seed", 2, cwd=tmp_path, status=1).stderr


def test_a_duel_reports_its_pairs():
    printed = run_keelback("duel", "--games", 4, "--nodes", 100, "--concurrency", 1).stdout
    assert "[0, 0, 2, 0, 0]" in printed


def test_a_random_network_loses_a_duel(tmp_path):
    save_network(random_network(64, 1), tmp_path / "random.nnue")
    words = "duel", "--networks", "random.nnue", SHIPPED_NETWORK, "--games", 4, "--nodes", 500
    assert "[2, 0, 0, 0, 0]" in run_keelback(*words, "--concurrency", 1, cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["duel", "LMR_CUT_NODE=-1"], "from 0 to"),
        (["duel", "NOTHING=1"], "spsa --list"),
        (["duel", "--tc", "40/60"], "a time and an increment"),
        (["duel", "--networks", "notes.json", "notes.json"], "not a Keelback network"),
        (["spsa", "nothing"], "is called nothing"),
        (["spsa", "--state", "notes.json"], "is not the state of a tune"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, words, cause):
    (tmp_path / "notes.json").write_text("[1]")
    assert cause in run_keelback(*words, cwd=tmp_path, status=None).stderr
    assert (tmp_path / "notes.json").read_text() == "[1]"
