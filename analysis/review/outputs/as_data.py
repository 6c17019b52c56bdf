"""A review for other programs: all of it as JSON, the totals as CSV, and the errors as EPD."""

import csv
import io
import json
import re

import chess
from chess.engine import PovScore

from ....common.terminal import printable
from ....formats.notation import numbered
from ..report import Totals, summary_record
from ..reviewed import ReviewedMove, Summary, game_title, player_name
from .output import Form, NumberedReview

JSON_VERSION = 1
_FORMULA = re.compile(r"(^|[;\t])(\s*[=+\-@])")  # some spreadsheets split cells at ; as well
_UNSAFE_IN_EPD = str.maketrans('";\\', "',/")  # programs do not agree on how to escape them


class JsonForm(Form):
    _separator = ""

    def start(self) -> str:
        return f'{{"version": {JSON_VERSION}, "credit": {json.dumps(self.credit)}, "games": [\n'

    def game(self, entry: NumberedReview) -> str:
        review, tags = entry.review, entry.review.game.headers
        fields: dict[str, object] = {
            "number": entry.number,
            "tags": dict(tags),
            "eco": review.eco,
            "opening": review.opening,
            **{
                chess.COLOR_NAMES[side]: {"name": player_name(tags, side)}
                | summary_record(Summary().add(review.moves_of(side)))
                for side in chess.COLORS
            },
            "moves": list(map(_move_fields, review.moves)),
        }
        separator, self._separator = self._separator, ",\n"
        return separator + json.dumps(fields)

    def end(self, totals: Totals) -> str:
        return f'\n], "report": {json.dumps(totals.records(), indent=1)}}}\n'


class CsvForm(Form):
    def end(self, totals: Totals) -> str:
        records, text = totals.records(), io.StringIO()
        writer = csv.DictWriter(text, list(records[0]))
        writer.writeheader()
        for record in records:
            writer.writerow(
                record | {"name": _FORMULA.sub(r"\1'\2", printable(str(record["name"])))}
            )
        return "\N{BYTE ORDER MARK}" + text.getvalue()  # without it Excel reads a code page


class PuzzleForm(Form):
    def game(self, entry: NumberedReview) -> str:
        errors = [m for m in entry.review.moves if m.verdict and m.board.turn in entry.sides]
        return "".join(_puzzle(entry, each) for each in errors)


def _puzzle(entry: NumberedReview, error: ReviewedMove) -> str:
    """`Board.epd` takes operations in one way in python-chess 1, and in another in 2."""
    board = error.board
    operations = {
        "bm": " ".join(map(board.san, error.good_moves)),
        "am": board.san(error.move),
        "id": _quoted(f"game {entry.number}, {numbered(board, error.move)}{error.mark}"),
        "c0": _quoted(game_title(entry.review.game.headers)),
        "c1": _quoted(error.comment),
        "hmvc": board.halfmove_clock,
        "fmvn": board.fullmove_number,
    }
    return board.epd() + "".join(f" {code} {value};" for code, value in operations.items()) + "\n"


def _quoted(text: str) -> str:
    return f'"{printable(text).translate(_UNSAFE_IN_EPD)}"'


def _move_fields(each: ReviewedMove) -> dict[str, object]:
    return {
        "fen": each.board.fen(),
        "move": each.move.uci(),
        "san": each.board.san(each.move),
        "score": _score_fields(each.score),
        "best_score": _score_fields(each.best_score),
        "verdict": each.verdict,
        "reason": each.reason,
        "is_only_move": each.is_only_move,
        "accuracy": round(each.accuracy, 1),
        "phase": each.phase,
        "clock": each.clock,
        **{
            name: [move.uci() for move in getattr(each, name)]
            for name in ("better_line", "refutation", "good_moves")
        },
    }


def _score_fields(score: PovScore) -> dict[str, int | None]:
    return {"cp": score.white().score(), "mate": score.white().mate()}
