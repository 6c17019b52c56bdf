import json

import chess
import pytest
from chess.engine import Cp, Mate

from keelback import KeelbackError
from keelback.bench.suite.answers import Answer
from keelback.bench.suite.puzzles import parse_puzzle, read_suite
from keelback.runners.protocols.base import Thought

from support.commands import run_keelback
from support.matches import scripted

POSITION = "6k1/5ppp/8/8/8/8/8/R3K2R w KQ -"  # Ra8 mates


def answer(operations, san, score=None):
    puzzle = parse_puzzle(1, f"{POSITION} {operations}")
    return Answer(puzzle, puzzle.board.parse_san(san), Thought(0.0, score))


@pytest.mark.parametrize(
    ("operations", "right", "wrong"),
    [
        ('bm Ra8# Ra7; id "a; b";', "Ra7", "Ra6"),
        ("BM 0-0, a1a8!; id plain", "O-O", "O-O-O"),
        ("0 1 bm o-o-o", "O-O-O", "O-O"),
        ("am Rxh7;", "Ra2", "Rxh7"),
        ('c0 "bm Ra2;"; bm Ra3;', "Ra3", "Ra2"),
        ('c8 "10 3"; c9 "a1a8 a1a7";', "Ra8", "Ra7"),
    ],
)
def test_moves_are_marked(operations, right, wrong):
    assert answer(operations, right).is_solved
    assert not answer(operations, wrong).is_solved


@pytest.mark.parametrize("points", ['c8 "10 3"; c9 "a1a8 a1a7"', 'c0 "Ra8#=10, Ra7=3"'])
def test_second_best_moves_earn_points(points):
    earned = [answer(f"bm Ra8; {points};", san).points for san in ("Ra8", "Ra7", "Ra6")]
    assert earned == [10, 3, 0]


@pytest.mark.parametrize(
    ("operations", "score", "claim"),
    [
        ("dm 3;", Mate(3), "exact"),
        ("bm #3;", Mate(4), "longer"),
        ("bm #3;", Mate(2), "shorter"),
        ("bm #3;", Mate(-3), "wrong_sign"),
        ("bm #3;", Cp(900), "none"),
        ("bm #-3;", Mate(-3), "exact"),
        ("bm #-3;", Mate(-2), "shorter"),
        ("bm #-3;", Mate(5), "wrong_sign"),
    ],
)
def test_mates_are_compared_with_the_true_distance(operations, score, claim):
    marked = answer(operations, "Ra2", score)
    assert (marked.mate_claim, marked.is_solved) == (claim, claim == "exact")


@pytest.mark.parametrize(
    ("operations", "complaint"),
    [("bm Qd1;", "not a legal move"), ("dm x;", "moves to mate"), ('id "a";', "no answer")],
)
def test_bad_lines_name_the_cause(operations, complaint):
    with pytest.raises(KeelbackError, match=complaint):
        parse_puzzle(1, f"{POSITION} {operations}")


@pytest.mark.parametrize(("name", "size"), [("wac", 300), ("bratko-kopec", 24), ("sts", 1500)])
def test_published_suites_read_as_python_chess_reads_them(shared_data, name, size):
    path = shared_data / "suites" / f"{name}.epd"
    puzzles, skipped = read_suite(path)
    assert (len(puzzles), skipped) == (size, 0)
    for puzzle, line in list(zip(puzzles, path.read_text().splitlines(), strict=True))[::7]:
        board, operations = chess.Board.from_epd(line)
        assert (puzzle.board, puzzle.id) == (board, operations["id"])
        assert list(puzzle.best) == operations["bm"]
        assert {move.uci() for move in puzzle.points} == set(operations.get("c9", "").split())
    assert all(max(puzzle.points.values()) == 10 for puzzle in puzzles if puzzle.points)


def test_the_published_mates_read(shared_data):
    puzzles, skipped = read_suite(shared_data / "suites" / "mates1000.epd")
    assert (len(puzzles), skipped) == (1000, 0)
    assert [puzzle.mate for puzzle in puzzles[:2]] == [1, -1]


def test_a_suite_is_run_and_its_misses_listed(tmp_path):
    lines = [
        "My suite",
        f'{POSITION} bm Ra8; id "hit";',
        f'{POSITION} bm Ra7; id "miss"; c8 "10 4"; c9 "a1a7 a1a8";',
        f"{POSITION} bm Qa1;",
        f"{POSITION} bm #2;",
        'r3k2r/8/8/8/8/8/8/4K3 b kq - bm Ra1+; id "crash";',
        f"{POSITION} dm 1;",
    ]
    (tmp_path / "suite.epd").write_text("\n".join(lines))
    engine = scripted("--score", "mate 1", "--fault", "crash", "--only-as", "b")
    command = ["epd", "suite.epd", "--engine", engine, "--nodes", 9, "--json", "out.json"]
    done = run_keelback(*command, cwd=tmp_path, status=None)

    assert "skipped line 4: Qa1 is not a legal move" in done.stderr
    listed = [line.split("  ")[0] for line in done.stdout.split("\n\n")[0].splitlines()]
    assert listed == ["Missed", "miss", "line 5", "crash"]
    result = json.loads((tmp_path / "out.json").read_text())
    totals = [result[key] for key in ("positions", "solved", "points", "max_points", "failures")]
    assert totals == [5, 2, 4, 10, 1]
    assert (result["mates"]["found"], result["mates"]["shorter"]) == (2, 1)
    assert "already exists" in run_keelback(*command, cwd=tmp_path, status=None).stderr
