"""A review, or the analysis of a position, as text for the terminal."""

from collections.abc import Sequence

import chess
from chess.engine import PovScore

from ....common.table import format_table
from ....formats.notation import numbered, score_text
from ..analyst import Assessment
from ..report import Totals
from ..reviewed import ReviewedMove, game_title, summary_rows
from .output import NumberedReview

POSITION_LINE_PLIES = 12
MOVE_COLUMNS, SCORE_COLUMNS = 18, 7


def review_text(entry: NumberedReview) -> str:
    review = entry.review
    heading = f"Game {entry.number}: {game_title(review.game.headers)}\n{entry.opening}".strip()
    if not review.moves:
        return f"{heading}\nThere are no moves to review.\n"
    moves = "\n".join(map(_move_text, review.moves))
    return f"{heading}\n\n{moves}\n\n{format_table(summary_rows(review))}\n"


def totals_text(totals: Totals) -> str:
    return "\n\n".join([totals.caption(), *map(format_table, totals.tables())])


def lines_text(board: chess.Board, lines: Sequence[Assessment]) -> str:
    side = chess.COLOR_NAMES[board.turn].title()
    rows = [f"{side} to move. Scores are for White, at depth {lines[0].depth}."]
    for line in lines:
        score = score_text(PovScore(line.score, board.turn).white())
        rows.append(f"{score:>7}  {board.variation_san(line.pv[:POSITION_LINE_PLIES])}")
    return "\n".join(rows)


def _move_text(reviewed: ReviewedMove) -> str:
    move = f"  {numbered(reviewed.board, reviewed.move)}{reviewed.mark}"
    text = f"{move:<{MOVE_COLUMNS}}{score_text(reviewed.score.white()):>{SCORE_COLUMNS}}"
    if not reviewed.verdict:
        return f"{text}  {reviewed.comment}".rstrip()
    score = score_text(reviewed.best_score.white())
    better = f"Better ({score}): {reviewed.board.variation_san(reviewed.better_line)}"
    why = f"{reviewed.verdict.title()}. {reviewed.reason}".strip()
    return f"{text}  {why}\n{' ' * len(text)}  {better}"
