"""Which thread's move to play. Each votes by its depth and its score."""

from collections import Counter
from collections.abc import Sequence

import chess

from ..core.params import VOTE_OF_WORST_SCORE
from ..core.scores import PROVEN_BOUND
from .variation import Variation


def vote(lines: Sequence[Variation]) -> Variation:
    """The main thread's line comes first, and wins a tie."""
    if proofs := [line for line in lines if abs(line.score) >= PROVEN_BOUND]:
        # A proof outweighs any vote: the quickest win, or else the surest knowledge of a loss.
        return max(proofs, key=lambda line: (line.score > 0, abs(line.score)))
    worst = min(line.score for line in lines)
    votes: Counter[chess.Move] = Counter()
    for line in lines:
        votes[line.move] += (line.score - worst + VOTE_OF_WORST_SCORE) * line.depth
    return max(lines, key=lambda line: votes[line.move])
