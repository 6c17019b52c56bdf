"""Writes a review into its game, beside whatever the user had there, and takes one out again."""

import re

import chess.pgn

from ....formats.comments import comments_of, set_comments
from ....formats.pgn_export import game_text
from ..judgement import NAGS, Verdict
from ..reasons import REASON
from ..reviewed import ONLY_MOVE, ReviewedMove
from .output import Form, NumberedReview

MOVE_MARKS = frozenset(range(chess.pgn.NAG_GOOD_MOVE, chess.pgn.NAG_DUBIOUS_MOVE + 1))  # ! to ?!
OWN_MARK = "[%ownmark]"  # the user had given the move the very mark that we do
_SCORE = re.compile(r"\[%eval\s[^\[\]]*\]")
_FALL = r":\s+winning\s+chances\s+fall\s+from\s+\d+%\s+to\s+\d+%"
_ONLY_MOVE = re.escape(ONLY_MOVE).replace("\\ ", r"\s+")
_OUR_COMMENT = re.compile(
    rf"(?:(Inaccuracy|Mistake|Blunder)(?:{_FALL}\.(?:\s+{REASON})?|\.\s+{REASON})"
    rf"|{_ONLY_MOVE})(\s+{re.escape(OWN_MARK)})?"
)
_LICHESS_COMMENT = re.compile(
    r"(?:\([^()]{1,20}→[^()]{1,20}\)\s+)?"
    r"(?:Inaccuracy|Mistake|Blunder|Checkmate\s+is\s+now\s+unavoidable"
    r"|(?:Lost\s+forced|Not\s+the\s+best)\s+checkmate\s+sequence)\.\s+"
    r"(?:\S{2,9}\s+was\s+best|(?:The\s+b|B)est\s+move\s+was\s+[^\s.]{2,9})\."
)


class PgnForm(Form):
    def game(self, entry: NumberedReview) -> str:
        """This adds to the game itself."""
        review, tags = entry.review, entry.review.game.headers
        tags.setdefault("Annotator", " ".join(re.findall(r'[^\s"\\]+', self.annotator)))
        for tag, value in ("Opening", review.opening), ("ECO", review.eco):
            if value:
                tags.setdefault(tag, value)
        for node, reviewed in zip(review.game.mainline(), review.moves, strict=True):
            node.set_eval(reviewed.score)
            if reviewed.mark:
                _mark(node, reviewed)
        return game_text(review.game)

    def unreviewed(self, text: str) -> str:
        return text


def forget_earlier_review(game: chess.pgn.Game) -> int:
    """Remove our own verdicts and Lichess's, so that a move has one. Returns how many were its."""
    from_lichess = 0
    for node in game.mainline():
        comments = comments_of(node)
        for name, is_own in (found for each in comments for found in _OUR_COMMENT.findall(each)):
            if not is_own:
                node.nags.discard(_nag(Verdict(name.lower()) if name else None))
            if name and _is_our_better_line(node.parent.variations[-1]):
                node.parent.variations.pop()
        if _LICHESS_COMMENT.search(" ".join(comments)):
            from_lichess += 1
            node.nags -= set(NAGS.values())
        set_comments(node, [_LICHESS_COMMENT.sub("", _OUR_COMMENT.sub("", c)) for c in comments])
    return from_lichess


def _is_our_better_line(first: chess.pgn.ChildNode) -> bool:
    """It has a score and nothing else. If the user has added to it, it is theirs."""
    if first.is_main_variation() or not _SCORE.fullmatch("".join(comments_of(first))):
        return False
    rest = list(first.mainline())
    return not any(map(comments_of, rest)) and not any(
        node.nags or node.variations[1:] for node in [first, *rest]
    )


def _nag(verdict: Verdict | None) -> int:
    return NAGS[verdict] if verdict else chess.pgn.NAG_GOOD_MOVE


def _mark(node: chess.pgn.ChildNode, reviewed: ReviewedMove) -> None:
    nag = _nag(reviewed.verdict)
    comment = f"{reviewed.comment} {OWN_MARK * (nag in node.nags)}"
    set_comments(node, [*comments_of(node), comment])
    if not node.nags & MOVE_MARKS:  # a move has one mark, and the user's own comes first
        node.nags.add(nag)
    if reviewed.verdict and not node.parent.has_variation(reviewed.better_line[0]):
        better = node.parent.add_variation(reviewed.better_line[0])
        better.set_eval(reviewed.best_score)
        better.add_line(reviewed.better_line[1:])
