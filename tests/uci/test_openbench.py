"""What OpenBench's client sends, and how it reads the answers."""

import chess
import pytest

from keelback.common.version import VERSION

from support.commands import run_keelback


def genfens(text):
    lines = run_keelback(f"genfens {text}", "quit").stdout.splitlines()
    assert all(line.startswith("info string genfens ") for line in lines), lines
    return [line.split("genfens ")[1] for line in lines]


def test_genfens_gives_different_playable_positions_that_follow_from_the_seed():
    fens = genfens(f"20 seed {2**63 + 5} book None")
    assert len(set(fens)) == 20
    for fen in fens:
        assert len(fen.split()) == 6 and chess.Board(fen).is_valid()
        assert not chess.Board(fen).is_game_over()
    assert genfens(f"3 seed {2**63 + 5} book None extra words") == fens[:3]
    assert not set(genfens("3 seed 1 book None")) & set(fens)


def test_genfens_starts_from_a_book(tmp_path):
    (tmp_path / "book.epd").write_text("4k3/pppp4/8/8/8/8/PPPP4/4K3 w - -\n")
    for fen in genfens(f"3 seed 1 book {tmp_path / 'book.epd'}"):
        assert chess.Board(fen).occupied.bit_count() <= 10


@pytest.mark.parametrize(
    ("command", "cause"),
    [("genfens x", "expected"), ("genfens 1 seed 1 book absent", "absent"), ("bench 0", "DEPTH")],
)
def test_a_bad_request_is_told_its_cause(engine, command, cause):
    engine.send(command)
    assert cause in engine.read_until("info string")[-1]


def test_bench_in_the_loop_ends_before_quit_and_counts_as_the_command_does():
    in_loop = run_keelback(input="go infinite\nbench 9\nquit\n").stdout.split()
    assert in_loop[-4:-2] == run_keelback("bench", "--depth", 9).stdout.split()[-4:-2]


def test_the_version_is_the_one_in_the_name():
    assert run_keelback("--version").stdout == f"Keelback {VERSION}\n"
    assert run_keelback("uci", "uci").stdout.startswith(f"id name Keelback {VERSION}\n")
