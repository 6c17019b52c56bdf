"""`keelback play`, driven through its standard input."""

import io
import sys

import chess
import chess.pgn
import pytest

from keelback.__main__ import main
from keelback.analysis.play.typed_move import parse_typed_move
from keelback.common.errors import KeelbackError

BACK_RANK = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
BUSY = "r3k3/4P3/8/8/8/2p5/1P1B4/1N2K1NR w K - 0 1"


@pytest.fixture
def play(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(typed, *words):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed.replace("; ", "\n") + "\n"))
        monkeypatch.setattr(sys, "argv", ["keelback", "play", "--movetime", "50", *words])
        assert main() == 0
        return capsys.readouterr().out

    return run


def saved(path):
    game = chess.pgn.read_game(io.StringIO(path.read_text()))
    assert not game.errors
    return game


@pytest.mark.parametrize(
    ("typed", "uci"),
    [
        ("Nf3", "g1f3"),
        ("nf3!?", "g1f3"),
        ("G1F3", "g1f3"),
        ("g1 f3", "g1f3"),
        ("bxc3", "b2c3"),
        ("Bxc3", "d2c3"),
        ("be3", "d2e3"),
        ("B4", "b2b4"),
    ],
)
def test_moves_as_people_type_them(typed, uci):
    assert parse_typed_move(chess.Board(BUSY), typed).uci() == uci


@pytest.mark.parametrize("typed", ["O-O", "o-o", "0-0", "e1g1"])
def test_castling_as_people_type_it(typed):
    assert parse_typed_move(chess.Board("4k3/8/8/8/8/8/8/4K2R w K -"), typed).uci() == "e1g1"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("nd2", "type Nbd2 or Nfd2"),
        ("a8", "as in a8q"),
        ("a7a8", "as in a7a8q"),
        ("Ke3", "not legal"),
        ("--", "neither a move nor a command"),
        ("0000", "neither a move nor a command"),
        ("banana", "neither a move nor a command"),
    ],
)
def test_a_wrong_move_gets_its_cause(typed, cause):
    with pytest.raises(KeelbackError, match=cause):
        parse_typed_move(chess.Board("4k3/P7/8/8/8/5N2/8/1N2K3 w - - 0 1"), typed)


def test_a_game_with_a_slip_an_undo_and_a_save(play, tmp_path):
    out = play("undo; e5; e4; undo; d2d4; level 21; level 0; save My game.pgn; Nf3; resign; quit")
    assert "no move to take back" in out
    assert "e5 is not legal" in out
    assert "choose from 0 to 20" in out
    game = saved(tmp_path / "My game.pgn")
    moves = [move.uci() for move in game.mainline_moves()]
    assert (len(moves), moves[::2]) == (4, ["d2d4", "g1f3"])
    assert (game.headers["Black"], game.headers["Result"]) == ("Keelback level 0", "0-1")


def test_the_hint_is_at_full_strength_and_mate_ends_the_game(play, tmp_path):
    words = ["--fen", BACK_RANK, "--level", "0", "--movetime", "5000", "--pgn", "game.pgn"]
    out = play("hint; Ra8; Kd1; undo; Ra8", *words)
    assert "Try Ra8# (#1 for you)" in out
    assert out.count("You win by checkmate") == 2
    assert "the game is over" in out
    game = saved(tmp_path / "game.pgn")
    assert (game.headers["FEN"], game.headers["Result"]) == (BACK_RANK, "1-0")


def test_as_black_the_engine_starts_and_the_board_is_turned(play):
    out = play("undo", "--side", "Black")
    assert "Keelback plays 1. " in out
    assert "h  g  f  e  d  c  b  a" in out
    assert "no move to take back" in out


def test_a_draw_ends_the_game(play):
    out = play("Kxb2", "--fen", "7k/8/8/8/8/8/1r6/K7 w - - 0 1")
    assert "1/2-1/2 Drawn by insufficient material" in out
    assert "Keelback plays" not in out


def test_nothing_is_lost_when_saving_fails(play, tmp_path):
    (tmp_path / "old.pgn").write_text("mine")
    out = play(f"e4; save; save old.pgn; save absent/new.pgn; save {'x' * 300}")
    for cause in ("name a file", "already exists", "no folder"):
        assert cause in out
    assert (tmp_path / "old.pgn").read_text() == "mine"
    assert '[Result "*"]\n\n1. e4 ' in out
