"""A review, for the web page."""

import re

import chess
import chess.pgn

from ...formats.comments import comments_of
from ...formats.notation import score_text
from ...pages.viewer import Fields, game_script, move_fields, score_fields, start_fields, steps
from .review import Review, ReviewedMove

_COMMAND = re.compile(r"\[%[^\[\]]*\]")  # such as [%clk 0:03:00], which is not meant for readers


def game_html(review: Review, number: int, credit: str) -> str:
    game = review.game
    start = start_fields(game.board()) | score_fields(review.start_score.white())
    start["remark"] = _remark(game)
    moves = zip(game.mainline(), review.moves, strict=True)
    facts = [game.headers.get(name, "").replace(".??", "") for name in ("Event", "Site", "Date")]
    fields: Fields = {
        "title": review.title(),
        "details": " · ".join(fact for fact in [*facts, review.opening_name()] if fact.strip("?")),
        "credit": credit,
        "summary": review.summaries(),
        "positions": [start, *(_position(node, reviewed) for node, reviewed in moves)],
    }
    return game_script(f"{number}. {review.title()}", fields)


def _position(node: chess.pgn.ChildNode, reviewed: ReviewedMove) -> Fields:
    board = reviewed.board
    fields = move_fields(board, reviewed.move) | score_fields(reviewed.score.white())
    fields["remark"] = _remark(node)
    if reviewed.verdict:
        fields["verdict"] = reviewed.verdict.name.lower()
        fields["mark"] = reviewed.verdict.mark
        fields["comment"] = reviewed.comment()
    if reviewed.better_line:
        line = steps(board, reviewed.better_line)
        fields["better"] = {"score": score_text(reviewed.best_score.white()), "line": line}
    return fields


def _remark(node: chess.pgn.GameNode) -> str:
    """What the user wrote about this move: their comments, then their variations."""
    others = node.parent.variations[1:] if node.parent else []
    variations = [other.accept(chess.pgn.StringExporter(columns=None)) for other in others]
    text = " ".join([*comments_of(node), *(f"({variation})" for variation in variations)])
    return " ".join(re.sub(r"\{\s*\}", "", _COMMAND.sub("", text)).split())
