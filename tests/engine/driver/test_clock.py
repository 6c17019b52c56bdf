"""The clock's arithmetic, on simulated time."""

import math
from types import SimpleNamespace

import chess
import pytest
from hypothesis import given
from hypothesis import strategies as st

from keelback import Limits
from keelback.engine.driver import control
from keelback.engine.driver.clock import Clock

OVERHEAD = 0.010
E4, D4 = chess.Move.from_uci("e2e4"), chess.Move.from_uci("d2d4")


def clock_for(**limits):
    return Clock(Limits(**limits), OVERHEAD)


@given(
    clock=st.floats(-1, 10_000),
    increment=st.floats(-1, 10_000),
    moves_to_go=st.none() | st.integers(1, 500),
    overhead=st.floats(0, 10),
    iterations=st.lists(st.tuples(st.sampled_from([E4, D4]), st.integers(-32_000, 32_000))),
)
def test_no_limit_reaches_the_flag(clock, increment, moves_to_go, overhead, iterations):
    limits = Clock(Limits(clock=clock, increment=increment, moves_to_go=moves_to_go), overhead)
    for depth, (move, score) in enumerate(iterations, start=1):
        limits.note_iteration(depth, move, score, nodes=10**9, node_share=0)
    assert 0 <= limits.soft <= limits.hard <= max(clock - overhead, 0)


def play(base, increment, session, moves, spend):
    """The clock after each move, when `spend` says how long the engine thinks."""
    clock, readings = base, []
    for move in range(moves):
        moves_to_go = session - move % session if session else None
        clock -= spend(clock_for(clock=clock, increment=increment, moves_to_go=moves_to_go))
        readings.append(clock)
        clock += increment + (base if moves_to_go == 1 else 0)
    return readings


CONTROLS = [(1, 0.01, None), (4, 0.04, None), (2, 0, 40), (2, 0, None), (180, 2, None)]


@pytest.mark.parametrize(("base", "increment", "session"), CONTROLS)
def test_thinking_to_the_hard_limit_on_every_move_never_loses(base, increment, session):
    lag = 0.001
    assert min(play(base, increment, session, 200, lambda limits: limits.hard + lag)) > 0


@pytest.mark.parametrize(("base", "increment", "session"), CONTROLS)
def test_the_time_is_used(base, increment, session):
    overshoot = 1.4  # the last iteration ends after the soft limit
    readings = play(base, increment, session, 40, lambda c: min(c.soft * overshoot, c.hard))
    assert readings[9] > base / 2
    assert readings[39] < base / 2


@pytest.mark.parametrize("clock", [0, -0.04, 0.001])
def test_an_empty_clock_means_at_once(clock):
    assert clock_for(clock=clock, increment=0.01).hard == 0


def test_the_overhead_does_not_cancel_a_small_increment():
    assert clock_for(clock=0.1, increment=0.01).soft > 0.005


def test_moves_to_go():
    assert 0.25 < clock_for(clock=0.5, moves_to_go=1).hard < 0.5 - OVERHEAD
    assert clock_for(clock=0.5, moves_to_go=8).soft < 0.5 / 8
    assert clock_for(clock=0.5, moves_to_go=8).hard < 0.5 / 2


def test_the_increment_is_not_spent_before_it_arrives():
    assert clock_for(clock=0.08, increment=5).hard < 0.08 - OVERHEAD


def test_a_fixed_time_is_spent_in_full_and_the_first_limit_wins():
    assert clock_for(time=1).soft == clock_for(time=1).hard == 1 - OVERHEAD
    assert clock_for(time=0.1, clock=1000).hard == 0.1 - OVERHEAD
    assert clock_for(time=100, clock=1).hard < 1
    assert clock_for(depth=5).hard == math.inf


def soft_limit_after(last_move=E4, last_score=20, node_share=0.8, nodes=10_000):
    clock = clock_for(clock=60)
    for depth in range(1, 12):
        clock.note_iteration(depth, E4, 20, nodes, node_share)
    clock.note_iteration(12, last_move, last_score, nodes, node_share)
    return clock.soft


def test_doubt_earns_more_time():
    calm = soft_limit_after()
    assert soft_limit_after(last_move=D4) > calm
    assert soft_limit_after(last_score=-20) > calm > soft_limit_after(last_score=60)
    assert soft_limit_after(node_share=0.3) > calm > soft_limit_after(node_share=0.98)


def test_a_large_search_is_made_up_for_being_calmer():
    small = soft_limit_after()
    assert soft_limit_after(nodes=0) == small < soft_limit_after(nodes=50_000)
    # Left alone, it spends 0.65 of its allowance where a small one spends 0.95.
    for nodes in 300_000, 10**10:
        assert 0.85 < 0.65 * soft_limit_after(nodes=nodes) / small < 0.95


@pytest.fixture
def now(monkeypatch):
    """A clock that moves only when the test sets its `seconds`."""
    fake = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(control, "perf_counter", lambda: fake.seconds)
    return fake


def test_time_counts_from_the_ponder_hit(now):
    search, clock = control.Control(pondering=True), clock_for(time=0.2)
    now.seconds = 50
    assert not search.is_over(clock)
    search.ponderhit()
    now.seconds = 50.15
    assert not search.is_over(clock)
    now.seconds = 50.2
    assert search.is_over(clock)


def test_a_long_ponder_starts_no_new_iteration_but_may_finish_one(now):
    search, clock = control.Control(pondering=True), clock_for(clock=60)
    now.seconds = 50
    assert not search.has_thought_enough(clock)
    search.ponderhit()
    assert search.has_thought_enough(clock) and not search.is_over(clock)
    now.seconds += clock.soft
    assert search.is_over(clock)
