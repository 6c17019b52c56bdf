"""`keelback match`, run as a user runs it."""

import re
from collections import Counter

import chess
import pytest

from support.commands import run_keelback
from support.matches import (
    engines_running,
    logged,
    match_arguments,
    play,
    read_pgn,
    scripted,
)

SHORT_GAMES = ["--draw", "1", "3", "0"]


def test_the_pgn_of_real_engines_reads_back_to_the_same_score(tmp_path, installed):
    engines = [[installed("stockfish"), "name=Deep", "depth=4"], ["stockfish", "option.Hash=1"]]
    lines = ["1. e4 c5 2. Nf3 d6", "1. d4 d5 2. c4 e6"]
    flags = ["--games", 4, "--depth", 1, "--concurrency", 2]
    done, games, result = play(tmp_path, engines, *flags, openings=lines)

    outcomes = Counter()
    for game in games:
        outcome = game.end().board().outcome(claim_draw=True)
        assert outcome.result() == game.headers["Result"]
        colour = game.headers["White"] == "Deep"
        outcomes[{None: "draws", colour: "wins", not colour: "losses"}[outcome.winner]] += 1
    assert all(result[key] == outcomes[key] for key in ("wins", "draws", "losses"))
    assert f"+{result['wins']} ={result['draws']} -{result['losses']}" in done.stdout
    seats = {(game.headers["ECO"][0], game.headers["White"] == "Deep") for game in games}
    assert seats == {("B", True), ("B", False), ("D", True), ("D", False)}
    assert result["overhead"]["moves"] == sum(game.end().ply() - 4 for game in games)
    assert [engine["limits"] for engine in result["settings"]["engines"]] == ["depth=4", "depth=1"]


def test_engines_get_their_own_options_limits_and_clocks(tmp_path):
    first = [scripted("--log", tmp_path), "option.hash=8", "option.Own Book=False", "tc=2/100+1"]
    second = [scripted("--log", tmp_path, "--score", "cp -7"), "nodes=50"]
    flags = ["--games", 2, "--option", "Hash=4", "--draw", 1, 3, 10]
    _, games, _ = play(tmp_path, [first, second], *flags, openings=["8/8/k7/8/8/6NN/6NN/7K w - -"])

    timed, counted = sorted(logged(tmp_path), key=lambda lines: "go nodes 50" in lines)
    assert "setoption name hash value 8" in timed
    assert "setoption name Own Book value false" in timed
    assert "setoption name Hash value 4" in counted
    assert timed.count("ucinewgame") == 2
    assert timed[-1] == "quit"
    searches = [line.split() for line in timed if line.startswith("go")][:3]
    assert [words[-1] for words in searches] == ["2", "1", "2"]  # movestogo
    assert " ".join(searches[0]).startswith("go wtime 100000 btime 100000 winc 1000 binc 1000")
    assert 150_000 < int(searches[2][2]) <= 202_000
    text = " ".join(str(games[0]).split())
    assert re.search(r"\+0\.00/3 [\d.]+s \[%clk 0:01:[\d.]+\] .* -0\.07/3 ", text)
    assert 50 < games[0].next().clock() <= 101
    assert games[0].headers["Termination"] == "adjudication"


@pytest.mark.parametrize(
    ("fault", "limit", "cause", "termination", "detail"),
    [
        ("crash", "depth=1", "crash", "abandoned", "code 3: out of (memory) 'again'"),
        ("hang", "tc=0.001", "hang", "abandoned", "did not answer go"),
        ("illegal", "depth=1", "illegal move", "rules infraction", "bestmove a1h7"),
        ("null", "depth=1", "illegal move", "rules infraction", "bestmove 0000"),
    ],
)
def test_a_fault_loses_one_game(tmp_path, fault, limit, cause, termination, detail):
    faulty = [scripted("--fault", fault, "--log", tmp_path, "--child"), "name=Faulty", limit]
    done, games, result = play(tmp_path, [faulty, scripted()], "--games", 2)

    assert [game.headers["Termination"] for game in games] == [termination, "normal"]
    assert games[0].headers["Result"] == "0-1"
    assert detail in " ".join(str(games[0]).split())
    assert +Counter(result["engines"][0]["forfeits"]) == {cause: 1}
    assert not any(result["engines"][1]["forfeits"].values())
    assert f"Faulty: 1 {cause}" in done.stdout
    assert sum("uci" in lines for lines in logged(tmp_path)) == 2
    assert not engines_running(tmp_path)


@pytest.mark.parametrize(("margin", "termination"), [(0, "time forfeit"), (60_000, "normal")])
def test_a_late_move_loses_unless_the_margin_covers_it(tmp_path, margin, termination):
    late = [scripted("--fault", "late"), "tc=0.1"]
    _, games, _ = play(tmp_path, [late, scripted()], "--games", 2, "--margin", margin)
    # On a machine busy enough, late and hung cannot be told apart.
    assert games[0].headers["Termination"].replace("abandoned", "time forfeit") == termination


def test_pondering_has_hits_and_misses_and_stops_with_the_game(tmp_path):
    engine = scripted("--log", tmp_path)
    flags = ["--games", 2, "--ponder", "--tc", 100, *SHORT_GAMES]
    _, games, _ = play(tmp_path, [engine] * 2, *flags, openings=["8/8/k7/8/8/6NN/6NN/7K w - -"])

    assert {game.headers["Termination"] for game in games} == {"adjudication"}
    for lines in logged(tmp_path):
        assert "setoption name Ponder value true" in lines
        after_ponder = [lines[at + 1] for at, line in enumerate(lines) if "go ponder" in line]
        assert set(after_ponder) == {"ponderhit", "stop"}
        assert lines.count("ponderhit") + lines.count("stop") == len(after_ponder)


def test_chess960_needs_no_file(tmp_path):
    engines = ["--engine", scripted(), "--engine", scripted("--log", tmp_path)]
    run_keelback(
        "match",
        *engines,
        "--chess960",
        "--games",
        2,
        "--pgn",
        "g.pgn",
        *SHORT_GAMES,
        cwd=tmp_path,
        status=None,
    )
    first, second = read_pgn(tmp_path / "g.pgn")
    assert first.headers["Variant"] == "Chess960"
    assert first.headers["FEN"] == second.headers["FEN"]
    assert first.board().chess960_pos() not in (None, chess.Board().chess960_pos())
    assert "setoption name UCI_Chess960 value true" in logged(tmp_path)[0]


@pytest.mark.parametrize(("flags", "pairings"), [([], 3), (["--gauntlet"], 2)])
def test_a_tournament_ranks_the_engines(tmp_path, flags, pairings):
    engines = [[scripted("--fault", "none"), "name=Weak"], scripted(), scripted()]
    done, games, result = play(tmp_path, engines, "--games", 2, "--plot", "elo.svg", *flags)

    assert len(games) == 2 * pairings
    assert [engine["name"] for engine in result["engines"]] == ["Weak", "Scripted", "Scripted #2"]
    assert (result["wins"], result["losses"], result["elo"]) == (0, 4, None)
    assert re.search(r"3  Weak +-\d+ +\d+ +- +0/4 +0.0% +\+0 =0 -2 +\+0 =0 -2 +-\n", done.stdout)
    assert "Weak against the field" in (tmp_path / "elo.svg").read_text()


def test_an_sprt_stops_early_and_stays_stopped(tmp_path):
    engines = [scripted(), scripted("--blind")]
    flags = ["--sprt", 0, 100, *SHORT_GAMES]
    done, games, result = play(tmp_path, engines, *flags)
    assert result["sprt"]["accepted"] == "H1"
    assert result["sprt"]["llr"] >= result["sprt"]["bounds"][1]
    assert "passed" in done.stdout
    assert "now repeat" in done.stderr
    assert 10 < len(games) < 100
    assert len(play(tmp_path, engines, *flags)[1]) == len(games)


def test_a_keelback_engine_is_warmed_up_before_it_plays(tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    engines = [scripted("--name", "Keelback 9", "--log", tmp_path), scripted("--log", other)]
    play(tmp_path, engines, "--games", 2)
    logs = sorted(tmp_path.glob("[0-9]*"), key=lambda log: log.stat().st_mtime_ns)
    assert [log.read_text().split()[:2] for log in logs] == [
        ["uci", "quit"],
        ["warmup"],
        ["uci", "isready"],
    ]
    assert len(logged(other)) == 1


def test_a_name_cannot_break_out_of_its_tag(tmp_path):
    engines = [[scripted(), 'name=A"]\n[Result "0-1\\ é'], scripted()]
    _, games, _ = play(tmp_path, engines, "--games", 2)
    assert games[0].headers["White"] == "A') (Result '0-1/ é"
    assert games[0].headers["Result"] == "1-0"


@pytest.mark.parametrize(
    ("engine", "complaint"),
    [
        (["no-such-engine"], "cannot find the engine no-such-engine"),
        (["starts.epd"], "not an executable file"),
        ([scripted("--no-such-flag")], "not a working UCI engine: it exited with code 2"),
        ([scripted(), "option.Hash=65"], "at most 64"),
        ([scripted(), "option.Threads=1"], "does not support option Threads"),
    ],
)
def test_an_unusable_engine_is_refused_before_anything_is_written(tmp_path, engine, complaint):
    done = run_keelback(*match_arguments(tmp_path, engine, scripted()), cwd=tmp_path, status=None)
    assert done.returncode == 1
    assert complaint in done.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["starts.epd"]


def test_unusable_openings_are_refused_before_any_engine_starts(tmp_path):
    engine = scripted("--log", tmp_path)
    done = run_keelback(
        *match_arguments(tmp_path, engine, engine, openings=["8/8/8/8 w"]),
        cwd=tmp_path,
        status=None,
    )
    assert "no usable start positions; line 1" in done.stderr
    assert not logged(tmp_path)
