"""A long job that is told to end, or that runs out of something, keeps its work and says why."""

import json
import signal
import sys
from xml.etree import ElementTree

import chess
import pytest

from keelback import __main__
from keelback.analysis.explain import command as explain

from support.commands import run_keelback, start_keelback, wait_until
from support.matches import QUICK_MATES, games_written, logged, match_arguments, read_pgn, scripted

resource = pytest.importorskip("resource")  # and with it, SIGHUP

GAMES = "1. f3 e5 2. g4 Qh4# 0-1\n\n" * 5000
ESCAPE = "\x1b[2J\x9b"
each_signal = pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])


def end(run, ending):
    run.send_signal(ending)
    error = run.communicate()[1]
    assert (run.returncode, "Traceback" in error) == (128 + ending, False)


@each_signal
def test_a_review_keeps_its_games(tmp_path, ending):
    (tmp_path / "in.pgn").write_text(GAMES)
    with start_keelback("analyse", "in.pgn", "--depth", 6, "--pgn", "out.pgn", cwd=tmp_path) as run:
        assert run.stdout.readline().startswith("Game 1")
        end(run, ending)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.pgn", "out.pgn"]
    assert read_pgn(tmp_path / "out.pgn")[-1].end().board().is_checkmate()


@each_signal
def test_a_match_writes_its_json(tmp_path, ending):
    engines = scripted("--gate", tmp_path / "never"), scripted()
    with start_keelback(*match_arguments(tmp_path, *engines), "--depth", 1, cwd=tmp_path) as run:
        wait_until(lambda: games_written(tmp_path) == 2)
        end(run, ending)
    assert json.loads((tmp_path / "result.json").read_text())["games"] in (1, 2)


def test_a_suite_writes_its_json(tmp_path):
    (tmp_path / "suite").write_text(f"{QUICK_MATES[0]} bm Rh8;\n" * 9)
    engine = scripted("--gate", tmp_path / "never", "--log", tmp_path)
    with start_keelback("epd", "suite", "--engine", engine, "--json", "out", cwd=tmp_path) as run:
        wait_until(lambda: any(lines.count("ucinewgame") == 3 for lines in logged(tmp_path)))
        end(run, signal.SIGTERM)
    assert json.loads((tmp_path / "out").read_text())["solved"] == 2


def test_a_write_error_names_the_file_and_keeps_whole_games(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    (tmp_path / "in.pgn").write_text(GAMES)
    words = ["analyse", "in.pgn", "--depth", 2, "--pgn", "out.pgn"]
    error = run_keelback(*words, status=1, cwd=tmp_path, preexec_fn=limit_files).stderr
    assert "cannot write out.pgn: File too large" in error
    games = read_pgn(tmp_path / "out.pgn")
    assert f"Saved the finished games: {len(games)}." in error
    assert games[-1].end().board().is_checkmate()


def test_running_out_of_memory_is_a_message(monkeypatch, capsys):
    monkeypatch.setattr(explain, "run", lambda _: bytearray(1 << 60))
    monkeypatch.setattr(sys, "argv", ["keelback", "explain"])
    assert __main__.main() == 1
    assert capsys.readouterr().err == "keelback: there is not enough memory\n"


def test_no_escape_code_reaches_the_terminal_or_a_plot(tmp_path):
    (tmp_path / "suite").write_text(f'{chess.STARTING_FEN} bm a3; id "{ESCAPE}";\n', "utf-8")
    (tmp_path / "in.pgn").write_text(f'[Variant "{ESCAPE}x"]\n1. e4 *', "utf-8")
    engine = scripted("--name", f"A{ESCAPE}", "--fault", "escape")
    match = match_arguments(tmp_path, engine, scripted())
    for words in (
        ["epd", "suite", "--engine", engine],
        [*match, "--games", 2, "--depth", 1, "--plot", "elo.svg"],
        ["book", "build", "in.pgn", "book.bin"],
    ):
        done = run_keelback(*words, status=None, cwd=tmp_path)
        assert "[2J" in done.stdout + done.stderr
        assert not {"\x1b", "\x9b"} & set(done.stdout + done.stderr)
    assert ElementTree.parse(tmp_path / "elo.svg")


def test_a_picture_is_not_written_under_another_kind_s_name(tmp_path):
    assert (
        "end it in .svg" in run_keelback("explain", "--svg", "t.png", status=1, cwd=tmp_path).stderr
    )
    assert not any(tmp_path.iterdir())
