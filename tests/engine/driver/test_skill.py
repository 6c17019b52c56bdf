import random
from collections import Counter

import chess
import pytest

from keelback import Engine, Limits
from keelback.engine.core.scores import MATE
from keelback.engine.driver.skill import ELO_ANCHORS, FULL_STRENGTH, HIGHEST_ELO, LOWEST_ELO, Skill
from keelback.engine.driver.variation import Variation

KIWIPETE_LATER = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 15"


def picks(level, scores):
    lines = [Variation((), score, 1) for score in scores]
    rng = random.Random(1)
    return Counter(
        Skill(level).effort(chess.Board(KIWIPETE_LATER)).choose(lines, rng).score
        for _ in range(1000)
    )


def test_ratings_rise_with_the_level_and_meet_the_anchors():
    levels = [Skill.from_elo(elo).level for elo in range(LOWEST_ELO, HIGHEST_ELO + 1)]
    assert levels == sorted(set(levels))
    assert levels[-1] < FULL_STRENGTH
    assert all(Skill.from_elo(elo).level == pytest.approx(level) for level, elo in ELO_ANCHORS)


def test_small_mistakes_are_commoner_than_large_ones_and_fade_with_the_level():
    weak, middling, strong = (picks(level, [0, -40, -300]) for level in (0, 10, 19))
    assert weak[0] > weak[-40] > weak[-300] > 0
    assert weak[0] < middling[0] < strong[0]
    assert strong[-300] == 0


def test_a_mate_that_is_seen_is_neither_delayed_nor_walked_into():
    assert set(picks(0, [MATE - 1, MATE - 3, 0])) == {MATE - 1}
    assert set(picks(0, [-200, 2 - MATE])) == {-200}


def test_a_weak_level_searches_little_and_keeps_other_limits():
    assert Engine(hash_mb=1, skill_level=0).search(KIWIPETE_LATER, Limits()).nodes < 5000
    assert Engine(hash_mb=1, skill_level=19).search(chess.Board(), Limits(depth=2)).depth == 2


@pytest.mark.parametrize("level", [0, 5])
def test_a_weak_level_opens_sensibly_and_with_variety(level):
    board = chess.Board()
    board.push_san("e4")
    engine = Engine(hash_mb=1, skill_level=level, seed=1)
    replies = {board.san(engine.search(board, Limits()).move) for _ in range(30)}
    assert len(replies) > 1
    assert replies <= {"e5", "c5", "e6", "c6", "d5", "d6", "Nc6", "Nf6", "g6"}


@pytest.mark.parametrize(("level", "piece"), [(0, "Q"), (3, "Q"), (3, "R")])
def test_a_weak_level_mates_a_bare_king(level, piece):
    board = chess.Board(f"8/8/8/4k3/8/8/8/K{piece}6 w - - 0 1")
    weak, defender = Engine(hash_mb=1, skill_level=level, seed=1), Engine(hash_mb=1)
    while not board.is_game_over(claim_draw=True):
        board.push((weak if board.turn else defender).search(board, Limits(nodes=50_000)).move)
    assert board.is_checkmate()


def test_a_seed_and_a_new_game_each_repeat_the_choices():
    def moves(engine):
        return [engine.search(KIWIPETE_LATER, Limits(depth=2)).move for _ in range(12)]

    engine = Engine(hash_mb=1, elo=LOWEST_ELO, seed=7)
    first = moves(engine)
    engine.new_game()
    assert first == moves(engine) == moves(Engine(hash_mb=1, elo=LOWEST_ELO, seed=7))
    assert first != moves(Engine(hash_mb=1, elo=LOWEST_ELO, seed=8))
