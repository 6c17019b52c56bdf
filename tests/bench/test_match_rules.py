"""Clocks, the referee, and what the command line says about a match."""

import argparse
import random
import sys

import chess
import pytest
from chess.engine import Cp, Mate

from keelback import KeelbackError
from keelback.bench.match import command as match_command
from keelback.bench.match.pv_check import fault_in
from keelback.bench.match.referee import (
    DrawRule,
    Referee,
    ResignRule,
    Rules,
    TablesRule,
    by_the_rules,
)
from keelback.runners.launch import find_program
from keelback.runners.protocols.base import Thought
from keelback.runners.time_control import GameClock, TimeControl


@pytest.mark.parametrize(
    ("text", "control"),
    [
        ("10+0.1", TimeControl(10, 0.1)),
        ("40/60", TimeControl(60, 0, 40)),
        ("40/1:30+.5", TimeControl(90, 0.5, 40)),
    ],
)
def test_time_controls(text, control):
    assert TimeControl.parse(text) == control == TimeControl.parse(str(control))


@pytest.mark.parametrize("text", ["", "0", "0+1", "0/60", "10+", "-5", "nan", "10+0,1", "1e9"])
def test_bad_time_controls(text):
    with pytest.raises(argparse.ArgumentTypeError):
        TimeControl.parse(text)


def test_a_clock_gains_its_increment_and_each_new_period():
    clock = GameClock(TimeControl(60, 1, moves=2))
    readings = []
    for seconds in (10, 20, 5):
        clock.press(seconds)
        readings.append((clock.remaining, clock.moves_to_go))
    assert readings == [(51, 1), (92, 2), (88, 1)]


def test_games_end_when_python_chess_says_so():
    rng = random.Random(1)
    reasons = set()
    for fen in ["7k/8/5K2/8/8/8/8/6Q1 w - - 70 90", "k7/p7/P7/8/8/8/8/KB6 w - - 0 1"] * 40:
        board = chess.Board(fen)
        while not (verdict := by_the_rules(board)):
            assert not (board.is_game_over() or board.is_repetition() or board.is_fifty_moves())
            board.push(rng.choice(list(board.legal_moves)))
        assert verdict.result == board.result(claim_draw=True)
        reasons.add(verdict.reason)
    assert len(reasons) == 5


def adjudicate(referee, scores, moves="Nf3 Nf6 Nc3 Nc6 Nd4 Nd5 Nb3 Nb6"):
    """The ply at which the game ends, and its result. Scores are the movers'."""
    board = chess.Board()
    for san, score in zip(moves.split(), scores, strict=False):
        board.push_san(san)
        if verdict := referee.judge(board, Cp(score) if isinstance(score, int) else score):
            return board.ply(), verdict.result
    return None


@pytest.mark.parametrize(
    ("scores", "ending"),
    [
        ([500, -500, 500, -500], (4, "1-0")),
        ([0, Mate(3), Mate(-2), 600, -600], (5, "0-1")),
        ([500, -500, 499, -500, 500, -500, 500, -500], (8, "1-0")),  # on the loser's move
        ([500, 500] * 4, None),  # each thinks that it is winning
        ([500, None] * 4, None),
    ],
)
def test_resigning_needs_both_engines_to_agree(scores, ending):
    assert adjudicate(Referee(Rules(resign=ResignRule(moves=2, centipawns=500))), scores) == ending


def test_one_side_may_resign_alone_and_a_game_may_have_a_limit():
    rules = Rules(resign=ResignRule(moves=2, centipawns=500), one_sided=True, max_moves=4)
    assert adjudicate(Referee(rules), [-500, 0, -499, None, Mate(-9), 0, -500]) == (7, "0-1")
    assert adjudicate(Referee(rules), [500] * 8) == (8, "1/2-1/2")


@pytest.mark.parametrize(
    ("fen", "most_men", "result"),
    [
        ("8/4k3/8/4K3/4P3/8/8/8 b - - 0 1", None, "1-0"),
        ("8/8/8/8/8/4k3/r7/4K3 b - - 0 1", 3, "0-1"),
        ("4k3/8/8/4K3/4P3/8/8/8 b - - 0 1", None, "1/2-1/2"),
        ("8/4k3/8/4K3/4P3/8/8/8 b - - 1 1", None, None),
        ("8/4k3/8/4K3/3PP3/8/8/8 b - - 0 1", 3, None),
        ("8/4k3/8/4K3/2PPP3/8/8/8 b - - 0 1", None, None),
    ],
)
def test_the_tables_end_a_game(shared_data, fen, most_men, result):
    referee = Referee(Rules(syzygy=TablesRule(str(shared_data / "syzygy"), most_men)))
    ruling = referee.judge(chess.Board(fen), None)
    assert (ruling and ruling.result) == result


@pytest.mark.parametrize(
    ("pv", "score", "theirs", "fault"),
    [
        ("d8h4", Mate(1), Mate(-1), None),
        ("d8h4 a2a3", Cp(0), None, "goes on with a2a3 after the end (Black mates)"),
        ("d8g5 e1e2", Cp(0), None, "illegal move e1e2"),
        ("d8g5 a2a3", Cp(0), None, "played d8h4, but its PV was d8g5"),
        ("d8h4", Mate(2), None, "has 1 plies, but mate 2 takes 3"),
        ("d8g5", Mate(1), None, "does not end in checkmate"),
        ("d8h4", Mate(1), Mate(4), "so one is wrong"),
    ],
)
def test_a_pv_is_checked(pv, score, theirs, fault):
    board = chess.Board("rnbqkbnr/pppp1ppp/8/4p3/6P1/5P2/PPPPP2P/RNBQKBNR b KQkq - 0 2")
    found = fault_in(board, chess.Move.from_uci("d8h4"), [Thought(0, score, pv=pv)], theirs)
    assert fault in found if fault else found is None


def test_a_draw_needs_a_quiet_level_run_late_enough():
    def referee(from_move=1):
        return Referee(Rules(draw=DrawRule(from_move, moves=2, centipawns=10)))

    assert adjudicate(referee(), [0, -10, 10, 0]) == (4, "1/2-1/2")
    assert adjudicate(referee(from_move=4), [0] * 8) == (8, "1/2-1/2")
    assert adjudicate(referee(), [0, 0, 0, 11, 0, 0, 0, None]) is None
    assert adjudicate(referee(), [0] * 7, "Nf3 Nf6 e4 Nc6 Nc3 Nb8 Nb1") == (6, "1/2-1/2")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "two engines or more"),
        ("b", "needs its own --engine"),
        ("hash=1 --engine b", "option.NAME"),
        ("nodes=0 --engine b", "nodes: expected a whole number"),
        ("movetime=0.1 --engine b", "milliseconds"),
        ("ponder=maybe --engine b", "true or false"),
        ("--engine name=b", "needs a command"),
        ("proto=icc --engine b", "uci or xboard"),
        ("--engine conf=b --engines-json mine.pgn", "not a list of Cute Chess's engines"),
        ("--engine b --gauntlet 2", "fewer seeds"),
        ("--engine b --one-sided", "needs --resign"),
        ("--engine b --syzygy .", "no .rtbw files"),
        ("--engine b --pin 9999", "core 9999|cannot pin"),
        ("--engine b --opening-start 501", "there are 500 openings"),
        ("--engine b --log mine.pgn", "end it in .log"),
        ("--engine b --sprt 5 0", "ELO0 below ELO1"),
        ("--engine b --sprt 0 5 --sprt-risk 0 0.1", "between 0 and 0.5"),
        ("--engine b --engine c --sprt 0 5", "exactly two"),
        ("--engine b --sprt-model normalized", "need --sprt"),
        ("--engine b --chess960 --plot elo.bmp", "must end in"),
        ("--engine b --chess960 --pgn a --json a", "two outputs"),
        ("--engine b --chess960 --pgn nowhere/a", "no folder"),
        ("--engine b --openings mine.pgn --pgn mine.pgn --overwrite", "also an input"),
        ("--engine b --chess960 --pgn mine.pgn", "already exists"),
        ("name=A --engine b name=A --chess960", "named A"),
    ],
)
def test_bad_command_lines_name_the_cause(tmp_path, monkeypatch, words, complaint):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.pgn").write_text("1. e4 *")
    parser = argparse.ArgumentParser()
    match_command.add_arguments(parser)
    with pytest.raises(KeelbackError, match=complaint):
        match_command.run(parser.parse_args(["--engine", "a", *words.split()]))
    assert (tmp_path / "mine.pgn").read_text() == "1. e4 *"


def test_programs_are_found_without_the_path(tmp_path, monkeypatch, installed):
    stockfish = installed("stockfish")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_program("keelback uci")[0] == sys.executable
    if stockfish.startswith("/usr/games"):
        assert find_program("stockfish 'a b' ;c") == [stockfish, "a b", ";c"]
    spaced = tmp_path / "my engine's copy"
    spaced.symlink_to(stockfish)
    assert find_program(str(spaced)) == [str(spaced)]
