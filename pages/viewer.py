"""Games as one self-contained web page.

The page is `page_start()` and then `game_script()` for each game. HTML needs no closing tags, so
the games can be written as they are finished. The scripts read them and do all the drawing.
"""

import html
import json
from collections.abc import Sequence
from importlib.resources import files
from string import Template

import chess
import chess.svg
from chess.engine import Score

from ..common.terminal import printable
from ..formats.notation import numbered, score_text, winning_chances

VERSION = 2
SCRIPTS = ("drawing.js", "practice.js", "viewer.js")

Fields = dict[str, object]


def page_start(introduction: str = "") -> str:
    """`introduction` is HTML, to stand above the games."""

    def asset(name: str) -> str:
        return files(__package__).joinpath(name).read_text(encoding="utf-8")

    return Template(asset("viewer.html")).substitute(
        version=VERSION,
        style=asset("viewer.css"),
        script="\n".join(map(asset, SCRIPTS)),
        pieces="".join(chess.svg.PIECES.values()),
        introduction=introduction,
    )


def game_script(name: str, fields: Fields) -> str:
    # With no "<" in it, no name or comment can end the script element.
    data = json.dumps(fields, separators=(",", ":")).replace("<", "\\u003c")
    attributes = f'class="game" type="application/json" data-name="{html.escape(name)}"'
    return f"<script {attributes}>{data}</script>\n"


def text_html(text: str) -> str:
    return html.escape(printable(text))


def table_html(rows: Sequence[Sequence[str]]) -> str:
    """The first row holds the headings."""
    lines: list[str] = []
    for row in rows:
        tag = "td" if lines else "th"
        lines.append("".join(f"<{tag}>{text_html(cell)}</{tag}>" for cell in row))
    return f"<table><tr>{'</tr><tr>'.join(lines)}</tr></table>"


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
        squares = _squares(board, move)
        board.push(move)
        line.append({"label": label, "fen": board.board_fen(), "squares": squares})
        if board.is_checkmate():
            line[-1]["ending"] = f"Checkmate: {chess.COLOR_NAMES[not board.turn].title()} has won."
        elif board.is_stalemate():
            line[-1]["ending"] = "Stalemate: the game is drawn."
    return line


def legal_moves(board: chess.Board) -> list[tuple[chess.Square, chess.Square, str]]:
    """In Chess960 a king may also castle by moving onto its rook."""
    return [
        (move.from_square, target, board.san(move))
        for move in board.legal_moves
        for target in {move.to_square, _squares(board, move)[1]} - {move.from_square}
    ]


def _squares(board: chess.Board, move: chess.Move) -> list[chess.Square]:
    """Where it starts and ends. A king that castles without moving is shown by its rook."""
    if not board.is_castling(move):
        return [move.from_square, move.to_square] if move else []
    rank = chess.square_rank(move.from_square)
    king, rook = (6, 5) if board.is_kingside_castling(move) else (2, 3)
    if chess.square(king, rank) == move.from_square:
        return [move.to_square, chess.square(rook, rank)]
    return [move.from_square, chess.square(king, rank)]
