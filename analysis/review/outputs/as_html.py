"""A review, for the web page."""

import re

import chess
import chess.pgn

from ....formats.comments import comments_of
from ....pages import viewer
from ....pages.viewer import Fields
from ..report import Totals
from ..reviewed import ReviewedMove, game_title, summary_rows
from .output import Form, NumberedReview

_COMMAND = re.compile(r"\[%[^\[\]]*\]")  # such as [%clk 0:03:00], which is not meant for readers
MOVE_GLYPHS = {1: "!", 2: "?", 3: "!!", 4: "??", 5: "!?", 6: "?!"}
OTHER_GLYPHS = {
    **{7: "□", 10: "=", 13: "∞", 14: "⩲", 15: "⩱", 16: "±", 17: "∓", 18: "+-", 19: "-+"},
    **{22: "⨀", 23: "⨀", 32: "⟳", 33: "⟳", 36: "↑", 37: "↑", 40: "→", 41: "→", 44: "=∞", 45: "=∞"},
    **{132: "⇆", 133: "⇆", 138: "⊕", 139: "⊕", 140: "∆", 146: "N"},
}


class PageForm(Form):
    def start(self) -> str:
        return viewer.page_start()

    def game(self, entry: NumberedReview) -> str:
        review, game = entry.review, entry.review.game
        start = viewer.start_fields(game.board()) | viewer.score_fields(review.start_score.white())
        start["remark"] = _remark(game)
        moves = zip(game.mainline(), review.moves, strict=True)
        facts = [game.headers.get(tag, "").replace(".??", "") for tag in ("Event", "Site", "Date")]
        fields: Fields = {
            "title": game_title(game.headers),
            "details": " · ".join(fact for fact in [*facts, entry.opening] if fact.strip("?")),
            "credit": self.credit,
            "summary": summary_rows(review),
            "side": chess.COLOR_NAMES[entry.sides[0]],
            "positions": [start, *(_position(node, reviewed) for node, reviewed in moves)],
        }
        return viewer.game_script(f"{entry.number}. {fields['title']}", fields)

    def end(self, totals: Totals) -> str:
        if totals.games < 2:
            return ""
        tables = "".join(
            f'<div class="card">{viewer.table_html(rows)}</div>' for rows in totals.tables()
        )
        caption = viewer.text_html(totals.caption())
        return f'<section id="report"><h2>{caption}</h2>{tables}</section>\n'


class _WithGlyphs(chess.pgn.StringExporter):
    def visit_nag(self, nag: int) -> None:
        if nag in MOVE_GLYPHS:
            self.current_line = self.current_line.rstrip()
        self.write_token(f"{_glyph(nag)} ")


def _glyph(nag: int) -> str:
    return MOVE_GLYPHS.get(nag) or OTHER_GLYPHS.get(nag) or f"${nag}"


def _position(node: chess.pgn.ChildNode, reviewed: ReviewedMove) -> Fields:
    board, move = reviewed.board, reviewed.move
    own_mark = "".join(map(_glyph, sorted(node.nags & MOVE_GLYPHS.keys())))
    fields = viewer.move_fields(board, move) | viewer.score_fields(reviewed.score.white())
    fields |= {"remark": _remark(node), "mark": own_mark or reviewed.mark}
    if reviewed.mark:
        fields |= {"kind": reviewed.verdict or "only", "badge": reviewed.mark}
        fields["comment"] = reviewed.comment
    if reviewed.better_line:
        line = viewer.steps(board, reviewed.better_line)
        fields["better"] = viewer.score_fields(reviewed.best_score.white()) | {"line": line}
    if reviewed.refutation:
        after = board.copy()
        after.push(move)
        line = viewer.steps(after, reviewed.refutation)
        fields["refutation"] = viewer.score_fields(reviewed.score.white()) | {"line": line}
    if reviewed.verdict:
        fields["legal"] = viewer.legal_moves(board)
        fields["good"] = [viewer.steps(board, [good])[0] for good in reviewed.good_moves]
    return fields


def _remark(node: chess.pgn.GameNode) -> str:
    """What the user wrote about this move: their signs, their comments, then their variations."""
    signs = map(_glyph, sorted(node.nags - MOVE_GLYPHS.keys()))
    others = node.parent.variations[1:] if node.parent else []
    variations = [other.accept(_WithGlyphs(columns=None)) for other in others]
    text = " ".join([*signs, *comments_of(node), *(f"({variation})" for variation in variations)])
    return " ".join(re.sub(r"\{\s*\}", "", _COMMAND.sub("", text)).split())
