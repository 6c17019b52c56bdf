"""A review, or the analysis of a position, as text for the terminal."""

from collections.abc import Sequence

import chess
from chess.engine import PovScore

from ...common.table import format_table
from ...formats.notation import numbered, score_text
from .analyst import Assessment
from .review import Review, ReviewedMove

POSITION_LINE_PLIES = 12


def review_text(review: Review, number: int) -> str:
    heading = "\n".join(filter(None, [f"Game {number}: {review.title()}", review.opening_name()]))
    if not review.moves:
        return f"{heading}\nThere are no moves to review.\n"
    moves = "\n".join(map(_move_text, review.moves))
    return f"{heading}\n\n{moves}\n\n{format_table(review.summaries())}\n"


def lines_text(board: chess.Board, lines: Sequence[Assessment]) -> str:
    side = chess.COLOR_NAMES[board.turn].title()
    rows = [f"{side} to move. Scores are for White, at depth {lines[0].depth}."]
    for line in lines:
        score = score_text(PovScore(line.score, board.turn).white())
        rows.append(f"{score:>7}  {board.variation_san(line.pv[:POSITION_LINE_PLIES])}")
    return "\n".join(rows)


def _move_text(reviewed: ReviewedMove) -> str:
    board, verdict = reviewed.board, reviewed.verdict
    move = numbered(board, reviewed.move) + (verdict.mark if verdict else "")
    text = f"  {move:<16}{score_text(reviewed.score.white()):>7}"
    if verdict:
        score = score_text(reviewed.best_score.white())
        line = board.variation_san(reviewed.better_line)
        text += f"  {verdict.name.title()}. Better ({score}): {line}"
    return text
