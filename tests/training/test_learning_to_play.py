"""`keelback learn`."""

import re

import chess

from keelback import Engine, Limits

from support.commands import run_keelback, start_keelback, wait_until

SMALL = ["--positions", 3000, "--playouts", 30, "--rating-games", 4]


def test_it_learns_from_nothing(tmp_path):
    words = ["--generations", 3, "--positions", 30_000, "--playouts", 40, "--rating-games", 100]
    done = run_keelback("learn", "--out", "own.policy", "--plot", "elo.svg", *words, cwd=tmp_path)
    elo, margin = map(int, re.findall(r"Elo (\S+) \+/- (\d+)", done.stdout)[-1])
    assert elo > margin
    assert sorted(path.name for path in tmp_path.iterdir()) == ["elo.svg", "own.policy"]
    engine = Engine(algorithm="mcts", policy_file=tmp_path / "own.policy")
    assert engine.search(chess.Board(), Limits(nodes=100)).move in chess.Board().legal_moves


def test_a_teacher_lowers_the_loss(tmp_path):
    words = ["--teacher-depth", 1, "--generations", 3, *SMALL]
    printed = run_keelback("learn", "--out", tmp_path / "own.policy", *words).stdout
    first, _, last = map(float, re.findall(r"policy loss ([\d.]+)", printed))
    assert last < first


def test_a_killed_run_goes_on_to_the_same_policy(tmp_path):
    words = ["learn", "--generations", 8, *SMALL, "--out"]
    run_keelback(*words, "whole.policy", "--concurrency", 2, cwd=tmp_path)
    with start_keelback(*words, "cut.policy", "--concurrency", 1, cwd=tmp_path) as killed:
        wait_until((tmp_path / "cut.policy").exists)
        killed.kill()
    refused = run_keelback(*words, "cut.policy", "--seed", 2, cwd=tmp_path, status=1)
    assert "seed 1, not 2" in refused.stderr
    assert "Generation 1:" not in run_keelback(*words, "cut.policy", cwd=tmp_path).stdout
    assert (tmp_path / "cut.policy").read_bytes() == (tmp_path / "whole.policy").read_bytes()
    assert "already exists" in run_keelback(*words, "cut.policy", cwd=tmp_path, status=1).stderr
