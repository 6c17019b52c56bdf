"""A review as one self-contained web page.

The page is `page_start()` and then `game_html()` for each game. HTML needs no closing tags, so
the games can be written as they are finished. page.js reads them and does all the drawing.
"""

import html
import json
import re
from collections.abc import Sequence
from importlib.resources import files
from string import Template

import chess
import chess.pgn
import chess.svg
from chess.engine import PovScore

from ...formats.comments import comments_of
from ..notation import numbered, score_text
from .judgement import winning_chances
from .review import Review, ReviewedMove

VERSION = 1
_COMMAND = re.compile(r"\[%[^\[\]]*\]")  # such as [%clk 0:03:00], which is not meant for readers

Fields = dict[str, object]


def page_start() -> str:
    def asset(name: str) -> str:
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    return Template(asset("page.html")).substitute(
        version=VERSION,
        style=asset("page.css"),
        script=asset("page.js"),
        pieces="".join(chess.svg.PIECES.values()),
    )


def game_html(review: Review, number: int, credit: str) -> str:
    game = review.game
    start: Fields = {"label": "Start", "fen": game.board().board_fen(), "squares": []}
    start |= _scored(review.start_score) | {"remark": _remark(game)}
    moves = zip(game.mainline(), review.moves, strict=True)
    facts = [game.headers.get(name, "").replace(".??", "") for name in ("Event", "Site", "Date")]
    fields = {
        "title": review.title(),
        "details": " · ".join(fact for fact in [*facts, review.opening_name()] if fact.strip("?")),
        "credit": credit,
        "summary": review.summaries(),
        "positions": [start, *(_position(node, reviewed) for node, reviewed in moves)],
    }
    # With no "<" in it, no name or comment can end the script element.
    data = json.dumps(fields, separators=(",", ":")).replace("<", "\\u003c")
    name = html.escape(f"{number}. {review.title()}")
    return f'<script class="game" type="application/json" data-name="{name}">{data}</script>\n'


def _position(node: chess.pgn.ChildNode, reviewed: ReviewedMove) -> Fields:
    board = reviewed.board
    fields = _steps(board, [reviewed.move])[0] | _scored(reviewed.score)
    fields["number"] = board.fullmove_number
    fields["side"] = chess.COLOR_NAMES[board.turn]
    fields["san"] = board.san(reviewed.move)
    fields["remark"] = _remark(node)
    if reviewed.verdict:
        fields["verdict"] = reviewed.verdict.name.lower()
        fields["mark"] = reviewed.verdict.mark
        fields["comment"] = reviewed.comment()
    if reviewed.better_line:
        line = _steps(board, reviewed.better_line)
        fields["better"] = {"score": score_text(reviewed.best_score.white()), "line": line}
    return fields


def _scored(score: PovScore) -> Fields:
    return {"score": score_text(score.white()), "chances": round(winning_chances(score.white()), 3)}


def _steps(board: chess.Board, moves: Sequence[chess.Move]) -> list[Fields]:
    """Each move with the board after it, so that the page needs no rules of chess."""
    board = board.copy()
    steps: list[Fields] = []
    for move in moves:
        label = numbered(board, move) if board.turn == chess.WHITE or not steps else board.san(move)
        board.push(move)
        squares = [move.from_square, move.to_square] if move else []
        steps.append({"label": label, "fen": board.board_fen(), "squares": squares})
    return steps


def _remark(node: chess.pgn.GameNode) -> str:
    """What the user wrote about this move: their comments, then their variations."""
    others = node.parent.variations[1:] if node.parent else []
    variations = [other.accept(chess.pgn.StringExporter(columns=None)) for other in others]
    text = " ".join([*comments_of(node), *(f"({variation})" for variation in variations)])
    return " ".join(re.sub(r"\{\s*\}", "", _COMMAND.sub("", text)).split())
