"""The kinds of fault that users of UCI engines report. Start-up faults are in test_startup.py."""

import os
import shutil
import subprocess
import sysconfig
import time

import chess
import pytest

from keelback.engine.driver.clock import Clock
from keelback.uci.parse import parse_go

from support.commands import KEELBACK, PATIENCE
from support.uci_client import Answer, Client, notes

BACK_RANK = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
MATED = "R5k1/5ppp/8/8/8/8/8/4K3 b - - 1 1"
STALEMATED = "7k/8/6QK/8/8/8/8/8 b - - 0 1"
PAUSE = 0.3  # seconds in which an engine that answers unasked would do so


def clock_of(words):
    return Clock(parse_go(words).limits(chess.WHITE, None), move_overhead=0.01)


def test_starts_without_arguments_from_any_folder(process, tmp_path):
    script = shutil.which("keelback", path=sysconfig.get_path("scripts"))
    if not script:
        pytest.skip("this installation has no `keelback` script")
    (tmp_path / "chess.py").write_text("raise SystemExit('shadowed')")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    with Client([script], cwd=tmp_path, env=environment) as engine:
        engine.send("uci")
        assert engine.read_until("uciok")[-1] == "uciok"


def test_long_game(engine):
    moves = "b1c3 b8c6 c3b1 c6b8 " * 600 + "f2f3 e7e5 g2g4"
    answer = engine.search("depth 3", moves=moves)
    assert (answer.move, answer.last["score"]) == ("d8h4", "mate 1")


@pytest.mark.parametrize(
    ("placement", "rights"),
    [("4k3/8/8/8/8/8/4P3/4K3", "KQkq -"), ("4k3/8/8/4P3/8/8/8/4K3", "- d6")],
)
def test_stale_castling_or_en_passant_field(engine, placement, rights):
    engine.set("MultiPV", 50)  # so that every move the engine believes in is shown
    engine.send(f"position fen {placement} w {rights} 0 1", "go depth 5")
    engine.answer().check_against(chess.Board(f"{placement} w - - 0 1"))


@pytest.mark.parametrize("suffix", ["", " moves", " moves e1e2 g8h8"])
def test_fen_without_counters(engine, suffix):
    engine.send(f"position fen 6k1/5ppp/8/8/8/8/8/R3K3 w - -{suffix}", "go depth 3")
    answer = engine.answer()
    assert (answer.move, answer.last["score"]) == ("a1a8", "mate 1")


@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        ("fen 8/8/8/8/8/8/4P3/4K3 w - - 0 1", "Black has no king"),
        ("fen 4k3/8/8/8/8/8/4R3/4K3 w - - 0 1", "in check"),
        ("fen 4k3/8/8/8/8/8/8/K3K3 w - - 0 1", "White has 2 kings"),
        ("fen P3k3/8/8/8/8/8/8/4K3 w - - 0 1", "pawn"),
        ("fen 7k/7p/8/8/8/NNNNNNNN/NNNNNNNN/K7 w - - 0 1", "more than 16"),
        ("fen banana", "FEN"),
        ("startpos moves e2e5", "illegal move e2e5"),
        ("startpos moves e2e4 f7f6 d1h5 0000", "illegal move 0000"),
        ("startpos e2e4", "expected position"),
        ("", "expected position"),
    ],
)
def test_illegal_position_is_refused_and_no_older_one_is_searched(engine, setup, reason):
    [note] = notes(engine.sync(f"position {setup}"))
    assert reason in note
    engine.send("go depth 3")
    assert engine.answer().output[-1] == "bestmove (none)"
    engine.search("depth 3")


@pytest.mark.parametrize(("fen", "score"), [(MATED, "mate 0"), (STALEMATED, "cp 0")])
def test_game_already_over(engine, fen, score):
    engine.send(f"position fen {fen}", "go depth 5")
    answer = engine.answer()
    assert (answer.output[-1], answer.last["score"]) == ("bestmove (none)", score)

    engine.send("go ponder wtime 100 btime 100")
    time.sleep(PAUSE)
    engine.sync()
    engine.send("ponderhit")
    assert engine.answer().output[-1] == "bestmove (none)"


def test_single_legal_move(engine):
    fen = "R5k1/5pp1/7p/8/8/8/8/4K3 b - - 1 1"
    answer = engine.search("wtime 600000 btime 600000", fen)
    assert answer.move == "g8h7"
    assert answer.last["depth"] < 8
    assert engine.search("depth 8", fen).last["depth"] == 8


def test_most_legal_moves(engine):
    fen = "1bk1nnbK/4q1PP/2q4q/q4q2/3q4/1q4q1/4q3/r6r b - - 0 1"
    assert engine.search("depth 3", fen).last["score"] == "mate 1"


@pytest.mark.parametrize(
    "clocks",
    [
        "wtime 0 btime 0",
        "wtime -40 btime 900 winc 10 binc 10",
        "wtime 1",
        "wtime 80 btime 80 winc 5000000 binc 5000000",
    ],
)
def test_short_clocks_never_mean_a_long_think(engine, clocks):
    assert clock_of(clocks).hard < 0.08
    engine.search(clocks)


def test_only_the_opponents_clock_is_negative():
    assert clock_of("wtime 4000 btime -40").soft == clock_of("wtime 4000 btime 4000").soft > 0.05


@pytest.mark.parametrize("algorithm", ["compiled", "alphabeta"])
@pytest.mark.parametrize("limits", ["infinite\nstop", "nodes 1", "movetime 100"])
def test_limits_hold_within_the_first_iteration(engine, algorithm, limits):
    engine.set("Algorithm", algorithm)
    engine.search(limits, "qqqqkqqq/2q5/8/8/8/8/2Q5/QQQQKQQQ w - - 0 1")


def test_infinite_search_waits_for_its_own_stop(engine):
    engine.send(f"position fen {BACK_RANK}", "stop", "go infinite")
    engine.read_until("info depth 100")
    time.sleep(PAUSE)
    engine.sync()
    engine.send("stop")
    assert engine.answer().move == "a1a8"


@pytest.mark.parametrize("release", ["ponderhit", "stop"])
def test_ponder_races(engine, release):
    for _ in range(200):
        engine.send("go ponder wtime 60 btime 60", release)
        engine.answer().check_against(chess.Board())


@pytest.mark.parametrize("limits", ["wtime 200 btime 200", "movetime 200"])
def test_no_move_comes_before_ponderhit(engine, limits):
    engine.send(f"go ponder {limits}")
    engine.read_until("info depth")
    time.sleep(PAUSE)
    engine.sync()
    engine.send("ponderhit")
    engine.answer().check_against(chess.Board())


def test_isready_during_a_search(engine):
    engine.send("go infinite")
    engine.read_until("info depth")
    engine.sync()
    engine.read_until("info depth")  # it goes on
    engine.send("stop")
    engine.answer().check_against(chess.Board())


def run_script(script):
    done = subprocess.run(KEELBACK, input=script, capture_output=True, timeout=PATIENCE, check=True)
    assert done.stderr == b""
    return done.stdout.decode().splitlines()


def test_end_of_input_finishes_finite_searches_and_stops_endless_ones(process):
    output = run_script(b"go depth 6\ngo infinite\ngo ponder wtime 9 btime 9\ngo")
    ends = [index for index, line in enumerate(output) if line.startswith("bestmove")]
    assert len(ends) == 4
    assert Answer(output[: ends[0] + 1]).last["depth"] == 6


def test_quit_ends_any_search(process):
    with Client() as engine:
        engine.send("go depth 100")
        engine.read_until("info depth")
        engine.send("quit")
        assert engine.process.wait(PATIENCE) == 0


def test_crlf_tabs_bom_and_unknown_words(engine):
    engine.write(b"\xef\xbb\xbfuci\r\n")
    engine.read_until("uciok")
    engine.write(b"\nxyzzy\nposition\tstartpos  moves e2e4 \r\ngo depth 2\r\n")
    board = chess.Board()
    board.push_uci("e2e4")
    [note] = engine.answer().check_against(board).notes
    assert "xyzzy" in note


def test_option_names_ignore_case_and_bad_values_change_nothing(engine):
    assert (
        engine.sync("setoption name hASH value 32", "setoption name move overhead value 10") == []
    )
    engine.set("MultiPV", 3)
    assert engine.sync("setoption name mULTIpv value 2") == []
    for name, value in [("Hash", "x"), ("Nope", 1), ("MultiPV", 0), ("Ponder", "maybe")]:
        [note] = notes(engine.sync(f"setoption name {name} value {value}"))
        assert name in note
    assert {info["multipv"] for info in engine.search("depth 2").infos} == {1, 2}


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_path_with_spaces_and_accents(engine, tmp_path, encoding):
    folder = tmp_path / "Mes  finales" / "Été"
    [note] = engine.set("SyzygyPath", folder)
    assert note.startswith(f"cannot read the Syzygy folder {folder}")

    folder.mkdir(parents=True)
    (folder / "KRvK.rtbw").write_bytes(bytes(16))
    engine.write(f"setoption name SyzygyPath value {folder}\n".encode(encoding))
    assert notes(engine.sync()) == [
        "the Syzygy table KRvK is damaged: it is not a table of results",
        "found Syzygy tables for up to 3 men",
    ]
    assert engine.set("SyzygyPath", "<empty>") == []


def test_repetition_with_the_games_history(engine):
    start, moves = "1q4k1/6pp/8/8/8/8/6PP/6NK b - - 0 1", "g8h8 g1f3 h8g8 f3g1 g8h8 g1f3 h8g8"
    for _ in range(2):  # each search meets the other's hash entries
        drawn = engine.search("depth 8", start, moves).last
        assert (drawn["score"], drawn["pv"]) == ("cp 0", ["f3g1"])
        lost = engine.search("depth 8", "1q4k1/6pp/8/8/8/5N2/6PP/7K w - - 7 5").last
        assert int(lost["score"].split()[1]) < -100


def test_mate_on_the_hundredth_half_move(engine):
    answer = engine.search("depth 5", "7k/8/6K1/8/8/8/8/1R6 w - - 99 120")
    assert (answer.move, answer.last["score"]) == ("b1b8", "mate 1")
    assert engine.search("depth 5", "7k/8/5K2/8/8/8/8/1R6 w - - 99 120").last["score"] == "cp 0"


def test_mate_scores_through_the_hash_table(engine):
    fen = "7k/8/8/4K3/8/8/8/1R6 w - - 0 1"
    for moves, distance in [("", 3), ("e5f6 h8h7", 2)]:
        answer = engine.search("depth 20", fen, moves)
        mates = [int(i["score"].split()[1]) for i in answer.infos if i["score"].startswith("mate")]
        assert min(mates) == mates[-1] == distance
        board = chess.Board(fen)
        for move in moves.split() + answer.last["pv"]:
            board.push_uci(move)
        assert board.is_checkmate()
        assert len(answer.last["pv"]) == 2 * distance - 1
    assert engine.search("depth 20", fen.replace(" 0 1", " 96 90")).last["score"] == "cp 0"


@pytest.mark.parametrize(
    ("chess960", "setup", "back_rank"),
    [
        ("true", "5K1R w H - 0 1 moves f1h1", "5RK1"),
        ("true", "5K1R w K - 0 1 moves f1h1", "5RK1"),
        ("true", "5K1R w H - 0 1 moves f1g1", "6KR"),
        ("true", "6KR w H - 0 1 moves g1h1", "5RK1"),
        ("true", "4K2R w K - 0 1 moves e1h1", "5RK1"),
        ("false", "4K2R w K - 0 1 moves e1g1", "5RK1"),
    ],
)
def test_castling_is_read(engine, chess960, setup, back_rank):
    engine.set("UCI_Chess960", chess960)
    output = engine.sync(f"position fen 4k3/8/8/8/8/8/8/{setup}", "d")
    assert f"Fen: 4k3/8/8/8/8/8/8/{back_rank} b - - 1 1" in output


@pytest.mark.parametrize(("chess960", "move"), [("true", "e1h1"), ("false", "e1g1")])
def test_castling_is_written(engine, chess960, move):
    engine.send("position fen 8/8/8/1B6/4p1p1/4pkp1/8/4K2R w K - 0 1")
    engine.set("UCI_Chess960", chess960)
    engine.send("go depth 3")
    assert engine.answer().move == move


def test_multipv_above_the_legal_moves(engine):
    engine.set("MultiPV", 10)
    answer = engine.search("depth 8", "7k/8/8/8/8/8/P7/K7 b - - 0 1")
    lines = [info for info in answer.infos if info["depth"] == 8][-3:]
    assert [line["multipv"] for line in lines] == [1, 2, 3]
    assert {line["pv"][0] for line in lines} == {"h8g8", "h8g7", "h8h7"}
    scores = [int(line["score"].split()[1]) for line in lines]
    assert scores == sorted(scores, reverse=True)


def test_searchmoves(engine):
    assert engine.search("depth 6 searchmoves a2a3 h2h4").move in ("a2a3", "h2h4")
    answer = engine.search("searchmoves a2a3 e2e5 depth 6")
    assert (answer.move, answer.last["depth"]) == ("a2a3", 6)
    assert "e2e5" in answer.notes[0]
    engine.search("depth 6 searchmoves 0000")
    assert engine.search("depth 3 searchmoves a1b1", BACK_RANK).move == "a1b1"
    assert engine.search("depth 3", BACK_RANK).move == "a1a8"


def test_tablebases_and_the_fifty_move_rule(engine, shared_data):
    engine.set("SyzygyPath", shared_data / "syzygy")
    engine.set("MultiPV", 50)
    won = engine.search("depth 6", "8/8/8/4k3/8/8/8/R3K3 w - - 72 90")
    assert {info["pv"][0] for info in won.infos if info["multipv"] <= 2} == {"a1a5", "e1e2"}
    assert won.infos[-1]["score"] == "cp 0"  # the slowest moves come too late
    assert won.last["score"] == "cp 20000"
    assert won.last["tbhits"] > 0
    assert engine.search("depth 6", "8/8/8/4k3/8/8/8/R3K3 w - - 80 90").last["score"] == "cp 0"
