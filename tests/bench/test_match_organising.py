"""What an organiser asks of `keelback match`, beyond playing the games."""

import json
import os
import re
import shutil
import subprocess

import chess
import pytest

from support.commands import DATA, PATIENCE, run_keelback
from support.matches import QUICK_MATES, logged, play, read_pgn, scripted

KNIGHTS = ["8/8/k7/8/8/6NN/6NN/7K w - -"]


def seats(games):
    return [(game.headers["Round"], game.headers["White"], game.headers["Black"]) for game in games]


def test_the_log_shows_why_an_engine_forfeited(tmp_path):
    engines = [[scripted("--fault", "crash"), "name=Faulty"], scripted()]
    for _ in range(2):
        play(tmp_path, engines, "--games", 1, "--depth", 1, "--log", "all.log", "--overwrite")
    lines = (tmp_path / "all.log").read_text().splitlines()
    entries = [re.fullmatch(r"[\d-]+ [\d:]+\.\d{6} (.*) \(\d+\) (. .*)", line) for line in lines]
    story = [entry[2] for entry in entries if entry[1] == "Faulty"]
    assert story.count("> uciok") == 2  # it was appended to
    assert story[story.index("# game 1 begins, as white") :][6:9] == [
        story[story.index("< go depth 1") - 1],
        "< go depth 1",
        '! out of {memory} "again"',
    ]
    assert "# exited with code 3" in story


def test_an_engine_has_its_folder_arguments_and_restarts(tmp_path):
    (tmp_path / "home").mkdir()
    first = [f"cmd={scripted()}", f"args=--log '{tmp_path}'", "dir=home", "restart=on", "st=0.5"]
    play(tmp_path, [first, scripted()], "--games", 3)
    playing = [lines for lines in logged(tmp_path) if "go movetime 500" in lines]
    assert [lines.count("ucinewgame") for lines in logged(tmp_path)].count(1) == 3
    assert len(playing) == 2
    assert any(line.startswith("in home on") for line in playing[0])


def test_an_engine_from_cute_chess_s_list(tmp_path):
    saved = {
        "name": "Saved",
        "command": scripted("--log", tmp_path, "--score", "cp 30"),
        "workingDirectory": str(tmp_path),
        "protocol": "uci",
        "initStrings": ["hello"],
        "whitepov": True,
        "options": [
            {"name": "Hash", "type": "spin", "default": 1, "value": 8},
            {"name": "Own Book", "type": "check", "default": True, "value": False},
            {"name": "Gone", "type": "text", "default": "", "value": ""},
            {"name": "Clear", "type": "button"},
        ],
    }
    (tmp_path / "engines.json").write_text(json.dumps([saved]), encoding="utf-8-sig")
    flags = ["--games", 1, "--max-moves", 1, "--tc", "inf"]
    _, [game], _ = play(tmp_path, [scripted(), "conf=Saved"], *flags, openings=KNIGHTS)
    assert (game.headers["Black"], game.headers["TimeControl"]) == ("Saved", "-")
    assert "-0.30/3" in str(game)
    [lines] = logged(tmp_path)
    wanted = {"hello", "go", "setoption name Hash value 8", "setoption name Own Book value false"}
    assert wanted <= set(lines)


@pytest.mark.parametrize("flags", [["--depth", 2], ["--tc", "60+1", "--depth", 2, "--ponder"]])
def test_an_xboard_engine_plays(tmp_path, installed, flags):
    engines = [[installed("hoichess"), "proto=xboard"], scripted()]
    flags = [*flags, "--games", 2, "--max-moves", 6, "--option", "Hash=8", "--log", "all.log"]
    _, games, result = play(tmp_path, engines, *flags, openings=["1. e4 c5"])
    assert result["engines"][0]["name"].startswith("HoiChess")
    assert not any(result["engines"][0]["forfeits"].values())
    assert all(game.end().ply() == 14 or game.end().board().is_checkmate() for game in games)
    assert re.search(r"[-+]\d\.\d\d/2 ", str(games[0]))


def test_an_xboard_engine_s_pondering_is_not_its_move_s_score(tmp_path):
    engines = [[scripted(script="pondering_xboard_engine.py"), "proto=xboard"], scripted()]
    flags = ["--tc", "60+1", "--ponder", "--games", 1, "--max-moves", 3]
    _, [game], _ = play(tmp_path, engines, *flags, openings=["1. e4 c5"])
    assert re.findall(r"[-+]\d\.\d\d/\d", str(game)) == ["+2.50/4", "+0.00/3"] * 3


def test_a_pondering_xboard_engine_is_not_charged_for_its_opponent_s_time(tmp_path):
    eager = [scripted(script="pondering_xboard_engine.py"), "proto=xboard"]
    flags = ["--tc", "60+1", "--ponder", "--games", 1, "--max-moves", 6]
    _, [game], _ = play(
        tmp_path, [eager, scripted("--fault", "late")], *flags, openings=["1. e4 c5"]
    )
    seconds = [float(each) for each in re.findall(r"/\d\s([\d.]+)s", str(game))]
    assert len(seconds) == 12
    assert seconds[-2] < sum(seconds[1:-2:2]) / 2


def test_an_option_that_one_engine_lacks_is_a_warning(tmp_path):
    done, games, _ = play(tmp_path, [scripted(), scripted()], "--games", 1, "--option", "Threads=1")
    assert "Scripted #2 has no option Threads" in done.stderr
    assert len(games) == 1


def test_a_gauntlet_of_two_seeds_with_openings_in_order_and_an_odd_number_of_games(tmp_path):
    engines = [[scripted(), f"name={name}"] for name in "ABCD"]
    flags = ["--gauntlet", 2, "--opening-order", "sequential", "--opening-start", 4]
    flags += ["--opening-per", "pair"]
    _, games, result = play(tmp_path, engines, *flags, "--games", 1)
    assert ["".join(seat) for seat in seats(games)] == ["1AB", "3AC", "5AD", "7BC", "9BD"]
    assert [game.board().epd() for game in games] == [
        chess.Board(epd).epd() for epd in QUICK_MATES[3:] + QUICK_MATES[:3]
    ]
    assert result["finished"]
    _, games, _ = play(tmp_path, engines, *flags, "--games", 2)
    assert seats(games)[5] == ("2", "B", "A")
    assert [game.board() for game in games[:5]] == [game.board() for game in games[5:]]


def test_more_in_the_pgn_and_the_final_positions(tmp_path):
    flags = ["--games", 2, "--event", "Club night", "--site", "Graz", "--epd", "end.epd"]
    extras = ["--pgn-info", "nodes", "nps", "seldepth", "pv"]
    _, games, _ = play(tmp_path, [scripted(), scripted()], *flags, *extras)
    assert (games[0].headers["Event"], games[0].headers["Site"]) == ("Club night", "Graz")
    assert 'n=9 sd=5 nps=70 pv="h1h8"' in " ".join(str(games[0]).split())
    assert max(map(len, (tmp_path / "games.pgn").read_text().splitlines())) < 80
    finals = [
        chess.Board.from_epd(line) for line in (tmp_path / "end.epd").read_text().splitlines()
    ]
    assert [board.fen() for board, _ in finals] == [game.end().board().fen() for game in games]
    assert finals[0][1]["c0"] == "1-0"


def test_a_bad_pv_is_a_warning_and_no_forfeit(tmp_path):
    engines = [[scripted("--pv", "a1a1"), "name=Odd"], scripted()]
    done, _, result = play(tmp_path, engines, "--games", 2, "--check-pvs")
    assert "Odd at 1. Rh8#: its PV has the illegal move a1a1" in done.stderr
    assert "Forfeits  none\nWarnings  Odd: 1\n" in done.stdout
    assert [engine["warnings"] for engine in result["engines"]] == [1, 0]


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs Linux")
def test_each_game_is_pinned_to_its_own_core(tmp_path):
    cores = sorted(os.sched_getaffinity(0))[:2]
    flags = ["--pin", ",".join(map(str, cores)), "--concurrency", len(cores), "--games", 4]
    play(tmp_path, [scripted("--log", tmp_path)] * 2, *flags)
    seen = {line.split(" on ")[1] for lines in logged(tmp_path) for line in lines if " on " in line}
    assert seen == {str({core}) for core in cores}


def test_a_match_that_the_first_release_left_unfinished_goes_on(tmp_path):
    shutil.copytree(DATA / "match-state-1", tmp_path, dirs_exist_ok=True)
    before = (tmp_path / "games.pgn").read_text()
    words = (tmp_path / "command.txt").read_text().split()
    assert "Resuming after the 3 games" in run_keelback(*words, cwd=tmp_path).stderr
    assert (tmp_path / "games.pgn").read_text().startswith(before)
    games = read_pgn(tmp_path / "games.pgn")
    assert [game.headers["Round"] for game in games] == list("123456")
    assert [game.next().san() for game in games] == ["e4", "e4", "d4", "d4", "c4", "c4"]
    refusal = run_keelback(*words, "--max-moves", 9, status=1, cwd=tmp_path).stderr
    assert "max_moves was null, and is now 9" in refusal


@pytest.mark.parametrize("one_sided", [False, True])
def test_fastchess_plays_the_same_tournament(tmp_path, installed, shared_data, one_sided):
    """Set KEELBACK_TEST_ROUNDS for more games. fastchess repeats openings if three divides it."""
    fastchess, stockfish = installed("fastchess"), installed("stockfish")
    rounds = int(os.environ.get("KEELBACK_TEST_ROUNDS", "2"))
    openings = shared_data / "openings" / ("endgames.epd" if one_sided else "unbalanced.epd")
    players = [[f"cmd={stockfish}", f"name=N{n}", f"nodes={n}"] for n in (600, 900, 1500)]
    theirs = (
        f"-rounds {rounds} -each option.Hash=1 -pgnout file=theirs.pgn -maxmoves 60"
        f" -resign movecount=3 score=300 twosided={str(not one_sided).lower()}"
        " -draw movenumber=30 movecount=4 score=30"
        f" -tb {shared_data / 'syzygy'} -openings file={openings} format=epd start=7"
    )
    ours = (
        f"--games {2 * rounds} --option Hash=1 --pgn ours.pgn --max-moves 60"
        f" --resign 3 300 {'--one-sided' * one_sided} --draw 30 4 30"
        f" --syzygy {shared_data / 'syzygy'} --openings {openings}"
        " --opening-order sequential --opening-start 7"
    )
    command = [fastchess, *theirs.split(), *(w for each in players for w in ["-engine", *each])]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=PATIENCE)
    engines = [word for each in players for word in ["--engine", *each]]
    run_keelback("match", *ours.split(), *engines, cwd=tmp_path)

    def games_in(name):
        tags = ("White", "Black", "FEN", "Result", "Termination")
        games = read_pgn(tmp_path / name)
        return sorted(
            [*(game.headers[tag] for tag in tags), *map(str, game.mainline_moves())]
            for game in games
        )

    assert games_in("ours.pgn") == games_in("theirs.pgn")
    assert len(games_in("ours.pgn")) == 6 * rounds
