"""When the search hunts for mate, and what it then sees at the horizon."""

import chess
import pytest

from keelback.engine.compiled.searcher import CompiledSearcher
from keelback.engine.core.machine.jit import entry_point
from keelback.engine.core.params import HUNT_LEAD, HUNT_MIN_DEPTH
from keelback.engine.core.scores import INFINITE, MATE, MATE_BOUND
from keelback.engine.core.search.quiescence import quiesce
from keelback.engine.core.search.state import ROOT, Thread

WON = "4k3/pppp4/8/8/8/8/PPPP4/RNBQK3 w"
DEAD_DRAW = "8/8/8/4k3/8/8/8/KNN5 w"
A_PAWN_UP = "rnbqkbnr/pppp1ppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq"


@entry_point
def at_the_horizon(thread: Thread, with_checks: bool) -> int:
    return quiesce(thread, thread.frames[ROOT], -INFINITE, INFINITE, True, with_checks)


def begun(fen):
    searcher = CompiledSearcher()
    searcher.begin(chess.Board(fen), None)
    return searcher


def hunts(fen, depth, window=(-INFINITE, INFINITE)):
    searcher, moves = begun(fen), list(chess.Board(fen).legal_moves)
    searcher.search(depth - 1, -INFINITE, INFINITE, moves)
    searcher.search(depth, *window, moves)
    return searcher._main.state.is_hunting


@pytest.mark.parametrize(
    ("fen", "is_settled"),
    [(WON, True), (WON[:-1] + "b", True), (DEAD_DRAW, True), (A_PAWN_UP, False)],
)
def test_only_a_deep_search_of_a_settled_game_hunts(fen, is_settled):
    assert hunts(fen, HUNT_MIN_DEPTH) == is_settled
    assert not hunts(fen, HUNT_MIN_DEPTH - 1)


def test_a_line_is_not_settled_by_the_score_of_another():
    assert not hunts(WON, HUNT_MIN_DEPTH, window=(HUNT_LEAD // 4, HUNT_LEAD // 2))


@pytest.mark.parametrize(
    ("fen", "is_mate"),
    [
        ("6k1/5ppp/8/8/8/8/8/R5K1 w", True),
        ("6rk/6pp/8/4N3/8/8/8/K7 w", True),
        ("6k1/5pp1/7p/8/8/8/8/R5K1 w", False),
    ],
)
def test_a_quiet_mate_at_the_horizon_is_seen_only_with_checks(fen, is_mate):
    plain, checking = (at_the_horizon(begun(fen)._main.state, flag) for flag in (False, True))
    assert abs(plain) < MATE_BOUND
    assert (checking == MATE - 1) == is_mate
