"""Writes a review into its game, beside whatever the user had there."""

import re

import chess.pgn

from ...formats.comments import comments_of, set_comments
from ...formats.pgn_export import game_text
from .judgement import Verdict
from .review import Review, ReviewedMove

MOVE_MARKS = frozenset(range(chess.pgn.NAG_GOOD_MOVE, chess.pgn.NAG_DUBIOUS_MOVE + 1))  # ! to ?!
_OUR_COMMENT = re.compile(
    r"(Inaccuracy|Mistake|Blunder):\s+winning\s+chances\s+fall\s+from\s+\d+%\s+to\s+\d+%\."
)
_LICHESS_COMMENT = re.compile(
    r"(?:\([^()]{1,20}→[^()]{1,20}\)\s+)?"
    r"(?:Inaccuracy|Mistake|Blunder|Checkmate\s+is\s+now\s+unavoidable"
    r"|(?:Lost\s+forced|Not\s+the\s+best)\s+checkmate\s+sequence)\.\s+"
    r"(?:\S{2,9}\s+was\s+best|(?:The\s+b|B)est\s+move\s+was\s+[^\s.]{2,9})\."
)


def forget_earlier_review(game: chess.pgn.Game) -> int:
    """Remove our own verdicts and Lichess's, so that a move has one. Returns how many were its."""
    from_lichess = 0
    for node in game.mainline():
        comments = comments_of(node)
        for name in _OUR_COMMENT.findall(" ".join(comments)):
            node.nags.discard(Verdict[name.upper()].nag)
        if _LICHESS_COMMENT.search(" ".join(comments)):
            from_lichess += 1
            node.nags -= {verdict.nag for verdict in Verdict}
        set_comments(node, [_LICHESS_COMMENT.sub("", _OUR_COMMENT.sub("", c)) for c in comments])
    return from_lichess


def annotated_pgn(review: Review, annotator: str) -> str:
    """Adds to `review.game`, and returns its text."""
    game = review.game
    game.headers.setdefault("Annotator", " ".join(re.findall(r'[^\s"\\]+', annotator)))
    if review.opening:
        game.headers.setdefault("Opening", review.opening.name)
        if review.opening.eco:
            game.headers.setdefault("ECO", review.opening.eco)
    for node, reviewed in zip(game.mainline(), review.moves, strict=True):
        node.set_eval(reviewed.score)
        if reviewed.verdict:
            _mark(node, reviewed, reviewed.verdict)
    return game_text(game)


def _mark(node: chess.pgn.ChildNode, reviewed: ReviewedMove, verdict: Verdict) -> None:
    # A move has one mark, and the user's own comes first.
    if not node.nags & MOVE_MARKS:
        node.nags.add(verdict.nag)
    set_comments(node, [*comments_of(node), reviewed.comment()])

    first, *rest = reviewed.better_line
    if not node.parent.has_variation(first):
        better = node.parent.add_variation(first)
        better.set_eval(reviewed.best_score)
        better.add_line(rest)
