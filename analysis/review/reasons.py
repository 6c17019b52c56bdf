"""Why a move is bad, in a sentence: the mate or the material that the engine's lines show."""

from collections import Counter
from collections.abc import Sequence

import chess

from ...engine.driver.wdl import PAWNS_WORTH
from .analyst import Assessment
from .judgement import allows_mate, centipawns_lost, misses_mate

TRUSTED_PLIES = 8  # the far end of an engine's line is little more than a guess
REPLY_PLIES = 3
# Material is not the reason if the score has hardly moved: then there is compensation for it.
LEAST_CENTIPAWNS_FOR_A_PAWN = 30
NUMBERS = ("a", "two", "three", "four", "five", "six", "seven", "eight")

# Every reason has this form, so that a later review can tell it from the user's own words.
REASON = r"It\s+(?:allows|misses|loses)\s[a-z\d,\s]+:(?:\s+[A-Za-h][\w=+#-]+)+\."


class _Trade:
    """What the player to move wins and loses along a line, up to where the captures end."""

    def __init__(self, start: chess.Board, line: Sequence[chess.Move]) -> None:
        board, self.plies = start.copy(stack=False), 0
        self.lead = _lead(board, start.turn)
        before = self.lead.copy()
        for ply, move in enumerate(line, 1):
            changes_material = board.is_capture(move) or move.promotion
            if ply > TRUSTED_PLIES and not changes_material:
                break
            board.push(move)
            is_cut_short = ply == len(line) and board.is_attacked_by(board.turn, move.to_square)
            if changes_material and not is_cut_short:
                lead = _lead(board, start.turn)
                if _worth(lead) != _worth(self.lead):
                    self.lead, self.plies = lead, ply
        self.lead.subtract(before)
        self.worth = _worth(self.lead)

    def in_words(self) -> str:
        """From the side that comes off worse, as in "a rook for a knight and a pawn"."""
        larger, smaller = +self.lead, -self.lead
        if self.worth < 0:
            larger, smaller = smaller, larger
        for one, other in (chess.KNIGHT, chess.BISHOP), (chess.BISHOP, chess.KNIGHT):
            swapped = min(larger[one], smaller[other])
            larger[one] -= swapped
            smaller[other] -= swapped
        return " for ".join(filter(None, [_listed(+larger), _listed(+smaller)]))


def reason_for(board: chess.Board, best: Assessment, played: Assessment) -> str:
    """Both lines start from `board`, and are scored for its player. It may be empty."""

    def after_the_move(plies: int) -> str:
        return " ".join(_san(board, played.pv[: plies + 1])[1:])

    def instead(plies: int) -> str:
        return " ".join(_san(board, best.pv[:plies]))

    if misses_mate(best.score, played.score):
        return f"It misses mate in {best.score.mate()}: {instead(TRUSTED_PLIES + 1)}."
    if len(played.pv) < 2:
        return ""
    if allows_mate(best.score, played.score):
        return f"It allows mate in {(-played.score).mate()}: {after_the_move(TRUSTED_PLIES + 1)}."
    real, possible = _Trade(board, played.pv), _Trade(board, best.pv)
    pawns = possible.worth - real.worth
    if 0 < pawns * LEAST_CENTIPAWNS_FOR_A_PAWN <= centipawns_lost(best.score, played.score):
        if real.worth < 0 and -real.worth >= possible.worth:
            return f"It loses {real.in_words()}: {after_the_move(real.plies - 1)}."
        if possible.worth > 0:
            return f"It misses the win of {possible.in_words()}: {instead(possible.plies)}."
    return f"It allows a strong reply: {after_the_move(REPLY_PLIES)}."


def _lead(board: chess.Board, colour: chess.Color) -> Counter[chess.PieceType]:
    def count(kind: chess.PieceType, side: chess.Color) -> int:
        return board.pieces_mask(kind, side).bit_count()

    return Counter({kind: count(kind, colour) - count(kind, not colour) for kind in PAWNS_WORTH})


def _worth(pieces: Counter[chess.PieceType]) -> int:
    return sum(PAWNS_WORTH[kind] * count for kind, count in pieces.items())


def _listed(pieces: Counter[chess.PieceType]) -> str:
    names = [
        f"{NUMBERS[min(count, len(NUMBERS)) - 1]} {chess.piece_name(kind)}{'s' * (count > 1)}"
        for kind, count in sorted(pieces.items(), reverse=True)
    ]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _san(start: chess.Board, line: Sequence[chess.Move]) -> list[str]:
    board = start.copy(stack=False)
    return [board.san_and_push(move) for move in line]
