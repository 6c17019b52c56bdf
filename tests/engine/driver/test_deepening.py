"""The driver, over a searcher whose answers are known."""

import chess
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keelback import Limits
from keelback.engine.core.params import ASPIRATION_HALF_WIDTH
from keelback.engine.core.scores import INFINITE, MATE
from keelback.engine.driver.clock import Clock
from keelback.engine.driver.control import Control
from keelback.engine.driver.deepening import Deepening
from keelback.engine.driver.reporter import playable_part
from keelback.engine.driver.variation import Variation
from keelback.engine.searcher import Iteration

MOVES = A, B, C, D = [chess.Move.from_uci(text) for text in ("a2a3", "b2b3", "c2c3", "d2d3")]


class KnownSearcher:
    """`value(depth, move)` gives each true score. Call number `stop_at` sees only two moves."""

    nodes = seldepth = hashfull = 0

    def __init__(self, value, stop_at=None):
        self.value, self.stop_at, self.calls = value, stop_at, []

    def search(self, depth, alpha, beta, moves):
        assert -INFINITE <= alpha < beta <= INFINITE
        self.calls.append((depth, alpha, beta))
        complete = len(self.calls) != self.stop_at
        best = max(moves if complete else moves[:2], key=lambda move: self.value(depth, move))
        score = self.value(depth, best)
        return Iteration(min(max(score, alpha), beta), (best,) if score > alpha else (), complete)

    def begin(self, board, max_nodes):
        pass

    def stop(self):
        pass

    def end(self):
        pass


def deepen(searcher, line_count=1, **limits):
    limits = Limits(**limits)
    driver = Deepening(searcher, MOVES, limits, Clock(limits, 0), Control(), list, line_count)
    return driver.run(chess.Board())


SCORES = st.integers(-3000, 3000) | st.sampled_from([MATE - 1, MATE - 7, 2 - MATE, 8 - MATE])


@given(SCORES, st.lists(SCORES, min_size=4, max_size=4, unique=True), st.integers(1, 5))
def test_windows_find_the_true_ranking_however_far_the_score_jumps(before, after, line_count):
    values = dict(zip(MOVES, after, strict=True))
    searcher = KnownSearcher(None)
    searcher.value = lambda _, move: values[move] if max(searcher.calls)[0] >= 5 else before
    ranking = sorted(MOVES, key=values.get, reverse=True)[:line_count]
    expected = [Variation((move,), values[move], 5) for move in ranking]
    assert deepen(searcher, line_count, depth=5) == expected


def test_a_window_is_aimed_at_the_last_score_and_widens_until_it_holds_the_new_one():
    searcher = KnownSearcher(None)
    searcher.value = lambda *_: 300 if max(searcher.calls)[0] >= 8 else 100
    deepen(searcher, depth=8)
    depths, alphas, betas = zip(*searcher.calls[7:], strict=True)
    assert 50 < alphas[0] < 100 < betas[0] < 150
    assert list(betas) == sorted(set(betas)) and betas[-2] <= 300 < betas[-1]
    assert depths[0] == 8 > depths[-1]  # a move that has failed high is confirmed less deep


@pytest.mark.parametrize(
    ("score_of_b", "expected"),
    [
        (10, Variation((B,), 10, 5)),
        (90, Variation((B,), ASPIRATION_HALF_WIDTH, 5, "lower")),
        (-90, Variation((A,), 0, 4)),
    ],
)
def test_a_stopped_iteration_counts_only_if_it_found_a_better_move(score_of_b, expected):
    def value(depth, move):
        return {A: 0}.get(move, -5) if depth < 5 else {B: score_of_b}.get(move, -50)

    assert deepen(KnownSearcher(value, stop_at=5)) == [expected]


def test_a_stopped_iteration_does_not_claim_that_we_are_mated():
    searcher = KnownSearcher(lambda depth, move: 2 - MATE if depth == 2 and move != D else 0, 2)
    assert deepen(searcher) == [Variation((A,), 0, 1)]


def test_a_stopped_multipv_search_keeps_all_its_lines():
    lines = deepen(KnownSearcher(lambda _, move: -MOVES.index(move), stop_at=5), line_count=3)
    assert [(line.move, line.depth) for line in lines] == [(A, 2), (B, 2), (C, 1)]


def test_a_game_is_not_held_up_by_a_mate_that_is_certain():
    [line] = deepen(KnownSearcher(lambda *_: MATE - 3), clock=10_000)
    assert 3 < line.depth < 20


@pytest.mark.parametrize(
    ("fen", "pv", "length"),
    [
        (chess.STARTING_FEN, "e2e4 e7e5 e4e5 g8f6", 2),
        (chess.STARTING_FEN, "e2e4 0000 d2d4", 1),
        (chess.STARTING_FEN, "f2f3 e7e5 g2g4 d8h4 e1f2", 4),
        (chess.STARTING_FEN, "g1f3 g8f6 f3g1 f6g8 " * 3, 8),
        ("7k/8/6K1/8/8/8/8/5Q2 w - - 0 1", "f1f7 h8g8", 1),
        ("7k/8/8/8/8/8/8/KR6 w - - 98 90", "b1b2 h8h7 b2b3", 2),
    ],
)
def test_a_pv_ends_at_an_illegal_move_or_with_the_game(fen, pv, length):
    board, moves = chess.Board(fen), [chess.Move.from_uci(text) for text in pv.split()]
    assert playable_part(board, moves) == tuple(moves[:length])
    assert board.fen() == fen
