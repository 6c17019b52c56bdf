import random
from collections import Counter

import chess

from keelback import Engine, Limits
from keelback.engine.core.scores import MATE
from keelback.engine.driver.skill import ELO_ANCHORS, FULL_STRENGTH, HIGHEST_ELO, LOWEST_ELO, Skill
from keelback.engine.driver.variation import Variation


def picks(level, scores):
    lines = [Variation((), score, 1) for score in scores]
    rng = random.Random(1)
    return Counter(Skill(level).choose(lines, rng).score for _ in range(1000))


def test_ratings_rise_with_the_level_and_meet_the_anchors():
    levels = [Skill.from_elo(elo).level for elo in range(LOWEST_ELO, HIGHEST_ELO + 1)]
    assert levels == sorted(set(levels))
    assert levels[-1] < FULL_STRENGTH
    assert all(Skill.from_elo(elo).level == level for level, elo in ELO_ANCHORS)


def test_small_mistakes_are_commoner_than_large_ones_and_fade_with_the_level():
    weak, middling, strong = (picks(level, [0, -40, -300]) for level in (0, 10, 19))
    assert weak[0] > weak[-40] > weak[-300] > 0
    assert weak[0] < middling[0] < strong[0]
    assert strong[-300] == 0


def test_a_mate_that_is_seen_is_neither_delayed_nor_walked_into():
    assert set(picks(0, [MATE - 1, MATE - 3, 0])) == {MATE - 1}
    assert set(picks(0, [-200, 2 - MATE])) == {-200}


def test_a_weak_level_searches_little_and_keeps_other_limits():
    assert Engine(hash_mb=1, skill_level=0).search(chess.Board(), Limits()).nodes < 5000
    assert Engine(hash_mb=1, skill_level=19).search(chess.Board(), Limits(depth=2)).depth == 2
