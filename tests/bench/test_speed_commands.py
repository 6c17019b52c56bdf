"""`keelback bench` and `keelback perft`."""

import re
import subprocess
import sys

import pytest

from support.commands import ROOT, run_keelback, wait_until
from support.matches import engines_running, scripted

START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -"


def test_bench_counts_the_same_nodes_each_time_and_compares(installed):
    alone = run_keelback("bench", "--depth", 7).stdout.splitlines()[-1]
    beside = run_keelback("bench", "--depth", 7, "--against", installed("stockfish")).stdout
    nodes = re.fullmatch(r"(\d+) nodes \d+ nps", alone)[1]
    theirs, ratio, ours = re.search(
        rf"Stockfish.*: \d+ nodes (\d+) nps\nratio: (.+)\n{nodes} nodes (\d+) nps\n$", beside
    ).groups()
    assert float(ratio) == pytest.approx(int(ours) / int(theirs), abs=0.01)


def test_the_ablated_engine_lacks_the_group_that_it_is_given():
    def nodes(*groups):
        script = ROOT / "tools" / "ablated_engine.py"
        command = [sys.executable, script, *groups, "bench", "--depth", "7"]
        return int(subprocess.check_output(command, text=True).split()[-4])

    assert nodes("REDUCTIONS") > nodes("CLOCK")


def test_perft_of_a_fen_agrees_with_a_peer(installed):
    done = run_keelback("perft", START, "--depth", 4, "--against", installed("stockfish"))
    assert done.stdout.count("197281 nodes") == 2


def test_a_peer_that_hangs_is_named_and_ended_with_its_children(tmp_path):
    hung = scripted("--fault", "hang", "--child", "--log", tmp_path)
    done = run_keelback("perft", "--depth", 1, "--against", hung, status=1)
    assert "did not answer go perft 1 in 5.0 s" in done.stderr
    wait_until(lambda: not engines_running(tmp_path))


def test_a_suite_reports_wrong_counts_and_bad_lines(tmp_path):
    path = tmp_path / "suite.epd"
    lines = ["My suite", f"{START} ;D1 20 ;d2 400", "", f"{START} ;D3 8903", f"{START} ;D1 many"]
    path.write_text("\r\n".join(lines), encoding="utf-8-sig", newline="")
    done = run_keelback("perft", path, status=1)
    assert "counted 8902, expected 8903\n2 of 3 counts are right" in done.stdout
    assert "line 5" in done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["perft", "8/8/8/8/8/8/8/K7 w - -"], "no king"),
        (["perft", "no-such-file.epd"], "cannot read"),
        (["perft", "--depth", "500"], "depth must be"),
        (["bench", "--against", "no-such-engine"], "cannot find"),
    ],
)
def test_bad_input_names_its_cause(words, cause):
    assert cause in run_keelback(*words, status=1).stderr
