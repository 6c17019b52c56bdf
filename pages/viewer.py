"""Games as one self-contained web page.

The page is `page_start()` and then `game_script()` for each game. HTML needs no closing tags, so
the games can be written as they are finished. viewer.js reads them and does all the drawing.
"""

import html
import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template

import chess
import chess.svg
from chess.engine import Score

from ..formats.notation import numbered, score_text, winning_chances

VERSION = 1

Fields = dict[str, object]


def page_start(introduction: str = "") -> str:
    """`introduction` is HTML, to stand above the games."""

    def asset(name: str) -> str:
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    return Template(asset("viewer.html")).substitute(
        version=VERSION,
        style=asset("viewer.css"),
        script=asset("viewer.js"),
        pieces="".join(chess.svg.PIECES.values()),
        introduction=introduction,
    )


def game_script(name: str, fields: Fields) -> str:
    # With no "<" in it, no name or comment can end the script element.
    data = json.dumps(fields, separators=(",", ":")).replace("<", "\\u003c")
    attributes = f'class="game" type="application/json" data-name="{html.escape(name)}"'
    return f"<script {attributes}>{data}</script>\n"


def start_fields(board: chess.Board) -> Fields:
    return {"label": "Start", "fen": board.board_fen(), "squares": []}


def move_fields(board: chess.Board, move: chess.Move) -> Fields:
    """For a move of the game itself."""
    return steps(board, [move])[0] | {
        "number": board.fullmove_number,
        "side": chess.COLOR_NAMES[board.turn],
        "san": board.san(move),
    }


def score_fields(for_white: Score) -> Fields:
    return {"score": score_text(for_white), "chances": round(winning_chances(for_white), 3)}


def steps(board: chess.Board, moves: Sequence[chess.Move]) -> list[Fields]:
    """Each move with the board after it, so that the page needs no rules of chess."""
    board = board.copy(stack=False)
    line: list[Fields] = []
    for move in moves:
        label = numbered(board, move) if board.turn == chess.WHITE or not line else board.san(move)
        board.push(move)
        squares = [move.from_square, move.to_square] if move else []
        line.append({"label": label, "fen": board.board_fen(), "squares": squares})
    return line
