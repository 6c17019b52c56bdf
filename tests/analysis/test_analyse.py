"""`keelback analyse`: positions, the annotated PGN, and files with bad games in them."""

import io
import re
import sys

import chess
import chess.pgn
import pytest
from chess.engine import Mate

from keelback.analysis.review.analyst import KeelbackAnalyst
from keelback.analysis.review.outputs.as_pgn import forget_earlier_review
from keelback.formats.comments import comments_of

from compare_blunders import compare
from support.commands import start_keelback, wait_until
from support.matches import engines_running, logged, scripted

SCHOLARS_MATE = """[White "Attacker"]
[Black "Défenseur"]
[Result "1-0"]
[Annotator "The owner"]
[Club "Ours"]

{ Before the game. } 1. e4 { [%clk 0:05:00] Best by test. } e5 ( 1... c5 { Sharper. } 2. Nf3 )
2. Bc4 $5 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0

"""
FOOLS_MATE = '[White "Attacker"]\n\n1. f3 e5 2. g4 Qh4# 0-1\n\n'
MATE_IN_ONE = "4k2r/8/8/8/8/8/PPP5/1K6 b - - 0 30"
ILLEGAL = '[Event "Broken"]\n\n1. e4 e5 2. Ke3 { My note. } *\n\n'
ANTICHESS = '[Variant "Antichess"]\n\n1. e3 b5 *\n\n'


def games_in(path):
    stream = io.StringIO(path.read_text(encoding="utf-8"))
    return list(iter(lambda: chess.pgn.read_game(stream), None))


def test_a_position_gets_its_board_and_best_lines(analyse):
    out = analyse("4k2r/8/8/8/8/8/PPP5/1K6 b - - 0 30", "--lines", 2).out
    assert " 8  r  .  .  k  .  .  .  ." in out  # from Black's side
    assert re.fullmatch(r" +#-1  30\.\.\. ?Rh1#", out.splitlines()[-2])
    assert "Checkmate: White has won" in analyse("R5k1/5ppp/8/8/8/8/8/4K3 b - - 1 1").out


def test_the_blunder_is_marked_and_the_users_work_is_kept(analyse, tmp_path):
    out = analyse("--pgn", "out.pgn", games=SCHOLARS_MATE).out
    assert "3... Nf6??" in out
    assert (tmp_path / "games.pgn").read_text(encoding="utf-8") == SCHOLARS_MATE

    [game] = games_in(tmp_path / "out.pgn")
    original = chess.pgn.read_game(io.StringIO(SCHOLARS_MATE))
    assert not game.errors
    assert original.headers.items() <= game.headers.items()
    assert game.headers["ECO"].startswith("C2")
    assert list(game.mainline_moves()) == list(original.mainline_moves())
    e4, _, bc4, _, qh5, nf6, _ = nodes = list(game.mainline())
    assert comments_of(game) == ["Before the game."]
    assert "Best by test." in " ".join(comments_of(e4))
    assert e4.clock() == 300
    assert comments_of(e4.variations[1]) == ["Sharper."]
    assert bc4.nags == {chess.pgn.NAG_SPECULATIVE_MOVE}
    assert all(node.eval() for node in nodes[:-1])
    assert (nf6.nags, nf6.eval().white()) == ({chess.pgn.NAG_BLUNDER}, Mate(1))
    assert not qh5.variations[1].eval().is_mate()


def test_reviewing_a_review_changes_nothing(analyse, tmp_path):
    analyse("--pgn", "once.pgn", games=SCHOLARS_MATE)
    analyse("once.pgn", "--pgn", "twice.pgn")
    assert (tmp_path / "twice.pgn").read_bytes() == (tmp_path / "once.pgn").read_bytes()
    assert "blunder: 1 of 1 marked too, 1 alike" in compare("once.pgn", "twice.pgn")
    assert "blunder: 0 of 1 marked too" in compare("once.pgn", "games.pgn")
    assert "false blunder: 1 of 1" in compare("games.pgn", "once.pgn")


def test_the_users_own_mark_stands(analyse, tmp_path):
    analyse("--pgn", "out.pgn", games=FOOLS_MATE.replace("g4", "g4!"))
    g4 = games_in(tmp_path / "out.pgn")[0].end().parent
    assert g4.nags == {chess.pgn.NAG_GOOD_MOVE}
    assert "Blunder" in " ".join(comments_of(g4))


def test_a_mark_that_the_user_gave_first_outlives_a_second_review(analyse, tmp_path):
    analyse("--pgn", "once.pgn", games=FOOLS_MATE.replace("g4", "g4??"))
    analyse("once.pgn", "--pgn", "twice.pgn")
    game = games_in(tmp_path / "twice.pgn")[0]
    forget_earlier_review(game)
    g4 = game.end().parent
    assert (g4.nags, g4.parent.variations) == ({chess.pgn.NAG_BLUNDER}, [g4])


def test_bad_games_are_reported_by_number_and_the_rest_are_done(analyse, tmp_path):
    games = SCHOLARS_MATE + ILLEGAL + ANTICHESS + FOOLS_MATE
    out, err = analyse("--pgn", "out.pgn", games=games, status=1)
    assert "game 2 (line 10) is skipped: illegal move 2. Ke3" in err
    assert "game 3 (line 14) is skipped: it is a game of Antichess" in err
    assert "Game 4: Attacker vs Black, 0-1" in out
    assert "All 2 games" in out
    assert ILLEGAL + ANTICHESS in (tmp_path / "out.pgn").read_text(encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "latin-1", "utf-16"])
def test_a_file_as_windows_saves_it(analyse, encoding):
    saved = f"My games\n\n{SCHOLARS_MATE}".replace("\n", "\r\n").encode(encoding)
    assert analyse(games=saved).out == analyse(games=SCHOLARS_MATE).out


def test_a_name_cannot_control_the_terminal(analyse):
    assert "\x1b" not in analyse(games=FOOLS_MATE.replace("Attacker", "\x1b[2J")).out


def test_an_interruption_keeps_the_finished_games(analyse, tmp_path, monkeypatch):
    def new_game(self):
        if next(games_begun) == 2:
            raise KeyboardInterrupt

    games_begun = iter([1, 2])
    monkeypatch.setattr(KeelbackAnalyst, "new_game", new_game)
    analyse("--pgn", "out.pgn", "--concurrency", 1, games=FOOLS_MATE * 3, status=130)
    assert len(games_in(tmp_path / "out.pgn")) == 1


@pytest.mark.parametrize(
    ("words", "games", "cause"),
    [
        (["--pgn", "games.pgn", "--overwrite"], FOOLS_MATE, "also an input"),
        (["--pgn", "out", "--html", "out"], FOOLS_MATE, "two outputs"),
        (["--player", "Nobody"], FOOLS_MATE, "no game of Nobody. Its players include Attacker"),
        (["--games", "2-"], FOOLS_MATE, "its last is number 1"),
        (["--names", "absent.tsv"], FOOLS_MATE, "absent.tsv"),
        (["--eval-file", "games.pgn"], FOOLS_MATE, "network"),
        (["--html", "out.pgn"], FOOLS_MATE, "end it in .html"),
        (["--pgn", "out.pgn.gz"], FOOLS_MATE, "end it in .pgn"),
        (["--threads", 1024], FOOLS_MATE, "--threads can be at most 256"),
        (["--html", "absent/out"], FOOLS_MATE, "no folder"),
        (["--html", "out"], "", "has no games"),
        (["--pgn", "out"], ANTICHESS, "no game that can be reviewed"),
        (["--engine", "./absent-engine"], FOOLS_MATE, "absent-engine"),
        (["--engine", f'"{sys.executable}" -c pass'], FOOLS_MATE, "not a working UCI engine"),
        (["some/long/path/to/absent.pgn"], None, "cannot read some"),
        (["8/8/8/8/8/8/8 w - - 0 1"], None, "expected FEN"),
        ([chess.STARTING_FEN, "--html", "out"], None, "need a PGN file"),
    ],
)
def test_a_bad_request_gets_its_cause_and_writes_nothing(analyse, tmp_path, words, games, cause):
    assert cause in analyse(*words, games=games, status=1).err
    assert [file.read_text() for file in tmp_path.iterdir()] == ([] if games is None else [games])


def test_another_engine_finds_the_same_blunder(analyse, installed):
    installed("stockfish")  # by its bare name, though Debian keeps it off the PATH
    assert "3... Nf6??" in analyse("--engine", "stockfish", games=SCHOLARS_MATE).out


@pytest.mark.parametrize("limit", [[], ["--movetime", 10]])
def test_an_engine_that_hangs_is_named_and_ended(analyse, tmp_path, limit):
    hung = scripted("--fault", "hang", "--child", "--log", tmp_path)
    error = analyse("--engine", hung, "--timeout", 0.5, *limit, games=FOOLS_MATE, status=1).err
    assert "the engine Scripted did not answer go" in error
    wait_until(lambda: not engines_running(tmp_path))


def test_no_engine_outlives_a_terminated_analysis(tmp_path):
    hung = scripted("--fault", "hang", "--child", "--log", tmp_path)
    with start_keelback("analyse", chess.STARTING_FEN, "--engine", hung) as run:
        wait_until(lambda: any("asleep" in lines for lines in logged(tmp_path)))
        run.terminate()
    wait_until(lambda: not engines_running(tmp_path))


def test_an_encoding_can_be_named(analyse):
    saved = FOOLS_MATE.replace("Attacker", "Dvořák").encode("cp1250")
    assert "Dvořák" in analyse("--encoding", "cp1250", games=saved).out


@pytest.mark.parametrize(
    "name",
    [
        "anastasian-lewis",
        "chessbase-empty-line",
        "cutechess-fischerrandom",
        "uci-moves",
        "utf8-bom",
    ],
)
def test_games_as_real_programs_save_them(analyse, shared_data, tmp_path, name):
    source = shared_data / "pgn" / f"{name}.pgn"
    analyse(source, "--pgn", "out.pgn", "--html", "out.html")
    reviewed, originals = games_in(tmp_path / "out.pgn"), games_in(source)
    assert [list(game.mainline_moves()) for game in reviewed] == [
        list(game.mainline_moves()) for game in originals
    ]


@pytest.mark.parametrize(
    ("words", "content", "expected"),
    [
        (MATE_IN_ONE.split(), None, "Rh1#"),
        ([f"FEN: {MATE_IN_ONE}"], None, "Rh1#"),
        (["1. f3 e5 2. g4"], None, "2. g4??"),
        (["1.", "f3", "e5", "2.", "g4", "--lines", 1], None, "Qh4#"),
        (["in.fen"], f"Mine\n{chess.STARTING_FEN}\n\n{MATE_IN_ONE}\n", "Line 4: 4k2r"),
        (["in.epd"], "4k2r/8/8/8/8/8/PPP5/1K6 b - - bm Rh1#; id x\n", "Rh1#"),
        (["-"], MATE_IN_ONE, "Rh1#"),
        (["-"], FOOLS_MATE, "2. g4??"),
    ],
)
def test_whatever_is_pasted_or_piped(analyse, tmp_path, monkeypatch, words, content, expected):
    if content:
        (tmp_path / words[0].replace("-", "piped")).write_text(content)
    if words == ["-"]:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper((tmp_path / "piped").open("rb")))
    assert expected in analyse(*words).out


def test_comments_prose_and_a_bad_side_line_reach_the_outputs(analyse, tmp_path):
    games = 'My title\n[Event "a"] ; first\n\n1. f3 ; second\ne5 +/- (1... Ke3) *\nThe end'
    err = analyse("--pgn", "out.pgn", "--html", "out.html", games=games).err
    assert "game 1: illegal move 1... Ke3" in err
    pgn, page = ((tmp_path / name).read_text("utf-8") for name in ("out.pgn", "out.html"))
    assert all(text in pgn and text in page for text in ("first", "second", "1... Ke3"))
    assert all(text in pgn for text in ("% My title\n", "% The end\n", "$16"))
    assert not games_in(tmp_path / "out.pgn")[0].errors


@pytest.mark.parametrize(
    "verdict",
    ["(-0.5 → Mate in 1) Checkmate is now unavoidable. e4 was best.", "Mistake. e4 was best."],
)
def test_a_move_that_lichess_judged_gets_one_verdict(analyse, tmp_path, verdict):
    games = FOOLS_MATE.replace("g4", f"g4? {{ {verdict} Mine. }}")
    assert "replaces Lichess's verdicts" in analyse("--pgn", "out.pgn", games=games).err
    g4 = games_in(tmp_path / "out.pgn")[0].end().parent
    assert g4.nags == {chess.pgn.NAG_BLUNDER}
    assert re.fullmatch(
        r"Mine\. \[%eval #-1\] Blunder[^.]*\. It allows mate in 1: Qh4#\.",
        " ".join(" ".join(comments_of(g4)).split()),
    )
