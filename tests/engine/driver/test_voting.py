import chess
import pytest

from keelback.engine.core.scores import MATE
from keelback.engine.driver.variation import Variation
from keelback.engine.driver.voting import vote


@pytest.mark.parametrize(
    ("lines", "winner"),
    [
        ([("e2e4", 20, 12), ("d2d4", 20, 12)], 0),
        ([("e2e4", 20, 12), ("d2d4", 35, 12)], 1),
        ([("e2e4", 25, 12), ("d2d4", 20, 11), ("d2d4", 20, 12)], 1),
        ([("e2e4", 900, 20), ("e2e4", MATE - 9, 12), ("d2d4", MATE - 5, 8)], 2),
        ([("e2e4", -900, 12), ("d2d4", 9 - MATE, 14)], 1),
    ],
)
def test_votes(lines, winner):
    lines = [Variation((chess.Move.from_uci(move),), *rest) for move, *rest in lines]
    assert vote(lines) is lines[winner]
