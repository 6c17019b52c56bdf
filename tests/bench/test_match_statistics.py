"""Elo, the SPRT and ratings: against fastchess's figures, and against simulated matches."""

import math
import random
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keelback.bench.match.plot import elo_curve
from keelback.bench.match.standings import GameRecord, Standings
from keelback.bench.stats.elo import estimate, score_from_elo
from keelback.bench.stats.ratings import fit_ratings
from keelback.bench.stats.sprt import Sprt

pentanomials = st.lists(st.integers(0, 3) | st.integers(0, 10**6), min_size=5, max_size=5)


def simulated_pair(rng, elo, draw_rate=0.4, opening_bias=0.12):
    """Half-points from two games whose expected score is `elo`'s, on a lopsided opening."""
    half_points = 0
    for bias in (opening_bias, -opening_bias):
        win = score_from_elo(elo) + bias - draw_rate / 2
        luck = rng.random()
        half_points += (luck < win) + (luck < win + draw_rate)
    return half_points


def simulated_pairs(rng, elo, count):
    outcomes = [simulated_pair(rng, elo) for _ in range(count)]
    return [outcomes.count(half_points) for half_points in range(5)]


def sprt_pass_rate(sprt, elo, runs, seed=1):
    rng = random.Random(seed)
    passes = 0
    for _ in range(runs):
        pairs = [0] * 5
        while not (accepted := sprt.accepted(sprt.llr(pairs))):
            pairs[simulated_pair(rng, elo)] += 1
        passes += accepted == "H1"
    return passes / runs


# The figures in the next two tests are those that fastchess publishes in its own tests.
@pytest.mark.parametrize(
    ("pairs", "elo", "margin", "normalized", "los"),
    [
        ([34, 54, 63, 64, 75], 55.58, 27.65, 57.94, 1.0),
        ([332, 433, 498, 333, 334], -8.64, 10.33, -9.17, 0.0505),
    ],
)
def test_elo_agrees_with_fastchess(pairs, elo, margin, normalized, los):
    result = estimate(pairs)
    figures = result.elo, result.margin, result.normalized_elo, 100 * result.los
    assert figures == pytest.approx((elo, margin, normalized, 100 * los), abs=0.006)


@pytest.mark.parametrize(
    ("pairs", "sprt", "llr"),
    [
        ([365, 16618, 36229, 16974, 390], Sprt(0, 2, "normalized"), 2.25),
        ([127, 4883, 10712, 5150, 104], Sprt(-1.75, 0.25, "normalized"), 3.01),
        ([0, 0, 0, 0, 5550], Sprt(0, 5, "normalized"), 111.82),
        ([223, 9863, 21279, 10037, 246], Sprt(0.5, 2.5), -3.07),
        ([871, 26175, 55983, 26678, 821], Sprt(0, 2), -4.98),
    ],
)
def test_the_llr_agrees_with_fastchess(pairs, sprt, llr):
    assert sprt.llr(pairs) == pytest.approx(llr, abs=0.006, rel=0.0003)


def test_the_bounds_are_walds():
    assert Sprt(0, 5).bounds == pytest.approx((-2.94, 2.94), abs=0.005)
    assert Sprt(0, 5, alpha=0.05, beta=0.1).bounds == pytest.approx((-2.25, 2.89), abs=0.005)


def test_the_sprt_errs_about_as_often_as_it_promises():
    sprt = Sprt(0, 50)
    assert 0.015 < sprt_pass_rate(sprt, elo=0, runs=300) < 0.08
    assert 0.015 < 1 - sprt_pass_rate(sprt, elo=50, runs=300) < 0.08


def test_the_interval_holds_the_true_elo_19_times_in_20():
    rng = random.Random(1)
    results = [estimate(simulated_pairs(rng, 30, 100)) for _ in range(1000)]
    assert 930 <= sum(result.low < 30 < result.high for result in results) <= 970


@given(pentanomials, st.sampled_from([("logistic", 5), ("logistic", 1000), ("normalized", 100)]))
def test_swapping_the_engines_negates_the_llr(pairs, model_and_bound):
    model, bound = model_and_bound
    llr = Sprt(0, bound, model).llr(pairs)
    assert math.isfinite(llr)
    assert Sprt(-bound, 0, model).llr(pairs[::-1]) == pytest.approx(-llr, rel=1e-4, abs=1e-3)


def test_results_with_no_variance_claim_no_interval():
    assert estimate([0] * 5) is None
    assert (estimate([0, 0, 9, 0, 0]).elo, estimate([0, 0, 9, 0, 0]).margin) == (0, None)
    assert estimate([0, 0, 0, 0, 9]).elo == math.inf
    assert Sprt(0, 5).accepted(Sprt(0, 5).llr([0, 0, 0, 0, 9])) is None


def test_two_ratings_are_the_elo_of_the_match():
    pairs = [332, 433, 498, 333, 334]
    first, second = fit_ratings(2, {(0, 1): pairs})
    assert first.elo - second.elo == pytest.approx(estimate(pairs).elo, abs=0.01)
    assert first.margin + second.margin == pytest.approx(estimate(pairs).margin, abs=0.02)


def test_ratings_find_the_true_strengths_19_times_in_20():
    rng = random.Random(1)
    truth = [50, 10, -20, -40]
    hits = 0
    for _ in range(150):
        results = {
            (a, b): simulated_pairs(rng, truth[a] - truth[b], 50)
            for a, b in combinations(range(4), 2)
        }
        ratings = zip(fit_ratings(4, results), truth, strict=True)
        hits += sum(abs(rating.elo - true) < rating.margin for rating, true in ratings)
    assert 0.92 < hits / 600 < 0.98


@given(st.lists(pentanomials, min_size=3, max_size=3))
def test_ratings_are_finite_and_average_zero(results):
    ratings = fit_ratings(3, dict(zip(combinations(range(3), 2), results, strict=True)))
    assert sum(rating.elo for rating in ratings) == pytest.approx(0, abs=0.01)
    assert all(math.isfinite(rating.margin) for rating in ratings)


@given(st.permutations(range(5)))
def test_games_are_paired_by_number_in_whatever_order_they_end(order):
    outcomes = ["1-0", "0-1", "1/2-1/2", "1-0", "1-0"]
    standings = Standings(2, [(0, 1)])
    for index in order:
        standings.add(
            GameRecord(index + 1, index % 2, 1 - index % 2, outcomes[index], None, 1, 0, 0)
        )
    first, second = standings.totals
    assert (first.wins, first.draws, first.losses, first.pairs) == (3, 1, 1, [0, 1, 0, 0, 1])
    assert second.pairs == first.pairs[::-1]


def test_the_plotted_curve_ends_at_the_result():
    result = estimate([0, 1001, 1001, 2002, 0])
    *_, last = elo_curve([1, 2, 3, 3] * 1001)
    assert last == (8008, result.elo, result.low, result.high)
